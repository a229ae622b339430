//! The format's keys. The reader accepts these and no others, and the JSON Schema is made from them.

use serde_json::{Map, Value, json};

/// What a key's value looks like.
#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Flag,
    /// Text, or a list or map of more.
    Any,
    Steps,
    /// A map of these keys, or a short form of it.
    Keys(&'static [Key]),
}

/// A key's name, form and meaning.
pub type Key = (&'static str, Form, &'static str);

use Form::{Any, Flag, Keys, Steps, Text};

pub const ROUTINE: &[Key] = &[
    ("retread", Text, "The format's version: 1"),
    ("goal", Text, "What the routine is for"),
    ("schedule", Keys(SCHEDULE), "When the daemon runs it"),
    (
        "inputs",
        Any,
        "Each input's default, or its default, description, date and format",
    ),
    ("profile", Text, "The saved sign-in to use"),
    ("browser", Keys(BROWSER), "How the browser presents itself"),
    ("timeout", Text, "How long each step may wait, such as 30s"),
    ("steps", Steps, "What to do, in order"),
    ("fingerprints", Any, "Recorded evidence. No need to edit"),
];
pub const SCHEDULE: &[Key] = &[
    (
        "cron",
        Text,
        "A crontab line's five fields, or @daily and its kin",
    ),
    ("zone", Text, "An IANA time zone"),
    ("missed", Text, "After downtime: run (once) or skip"),
    ("deadline", Text, "How long one run may take"),
    (
        "retries",
        Text,
        "How often to try again while nothing was changed",
    ),
];
pub const INPUT: &[Key] = &[
    ("default", Text, "The value when none is given"),
    ("description", Text, "What it is"),
    ("required", Flag, "Whether it must be given"),
    (
        "date",
        Text,
        "A default in words, such as start of last month",
    ),
    ("format", Text, "How to write the date, such as DD.MM.YYYY"),
];
const LOGIN: &[Key] = &[
    ("username", Text, "The user name"),
    ("password", Text, "Usually ${secrets.NAME}"),
];
pub const BROWSER: &[Key] = &[
    ("device", Text, "desktop, laptop, android, iphone or ipad"),
    ("viewport", Text, "Such as 1280x800"),
    ("dark", Flag, "Ask pages for their dark look"),
    ("locale", Text, "Such as de-DE"),
    ("timezone", Text, "An IANA time zone"),
    ("proxy", Text, "A proxy's address"),
    ("proxy_auth", Keys(LOGIN), "The proxy's sign-in"),
    (
        "http_auth",
        Keys(LOGIN),
        "HTTP authentication for the routine's own origins",
    ),
    (
        "ignore_certificate_errors",
        Flag,
        "Go on despite a bad certificate",
    ),
    ("skip_media", Flag, "Load no images, fonts, audio or video"),
];
pub const THEN: &[Key] = &[
    ("see", Text, "This target comes into view"),
    ("address", Text, "The address comes to contain this"),
    (
        "download",
        Text,
        "A file is downloaded under this name; true keeps the site's",
    ),
];

/// The keys that every step on the page takes.
pub const ON_PAGE: &[Key] = &[
    ("in", Text, "The row or container that the target stands in"),
    ("frame", Text, "The frame's title or name"),
    ("then", Keys(THEN), "What must follow"),
    (
        "dialog",
        Any,
        "accept, dismiss, { type: text }, or a list of these",
    ),
    ("changes", Flag, "Whether the step changes data"),
    ("sign_in", Flag, "Skip it when already signed in"),
    ("optional", Flag, "Skip it when its target is absent"),
];
pub const ALWAYS: &[Key] = &[
    ("goal", Text, "What the step is for"),
    ("timeout", Text, "How long it may wait"),
];

const POINTER: &[Key] = &[
    ("at", Any, "Pixels from the top left corner: [x, y]"),
    ("holding", Text, "Such as Control+Shift"),
];
const VALUE: &[Key] = &[("with", Any, "The value")];
const BODY: Key = ("steps", Steps, "The steps inside");

