//! Tables and seeded properties: reading bodies, and what the gate makes of a write.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::body::{self, Field};
use super::learn::shape_of;
use super::reply::reported_failure;
use super::spelling::{is_same, varies_by_itself};
use super::*;
use crate::domain::routine::{Routine, Values, parse};

const SITE: &str = "https://a.example";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data; boundary=cut-here";

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Form,
    Json,
    Multipart,
    Xml,
}

const ENCODINGS: [Encoding; 4] = [
    Encoding::Form,
    Encoding::Json,
    Encoding::Multipart,
    Encoding::Xml,
];

type Pairs = Vec<(String, String)>;

fn encode(encoding: Encoding, pairs: &Pairs) -> (&'static str, String) {
    let each = |spell: fn(&str, &str) -> String| -> String {
        pairs
            .iter()
            .map(|(name, value)| spell(name, value))
            .collect()
    };
    match encoding {
        Encoding::Form => {
            let mut form = url::form_urlencoded::Serializer::new(String::new());
            (FORM, form.extend_pairs(pairs).finish())
        }
        Encoding::Json => {
            let members = pairs
                .iter()
                .map(|(name, value)| (name.clone(), json!(value)));
            (
                "text/plain",
                Value::Object(Map::from_iter(members)).to_string(),
            )
        }
        Encoding::Multipart => {
            let parts = each(|name, value| {
                format!(
                    "--cut-here\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
                )
            });
            (MULTIPART, parts + "--cut-here--\r\n")
        }
        Encoding::Xml => (
            "text/xml",
            each(|name, value| format!("<{name}>{}</{name}>", quick_xml::escape::escape(value))),
        ),
    }
}

fn post(path: &str, encoding: Encoding, pairs: &Pairs) -> Outgoing {
    let (content_type, text) = encode(encoding, pairs);
    let body = Body::Bytes(content_type, text.as_bytes());
    Outgoing::new("POST", &format!("{SITE}{path}"), Channel::Script, body)
}

fn post_json(path: &str, json: Value) -> Outgoing {
    let text = json.to_string();
    let body = Body::Bytes("application/json", text.as_bytes());
    Outgoing::new("POST", &format!("{SITE}{path}"), Channel::Script, body)
}

/// Between one and five fields, whose values differ and have awkward characters.
fn random_pairs(random: &mut Rng) -> Pairs {
    const PIECES: [&str; 10] = ["é", "&", "=", "\"", " x", "+", "%20", "<", "日本", "7"];
    let value = |random: &mut Rng| {
        let word: String = (0..8).map(|_| random.lowercase()).collect();
        let rest: String = (0..3).filter_map(|_| random.choice(PIECES)).collect();
        format!("{word}{rest}")
    };
    (0..random.usize(1..=5))
        .map(|index| (format!("f{index}"), value(random)))
        .collect()
}

/// A run that has filled a field for each pair, and is about to click.
struct Run {
    routine: Routine,
    entries: Entries,
    form: FormState,
}

impl Run {
    fn filling(pairs: &Pairs) -> Self {
        let fill = |(name, value): &(String, String)| {
            format!("- {{ fill: textbox \"{name}\", with: {} }}\n", json!(value))
        };
        let fills: String = pairs.iter().map(fill).collect();
        let routine = parse(&format!(
            "retread: 1\nsteps:\n{fills}- click: button \"Go\""
        ))
        .unwrap();

        let mut entries = Entries::default();
        for (index, step) in routine.steps.iter().enumerate() {
            entries.add(index, step, &Values::default(), &Destination::default());
        }
        let form = FormState::default();
        Self {
            routine,
            entries,
            form,
        }
    }

    fn known(&self) -> Known<'_> {
        Known {
            entries: &self.entries,
            form: &self.form,
        }
    }

    fn shape(&self, write: Outgoing) -> Shape {
        let exchange = Exchange {
            id: 1,
            write: write.into(),
            stage: Stage::Answered(Reply::with_status(200)),
        };
        shape_of(&exchange, Role::Change, self.known())
    }

    fn decide(&self, shape: &Shape, write: &Outgoing, purpose: Purpose, dry_run: bool) -> Decision {
        let situation = Situation {
            step: self.routine.steps.last().unwrap(),
            shapes: Some(std::slice::from_ref(shape)),
            others: &[],
            known: self.known(),
            purpose,
            dry_run,
            is_owed: false,
            is_prompted: true,
        };
        decide(write, &situation)
    }
}

