//! A step's goal in plain words, with no model.

use super::{Action, Check, Click, Gesture, Go, Step, Target, Template};
use crate::domain::element::Element;
use crate::domain::words::lexicon::Actions;
use crate::domain::words::{self, excerpt};

/// Verbs that read well at the start of a goal, as the label of a button does.
const IMPERATIVES: &str = "add apply approve archive assign attach cancel clear close confirm continue copy create delete discard download edit execute export \
    filter get import invite log pay place print publish reject remove rename request reset run save search send share show sign start submit subscribe \
    try unpublish unsubscribe update upload use view";
/// Words in classes and ids that say nothing about an element's purpose.
const MARKUP: &str =
    "btn button icon fa js el ui div span input id container wrapper default primary";

/// Lowers a label's first letter, unless the word is an acronym or the label looks like a name.
fn in_sentence(label: &str) -> String {
    let mut letters = label.chars();
    let first = letters.next();
    if letters.as_str().contains(char::is_uppercase) {
        label.to_owned()
    } else {
        first
            .into_iter()
            .flat_map(char::to_lowercase)
            .chain(letters)
            .collect()
    }
}

/// What to call a target. A nameless one borrows words from its markup.
fn name(target: &Target, element: Option<&Element>) -> String {
    if let Some(name) = target.names.first().filter(|_| !target.is_selector()) {
        return excerpt(&name.to_string(), 60);
    }
    let role = element.map_or(target.role.as_str(), |element| element.role.as_str());
    let noun = match role {
        "textbox" | "searchbox" | "spinbutton" => "field",
        "combobox" | "listbox" => "list",
        "css" | "xpath" => "element",
        other => other,
    };
    let markup = element.into_iter().flat_map(|element| {
        [
            element.test_id.as_str(),
            &element.id,
            element.class.rsplit(' ').next().unwrap_or_default(),
        ]
    });
    let telling = markup.map(|text| {
        words::words(text)
            .into_iter()
            .filter(|word| word.len() > 2 && !MARKUP.split(' ').any(|dull| dull == word))
            .collect::<Vec<_>>()
    });
    match telling.into_iter().find(|found| !found.is_empty()) {
        Some(found) => format!(
            "the {} {noun}",
            found[found.len().saturating_sub(2)..].join(" ")
        ),
        None => format!("the {noun}"),
    }
}

fn listed(values: &[Template]) -> String {
    values
        .iter()
        .map(|value| excerpt(&value.to_string(), 40))
        .collect::<Vec<_>>()
        .join(", ")
}

fn click(target: &Target, name: &str, step: &Step) -> String {
    let first = words::words(name).into_iter().next().unwrap_or_default();
    let element = step.fingerprint().map(|fingerprint| &fingerprint.element);
    match target.role.as_str() {
        _ if step.then.download.is_some() && !Actions::of(name).includes("download") => {
            format!("Download {}", in_sentence(name))
        }
        "option" => format!("Choose {name}"),
        "tab" => format!("Open the {name} tab"),
        "link"
            if !name.contains(' ')
                && !step.sign_in
                && !step.is_changing()
                && step.effect().is_some_and(|effect| effect.loads)
                && !Actions::of(name).includes("sign in") =>
        {
            format!("Open {name}")
        }
        _ if IMPERATIVES.split(' ').any(|verb| verb == first) => name
            .chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(name.chars().skip(1))
            .collect(),
        _ if first == "yes" || first == "ok" => "Confirm".to_owned(),
        "link" => format!("Open {}", in_sentence(name)),
        "combobox" => {
            format!(
                "Open the {} list",
                in_sentence(name.trim_start_matches("the ").trim_end_matches(" list"))
            )
        }
        _ if element.is_some_and(|element| element.opens) => format!("Open {name}"),
        _ => format!("Click {name}"),
    }
}

/// The goal that a step has, or else one that is made up for it.
pub fn of(step: &Step) -> String {
    step.goal.clone().unwrap_or_else(|| describe(step))
}

