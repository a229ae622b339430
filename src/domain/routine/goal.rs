//! Makes up a step's goal in plain words, with no model.

use super::{Action, Capture, Caret, Check, Click, Gesture, Go, Step, Target, Template};
use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::words::lexicon::Actions;
use crate::domain::words::{self, excerpt};

/// Verbs that read well at the start of a goal, as the label of a button does.
const IMPERATIVES: &str = "add apply approve archive assign attach cancel clear close confirm \
    continue copy create delete discard download edit execute export filter get import invite log \
    pay place print publish reject remove rename request reset run save search send share show \
    sign start submit subscribe try unpublish unsubscribe update upload use view";

/// Words with which a field's label tells the person what to do.
const INSTRUCTIONS: &str = "add choose describe enter find pick please search select tell type \
    write how what when where which who why";
const MOST_WORDS_OF_NOUN: usize = 5;

/// Words in classes and ids that say nothing about an element's purpose.
const GENERIC_MARKUP: &str =
    "btn button icon fa js el ui div span input id container wrapper default primary";

/// The most characters that a goal quotes of a name or an address.
const LONGEST_NAME: usize = 60;
/// The most characters that a goal quotes of each item in a list.
const LONGEST_ITEM: usize = 40;
/// The most characters that a goal quotes of a `do` step's task.
const LONGEST_TASK: usize = 100;
/// A checkbox with a longer label than this is called by its row, whose text the label tends to be.
const LONGEST_CHECKBOX_LABEL: usize = 30;

/// The goal that a step has, or else one that is made up for it.
pub fn of(step: &Step) -> String {
    step.goal.clone().unwrap_or_else(|| describe(step))
}

/// What a person would say that the step does.
pub fn describe(step: &Step) -> String {
    match &step.action {
        Action::Open(address) => format!("Open {}", short_address(address)),
        Action::Http(http) => format!("Call {}", short_address(&http.address)),
        Action::Close => "Close the tab".to_owned(),
        Action::ExpectAddress(_) => "Check the address".to_owned(),
        Action::ExpectTitle(_) => "Check the page's title".to_owned(),
        Action::Fail(_) => "Stop the run".to_owned(),
        Action::Each(each) => format!("For each {}", each.items),
        Action::Use(routine, _) => format!("Use {routine}"),
        Action::Save(save) => format!("Add to {}", save.file),
        Action::Do(task) => excerpt(&task.to_string(), LONGEST_TASK),
        Action::If(criterion) => format!("If {}", excerpt(&criterion.to_string(), LONGEST_TASK)),
        Action::Set(name, _) => format!("Work out the {}", name.replace('_', " ")),
        Action::Capture(Capture::Pdf, _) => "Save the page as a PDF".to_owned(),
        Action::Capture(Capture::Picture, _) => "Save a picture of the page".to_owned(),
        Action::Notify(_) => "Send a notice".to_owned(),
        Action::Go(Go::Reload) => "Reload the page".to_owned(),
        Action::Go(go) => format!("Go {}", go.word()),
        Action::Tab(number) => format!("Switch to tab {number}"),
        Action::Press(key_press) => format!("Press {key_press}"),
        Action::On(target, gesture) => describe_on_target(step, target, gesture),
    }
}

/// The goal of a gesture, with the row in which it is made.
fn describe_on_target(step: &Step, target: &Target, gesture: &Gesture) -> String {
    let name = name_of(target, step.fingerprint());
    let goal = describe_gesture(step, target, gesture, &name);
    let Some(row) = row_name(step) else {
        return goal;
    };

    let has_useful_name =
        !target.names.is_empty() && !target.is_selector() && name.len() <= LONGEST_CHECKBOX_LABEL;
    if let Gesture::Check(ticked) = gesture
        && !has_useful_name
    {
        let verb = if *ticked { "Tick" } else { "Untick" };
        return format!("{verb} {row}");
    }

    let is_bare_verb = !goal.contains(' ');
    if is_bare_verb {
        format!("{goal} {row}")
    } else if goal.contains(&row) {
        goal
    } else {
        format!("{goal} for {row}")
    }
}

