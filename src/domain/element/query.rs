//! A target and its fingerprint, turned into the exact look-up that the page runs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::domain::element::{Element, Fingerprint, Kind, TextPlace, sparse};
use crate::domain::routine::{NameMatch, Part, Target, Template, Values};

sparse! {
    /// What the page looks for. `find.js` says what each part means.
    pub struct Query {
        pub node: u32,
        pub not_nodes: Vec<u32>,
        pub role: String,
        pub name: Option<String>,
        pub cells: Vec<String>,
        pub patterns: Vec<Vec<Piece>>,
        pub regroups: bool,
        pub css: Option<String>,
        pub nth: Option<i32>,
        pub takes_first: bool,
        pub within: Option<Box<Query>>,
        pub row: Value,
        pub row_only: bool,
        pub sought: Option<Box<Query>>,
        pub selector: String,
        pub identity: Option<Identity>,
        pub dialog: Value,
        pub required: Map<String, Value>,
        pub marks: Option<Map<String, Value>>,
        pub place: Option<(u32, u32)>,
        pub by_markup: bool,
        pub kin: Option<Kin>,
        pub part: String,
        pub caret: Option<TextPlace>,
    }
}

/// A part of a name that has gaps in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(String),
    /// Any text, as `like` takes a `*`.
    Any,
    /// One character.
    One,
    /// Any text around what a name is `containing`.
    Around,
}

/// What the element that a pattern was recorded on has in common with those of other records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kin {
    pub path: String,
    /// What told it from the twins that its own record had.
    pub facts: Vec<(String, String)>,
}

/// What a target with no name of its own must still be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub role: String,
    /// With none, it may say anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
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
        let mut query = Self {
            nth: target.nth,
            within: within.map(|within| Box::new(Self::written(within, None, values))),
            ..Self::default()
        };

        // In a loop a target means the current row's, unless it names a row or a container itself.
        let names_a_row = target.role == "row" && !target.names.is_empty();
        if within.is_none()
            && !names_a_row
            && let Some(row) = &values.row
        {
            query.row = row.locator.clone();
        }

        let escape = |value: &str, _: &str| escape_for(&target.role, value);
        let mut names = target
            .names
            .iter()
            .map(|name| name.render_with(values, escape));
        if target.is_pattern() {
            query.role.clone_from(&target.role);
            let pattern = |name| pattern_of(name, target.name_match, values);
            query.patterns = target.names.iter().map(pattern).collect();
        } else if target.role == "css" {
            query.css = names.next();
        } else {
            query.role.clone_from(&target.role);
            query.name = names.next();
            query.cells = names.collect();
        }
        query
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
        query.selector.clone_from(&fingerprint.selector);
        query.part.clone_from(&fingerprint.part);
        query.kin = target.is_pattern().then(|| kin_of(fingerprint));
        // With a variable, a position or a rule, the element differs from run to run by design.
        if target.variables().next().is_some() || target.nth.is_some() || target.is_rule() {
            return query;
        }

        query.caret.clone_from(&fingerprint.caret);
        let element = &fingerprint.element;
        let is_scoped = within.is_some() || values.row.is_some();
        query.dialog = match &element.dialog {
            // A title that names a record differs with the row.
            Some(_) if is_scoped => Value::Null,
            Some(title) => title.as_str().into(),
            None => false.into(),
        };
        if target.names.is_empty() || target.is_selector() {
            let label = (!is_value(element)).then(|| element.label.clone());
            query.identity = Some(Identity {
                role: element.role.clone(),
                label,
            });
        }

        query.required = required_facts(fingerprint, is_scoped);
        let indistinct = indistinct_twins(fingerprint, &query.required);
        if !indistinct.is_empty() {
            query.marks = Some(distinguishing_marks(fingerprint));
            // A position is the last resort, for twins that differ in nothing that has a meaning.
            query.place = place_among(&indistinct, fingerprint);
            query.by_markup = !is_scoped && names_a_container(&fingerprint.selector);
        }
        query
    }

    /// The same row, or else the rows or cells that its record has been spread over.
    pub fn regrouped(self) -> Self {
        Self {
            regroups: self.role == "row" && self.name.is_some() && self.nth.is_none(),
            ..self
        }
    }

    /// The same target, in such a row.
    pub fn in_regrouped_row(mut self) -> Self {
        self.within = self.within.map(|row| Box::new(row.regrouped()));
        self
    }

    /// Whether nothing but its position tells the element from its twins.
    pub fn rests_on_position(&self) -> bool {
        let is_counted = self
            .css
            .as_ref()
            .is_some_and(|css| css.contains(":nth-child"));
        let has_no_mark = self.marks.as_ref().is_some_and(Map::is_empty);
        self.place.is_some() && has_no_mark && !self.by_markup && (self.css.is_none() || is_counted)
    }
}

