//! Tables of what is expected of a step, what is observed, and the verdict.

use std::time::Duration;

use serde_json::json;

use super::verdict::{Fault, Refusal};
use super::*;
use crate::domain::routine::{Routine, Target, Values, parse};
use crate::domain::write::{
    Body, Channel, Decision, Denial, Entries, Exchange, FormState, Known, Outgoing, Passage,
    Purpose, Reply, Situation, Stage, decide, tally,
};

const SITE: &str = "https://a.example";
const TIMEOUT_MS: u64 = 10_000;
const SAVE: &str = "POST /save";

const CLICK: &str = r#"- click: button "Save""#;
const FILL: &str = r#"- { fill: textbox "Name", with: Ada }"#;
const SIGN_IN: &str = r#"- { click: button "Sign in", sign_in: true }"#;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A routine whose first step is the one that is judged.
#[derive(Clone)]
struct Step {
    routine: Routine,
    site_differs: bool,
}

/// A hand-written step that is the routine's last.
fn written(step: &str) -> Step {
    Step {
        routine: parse(&format!("retread: 1\nsteps:\n{step}")).unwrap(),
        site_differs: false,
    }
}

/// A step with a recorded effect, and another after it.
fn recorded(step: &str, effect: serde_json::Value) -> Step {
    let mut step = written(&format!("{step}\n- click: link \"Next\""));
    let evidence = step.routine.steps[0].evidence.get_or_insert_default();
    evidence.effect = serde_json::from_value(effect).unwrap();
    step
}

/// A click that posted a form, and led to a page with a heading.
fn form_submit() -> Step {
    let effect = json!({
        "requests": [SAVE],
        "loads": true,
        "address": "/saved",
        "see": "heading \"Saved\"",
    });
    recorded(CLICK, effect)
}

/// A click that saved by script, and changed the page at once.
fn script_save() -> Step {
    recorded(CLICK, json!({ "requests": [SAVE], "changed": true }))
}

impl Step {
    fn last(mut self) -> Self {
        self.routine.steps.truncate(1);
        self
    }

    fn on_changed_site(self) -> Self {
        Self {
            site_differs: true,
            ..self
        }
    }

    fn expected(&self) -> Expected<'_> {
        let mut expected = Expected::new(&self.routine, 0, &Values::default(), ms(TIMEOUT_MS));
        expected.start_address = format!("{SITE}/form");
        expected.site_differs = self.site_differs;
        expected
    }
}

/// Builds an observation. It starts just after the input, on a page that shows no error.
#[derive(Clone)]
struct Seen(Observation);

fn seen() -> Seen {
    let just_after = Observation {
        network_idle: ms(1),
        has_drawn_frame: true,
        status: Some(PageStatus::default()),
        aftermath: Some(Aftermath::default()),
        ..Observation::default()
    };
    Seen(just_after).at("/form")
}

fn response(request: &str, status: u64, is_main_document: bool) -> Response {
    Response {
        request: request.into(),
        is_main_document,
        result: Ok(status),
    }
}

/// The exchange for a request, if that is a write.
fn write(request: &str, stage: Stage) -> Option<Exchange> {
    let (method, path) = request
        .split_once(' ')
        .filter(|(method, _)| *method != "GET")?;
    let address = format!("{SITE}{path}");
    let write = Outgoing::new(method, &address, Channel::Script, Body::Bytes("", b""));
    Some(Exchange {
        id: 1,
        write: write.into(),
        stage,
    })
}

/// The verdict, with the writes told apart as the gate would.
fn verdict(expected: &Expected<'_>, now: &Observation) -> Verdict {
    let shapes = expected.step.effect().map(Effect::shapes);
    let situation = Situation {
        is_owed: false,
        step: expected.step,
        shapes: shapes.as_deref(),
        others: &[],
        known: Known {
            entries: &Entries::default(),
            form: &FormState::default(),
        },
        purpose: Purpose::Exact,
        dry_run: false,
        is_prompted: true,
    };
    let passage = |exchange: &Exchange| Passage {
        exchange: exchange.clone(),
        identity: match decide(&exchange.write, &situation) {
            Decision::Release(identity) => Some(identity),
            Decision::Hold | Decision::Stop(_) => None,
        },
        carries_entry: false,
        is_prompted: true,
        has_sign_in_box: false,
        is_turned_down: false,
    };

    let mut now = now.clone();
    let passages: Vec<_> = now.activity.observed.writes.iter().map(passage).collect();
    now.activity.writes = tally(shapes.as_deref(), &passages);
    judge(expected, &now)
}

