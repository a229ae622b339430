//! The demo site's markup, in its two designs. None of it holds anything that a visitor has sent.

use axum::response::Html;

pub type HtmlPage = Html<String>;

pub const ARCHIVE_PAGES: usize = 3;
const ARCHIVE_ROWS_PER_PAGE: usize = 2;
const FIRST_ARCHIVED_INVOICE: usize = 2001;

/// The last two differ only in their number, so a heal must tell them apart by it.
const INVOICES: [Invoice; 3] = [
    Invoice {
        number: "INV-2031",
        customer: "Juniper Bakery",
        amount: "€420.00",
    },
    Invoice {
        number: "INV-2032",
        customer: "Quarry Cycles",
        amount: "€1,180.00",
    },
    Invoice {
        number: "INV-2033",
        customer: "Quarry Cycles",
        amount: "€1,180.00",
    },
];

pub const BLANK_PDF: &str = "\
    %PDF-1.1\n\
    1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
    2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
    3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]>>endobj\n\
    trailer<</Root 1 0 R>>\n\
    %%EOF\n";

#[derive(Clone, Copy, Default)]
pub enum Design {
    #[default]
    Old,
    New,
}

/// What a page says about the form that was just sent.
#[derive(Clone, Copy)]
pub enum Notice {
    SignInRefused,
    DecisionSaved,
}

struct Invoice {
    number: &'static str,
    customer: &'static str,
    amount: &'static str,
}

pub fn sign_in(design: Design, notice: Option<Notice>) -> HtmlPage {
    let (email_label, submit_label) = match design {
        Design::Old => ("Email", "Sign in"),
        Design::New => ("Work email", "Log in"),
    };
    let notice = notice_markup(notice);
    let content = format!(
        "{notice}<form method=\"post\">\
         <label>{email_label} <input name=\"email\"></label>\
         <label>Password <input name=\"password\" type=\"password\"></label>\
         <button>{submit_label}</button>\
         </form>"
    );
    layout(design, "Welcome", &content)
}

pub fn invoices(design: Design, notice: Option<Notice>) -> HtmlPage {
    let list = match design {
        Design::Old => invoice_table(INVOICES.iter().map(Invoice::table_row)),
        Design::New => INVOICES.iter().rev().map(Invoice::card).collect(),
    };
    let content = format!("{}{list}", notice_markup(notice));
    layout(design, "Invoices", &content)
}

/// One page of older invoices. Pages count from 1.
pub fn archive(design: Design, page_number: usize) -> HtmlPage {
    let first_number = FIRST_ARCHIVED_INVOICE + (page_number - 1) * ARCHIVE_ROWS_PER_PAGE;
    let rows = (0..ARCHIVE_ROWS_PER_PAGE).map(|row| {
        let number = first_number + row;
        let customer = INVOICES[row % 2].customer;
        // Amounts that look arbitrary, and are the same on every visit.
        let euros = number % 7 * 130 + 90;
        let link = format!(r#"<a href="/pdf?{number}">PDF</a>"#);
        format!("<tr><td>INV-{number}<td>{customer}<td>€{euros}.00<td>{link}")
    });

    let mut content = invoice_table(rows);
    if page_number < ARCHIVE_PAGES {
        let next = page_number + 1;
        content.push_str(&format!(r#"<p><a href="/archive?page={next}">Next</a>"#));
    }
    layout(design, "Archive", &content)
}

pub fn expense_form(design: Design) -> HtmlPage {
    let form = concat!(
        r#"<form method="post">"#,
        r#"<label>Description <input name="description" required></label>"#,
        r#"<label>Amount <input name="amount" required></label> "#,
        r#"<label>Date <input name="date" placeholder="DD.MM.YYYY" required></label>"#,
        r#"<button>Add expense</button>"#,
        r#"</form>"#,
    );
    layout(design, "New expense", form)
}

pub fn expense_added(design: Design, reference: usize) -> HtmlPage {
    let content = format!(r#"<p role="status">Its reference is EXP-{reference}.</p>"#);
    layout(design, "Expense added", &content)
}

impl Invoice {
    fn table_row(&self) -> String {
        let form = self.decision_form(concat!(
            r#"<button name="do" value="approved">Approve</button> "#,
            r#"<button name="do" value="rejected">Reject</button>"#,
        ));
        format!(
            "<tr><td>{}<td>{}<td>{}<td>{form}",
            self.number, self.customer, self.amount
        )
    }

    /// The buttons have other names than in the table, and the opposite order.
    fn card(&self) -> String {
        let form = self.decision_form(concat!(
            r#"<button name="do" value="rejected">Reject invoice</button> "#,
            r#"<button name="do" value="approved">Approve invoice</button>"#,
        ));
        format!(
            "<article><b>{}</b><span>{}</span><span>{}</span>{form}</article>",
            self.number, self.customer, self.amount
        )
    }

    fn decision_form(&self, buttons: &str) -> String {
        let number = self.number;
        let field = format!(r#"<input type="hidden" name="invoice" value="{number}">"#);
        format!(r#"<form method="post" action="/decide">{field}{buttons}</form>"#)
    }
}

fn invoice_table(rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.collect();
    format!("<table><thead><tr><th>Invoice<th>Customer<th>Amount<th><tbody>{rows}</table>")
}

fn notice_markup(notice: Option<Notice>) -> &'static str {
    match notice {
        Some(Notice::SignInRefused) => r#"<p role="alert">Wrong email or password.</p>"#,
        Some(Notice::DecisionSaved) => r#"<p role="status">Your decision was saved.</p>"#,
        None => "",
    }
}

fn layout(design: Design, title: &str, content: &str) -> HtmlPage {
    let body_class = match design {
        Design::Old => "old",
        Design::New => "new",
    };
    let page = include_str!("site.html")
        .replace("{{title}}", title)
        .replace("{{design}}", body_class)
        .replace("{{content}}", content);
    Html(page)
}