/// A shape that was recorded with some values, and a run that has entered others.
fn recorded_and_replayed(random: &mut Rng) -> (Shape, Run, Pairs) {
    let recorded = random_pairs(random);
    let encoding = random.choice(ENCODINGS).unwrap();
    let shape = Run::filling(&recorded).shape(post("/notes", encoding, &recorded));

    let mut fresh = std::iter::repeat_with(|| random_pairs(random).remove(0).1);
    let renewed = |(name, _): (String, String)| (name, fresh.next().unwrap());
    let pairs: Pairs = recorded.into_iter().map(renewed).collect();
    (shape, Run::filling(&pairs), pairs)
}

#[test]
fn every_encoding_gives_the_same_fields() {
    let mut random = Rng::with_seed(1);
    for _ in 0..500 {
        let pairs = random_pairs(&mut random);
        let fields: Vec<Field> = pairs
            .iter()
            .map(|(name, value)| Field::new(name, value))
            .collect();

        for encoding in ENCODINGS {
            let (content_type, text) = encode(encoding, &pairs);
            assert_eq!(
                body::fields(content_type, text.as_bytes()),
                fields,
                "{text}"
            );
        }
    }
}

#[test]
fn a_write_with_this_runs_values_goes_in_any_encoding_and_order() {
    let mut random = Rng::with_seed(2);
    for _ in 0..300 {
        let (shape, run, mut pairs) = recorded_and_replayed(&mut random);
        pairs.push(("csrf".into(), random.u64(..).to_string()));
        random.shuffle(&mut pairs);
        let path = random.choice(["/notes", "/api/v2/notes"]).unwrap();
        let write = post(path, random.choice(ENCODINGS).unwrap(), &pairs);

        let decision = run.decide(&shape, &write, Purpose::Exact, false);
        assert_eq!(
            decision,
            Decision::Release(Identity::Recorded(0)),
            "{pairs:?}"
        );
    }
}

#[test]
fn a_write_with_a_value_lost_changed_or_misplaced_is_stopped() {
    let mut random = Rng::with_seed(3);
    for _ in 0..500 {
        let (shape, run, mut pairs) = recorded_and_replayed(&mut random);
        let place = random.usize(..pairs.len());
        match random.u8(..4) {
            0 => pairs[place].1.clear(),
            1 => pairs[place].1.push('9'),
            2 if place > 0 => {
                (pairs[0].1, pairs[place].1) = (pairs[place].1.clone(), pairs[0].1.clone())
            }
            _ => drop(pairs.remove(place)),
        }
        let write = post("/notes", random.choice(ENCODINGS).unwrap(), &pairs);

        let decision = run.decide(&shape, &write, Purpose::Exact, false);
        assert!(
            matches!(decision, Decision::Stop(Objection::Lost(_))),
            "{decision:?} {pairs:?}"
        );
    }
}

#[test]
fn a_shape_holds_no_entered_value() {
    let mut random = Rng::with_seed(4);
    for _ in 0..300 {
        let pairs = random_pairs(&mut random);
        let path = format!("/notes/{}", &pairs[0].1[..8]);
        let mut entered = pairs.clone();
        entered.push(("title".into(), pairs[0].1[..8].to_owned()));

        let shape =
            Run::filling(&entered).shape(post(&path, random.choice(ENCODINGS).unwrap(), &pairs));
        let stored = json!(shape).to_string();
        assert!(
            pairs.iter().all(|(_, value)| !stored.contains(&value[..8])),
            "{stored}"
        );
    }
}