/// What a person would say that the step does.
pub fn describe(step: &Step) -> String {
    let (target, gesture) = match &step.action {
        Action::Open(address) => return format!("Open {}", place(address)),
        Action::Http(http) => return format!("Call {}", place(&http.address)),
        Action::Close => return "Close the tab".to_owned(),
        Action::ExpectAddress(_) => return "Check the address".to_owned(),
        Action::Each(each) => return format!("For each {}", each.items),
        Action::Use(routine, _) => return format!("Use {routine}"),
        Action::Save(save) => return format!("Add to {}", save.file),
        Action::Do(task) => return excerpt(&task.to_string(), 100),
        Action::Go(Go::Reload) => return "Reload the page".to_owned(),
        Action::Go(go) => return format!("Go {}", go.word()),
        Action::Tab(number) => return format!("Switch to tab {number}"),
        Action::Press(key) => return format!("Press {key}"),
        Action::On(target, gesture) => (target, gesture),
    };
    let called = name(
        target,
        step.fingerprint().map(|fingerprint| &fingerprint.element),
    );
    let determined = ["the ", "your ", "a "]
        .iter()
        .any(|word| called.to_lowercase().starts_with(word));
    let the = format!(
        "{}{}",
        if determined { "" } else { "the " },
        in_sentence(&called)
    );
    let row = step
        .within
        .as_ref()
        .filter(|within| within.role == "row" && !within.names.is_empty())
        .map(|row| listed(&row.names));
    let goal = match gesture {
        Gesture::Check(on)
            if row.is_some()
                && (target.names.is_empty() || target.is_selector() || called.len() > 30) =>
        {
            return format!(
                "{} {}",
                if *on { "Tick" } else { "Untick" },
                row.unwrap_or_default()
            );
        }
        Gesture::Click(Click::Single, ..) => click(target, &called, step),
        Gesture::Click(Click::Double, ..) => format!("Double-click {called}"),
        Gesture::Click(Click::Right, ..) => format!("Right-click {called}"),
        Gesture::Hover => format!("Point at {called}"),
        Gesture::Fill(value) if value.as_text() == Some("") => format!("Clear {the}"),
        Gesture::Fill(_) if target.role == "searchbox" || words::fold(&called) == "search" => {
            "Enter what to search for".to_owned()
        }
        Gesture::Fill(_) => format!("Enter {the}"),
        Gesture::Type(_) if called.split(' ').count() > 1 && !called.starts_with("the ") => {
            format!("Type in “{called}”")
        }
        Gesture::Type(_) => format!("Type in {the}"),
        Gesture::Press(key) if step.sign_in && key.is("Enter") => "Sign in".to_owned(),
        Gesture::Press(key) => format!("Press {key} in {called}"),
        Gesture::Select(_) => format!("Choose {the}"),
        Gesture::Check(true) if target.role == "radio" => format!("Choose {called}"),
        Gesture::Check(true) => format!("Tick {called}"),
        Gesture::Check(false) => format!("Untick {called}"),
        Gesture::Upload(paths) => {
            let names: Vec<_> = paths
                .iter()
                .map(|path| {
                    Template::text(
                        path.to_string()
                            .rsplit(['/', '\\'])
                            .next()
                            .unwrap_or_default(),
                    )
                })
                .collect();
            format!("Upload {}", listed(&names))
        }
        Gesture::Drag(_, to, _) => {
            let destination = step
                .evidence
                .as_ref()
                .and_then(|evidence| evidence.to.as_ref());
            format!(
                "Drag {called} to {}",
                name(to, destination.map(|fingerprint| &fingerprint.element))
            )
        }
        Gesture::Expect(Check::Present) => format!("Check that {called} is there"),
        Gesture::Expect(Check::Absent) => format!("Check that {called} is not there"),
        Gesture::Expect(Check::Count(count)) => format!("Count {the}: {count}"),
        Gesture::Expect(_) => format!("Check {the}"),
        Gesture::If => format!("If {called} is there"),
        Gesture::Read(reading) => format!("Read the {}", reading.name.replace('_', " ")),
    };
    match row {
        Some(row) if !goal.contains(' ') => format!("{goal} {row}"),
        Some(row) if !goal.contains(&row) => format!("{goal} for {row}"),
        _ => goal,
    }
}

/// An address without its scheme and query.
fn place(address: &Template) -> String {
    let address = address.to_string();
    let place = address
        .split_once("://")
        .map_or(address.as_str(), |(_, rest)| rest)
        .split(['?', '#'])
        .next();
    excerpt(place.unwrap_or_default().trim_end_matches('/'), 60)
}