/// A verb: its name, its meaning, the keys that only it takes, and whether it takes [`ON_PAGE`] too.
pub type Verb = (&'static str, &'static str, &'static [Key], bool);

pub const VERBS: &[Verb] = &[
    ("open", "Go to an address", &[], true),
    ("go", "back, forward or reload", &[], true),
    ("tab", "Work in the Nth tab", &[], true),
    ("close", "Close the tab: `close: tab`", &[], true),
    ("click", "Click a target", POINTER, true),
    ("double_click", "Double-click a target", POINTER, true),
    ("right_click", "Right-click a target", POINTER, true),
    ("hover", "Rest the pointer on a target", &[], true),
    ("fill", "Replace a field's text", VALUE, true),
    ("type", "Type key by key", VALUE, true),
    (
        "press",
        "Press a key, such as Enter or Control+S",
        &[("on", Text, "The target that gets it")],
        true,
    ),
    ("select", "Choose options by label", VALUE, true),
    ("check", "Tick a box", &[], true),
    ("uncheck", "Untick a box", &[], true),
    ("upload", "Give a control files", VALUE, true),
    (
        "drag",
        "Drag a target",
        &[
            POINTER[0],
            ("to", Text, "Where to drop it"),
            ("to_at", Any, "Where in that: [x, y]"),
        ],
        true,
    ),
    (
        "expect",
        "Check a target, or `address`",
        &[
            ("with", Any, "Words that it must have"),
            ("is", Text, "A condition on its text, such as > 100"),
            ("count", Text, "A condition on how many there are"),
            ("absent", Flag, "It must not be there"),
        ],
        true,
    ),
    (
        "read",
        "Keep a target's text, or a table's or list's records",
        &[
            ("as", Text, "The output's name"),
            ("attribute", Text, "Read this attribute"),
            ("pattern", Text, "A regular expression that cuts the text"),
            ("columns", Any, "The columns to keep"),
        ],
        true,
    ),
    (
        "if",
        "Take the steps inside if a target is on show",
        &[BODY, ON_PAGE[0], ON_PAGE[1]],
        false,
    ),
    (
        "for_each",
        "Take the steps inside for each row or item",
        &[
            BODY,
            ON_PAGE[0],
            ON_PAGE[1],
            ("where", Any, "A condition for each of some columns"),
            ("next_page", Text, "The target that leads to more"),
            ("scroll", Flag, "Scroll to the end for more"),
            ("limit", Text, "The most items to take"),
            (
                "only_new",
                Text,
                "A key; items whose key an earlier run finished are skipped",
            ),
        ],
        false,
    ),
    (
        "use",
        "Take another routine's steps",
        &[("with", Any, "Its inputs")],
        false,
    ),
    (
        "http",
        "Call an address",
        &[
            ("method", Text, "GET, POST, PUT, PATCH, DELETE or HEAD"),
            ("headers", Any, "Each header's value"),
            ("json", Any, "A JSON body"),
            ("form", Any, "A form body"),
            (
                "keep",
                Any,
                "For each output, a path in the JSON reply, such as data.items",
            ),
            ON_PAGE[4],
        ],
        false,
    ),
    (
        "save",
        "Add records to a CSV, TSV or JSON Lines file",
        &[
            ("from", Text, "An output that holds records, or row"),
            ("with", Any, "Each column's value"),
            ("key", Text, "The column that must not repeat"),
        ],
        false,
    ),
    (
        "do",
        "A goal in words: the agent does it once, and later runs replay that",
        &[ON_PAGE[4]],
        false,
    ),
];

pub fn names(keys: &[Key]) -> Vec<&'static str> {
    keys.iter().map(|(name, ..)| *name).collect()
}

/// Every key of a step with this verb.
pub fn of_verb(&(verb, meaning, own, on_page): &Verb) -> Vec<Key> {
    [
        &[(verb, Text, meaning)][..],
        own,
        ALWAYS,
        if on_page { ON_PAGE } else { &[] },
    ]
    .concat()
}

fn object(keys: &[Key]) -> Value {
    let property = |&(name, form, meaning): &Key| {
        let mut schema = match form {
            Text => json!({ "type": ["string", "number", "boolean"] }),
            Flag => json!({ "enum": [true, false, "yes", "no"] }),
            Any => json!({}),
            Steps => {
                json!({ "type": "array", "minItems": 1, "items": { "$ref": "#/definitions/step" } })
            }
            Keys(inner) if name == "schedule" => {
                json!({ "anyOf": [object(inner), { "type": "string" }] })
            }
            Keys(inner) => object(inner),
        };
        schema["description"] = meaning.into();
        (name.to_owned(), schema)
    };
    json!({ "type": "object", "properties": keys.iter().map(property).collect::<Map<_, _>>(), "additionalProperties": false })
}

/// The format as a JSON Schema, for completion in editors.
pub fn schema() -> Value {
    let step = |verb: &Verb| {
        let mut step = object(&of_verb(verb));
        step["required"] = json!([verb.0]);
        step
    };
    let mut schema = object(ROUTINE);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A retread routine".into();
    schema["required"] = json!(["retread", "steps"]);
    schema["definitions"] =
        json!({ "step": { "anyOf": VERBS.iter().map(step).collect::<Vec<_>>() } });
    schema
}