#[test]
fn no_dry_run_or_detour_releases_a_change() {
    let mut random = Rng::with_seed(5);
    let paths = [
        "/notes",
        "/events",
        "/notes/7/collect",
        "/api/notes",
        "/notes/7/read",
    ];
    for _ in 0..300 {
        let (shape, run, pairs) = recorded_and_replayed(&mut random);
        let pairs = if random.bool() { pairs } else { Vec::new() };
        let sender = Sender {
            address: SITE.into(),
            ..Sender::default()
        };
        let write = post(random.choice(paths).unwrap(), Encoding::Json, &pairs).sent_by(sender);

        for (purpose, dry_run) in [
            (Purpose::Exact, true),
            (Purpose::Detour, false),
            (Purpose::Dismissal, false),
        ] {
            assert_eq!(
                run.decide(&shape, &write, purpose, dry_run),
                Decision::Hold,
                "{}",
                write.request
            );
        }
    }
}

#[test]
fn a_damaged_body_is_read_without_a_panic() {
    const NOISE: [&[u8]; 14] = [
        b"{",
        b"[",
        b"\"",
        b"\\",
        b"<a>",
        b"</",
        b"&#x",
        b"&",
        b"%",
        b"\xff",
        b"\xc3",
        b"\r\n",
        b"--cut-here",
        b"mutation(",
    ];
    let mut random = Rng::with_seed(6);
    let run = Run::filling(&random_pairs(&mut random));

    for _ in 0..4000 {
        let mut pairs = random_pairs(&mut random);
        pairs.push((
            "query".into(),
            "mutation A($a: B = \"}\") { c(d: {e: 1}) { f } }".into(),
        ));
        let (content_type, text) = encode(random.choice(ENCODINGS).unwrap(), &pairs);
        let mut bytes = text.into_bytes();
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..=bytes.len());
            let end = (start + random.usize(..12)).min(bytes.len());
            bytes.splice(start..end, random.choice(NOISE).unwrap().iter().copied());
        }

        let content_type = random
            .choice([content_type, FORM, MULTIPART, "text/xml"])
            .unwrap();
        let write = Outgoing::new(
            "POST",
            SITE,
            Channel::Script,
            Body::Bytes(content_type, &bytes),
        );
        assert!(write.is_readable);
        assert!(write.fields.iter().all(|field| field.name.len() < 1000));
        assert!(run.shape(write).kept.is_empty());
    }
}

#[test]
fn a_deeply_nested_body_is_read_without_overflowing_the_stack() {
    for (content_type, piece) in [("", "["), ("", "{\"a\":"), ("text/xml", "<a>")] {
        let text = piece.repeat(100_000);
        assert!(body::fields(content_type, text.as_bytes()).len() <= 1);
    }
}

#[test]
fn a_body_past_the_limit_is_not_read() {
    let bytes = vec![b'x'; LARGEST_COMPARED_BODY + 1];

    assert!(!Outgoing::new("POST", SITE, Channel::Script, Body::Bytes("", &bytes)).is_readable);
}

#[test]
fn an_operation_is_read_from_the_protocol() {
    let cases = [
        (json!({ "query": "{ me { id } }" }), "query me", true),
        (
            json!({ "query": "query Q($a: X = {b: 1}) { mutation }" }),
            "query Q",
            true,
        ),
        (
            json!({ "query": "# query\nmutation { save(a: \"}\") { id } }" }),
            "mutation save",
            false,
        ),
        (
            json!({ "query": "query A { a } mutation B { b }" }),
            "mutation B",
            false,
        ),
        (
            json!([{ "query": "{ a }" }, { "query": "mutation B { b }" }]),
            "query a, mutation B",
            false,
        ),
        (json!({ "title": "Mine", "query": "{ a }" }), "", false),
        (json!({ "query": "red shoes" }), "", false),
        (
            json!({ "jsonrpc": "2.0", "method": "notes.add", "id": 4 }),
            "notes.add",
            false,
        ),
        (json!({ "payment": { "method": "card" } }), "", false),
    ];

    for (body, name, is_query) in cases {
        let operation = post_json("/api", body.clone()).operation;
        assert_eq!(
            (operation.name.as_str(), operation.is_query),
            (name, is_query),
            "{body}"
        );
    }
}