/// A name as a pattern, in which values stay literal. With a blank value it would fit names that
/// have nothing to do with the run, so it is then empty, and fits none.
fn pattern_of(name: &Template, name_match: NameMatch, values: &Values) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for part in name.parts() {
        match part {
            Part::Text(text) if name_match == NameMatch::Like => {
                pieces.extend(text.chars().map(|letter| match letter {
                    '*' => Piece::Any,
                    '?' => Piece::One,
                    _ => Piece::Text(letter.into()),
                }));
            }
            Part::Text(text) => pieces.push(Piece::Text(text.clone())),
            value => match Template::of(value.clone()).render(values).trim() {
                "" => return Vec::new(),
                text => pieces.push(Piece::Text(text.to_owned())),
            },
        }
    }

    if name_match == NameMatch::Containing && !pieces.is_empty() {
        pieces.insert(0, Piece::Around);
        pieces.push(Piece::Around);
    }
    pieces
}

fn kin_of(Fingerprint { element, twins, .. }: &Fingerprint) -> Kin {
    let looks = |each: &Element| [("icon", each.icon.clone()), ("class", each.class.clone())];
    let is_its_alone = |own: &(&str, String)| {
        !twins.is_empty() && twins.iter().all(|twin| !looks(twin).contains(own))
    };
    let facts = looks(element).into_iter().filter(is_its_alone);
    Kin {
        path: element.path.clone(),
        facts: facts
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
    }
}

/// Whether a selector rests on a name that the page gave to something, and on no position. A class
/// is no such name, since it may say what state a record is in today, and a number may be a
/// position.
fn names_a_container(selector: &str) -> bool {
    let outermost = selector.split(" > ").next().unwrap_or_default();
    let is_named = outermost.starts_with('#') || outermost.contains("[data-");
    is_named && !outermost.contains(char::is_numeric) && !selector.contains(":nth-child")
}

/// Keeps a value inside a selector from being read as a part of the selector's syntax.
fn escape_for(role: &str, value: &str) -> String {
    let escape_css = |letter: char| {
        if letter.is_alphabetic() {
            letter.to_string()
        } else {
            format!("\\{:x} ", letter as u32)
        }
    };
    match role {
        "css" => value.chars().map(escape_css).collect(),
        // XPath has no escapes, so a value loses the quotes that could end its string.
        "xpath" => value.replace(['\'', '"'], ""),
        _ => value.to_owned(),
    }
}

/// The facts that stand for a nameless element's name, or that tell an element from its twins.
fn required_facts(fingerprint: &Fingerprint, is_scoped: bool) -> Map<String, Value> {
    let Fingerprint { element, twins, .. } = fingerprint;
    let mut required = Map::new();

    for (index, (fact, value)) in element.meanings().into_iter().enumerate() {
        let can_name = match fact {
            "icon" => true,
            "caption" => is_value(element),
            // In a list, a test id often has the row's number in it.
            "test_id" => !is_scoped,
            _ => false,
        };
        let can_tell_apart = fact != "caption" || element.kind() != Kind::Content;
        let differs = twins.iter().any(|twin| twin.meanings()[index].1 != value);

        let is_needed = (can_name && element.label.is_empty()) || (can_tell_apart && differs);
        if is_needed && !value.is_empty() {
            required.insert(fact.to_owned(), value.into());
        }
    }
    required
}

/// The indexes of the twins on show that have all of the required facts too.
fn indistinct_twins(fingerprint: &Fingerprint, required: &Map<String, Value>) -> Vec<usize> {
    let meets =
        |(fact, value): &(&str, &str)| required.get(*fact).is_none_or(|wanted| wanted == value);
    let is_indistinct = |twin: &Element| {
        !twin.hidden
            && twin.dialog == fingerprint.element.dialog
            && twin.meanings().iter().all(meets)
    };

    let twins = fingerprint.twins.iter().enumerate();
    twins
        .filter_map(|(index, twin)| is_indistinct(twin).then_some(index))
        .collect()
}

/// The element's index among those twins and itself, and their number. The recorded place counts
/// all look-alikes, of which a fingerprint may keep only the first.
fn place_among(indistinct: &[usize], fingerprint: &Fingerprint) -> Option<(u32, u32)> {
    let (index, count) = fingerprint.place?;
    let shown = fingerprint.twins.iter().filter(|twin| !twin.hidden).count();
    if indistinct.len() == shown {
        return Some((index, count));
    }

    let before = indistinct.iter().filter(|twin| **twin < index as usize);
    let are_all_known = shown + 1 == count as usize;
    are_all_known.then(|| (before.count() as u32, indistinct.len() as u32 + 1))
}

/// The facts with no meaning, such as an id, that the element had and none of its twins did.
fn distinguishing_marks(Fingerprint { element, twins, .. }: &Fingerprint) -> Map<String, Value> {
    let mut marks = Map::new();
    for (index, (fact, value)) in element.marks().into_iter().enumerate() {
        if !value.is_empty() && twins.iter().all(|twin| twin.marks()[index].1 != value) {
            marks.insert(fact.to_owned(), value.into());
        }
    }
    marks
}

/// Whether an element is text that a step reads, which may say anything.
fn is_value(element: &Element) -> bool {
    element.label.is_empty()
        && matches!(
            element.role.as_str(),
            "text" | "status" | "alert" | "heading" | "cell"
        )
}
