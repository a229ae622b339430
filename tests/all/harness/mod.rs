//! A site, a workspace, and a person at a browser.

mod desk;
mod person;
mod site;

use std::time::{Duration, Instant};

pub use desk::{Desk, Running};
pub use person::Person;
pub use site::{Reply, Request, Site};

/// Waits for something that must come, however busy the machine is.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(90),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs async work from a test.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(work)
}

/// A form with one field and a Save button.
pub const FORM: &str = r#"<h1>New order</h1><form method=post action=/save>
    <label>Customer <input name=customer></label> <button>Save</button></form>"#;
pub const FILL_AND_SAVE: &str =
    "- { fill: textbox \"Customer\", with: Acme }\n- click: button \"Save\"";

/// A table of invoices, each with a button that posts its number.
pub fn invoices(numbers: &[&str], button: &str) -> String {
    let row = |number: &&str| {
        format!(
            "<tr><td>{number}<td>$5.00<td><form method=post action=/approve><button name=id value={number}>{button}</button></form>"
        )
    };
    format!(
        "<h1>Invoices</h1><table><tr><th>Number<th>Amount<th>{}</table>",
        numbers.iter().map(row).collect::<String>()
    )
}