#[test]
fn a_new_name_is_the_recorded_write_or_a_rival() {
    use Purpose::{Exact, Healed};
    let recorded = Decision::Release(Identity::Recorded(0));
    let renamed = Decision::Release(Identity::Renamed(0));
    let rival = Decision::Stop(Objection::OtherOperation("POST /tickets/*/save".into()));
    let cases = [
        ("/api/v3/tickets/8/save", Healed, recorded.clone()),
        ("/tickets/8/update", Healed, recorded),
        ("/tickets/8/answer", Exact, renamed.clone()),
        ("/desk/cases/8", Healed, renamed),
        ("/tickets/8/escalate", Healed, rival.clone()),
        ("/tickets/8/delete", Exact, rival),
        (
            "/tickets/8/validate",
            Exact,
            Decision::Release(Identity::Unknown),
        ),
    ];
    let pairs = vec![("text".to_owned(), "Thanks".to_owned())];
    let run = Run::filling(&pairs);
    let shape = run.shape(post("/tickets/8/save", Encoding::Form, &pairs));

    for (path, purpose, decision) in cases {
        let write = post(path, Encoding::Json, &pairs);
        assert_eq!(
            run.decide(&shape, &write, purpose, false),
            decision,
            "{path}"
        );
    }
}

#[test]
fn a_place_in_a_list_is_no_part_of_a_fields_key() {
    let cases = [
        ("form-12-amount", "form-*-amount"),
        ("order[lines][0][price]", "order[lines][*][price]"),
        ("0.query", "*.query"),
        ("tags.3", "tags.*"),
        ("nodes.9f2c41.label", "nodes.*.label"),
        ("address_2", "address_2"),
        ("account1", "account1"),
    ];

    for (name, key) in cases {
        assert_eq!(Field::new(name, "").key(), key);
    }
}

#[test]
fn a_value_may_be_formatted_and_not_changed() {
    let cases = [
        ("1,250.00", "1250", true),
        ("12.5", "12,50", true),
        ("1250", "12,50", false),
        ("1250", "12.50", false),
        ("-5", "5", false),
        ("7", "007", false),
        ("2026-01-05T00:00:00Z", "01/05/2026", true),
        ("2026-01-06", "01/05/2026", false),
        ("2026-05-01", "2026-01-05", false),
        ("05/01/2026", "01/05/2026", false),
        ("2026-01-05 09:00", "2026-01-05 09:30", false),
        ("2026-01-05T14:30:00", "01/05/2026 2:30 PM", true),
        ("2026-01-05T13:30:00Z", "2026-01-05 14:30", true),
        ("(555) 010-2000", "5550102000", true),
        ("<p>Tom &amp; Ada</p>", "Tom & Ada", true),
        ("ADA@A.EXAMPLE", "ada@a.example", true),
        ("M\u{fffd}ller", "Müller", true),
        ("J\u{fffd}ger", "Müller", false),
        ("Ada L", "Ada", false),
        ("B12", "A12", false),
        ("12345678901234567891", "12345678901234567890", false),
    ];

    for (sent, entered, same) in cases {
        assert_eq!(is_same(sent, entered), same, "{sent} for {entered}");
    }
}

#[test]
fn dates_times_and_tokens_vary_by_themselves() {
    for value in [
        "2026-12-29",
        "29 Dec 2026",
        "14:05",
        "1798542000123",
        "9f2c4e1ab07d4c55a1",
    ] {
        assert!(varies_by_itself(value), "{value}");
    }
    for value in [
        "1",
        "2026",
        "100.00",
        "Acme Ltd",
        "billing2@acme-corp.example",
    ] {
        assert!(!varies_by_itself(value), "{value}");
    }
}

#[test]
fn a_reply_says_no_only_by_its_shape() {
    let cases = [
        (json!({ "ok": false, "error": "full" }), Some("full")),
        (json!({ "errors": [{ "message": "Quota" }] }), Some("Quota")),
        (
            json!([{ "jsonrpc": "2.0", "error": { "message": "No" } }]),
            Some("No"),
        ),
        (
            json!({ "status": "error", "msg": "Locked" }),
            Some("Locked"),
        ),
        (json!({ "error": null, "errors": {}, "id": 1 }), None),
        (json!({ "error": 0 }), None),
        (json!({ "ok": true, "error": "mail not sent" }), None),
        (json!({ "data": { "build": { "status": "failed" } } }), None),
        (json!([{ "id": 1, "error": "disk" }]), None),
    ];

    for (reply, words) in cases {
        assert_eq!(reported_failure(&reply).as_deref(), words, "{reply}");
    }
}

