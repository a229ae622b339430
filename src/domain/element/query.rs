//! A target and its fingerprint, turned into the exact look-up that the page runs.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::domain::element::{Element, Fingerprint, Kind, sparse};
use crate::domain::routine::{Target, Values};

sparse! {
    /// What the page looks for. `find.js` says what each part means.
    pub struct Query {
        pub node: u32,
        pub role: String,
        pub name: Option<String>,
        pub cells: Vec<String>,
        pub css: Option<String>,
        pub nth: Option<i32>,
        pub within: Option<Box<Query>>,
        pub row: Value,
        pub selector: String,
        pub identity: Value,
        pub dialog: Value,
        pub required: Map<String, Value>,
        pub marks: Option<Map<String, Value>>,
        pub place: Option<(u32, u32)>,
    }
}

/// A value inside a selector stays one identifier or one string.
fn escape_css(value: &str) -> String {
    value
        .chars()
        .map(|letter| {
            if letter.is_alphabetic() {
                letter.to_string()
            } else {
                format!("\\{:x} ", letter as u32)
            }
        })
        .collect()
}

fn facts<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Map<String, Value> {
    pairs
        .into_iter()
        .map(|(fact, value)| (fact.to_owned(), value.into()))
        .collect()
}

impl Query {
    /// One element of a snapshot.
    pub fn node(node: u32) -> Self {
        Self {
            node,
            ..Self::default()
        }
    }

    /// A target by its own words alone.
    pub fn written(target: &Target, within: Option<&Target>, values: &Values) -> Self {
        let in_loop = values
            .row
            .as_ref()
            .filter(|_| within.is_none() && (target.role != "row" || target.names.is_empty()));
        let row = in_loop.map(|row| row.locator.clone()).unwrap_or_default();
        let within = within.map(|within| Box::new(Self::written(within, None, values)));
        if target.role == "css" {
            let css = target
                .names
                .first()
                .map(|selector| selector.render_with(values, |value, _| escape_css(value)));
            return Self {
                css,
                nth: target.nth,
                within,
                row,
                ..Self::default()
            };
        }
        // XPath has no escapes, so a value loses the quotes that could end its string.
        let escape = |value: &str, _: &str| {
            if target.role == "xpath" {
                value.replace(['\'', '"'], "")
            } else {
                value.to_owned()
            }
        };
        let mut names = target
            .names
            .iter()
            .map(|name| name.render_with(values, escape));
        Self {
            role: target.role.clone(),
            name: names.next(),
            cells: names.collect(),
            nth: target.nth,
            within,
            row,
            ..Self::default()
        }
    }

    /// A target that must also still be the element of the fingerprint.
    pub fn recorded(
        target: &Target,
        within: Option<&Target>,
        fingerprint: Option<&Fingerprint>,
        values: &Values,
    ) -> Self {
        let mut query = Self::written(target, within, values);
        let Some(fingerprint) = fingerprint else {
            return query;
        };
        let Fingerprint { element, twins, .. } = fingerprint;
        query.selector.clone_from(&fingerprint.selector);
        // With a variable or a position, the element differs from run to run by design.
        if target.variables().next().is_some() || target.nth.is_some() {
            return query;
        }
        let scoped = within.is_some() || values.row.is_some();
        query.dialog = match &element.dialog {
            // A title that names a record differs with the row.
            Some(_) if scoped => Value::Null,
            Some(title) => title.as_str().into(),
            None => false.into(),
        };
        if target.names.is_empty() || target.is_selector() {
            query.identity = identity(element);
        }
        let meanings =
            element
                .meanings()
                .into_iter()
                .enumerate()
                .filter(|(index, (fact, value))| {
                    let stands_for_name = element.label.is_empty()
                        && (*fact == "icon"
                            || (*fact == "caption" && is_value(element))
                            || (*fact == "test_id" && !scoped));
                    let tells_apart = twins.iter().any(|twin| twin.meanings()[*index].1 != *value)
                        && (*fact != "caption" || element.kind() != Kind::Content);
                    !value.is_empty() && (stands_for_name || tells_apart)
                });
        query.required = facts(meanings.map(|(_, pair)| pair));
        let unsettled = twins.iter().any(|twin| {
            !twin.hidden
                && twin.dialog == element.dialog
                && twin.meanings().iter().all(|(fact, value)| {
                    query
                        .required
                        .get(*fact)
                        .is_none_or(|wanted| wanted == value)
                })
        });
        if unsettled {
            let marks = element
                .marks()
                .into_iter()
                .enumerate()
                .filter(|(index, (_, value))| {
                    !value.is_empty() && twins.iter().all(|twin| twin.marks()[*index].1 != *value)
                });
            query.marks = Some(facts(marks.map(|(_, pair)| pair)));
            query.place = fingerprint.place.filter(|_| query.required.is_empty());
        }
        query
    }
}

/// What a target with no name of its own must still be. Text that is read may say anything.
fn identity(element: &Element) -> Value {
    #[derive(Serialize)]
    struct Identity<'a> {
        role: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<&'a str>,
    }
    serde_json::json!(Identity {
        role: &element.role,
        label: (!is_value(element)).then_some(&element.label)
    })
}

fn is_value(element: &Element) -> bool {
    element.label.is_empty()
        && matches!(
            element.role.as_str(),
            "text" | "status" | "alert" | "heading" | "cell"
        )
}
