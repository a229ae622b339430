//! One step as JavaScript statements. Each function gives `None` where there is no equivalent.

use serde_json::{Map, Value, json};

use super::expressions::{address, element, literal, locator, text, texts};
use crate::domain::routine::{
    Action, Answer, Caret, Check, Click, Gesture, Go, Modifiers, Offset, Reading, Step, Target,
    Template,
};

const SWITCH_TO_LAST_OPEN_TAB: &str = "page = tabs.findLast((tab) => !tab.isClosed());";

/// An event that a step causes. The wait for it has to start before the step.
struct AwaitedEvent {
    name: &'static str,
    /// The statement that takes what the event brings.
    handling: &'static str,
}

/// The lines for a step's action, and for what must follow it.
pub fn statements(step: &Step) -> Option<Vec<String>> {
    let action = action(step)?;
    let mut lines = Vec::new();

    if !step.dialogs.is_empty() {
        let answers: Vec<_> = step.dialogs.iter().map(answer).collect();
        lines.push(format!("answers.push({});", answers.join(", ")));
    }

    if let Some(event) = awaited_event(step) {
        lines.push(format!("coming = page.waitForEvent('{}');", event.name));
        lines.push(action);
        lines.push(event.handling.to_owned());
    } else {
        lines.push(action);
    }

    if step.effect().is_some_and(|effect| effect.closes_tab) {
        lines.push("await expect.poll(() => page.isClosed()).toBe(true);".to_owned());
        lines.push(SWITCH_TO_LAST_OPEN_TAB.to_owned());
    }
    // After a step in a frame, it is not known in which frame the target will appear.
    if let Some(awaited) = &step.then.see
        && step.frame.is_none()
    {
        lines.push(expect_visible(&locator("page", awaited)));
    }
    if let Some(part) = &step.then.address {
        lines.push(expect_address(part));
    }
    Some(lines)
}

fn awaited_event(step: &Step) -> Option<AwaitedEvent> {
    if step.then.download.is_some() {
        Some(AwaitedEvent {
            name: "download",
            handling: "await save(await coming);",
        })
    } else if step.effect().is_some_and(|effect| effect.opens_tab) {
        Some(AwaitedEvent {
            name: "popup",
            handling: "page = await coming;",
        })
    } else {
        None
    }
}

fn answer(answer: &Answer) -> String {
    match answer {
        Answer::Accept => "true".to_owned(),
        Answer::Dismiss => "false".to_owned(),
        Answer::Type(typed) => text(typed),
        Answer::To(_, given) => self::answer(given),
    }
}

fn action(step: &Step) -> Option<String> {
    Some(match &step.action {
        Action::Open(template) => {
            let base = "page.url().startsWith('http') ? page.url() : undefined";
            format!(
                "await page.goto(new URL({}, {base}).href);",
                address(template)
            )
        }
        Action::Go(Go::Back) => "await page.goBack();".to_owned(),
        Action::Go(Go::Forward) => "await page.goForward();".to_owned(),
        Action::Go(Go::Reload) => "await page.reload();".to_owned(),
        Action::Tab(number) => format!(
            "await expect.poll(() => tabs.length).toBeGreaterThanOrEqual({number});\n\
             page = tabs[{}];",
            number - 1
        ),
        Action::Close => format!("await page.close();\n{SWITCH_TO_LAST_OPEN_TAB}"),
        Action::Press(pressed) => {
            format!(
                "await page.keyboard.press({});",
                literal(&pressed.to_string())
            )
        }
        Action::ExpectAddress(Check::Says(part)) => expect_address(part),
        Action::On(target, made) => gesture(step, target, made)?,
        _ => return None,
    })
}

fn gesture(step: &Step, target: &Target, gesture: &Gesture) -> Option<String> {
    if target.role == "column" {
        return None;
    }
    let element = element(step, target);

    Some(match gesture {
        Gesture::Click(kind, holding, at) => click(&element, *kind, *holding, *at),
        Gesture::Hover => format!("await {element}.hover();"),
        Gesture::Fill(value) => format!("await {element}.fill({});", text(value)),
        Gesture::Type(value) => format!("await {element}.pressSequentially({});", text(value)),
        Gesture::Press(pressed) => {
            format!("await {element}.press({});", literal(&pressed.to_string()))
        }
        Gesture::Select(labels) => format!("await {element}.selectOption([{}]);", texts(labels)),
        Gesture::Check(wanted) => format!("await {element}.setChecked({wanted});"),
        Gesture::Upload(paths) => format!("await upload(page, {element}, [{}]);", texts(paths)),
        Gesture::Drag(_, to, _) => format!("await {element}.dragTo({});", locator("page", to)),
        Gesture::Expect(check) => expect(&element, check)?,
        Gesture::Read(reading) if reads_plain_text(target, reading) => {
            format!(
                "values[{}] = await textOf({element});",
                literal(&reading.name)
            )
        }
        Gesture::Add(value, Caret::End) => format!(
            "await {element}.fill((await {element}.inputValue()) + {});",
            text(value)
        ),
        Gesture::Read(_)
        | Gesture::If
        | Gesture::Add(..)
        | Gesture::Caret(_)
        | Gesture::RepeatUntil(_) => return None,
    })
}

fn click(element: &str, kind: Click, holding: Modifiers, at: Option<Offset>) -> String {
    let mut options = Map::new();
    if kind == Click::Right {
        options.insert("button".to_owned(), json!("right"));
    }
    if holding != Modifiers::NONE {
        options.insert("modifiers".to_owned(), json!(holding.held_names()));
    }
    if let Some((x, y)) = at {
        options.insert("position".to_owned(), json!({ "x": x, "y": y }));
    }

    let method = if kind == Click::Double {
        "dblclick"
    } else {
        "click"
    };
    if options.is_empty() {
        format!("await {element}.{method}();")
    } else {
        format!("await {element}.{method}({});", Value::Object(options))
    }
}

fn reads_plain_text(target: &Target, reading: &Reading) -> bool {
    let gives_rows = matches!(target.role.as_str(), "table" | "grid" | "list");
    reading.pattern.is_none() && reading.attribute.is_none() && !gives_rows
}

fn expect(element: &str, check: &Check) -> Option<String> {
    Some(match check {
        Check::Present => expect_visible(element),
        Check::Absent => {
            format!("await expect({element}.filter({{ visible: true }})).toHaveCount(0);")
        }
        Check::Says(words) => format!(
            "await expect.poll(async () => (await textOf({element})).toLowerCase())\
             .toContain(({}).toLowerCase());",
            text(words)
        ),
        Check::Count(condition) => {
            // Only a condition of equality is written as a bare number.
            let count: u32 = condition.to_string().parse().ok()?;
            format!("await expect({element}).toHaveCount({count});")
        }
        Check::Is(_) => return None,
    })
}

fn expect_visible(element: &str) -> String {
    format!("await expect({element}.first()).toBeVisible();")
}

fn expect_address(part: &Template) -> String {
    format!(
        "await expect.poll(() => page.url()).toContain({});",
        text(part)
    )
}