fn describe_gesture(step: &Step, target: &Target, gesture: &Gesture, name: &str) -> String {
    let the_name = with_article(name);
    let is_search = target.role == "searchbox" || words::fold(name) == "search";
    let is_phrase = name.contains(' ') && !name.starts_with("the ");

    match gesture {
        Gesture::Click(Click::Single, ..) => describe_click(step, target, name),
        Gesture::Click(Click::Double, ..) => format!("Double-click {name}"),
        Gesture::Click(Click::Right, ..) => format!("Right-click {name}"),
        Gesture::Hover => format!("Point at {name}"),
        Gesture::Fill(value) if value.as_text() == Some("") => format!("Clear {the_name}"),
        Gesture::Fill(_) if is_search => "Enter what to search for".to_owned(),
        Gesture::Fill(_) | Gesture::Select(_) if is_question(name) => format!("Answer “{name}”"),
        Gesture::Fill(_) if !is_noun(name) => format!("Fill in “{name}”"),
        Gesture::Fill(_) => format!("Enter {the_name}"),
        Gesture::Add(_, Caret::Over(words)) => {
            format!("Replace “{}”", excerpt(words, LONGEST_ITEM))
        }
        Gesture::Caret(Caret::Over(words)) => format!("Select “{}”", excerpt(words, LONGEST_ITEM)),
        Gesture::Caret(_) => format!("Put the caret in {name}"),
        Gesture::Add(..) if !is_noun(name) => format!("Add to “{name}”"),
        Gesture::Add(..) => format!("Add to {the_name}"),
        Gesture::Type(_) if is_phrase => format!("Type in “{name}”"),
        Gesture::Type(_) => format!("Type in {the_name}"),
        Gesture::Press(pressed) if step.sign_in && pressed.is("Enter") => "Sign in".to_owned(),
        Gesture::Press(_) if let Some(option) = &step.picks => {
            format!("Pick {}", name_of(option, None))
        }
        Gesture::Press(pressed) => format!("Press {pressed} in {name}"),
        Gesture::Select(_) if !is_noun(name) => format!("Choose in “{name}”"),
        Gesture::Select(_) => format!("Choose {the_name}"),
        Gesture::Check(true) if target.role == "radio" => format!("Choose {name}"),
        Gesture::Check(true) => format!("Tick {name}"),
        Gesture::Check(false) => format!("Untick {name}"),
        Gesture::Upload(paths) => {
            let file_names: Vec<_> = paths.iter().map(file_name).collect();
            format!("Upload {}", listed(&file_names))
        }
        Gesture::Drag(_, destination, _) => {
            let evidence = step.evidence.as_ref();
            let fingerprint = evidence.and_then(|evidence| evidence.to.as_ref());
            format!("Drag {name} to {}", name_of(destination, fingerprint))
        }
        Gesture::Expect(Check::Present) => format!("Check that {name} is there"),
        Gesture::Expect(Check::Absent) => format!("Check that {name} is not there"),
        Gesture::Expect(Check::Count(count)) => format!("Count {the_name}: {count}"),
        Gesture::Expect(_) => format!("Check {the_name}"),
        Gesture::If => format!("If {name} is there"),
        Gesture::RepeatUntil(_) => format!("Repeat until {name} is there"),
        Gesture::Read(reading) => format!("Read the {}", reading.name.replace('_', " ")),
    }
}

/// What a click is for, by the first of several rules that fits.
fn describe_click(step: &Step, target: &Target, name: &str) -> String {
    if step.then.download.is_some() && !Actions::of(name).includes("download") {
        return format!("Download {}", in_sentence(name));
    }

    let is_field = step
        .fingerprint()
        .is_some_and(|known| known.element.kind() == Kind::Text);
    if is_field {
        return format!("Click into {name}");
    }

    match target.role.as_str() {
        "option" => return format!("Choose {name}"),
        "tab" => return format!("Open the {name} tab"),
        "link" if is_name_of_page(step, name) => return format!("Open {name}"),
        _ => {}
    }

    let first_word = words::words(name).into_iter().next().unwrap_or_default();
    if IMPERATIVES.split(' ').any(|verb| verb == first_word) {
        return capitalized(name);
    }
    if first_word == "yes" || first_word == "ok" {
        return describe_confirmation(step);
    }

    let opens_something = step.fingerprint().is_some_and(|known| known.element.opens);
    match target.role.as_str() {
        _ if is_command(step, target, name) => capitalized(name),
        "link" if leads_to_page(step) => format!("Open {}", in_sentence(name)),
        "combobox" => {
            let subject = name.trim_start_matches("the ").trim_end_matches(" list");
            format!("Open the {} list", in_sentence(subject))
        }
        _ if opens_something => format!("Open {name}"),
        _ => format!("Click {name}"),
    }
}

/// Whether a label says what is done, as that of a button which changes data mostly does.
fn is_command(step: &Step, target: &Target, name: &str) -> bool {
    let actions = Actions::of(name);
    let changes = step.effect().is_some() && step.is_changing();
    let is_named = !target.is_selector() && !target.names.is_empty() && is_noun(name);
    let only_goes_on = actions.includes("proceed") || words::fold(name) == "done";

    changes && is_named && !only_goes_on && (target.role == "button" || !actions.is_empty())
}

/// "Yes" says nothing without its question.
fn describe_confirmation(step: &Step) -> String {
    let asked = step.fingerprint().and_then(|known| {
        let title = known.element.dialog.as_ref();
        [title, Some(&known.question)]
            .into_iter()
            .flatten()
            .find(|text| text.contains(' '))
    });
    match asked {
        Some(question) => format!("Confirm “{}”", excerpt(question, LONGEST_NAME)),
        None => "Confirm".to_owned(),
    }
}

