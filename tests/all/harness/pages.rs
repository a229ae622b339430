//! Pages and steps that many tests share.

/// A form with one field and a Save button.
pub const FORM: &str = "<h1>New order</h1><form method=post action=/save>
    <label>Customer <input name=customer></label> <button>Save</button></form>";

/// The steps that make [`FORM`] post `/save customer=Acme`.
pub const FILL_AND_SAVE: &str = r#"- { fill: textbox "Customer", with: Acme }
- click: button "Save""#;

/// Gives a page `send(body)`, which posts to `/did`.
pub const SEND: &str =
    "<script>const send = (body) => fetch('/did', { method: 'POST', body })</script>";

/// [`FORM`] with more controls before its button.
pub fn form_with(controls: &str) -> String {
    FORM.replace("<button>", &format!("{controls}<button>"))
}

/// A table of invoices, each with a button that posts its number to `/approve`.
pub fn invoices(numbers: &[&str], button: &str) -> String {
    let row = |number: &&str| {
        format!(
            "<tr><td>{number}<td>$5.00<td><form method=post action=/approve>\
             <button name=id value={number}>{button}</button></form>"
        )
    };
    let rows: String = numbers.iter().map(row).collect();
    format!("<h1>Invoices</h1><table><tr><th>Number<th>Amount<th>{rows}</table>")
}