impl Seen {
    fn with(mut self, change: impl FnOnce(&mut Observation)) -> Self {
        change(&mut self.0);
        self
    }

    fn observed(self, change: impl FnOnce(&mut Observed)) -> Self {
        self.with(|now| change(&mut now.activity.observed))
    }

    fn at(self, path: &str) -> Self {
        self.with(|now| {
            now.address = format!("{SITE}{path}");
            now.activity.address.clone_from(&now.address);
        })
    }

    fn loaded(self, path: &str, status: u64) -> Self {
        self.at(path).observed(|observed| {
            observed.loaded = true;
            observed.addresses.push(format!("{SITE}{path}"));
            observed
                .responses
                .push(response(&format!("GET {path}"), status, true));
        })
    }

    fn answered(self, request: &str, status: u64) -> Self {
        self.observed(|observed| {
            observed.requested.push(request.into());
            observed.responses.push(response(request, status, false));
            let reply = Reply::with_status(status as u16);
            observed
                .writes
                .extend(write(request, Stage::Answered(reply)));
        })
    }

    fn unanswered(self, request: &str) -> Self {
        self.observed(|observed| {
            observed.requested.push(request.into());
            observed.open.push(request.into());
            observed.writes.extend(write(request, Stage::Sent));
        })
    }

    fn navigating(self) -> Self {
        self.with(|now| now.activity.is_navigating = true)
    }

    fn marker(self) -> Self {
        self.with(|now| now.document.shows_marker = true)
    }

    fn changed(self) -> Self {
        self.with(|now| now.document.changed = true)
    }

    /// This long has passed since the input, with the document still changing.
    fn after(self, count: u64) -> Self {
        self.with(|now| {
            now.since_input = ms(count);
            now.since_in_flight = ms(count);
        })
    }

    fn idle(self, count: u64) -> Self {
        self.after(count).with(|now| {
            now.network_idle = ms(count);
            now.document.quiet = ms(count);
        })
    }

    fn timed_out(self) -> Self {
        self.idle(TIMEOUT_MS + 1)
    }

    fn showing(self, errors: &[&str], asks_password: bool) -> Self {
        let notice = |text| {
            let classes = "error";
            json!({ "kind": "message", "text": text, "classes": classes, "is_alert": false })
        };
        let notices: Vec<_> = errors.iter().map(notice).collect();
        let status = json!({ "earlier": [], "notices": notices, "asks_password": asks_password });
        self.with(|now| now.status = serde_json::from_value(status).ok())
    }
}

#[track_caller]
fn check<const N: usize>(cases: [(&str, Step, Seen, Verdict); N]) {
    for (name, step, seen, wanted) in cases {
        assert_eq!(verdict(&step.expected(), &seen.0), wanted, "{name}");
    }
}

const WAITING: Verdict = Verdict::Waiting(Awaited::Effect);
const UNPROVEN: Verdict = Verdict::Passed(None);

fn write_accepted(request: &str) -> Verdict {
    Verdict::Passed(Some(Proof::WriteAccepted(request.into())))
}

#[test]
fn a_step_passes_at_once_when_its_recorded_effect_has_happened() {
    let link = || {
        recorded(
            r#"- click: link "Orders""#,
            json!({ "loads": true, "address": "/orders/*" }),
        )
    };
    let search = recorded(CLICK, json!({ "requests": ["GET /search"] }));
    let menu = || recorded(CLICK, json!({ "changed": true, "see": "menu" }));

    check([
        (
            "a fill with no effect",
            recorded(FILL, json!({})),
            seen(),
            UNPROVEN,
        ),
        (
            "a form",
            form_submit(),
            seen().answered(SAVE, 302).loaded("/saved", 200).marker(),
            write_accepted(SAVE),
        ),
        (
            "a script's write",
            script_save(),
            seen().answered(SAVE, 200),
            write_accepted(SAVE),
        ),
        (
            "a link to another id",
            link(),
            seen().loaded("/orders/7", 200),
            Verdict::Passed(Some(Proof::Arrived("/orders/*".into()))),
        ),
        (
            "a link to a file",
            link(),
            seen().observed(|observed| observed.downloading = true),
            UNPROVEN,
        ),
        (
            "a query",
            search,
            seen().answered("GET /search", 200),
            Verdict::Passed(Some(Proof::RequestSent("GET /search".into()))),
        ),
        (
            "a marker that may have been there before",
            menu(),
            seen().marker(),
            UNPROVEN,
        ),
    ]);
}

