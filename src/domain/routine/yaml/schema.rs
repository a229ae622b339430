//! The format's properties. The reader accepts these and no others, and the JSON Schema is made
//! from them.

use serde_json::{Map, Value, json};

/// What a property's value looks like.
#[derive(Clone, Copy)]
enum Form {
    Text,
    Flag,
    /// Text, or a list or map of more.
    Any,
    /// A list of steps.
    Steps,
    /// A map of these properties.
    Map(&'static [Property]),
    /// A map of these properties, or text as a short form of it.
    MapOrText(&'static [Property]),
}

/// A name that a map may have, such as `timeout` in a step.
#[derive(Clone, Copy)]
pub struct Property {
    name: &'static str,
    form: Form,
    meaning: &'static str,
}

const fn property(name: &'static str, form: Form, meaning: &'static str) -> Property {
    Property {
        name,
        form,
        meaning,
    }
}

const fn text(name: &'static str, meaning: &'static str) -> Property {
    property(name, Form::Text, meaning)
}

const fn flag(name: &'static str, meaning: &'static str) -> Property {
    property(name, Form::Flag, meaning)
}

const fn any(name: &'static str, meaning: &'static str) -> Property {
    property(name, Form::Any, meaning)
}

/// The top level of a file.
pub const ROUTINE: &[Property] = &[
    text("retread", "The format's version: 1"),
    text("goal", "What the routine is for"),
    property(
        "schedule",
        Form::MapOrText(SCHEDULE),
        "When the daemon runs it",
    ),
    any(
        "inputs",
        "Each input's default, or its default, description, date and format",
    ),
    text("profile", "The saved sign-in to use"),
    property(
        "browser",
        Form::Map(BROWSER),
        "How the browser presents itself",
    ),
    text("timeout", "How long each step may wait, such as 30s"),
    property("steps", Form::Steps, "What to do, in order"),
    any("fingerprints", "Recorded evidence. No need to edit"),
];

/// The long form of `schedule`.
pub const SCHEDULE: &[Property] = &[
    text(
        "cron",
        "A crontab line's five fields, or @daily and its kin",
    ),
    text("zone", "An IANA time zone"),
    text("missed", "After downtime: run (once) or skip"),
    text("deadline", "How long one run may take"),
    text(
        "retries",
        "How often to try again while nothing was changed",
    ),
    flag("paused", "Whether its runs are left out for now"),
];

/// The long form of one input.
pub const INPUT: &[Property] = &[
    text("default", "The value when none is given"),
    text(
        "example",
        "The value for a single run. In a batch, a blank cell stays blank",
    ),
    text("description", "What it is"),
    flag("required", "Whether it must be given"),
    text("date", "A default in words, such as start of last month"),
    text("format", "How to write the date, such as DD.MM.YYYY"),
];

/// `proxy_auth` and `http_auth`.
pub const CREDENTIALS: &[Property] = &[
    text("username", "The user name"),
    text("password", "Usually ${secrets.NAME}"),
];

/// The `browser` section.
pub const BROWSER: &[Property] = &[
    text("device", "desktop, laptop, android, iphone or ipad"),
    text("viewport", "Such as 1280x800"),
    flag("dark", "Ask pages for their dark look"),
    text("locale", "Such as de-DE"),
    text("timezone", "An IANA time zone"),
    text("proxy", "A proxy's address"),
    property("proxy_auth", Form::Map(CREDENTIALS), "The proxy's sign-in"),
    property(
        "http_auth",
        Form::Map(CREDENTIALS),
        "HTTP authentication for the routine's own origins",
    ),
    flag(
        "ignore_certificate_errors",
        "Go on despite a bad certificate",
    ),
    flag("skip_media", "Load no images, fonts, audio or video"),
    text("user_agent", "What the browser calls itself"),
    flag("headed", "Show the browser's window"),
];

/// A step's `then`.
pub const THEN: &[Property] = &[
    text("see", "This target comes into view"),
    text("address", "The address comes to contain this"),
    text(
        "download",
        "A file is downloaded under this name; true keeps the site's",
    ),
];

// Properties that several verbs share.
const IN: Property = text("in", "The row or container that the target stands in");
const FRAME: Property = text("frame", "The frame's title or name");
const CHANGES: Property = flag("changes", "Whether the step changes data");
const AT: Property = any("at", "Pixels from the top left corner: [x, y]");
const HOLDING: Property = text("holding", "Such as Control+Shift");
const WITH: Property = any("with", "The value");
const INNER_STEPS: Property = property("steps", Form::Steps, "The steps inside");

/// What every step takes.
const OF_EVERY_STEP: &[Property] = &[
    text("goal", "What the step is for"),
    text("timeout", "How long it may wait"),
    text(
        "when",
        "Skip it unless a variable is not blank, meets a condition, or has changed",
    ),
];

/// What every step that acts on the page takes.
const OF_PAGE_STEPS: &[Property] = &[
    IN,
    FRAME,
    property("then", Form::Map(THEN), "What must follow"),
    any(
        "dialog",
        "accept, dismiss, { type: text }, or a list of these",
    ),
    CHANGES,
    any(
        "varies",
        "Fields of its write that may differ from the recording",
    ),
    flag("sign_in", "Skip it when already signed in"),
    flag("optional", "Skip it when its target is absent"),
    any("also", "Other targets for the same element"),
    flag("first", "Take the first of several matches"),
];

/// A kind of step, with the properties that it takes.
pub struct Verb {
    /// The property that makes a step one of this kind.
    pub name: &'static str,
    meaning: &'static str,
    own: &'static [Property],
    /// What it shares with its family of verbs.
    shared: &'static [Property],
}

impl Verb {
    /// Every property of a step with this verb, the verb's own name first.
    pub fn properties(&self) -> Vec<Property> {
        let itself = [text(self.name, self.meaning)];
        [&itself, self.own, OF_EVERY_STEP, self.shared].concat()
    }
}

const fn verb(name: &'static str, meaning: &'static str, own: &'static [Property]) -> Verb {
    Verb {
        name,
        meaning,
        own,
        shared: &[],
    }
}

const fn page_verb(name: &'static str, meaning: &'static str, own: &'static [Property]) -> Verb {
    Verb {
        shared: OF_PAGE_STEPS,
        ..verb(name, meaning, own)
    }
}

const PRESS: &[Property] = &[
    text("on", "The target that gets it"),
    text("picks", "The suggestion that it must pick"),
];

const TO_EDGE: Property = text("to", "start or end. By default, the end");
const AFTER: Property = text("after", "The place is right after these words");
const BEFORE: Property = text("before", "The place is right before these words");
const OVER: Property = text("over", "These words are selected");
const ADD: &[Property] = &[WITH, TO_EDGE, AFTER, BEFORE, OVER];
const CARET: &[Property] = &[TO_EDGE, AFTER, BEFORE, OVER];

const DRAG: &[Property] = &[
    AT,
    text("to", "Where to drop it"),
    any("to_at", "Where in that: [x, y]"),
];

const EXPECT: &[Property] = &[
    any("with", "Words that it must have"),
    text("is", "A condition on its text, such as > 100"),
    text("count", "A condition on how many there are"),
    flag("absent", "It must not be there"),
];

const READ: &[Property] = &[
    text("as", "The output's name"),
    text("attribute", "Read this attribute"),
    text("pattern", "A regular expression that cuts the text"),
    any("columns", "The columns to keep"),
];

const IF: &[Property] = &[
    INNER_STEPS,
    IN,
    FRAME,
    property("else", Form::Steps, "The steps to take otherwise"),
];

const REPEAT_UNTIL: &[Property] = &[
    INNER_STEPS,
    IN,
    FRAME,
    text("every", "How long to wait between two tries"),
];

const FOR_EACH: &[Property] = &[
    INNER_STEPS,
    IN,
    FRAME,
    any("where", "A condition for each of some columns"),
    text("next_page", "The target that leads to more"),
    flag("scroll", "Scroll to the end for more"),
    text("limit", "The most items to take"),
    text(
        "only_new",
        "A key; items whose key an earlier run finished are skipped",
    ),
];

const USE: &[Property] = &[any("with", "Its inputs")];

const HTTP: &[Property] = &[
    text("method", "GET, POST, PUT, PATCH, DELETE or HEAD"),
    any("headers", "Each header's value"),
    any("json", "A JSON body"),
    any("form", "A form body"),
    any(
        "keep",
        "For each output, a path in the JSON reply, such as data.items",
    ),
    CHANGES,
    text("as", "The output that holds the reply's text"),
    text("pattern", "A regular expression that cuts that text"),
];

const SAVE: &[Property] = &[
    text("from", "An output that holds records, or row"),
    any("with", "Each column's value"),
    text("key", "The column that must not repeat"),
    any("columns", "The columns of `from` to keep, in order"),
];

/// Every verb of the format. A new one goes last, so that references into the JSON Schema hold.
pub const VERBS: &[Verb] = &[
    page_verb("open", "Go to an address", &[]),
    page_verb("go", "back, forward or reload", &[]),
    page_verb("tab", "Work in the Nth tab", &[]),
    page_verb("close", "Close the tab: `close: tab`", &[]),
    page_verb("click", "Click a target", &[AT, HOLDING]),
    page_verb("double_click", "Double-click a target", &[AT, HOLDING]),
    page_verb("right_click", "Right-click a target", &[AT, HOLDING]),
    page_verb("hover", "Rest the pointer on a target", &[]),
    page_verb("fill", "Replace a field's text", &[WITH]),
    page_verb("type", "Type key by key", &[WITH]),
    page_verb("press", "Press a key, such as Enter or Control+S", PRESS),
    page_verb("select", "Choose options by label", &[WITH]),
    page_verb("check", "Tick a box", &[]),
    page_verb("uncheck", "Untick a box", &[]),
    page_verb("upload", "Give a control files", &[WITH]),
    page_verb("drag", "Drag a target", DRAG),
    page_verb("expect", "Check a target, or `address`", EXPECT),
    page_verb(
        "read",
        "Keep a target's text, or a table's or list's records",
        READ,
    ),
    verb(
        "if",
        "Take the steps inside if a target is on show, or a variable meets a condition",
        IF,
    ),
    verb(
        "for_each",
        "Take the steps inside for each row or item, or each record of an output or a file",
        FOR_EACH,
    ),
    verb("use", "Take another routine's steps", USE),
    verb("http", "Call an address", HTTP),
    verb(
        "save",
        "Add records to a CSV, TSV, xlsx or JSON Lines file",
        SAVE,
    ),
    verb(
        "do",
        "A goal in words: the agent does it once, and later runs replay that",
        &[CHANGES],
    ),
    page_verb("add", "Add text to what a field holds", ADD),
    verb(
        "repeat_until",
        "Take the steps inside again and again, until a target is on show",
        REPEAT_UNTIL,
    ),
    page_verb("caret", "Put the caret in a field's text", CARET),
    verb("set", "Give an output a value", &[text("to", "The value")]),
    verb("print", "Save the page as a PDF, among the downloads", &[]),
    verb(
        "screenshot",
        "Save a picture of the page, among the downloads",
        &[],
    ),
    verb("notify", "Send words to the configured alerts", &[]),
    verb("fail", "Fail the run with these words", &[]),
];

/// The names of some properties, in order.
pub fn names(properties: &[Property]) -> Vec<&'static str> {
    properties.iter().map(|property| property.name).collect()
}

/// The names that a step of any verb may have, sorted.
pub fn all_step_names() -> Vec<&'static str> {
    let mut all: Vec<_> = VERBS
        .iter()
        .flat_map(|verb| names(&verb.properties()))
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The format as a JSON Schema, for completion in editors.
pub fn json_schema() -> Value {
    let steps: Vec<_> = VERBS.iter().map(step_schema).collect();

    let mut schema = map_schema(ROUTINE);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A retread routine".into();
    schema["required"] = json!(["retread", "steps"]);
    schema["definitions"] = json!({ "step": { "anyOf": steps } });
    schema
}

fn step_schema(verb: &Verb) -> Value {
    let mut schema = map_schema(&verb.properties());
    schema["required"] = json!([verb.name]);
    schema
}

fn map_schema(properties: &[Property]) -> Value {
    let by_name: Map<_, _> = properties
        .iter()
        .map(|property| (property.name.to_owned(), property_schema(property)))
        .collect();
    json!({ "type": "object", "properties": by_name, "additionalProperties": false })
}

fn property_schema(property: &Property) -> Value {
    let mut schema = match property.form {
        // An editor takes an unquoted `30` for a number, where retread reads its text.
        Form::Text => json!({ "type": ["string", "number", "boolean"] }),
        Form::Flag => json!({ "enum": [true, false, "yes", "no"] }),
        Form::Any => json!({}),
        Form::Steps => {
            json!({ "type": "array", "minItems": 1, "items": { "$ref": "#/definitions/step" } })
        }
        Form::Map(inner) => map_schema(inner),
        Form::MapOrText(inner) => json!({ "anyOf": [map_schema(inner), { "type": "string" }] }),
    };
    schema["description"] = property.meaning.into();
    schema
}