/// Whether a link is followed, as far as is known, and is no button in a link's markup.
fn leads_to_page(step: &Step) -> bool {
    step.effect().is_none_or(|effect| {
        let moves = effect.loads || effect.opens_tab || !effect.address.is_empty();
        moves && !step.is_changing()
    })
}

fn is_question(name: &str) -> bool {
    name.ends_with(['?', '？'])
}

/// Whether a field's name can follow "the". A placeholder is often a sentence or an example.
pub fn is_noun(name: &str) -> bool {
    let all = words::words(name);
    let is_instruction = all.len() > 1 && INSTRUCTIONS.split(' ').any(|verb| verb == all[0]);
    let is_prose = all.len() > MOST_WORDS_OF_NOUN || name.contains(['?', '？', '!', '…', '@', ':']);
    !is_instruction && !is_prose && !name.ends_with("...") && name.contains(char::is_alphabetic)
}

/// Whether a link's one word names the page that it loads, even if it can be a verb, as `Archive`.
fn is_name_of_page(step: &Step, name: &str) -> bool {
    let only_loads = step.effect().is_some_and(|effect| effect.loads) && !step.is_changing();
    let signs_in = step.sign_in || Actions::of(name).includes("sign in");
    !name.contains(' ') && only_loads && !signs_in
}

/// What to call a target. A nameless one borrows words from its markup.
fn name_of(target: &Target, fingerprint: Option<&Fingerprint>) -> String {
    if !target.is_selector()
        && let Some(name) = target.names.first()
    {
        let name = excerpt(&name.to_string(), LONGEST_NAME);
        return match target.role.as_str() {
            "column" => format!("{} cell", with_article(&name)),
            _ => name,
        };
    }

    let element = fingerprint.map(|fingerprint| &fingerprint.element);
    let role = element.map_or(&target.role, |element| &element.role);
    let noun = match role.as_str() {
        "textbox" | "searchbox" | "spinbutton" => "field",
        "combobox" | "listbox" => "list",
        "css" | "xpath" => "element",
        other => other,
    };

    let is_secret = element.is_some_and(|element| element.secret);
    match element.and_then(words_from_markup) {
        _ if is_secret => "the password".to_owned(),
        Some(qualifier) => format!("the {qualifier} {noun}"),
        None => format!("the {noun}"),
    }
}

/// The last two meaningful words of an element's test id, id, `name` or last class.
fn words_from_markup(element: &Element) -> Option<String> {
    let last_class = element.class.rsplit(' ').next().unwrap_or_default();
    let is_generic = |word: &str| GENERIC_MARKUP.split(' ').any(|generic| generic == word);

    for markup in [
        element.test_id.as_str(),
        &element.id,
        &element.field,
        last_class,
    ] {
        let mut meaningful = words::words(markup);
        meaningful.retain(|word| word.len() > 2 && !is_generic(word));

        if !meaningful.is_empty() {
            let last_two = &meaningful[meaningful.len().saturating_sub(2)..];
            return Some(last_two.join(" "));
        }
    }
    None
}

/// The cells by which a step names its row, if it does.
fn row_name(step: &Step) -> Option<String> {
    let within = step.within.as_ref()?;
    let is_named_row = within.role == "row" && !within.names.is_empty();
    is_named_row.then(|| listed(&within.names))
}

fn listed(values: &[Template]) -> String {
    let shortened: Vec<_> = values
        .iter()
        .map(|value| excerpt(&value.to_string(), LONGEST_ITEM))
        .collect();
    shortened.join(", ")
}

fn file_name(path: &Template) -> Template {
    let path = path.to_string();
    Template::text(path.rsplit(['/', '\\']).next().unwrap_or_default())
}

/// An address without its scheme, query and fragment.
fn short_address(address: &Template) -> String {
    let address = address.to_string();
    let after_scheme = match address.split_once("://") {
        Some((_, rest)) => rest,
        None => &address,
    };

    let host_and_path = after_scheme.split(['?', '#']).next().unwrap_or_default();
    excerpt(host_and_path.trim_end_matches('/'), LONGEST_NAME)
}

/// A name as it stands in a sentence, after `the` unless it has such a word of its own.
pub fn with_article(name: &str) -> String {
    let lowercase = name.to_lowercase();
    let has_determiner = ["the ", "your ", "a "]
        .iter()
        .any(|word| lowercase.starts_with(word));

    let article = if has_determiner { "" } else { "the " };
    format!("{article}{}", in_sentence(name))
}

/// Lowers a label's first letter, unless further capitals mark it as an acronym or a name.
pub fn in_sentence(label: &str) -> String {
    let mut letters = label.chars();
    let first = letters.next();
    let rest = letters.as_str();

    match first {
        Some(first) if !rest.contains(char::is_uppercase) => {
            format!("{}{rest}", first.to_lowercase())
        }
        _ => label.to_owned(),
    }
}

pub fn capitalized(label: &str) -> String {
    let mut letters = label.chars();
    match letters.next() {
        Some(first) => format!("{}{}", first.to_uppercase(), letters.as_str()),
        None => String::new(),
    }
}