#[test]
fn a_marker_that_was_absent_before_the_step_is_a_proof() {
    let step = recorded(CLICK, json!({ "changed": true, "see": "menu" }));
    let mut expected = step.expected();
    expected.marker_was_absent = true;

    let verdict = verdict(&expected, &seen().marker().0);

    assert_eq!(
        verdict,
        Verdict::Passed(Some(Proof::Appeared("menu".into())))
    );
}

#[test]
fn a_step_waits_while_what_it_started_is_in_flight() {
    let slow = 3 * TIMEOUT_MS;
    let in_flight = || Verdict::Waiting(Awaited::Response);

    check([
        (
            "an open write",
            script_save(),
            seen().unanswered(SAVE).after(slow - 1),
            in_flight(),
        ),
        (
            "a write that is never answered",
            script_save(),
            seen().unanswered(SAVE).after(slow),
            Verdict::Uncertain,
        ),
        (
            "a navigation",
            form_submit(),
            seen().navigating(),
            in_flight(),
        ),
        (
            "a page that never loads",
            form_submit(),
            seen().navigating().after(slow),
            Verdict::Failed(Fault::NeverLoaded(ms(slow))),
        ),
    ]);
}

#[test]
fn a_reworded_effect_passes_once_the_page_is_idle() {
    let saved = || seen().answered(SAVE, 302).loaded("/saved", 200);
    let renamed = || seen().answered("PUT /api/orders", 200);
    let late = || recorded(CLICK, json!({ "see": "dialog", "after_ms": 2000 }));

    check([
        (
            "another heading, too soon",
            form_submit(),
            saved().idle(149),
            WAITING,
        ),
        (
            "another heading",
            form_submit(),
            saved().idle(150),
            write_accepted(SAVE),
        ),
        (
            "another write, too soon",
            script_save(),
            renamed().idle(699),
            WAITING,
        ),
        (
            "another write",
            script_save(),
            renamed().idle(700),
            write_accepted("PUT /api/orders"),
        ),
        (
            "a late effect that is not due",
            late(),
            seen().changed().idle(2999),
            WAITING,
        ),
        (
            "a late effect that is overdue",
            late(),
            seen().changed().idle(3000),
            UNPROVEN,
        ),
        (
            "an animation does not hold it up",
            form_submit(),
            saved().idle(2250).with(|now| now.document.quiet = ms(0)),
            write_accepted(SAVE),
        ),
        (
            "a page that is never idle proves nothing",
            script_save(),
            renamed().after(TIMEOUT_MS + 1),
            UNPROVEN,
        ),
    ]);
}

#[test]
fn a_step_with_no_trustworthy_recording_waits_for_an_idle_page() {
    let busy = |seen: Seen| seen.with(|now| now.network_idle = Duration::ZERO);
    let saved = || seen().answered(SAVE, 200);
    let click = || written(&format!("{CLICK}\n{CLICK}"));

    check([
        ("a busy page", click(), busy(seen()), WAITING),
        (
            "a request that has just begun",
            click(),
            seen().with(|now| now.has_newer_request = true),
            WAITING,
        ),
        ("an idle page", click(), saved(), write_accepted(SAVE)),
        (
            "as recorded on a busy page",
            script_save(),
            busy(saved()),
            write_accepted(SAVE),
        ),
        (
            "the same after a heal",
            script_save().on_changed_site(),
            busy(saved()),
            WAITING,
        ),
        (
            "a last step that may autosave",
            written(FILL),
            seen().idle(599),
            WAITING,
        ),
        (
            "a last step that has not",
            written(FILL),
            seen().idle(600),
            UNPROVEN,
        ),
    ]);
}

