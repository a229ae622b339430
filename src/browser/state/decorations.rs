//! Answers the page script's questions about a row's cells.
//!
//! The look-up that asks is in the middle of a call from Rust, so only the event loop can answer.

use serde::Serialize;
use serde_json::json;

use crate::browser::cdp::CdpSession;
use crate::browser::events::DecorationQuestion;
use crate::browser::page_script::CALL_API;
use crate::domain::rows::decoration::decoration;

#[derive(Serialize)]
struct DecorationAnswer<'a> {
    cell: &'a str,
    anchor: &'a str,
    /// What the cell adds to the anchor. With none, it names another record.
    decoration: Option<&'a str>,
}

pub fn answer(session: &CdpSession, context: Option<i64>, questions: &[DecorationQuestion]) {
    let mut answers = Vec::new();
    for DecorationQuestion { cell, anchor } in questions {
        answers.push(DecorationAnswer {
            cell,
            anchor,
            decoration: decoration(cell, anchor),
        });
    }

    let call = json!({
        "functionDeclaration": CALL_API,
        "executionContextId": context,
        "arguments": [{ "value": "learnDecorations" }, { "value": answers }],
    });
    session.post("Runtime.callFunctionOn", call);
}
