//! A model's server that is busy, refuses, or stands behind a proxy.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::harness::model::CHAT_PATH;
use crate::harness::*;

fn answering(reply: Reply) -> Site {
    let model = Site::empty();
    model.reply(CHAT_PATH, reply);
    model
}

fn ask(model: &Site) -> Finished {
    let site = Site::with(FORM);
    let workspace = Workspace::empty()
        .with_model(model)
        .with_env("RETREAD_API_KEY", "key-1234");
    workspace.retread(&["do", "Look", "--url", &site.address])
}

#[test]
fn a_busy_server_is_asked_again_whatever_its_error_looks_like() {
    let (model, tries) = (Site::empty(), AtomicUsize::new(0));
    model.route(CHAT_PATH, move |_| {
        match tries.fetch_add(1, Ordering::Relaxed) {
            0 => Reply::json(json!([{ "error": { "code": 429 } }]))
                .status(429)
                .header("retry-after", "1"),
            1 => Reply::html("Bad gateway").status(502),
            _ => Reply::json(
                json!({ "choices": [{ "message": { "content": r#"{"action":"done"}"# } }] }),
            ),
        }
    });

    ask(&model).ok();

    assert_eq!(model.received().len(), 3);
}

#[test]
fn a_wait_beyond_the_time_out_is_told_and_not_taken() {
    let model = answering(
        Reply::of("text/plain", "Slow down")
            .status(429)
            .header("retry-after", "3600"),
    );

    ask(&model).refused(1, "a wait of 3600 s");

    assert_eq!(model.received().len(), 1);
}

#[test]
fn a_refused_key_is_told_as_that_and_never_quoted() {
    let model = answering(Reply::of("text/plain", "no such key: key-1234").status(401));

    let finished = ask(&model);

    assert_lacks(finished.output(), "key-1234");
    finished.refused(1, "refused the API key");
    assert_eq!(model.received().len(), 1);
}

#[test]
fn a_model_on_this_machine_is_asked_without_the_proxy_and_gets_a_whole_schema() {
    let (site, proxy, model) = (Site::with(FORM), Site::empty(), model::form_filler());
    let workspace = Workspace::empty()
        .with_model(&model)
        .with_env("HTTP_PROXY", &proxy.address);
    let schema =
        json!({ "$ref": "#/$defs/Result", "$defs": { "Result": { "required": ["saved"] } } });
    workspace.write("shape.json", schema.to_string());

    workspace
        .retread(&[
            "do",
            "Order for Acme",
            "--yes",
            "--schema",
            "shape.json",
            "--url",
            &site.address,
        ])
        .ok();

    assert!(proxy.posts().iter().all(|post| !post.contains(CHAT_PATH)));
    let asked: Value = serde_json::from_str(&model.received().last().unwrap().body).unwrap();
    assert_eq!(
        asked["response_format"]["json_schema"]["schema"]["$defs"],
        schema["$defs"]
    );
}