#[test]
fn a_step_fails_without_the_essential_part_of_its_effect() {
    let failed = Verdict::Failed;
    let must_see = written(r#"- { click: button "Save", then: { see: heading "Done" } }"#);
    let must_reach = written(r#"- { click: button "Save", then: { address: /done } }"#);
    let must_decline = recorded(
        r#"- { click: button "Leave", dialog: dismiss }"#,
        json!({ "dialogs": ["Sure?"] }),
    );
    let autosave = || recorded(FILL, json!({ "requests": [SAVE] }));
    let heading = Target::parse("heading \"Done\"").unwrap();

    check([
        (
            "no write, so far",
            script_save(),
            seen().changed().idle(700),
            WAITING,
        ),
        (
            "no write",
            script_save(),
            seen().changed().timed_out(),
            failed(Fault::NoWrite(SAVE.into())),
        ),
        (
            "no write behind the marker",
            form_submit(),
            seen().marker().timed_out(),
            failed(Fault::NoWrite(SAVE.into())),
        ),
        (
            "an autosave that is put off",
            autosave(),
            seen().idle(700),
            UNPROVEN,
        ),
        (
            "an autosave at the end",
            autosave().last(),
            seen().timed_out(),
            failed(Fault::NoWrite(SAVE.into())),
        ),
        (
            "the form again",
            form_submit(),
            seen().answered(SAVE, 200).loaded("/form", 200).timed_out(),
            failed(Fault::SamePage("/saved".into())),
        ),
        (
            "nothing at all",
            recorded(CLICK, json!({ "changed": true })),
            seen().timed_out(),
            failed(Fault::NothingFollowed),
        ),
        (
            "a written marker",
            must_see,
            seen().answered(SAVE, 200).timed_out(),
            failed(Fault::NoMarker(heading)),
        ),
        (
            "a written address",
            must_reach,
            seen().timed_out(),
            failed(Fault::WrongAddress("/done".into())),
        ),
        (
            "a dialog to decline",
            must_decline,
            seen().changed().timed_out(),
            failed(Fault::NoDialog),
        ),
    ]);
}

#[test]
fn a_missing_write_is_offered_to_healing_even_after_the_time_out() {
    let step = script_save();
    let mut expected = step.expected();
    expected.may_confirm = true;

    for seen in [seen().changed().idle(700), seen().changed().timed_out()] {
        assert_eq!(
            verdict(&expected, &seen.0),
            Verdict::Waiting(Awaited::Confirmation)
        );
    }
}

#[test]
fn a_dialog_with_no_answer_fails_the_step_whatever_else_happened() {
    let dismissed = |observed: &mut Observed| observed.unanswered_dialog = Some("why".into());
    let seen = seen().answered(SAVE, 200).observed(dismissed);

    check([(
        "after its write",
        script_save(),
        seen,
        Verdict::Failed(Fault::UnansweredDialog("why".into())),
    )]);
}

#[test]
fn an_error_status_refuses_a_step_only_if_it_is_the_steps_own() {
    let refused = |request, status, is_main| {
        Verdict::Refused(Refusal::Response(response(request, status, is_main)))
    };
    let denied = |request: &str, status| {
        let denial = Denial::Status(status, None);
        Verdict::Refused(Refusal::Write(request.into(), denial, Vec::new()))
    };
    let unauthorised =
        |status| Verdict::Refused(Refusal::Unauthorised(response(SAVE, status, false)));
    let link = || recorded(r#"- click: link "Orders""#, json!({ "loads": true }));
    let always_failed = recorded(CLICK, json!({ "requests": [SAVE], "complained": true }));
    let sign_in = recorded(SIGN_IN, json!({ "requests": [SAVE] }));

    check([
        (
            "its write, which the page may yet send again",
            script_save(),
            seen().answered(SAVE, 401),
            Verdict::Waiting(Awaited::Effect),
        ),
        (
            "its write",
            script_save(),
            seen().answered(SAVE, 422).idle(150),
            denied(SAVE, 422),
        ),
        (
            "its write, renamed",
            script_save(),
            seen().answered("PUT /api", 500).idle(150),
            denied("PUT /api", 500),
        ),
        (
            "its write, retried",
            script_save(),
            seen().answered(SAVE, 503).answered(SAVE, 200),
            write_accepted(SAVE),
        ),
        (
            "another write",
            script_save(),
            seen().answered(SAVE, 200).answered("POST /log", 500),
            write_accepted(SAVE),
        ),
        (
            "an expired sign-in",
            script_save(),
            seen().answered(SAVE, 401).idle(150),
            denied(SAVE, 401),
        ),
        (
            "a wrong password",
            sign_in,
            seen().answered(SAVE, 400).idle(150),
            unauthorised(400),
        ),
        (
            "a broken page",
            link(),
            seen().loaded("/orders", 500),
            refused("GET /orders", 500, true),
        ),
        (
            "a 404 that a later step will judge",
            link(),
            seen().loaded("/orders", 404),
            UNPROVEN,
        ),
        (
            "a 404 at the end",
            link().last(),
            seen().loaded("/orders", 404),
            refused("GET /orders", 404, true),
        ),
        (
            "an error that the recording had too",
            always_failed,
            seen().answered(SAVE, 500).idle(150),
            write_accepted(SAVE),
        ),
    ]);
}

#[test]
fn an_error_on_the_page_refuses_a_submit() {
    let complains = || seen().answered(SAVE, 200).showing(&["Too long"], false);
    let complaints = || Verdict::Refused(Refusal::Complaints(vec!["Too long".into()]));
    let checks_for_error = written(&format!("{CLICK}\n- expect: text \"Too long\""));
    let sign_in = || {
        recorded(
            SIGN_IN,
            json!({ "requests": [SAVE], "loads": true, "address": "/home" }),
        )
    };
    let form_again = || seen().answered(SAVE, 200).loaded("/form", 200).idle(150);

    check([
        (
            "with its write accepted",
            script_save(),
            complains(),
            complaints(),
        ),
        (
            "with no write",
            script_save(),
            seen().idle(700).showing(&["Too long"], false),
            complaints(),
        ),
        (
            "unless it changes nothing",
            recorded(CLICK, json!({})),
            complains(),
            UNPROVEN,
        ),
        (
            "unless the next step looks for it",
            checks_for_error,
            complains().idle(600),
            write_accepted(SAVE),
        ),
        (
            "a sign-in form that comes back",
            sign_in(),
            form_again().showing(&[], true),
            Verdict::Refused(Refusal::SignIn(Vec::new())),
        ),
        (
            "a password field on the home page",
            sign_in(),
            seen()
                .answered(SAVE, 302)
                .loaded("/home", 200)
                .showing(&[], true),
            write_accepted(SAVE),
        ),
    ]);
}

#[test]
fn the_page_is_asked_for_more_only_when_that_decides() {
    let unasked = |seen: Seen| seen.with(|now| now.status = None);
    let search = recorded(
        CLICK,
        json!({ "requests": ["GET /search"], "see": "table" }),
    );
    let fetched = seen()
        .answered("GET /search", 200)
        .marker()
        .with(|now| now.has_drawn_frame = false);

    check([
        (
            "errors, before a submit passes",
            script_save(),
            unasked(seen().answered(SAVE, 200)),
            Verdict::Waiting(Awaited::Status),
        ),
        (
            "no errors while it waits",
            script_save(),
            unasked(seen()),
            WAITING,
        ),
        (
            "no errors after a fill",
            recorded(FILL, json!({})),
            unasked(seen()),
            UNPROVEN,
        ),
        (
            "a frame, to draw fetched rows",
            search,
            fetched,
            Verdict::Waiting(Awaited::Frame),
        ),
    ]);
}

#[test]
fn a_healthy_fill_is_judged_without_asking_the_page() {
    let step = recorded(FILL, json!({}));

    assert!(!needs_document(&step.expected(), &seen().0.activity));
}

#[test]
fn a_recorded_submit_never_passes_without_an_accepted_write() {
    let mut random = fastrand::Rng::with_seed(1);
    let changes: [fn(Seen) -> Seen; 11] = [
        |seen| seen.answered(SAVE, 200),
        |seen| seen.answered(SAVE, 500),
        |seen| seen.answered("POST /other", 403),
        |seen| seen.answered("GET /list", 200),
        |seen| seen.unanswered("POST /slow"),
        |seen| seen.loaded("/saved", 200),
        |seen| seen.loaded("/form", 200),
        |seen| seen.idle(800),
        Seen::timed_out,
        Seen::marker,
        Seen::changed,
    ];
    let steps = [
        form_submit(),
        script_save(),
        script_save().on_changed_site().last(),
    ];
    let mut passes = 0;

    for _ in 0..5000 {
        let chosen = std::iter::repeat_with(|| changes[random.usize(..changes.len())]).take(4);
        let Seen(now) = chosen.fold(seen(), |seen, change| change(seen));
        let step = &steps[random.usize(..steps.len())];

        if let Verdict::Passed(_) = verdict(&step.expected(), &now) {
            passes += 1;
            assert!(
                now.activity.observed.accepted_writes().next().is_some(),
                "{now:#?}"
            );
        }
    }
    assert!(passes > 200, "only {passes} passed, which tests too little");
}