#[test]
fn an_error_beside_a_result_is_no_plain_refusal() {
    let errors = json!([{ "message": "No" }]);
    let cases = [
        (json!({ "data": { "save": null }, "errors": errors }), true),
        (
            json!({ "data": { "save": { "ok": false } }, "errors": errors }),
            true,
        ),
        (
            json!({ "data": { "save": { "id": 1 } }, "errors": errors }),
            false,
        ),
        (
            json!([{ "jsonrpc": "2.0", "result": 1 }, { "jsonrpc": "2.0", "error": "No" }]),
            false,
        ),
    ];

    for (reply, is_plain) in cases {
        assert_eq!(denial_in(&reply).unwrap().is_plain(), is_plain, "{reply}");
    }
}

#[test]
fn soap_names_its_operation_by_an_element() {
    let text = "<s:Envelope><s:Body><Hold><id>7</id><why>late</why></Hold></s:Body></s:Envelope>";
    let body = Body::Bytes("text/xml", text.as_bytes());

    let write = Outgoing::new("POST", SITE, Channel::Script, body);

    assert_eq!(write.operation.name, "Hold");
}

#[test]
fn the_same_values_in_another_operation_are_stopped() {
    let run = Run::filling(&vec![("why".into(), "Customs".into())]);
    let call = |method: &str| post_json("/rpc", json!({ "method": method, "why": "Customs" }));
    let shape = run.shape(call("holdParcel"));

    let decision = run.decide(&shape, &call("weighParcel"), Purpose::Exact, false);

    assert!(matches!(decision, Decision::Stop(_)), "{decision:?}");
}

#[test]
fn a_date_must_be_read_as_it_was_when_recorded() {
    let run = Run::filling(&vec![("due".into(), "03/04/2027".into())]);
    let due = |date: &str| post_json("/tasks", json!({ "due": date }));
    let goes = |recorded: &str, present: &str| {
        let shape = run.shape(due(recorded));
        let decision = run.decide(&shape, &due(present), Purpose::Exact, false);
        matches!(decision, Decision::Release(_))
    };

    assert!(goes("2027-04-03", "2027-04-03") && goes("2027-04-03", "03/04/2027"));
    assert!(!goes("2027-04-03", "2027-03-04") && !goes("2027-03-04", "2027-04-03"));
}

#[test]
fn a_value_may_move_to_a_free_field_with_the_same_last_name() {
    let run = Run::filling(&vec![("title".into(), "Spring".into())]);
    let saving = |body: Value| post_json("/update", body);
    let shape = run.shape(saving(
        json!({ "old": { "title": "", "note": "" }, "new": { "title": "Spring" } }),
    ));
    let goes = |old: Value| {
        let decision = run.decide(
            &shape,
            &saving(json!({ "old": old })),
            Purpose::Exact,
            false,
        );
        matches!(decision, Decision::Release(_))
    };

    assert!(goes(json!({ "title": "Spring", "note": "" })));
    assert!(!goes(json!({ "title": "", "note": "Spring" })));
}

#[test]
fn a_record_is_not_known_by_a_part_of_its_name() {
    let routine =
        parse("retread: 1\ninputs: { id: }\nsteps: [{ click: 'link \"${id}\"' }]").unwrap();
    let mut values = Values::default();
    values.variables.insert("id".into(), "INV-12".into());
    let mut run = Run::filling(&Vec::new());
    run.entries.begin_step(&routine.steps[0], &values);
    let paying = |id: &str| post_json("/pay", json!({ "invoice": id }));
    let shape = run.shape(paying("INV-12"));

    let decision = run.decide(&shape, &paying("INV-120"), Purpose::Exact, false);

    assert!(
        matches!(decision, Decision::Stop(Objection::OtherRecord(_))),
        "{decision:?}"
    );
}
