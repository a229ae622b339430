//! A routine as a Playwright test. A step that has no equal makes the test fail at that point.

use serde_json::json;

use super::{Converted, blocks};
use crate::domain::routine::{
    Action, Answer, Check, Click, Gesture, Go, Part, Routine, Step, Target, Template, goal,
};

const PRELUDE: &str = include_str!("prelude.txt");

/// A template as a JavaScript expression.
fn expression(template: &Template, wrap: &str) -> String {
    let part = |(index, part): (usize, &Part)| match part {
        Part::Text(text) => json!(text).to_string(),
        Part::Variable(name) => {
            format!(
                "{}(values[{}])",
                if index == 0 || wrap.is_empty() {
                    "String"
                } else {
                    wrap
                },
                json!(name)
            )
        }
        Part::Secret(name) => format!("secret({})", json!(name.to_uppercase())),
    };
    Some(
        template
            .parts()
            .iter()
            .enumerate()
            .map(part)
            .collect::<Vec<_>>()
            .join(" + "),
    )
    .filter(|joined| !joined.is_empty())
    .unwrap_or_else(|| "''".into())
}

fn value(template: &Template) -> String {
    expression(template, "")
}

fn locator(scope: &str, target: &Target) -> String {
    let names: Vec<_> = target.names.iter().map(value).collect();
    let found = match (target.role.as_str(), names.first()) {
        ("css", Some(css)) => format!("{scope}.locator({css})"),
        ("xpath", Some(path)) => format!("{scope}.locator('xpath=' + {path})"),
        ("text", Some(name)) => format!("{scope}.getByText(named({name}))"),
        ("control", Some(name)) => format!(
            "{scope}.getByLabel(named({name})).or({scope}.getByPlaceholder(named({name}))).or({scope}.locator('a, button, [role]').filter({{ hasText: named({name}) }}))"
        ),
        ("section", Some(name)) => {
            format!("{scope}.getByRole('heading', {{ name: named({name}) }}).locator('..')")
        }
        ("row", None) => format!("{scope}.locator('tr:has(td)')"),
        ("row", _) => format!("rowWith({scope}, [{}])", names.join(", ")),
        ("canvas", _) => format!("{scope}.locator('canvas')"),
        // A password field has no role there.
        ("textbox", Some(name)) => {
            format!(
                "{scope}.getByRole('textbox', {{ name: named({name}) }}).or({scope}.getByLabel(named({name})))"
            )
        }
        (role, Some(name)) => format!(
            "{scope}.getByRole({}, {{ name: named({name}) }})",
            json!(role)
        ),
        (role, None) => format!("{scope}.getByRole({})", json!(role)),
    };
    target.nth.map_or(found.clone(), |nth| {
        format!("{found}.nth({})", if nth > 0 { nth - 1 } else { nth })
    })
}

fn element(step: &Step, target: &Target) -> String {
    let frame = step.frame.as_ref().map_or("page".to_owned(), |frame| {
        format!("frameOf(page, {})", json!(frame))
    });
    let found = locator(
        &step
            .within
            .as_ref()
            .map_or(frame.clone(), |within| locator(&frame, within)),
        target,
    );
    match step.fingerprint().filter(|known| {
        !known.twins.is_empty() && step.within.is_none() && target.variables().next().is_none()
    }) {
        Some(known) => format!("{found}.and({frame}.locator({}))", json!(known.selector)),
        None => found,
    }
}

fn gesture(step: &Step, it: &str, gesture: &Gesture) -> Option<String> {
    let list = |values: &[Template]| values.iter().map(value).collect::<Vec<_>>().join(", ");
    Some(match gesture {
        Gesture::Click(click, held, at) => {
            let mut options = serde_json::Map::new();
            options.extend((*click == Click::Right).then(|| ("button".into(), "right".into())));
            options.extend(
                (held.0 != 0).then(|| ("modifiers".into(), held.to_string().split('+').collect())),
            );
            options.extend(at.map(|(x, y)| ("position".into(), json!({ "x": x, "y": y }))));
            format!(
                "await {it}.{}({});",
                if *click == Click::Double {
                    "dblclick"
                } else {
                    "click"
                },
                if options.is_empty() {
                    String::new()
                } else {
                    json!(options).to_string()
                }
            )
        }
        Gesture::Hover => format!("await {it}.hover();"),
        Gesture::Fill(text) => format!("await {it}.fill({});", value(text)),
        Gesture::Type(text) => format!("await {it}.pressSequentially({});", value(text)),
        Gesture::Press(key) => format!("await {it}.press({});", json!(key.to_string())),
        Gesture::Select(labels) => format!("await {it}.selectOption([{}]);", list(labels)),
        Gesture::Check(wanted) => format!("await {it}.setChecked({wanted});"),
        Gesture::Upload(paths) => format!("await upload(page, {it}, [{}]);", list(paths)),
        Gesture::Drag(_, to, _) => format!("await {it}.dragTo({});", locator("page", to)),
        Gesture::Expect(Check::Present) => format!("await expect({it}.first()).toBeVisible();"),
        Gesture::Expect(Check::Absent) => {
            format!("await expect({it}.filter({{ visible: true }})).toHaveCount(0);")
        }
        Gesture::Expect(Check::Says(words)) => format!(
            "await expect.poll(async () => (await textOf({it})).toLowerCase()).toContain(({}).toLowerCase());",
            value(words)
        ),
        Gesture::Expect(Check::Count(count)) => {
            format!(
                "await expect({it}).toHaveCount({});",
                count.to_string().parse::<u32>().ok()?
            )
        }
        Gesture::Read(reading)
            if reading.pattern.is_none()
                && reading.attribute.is_none()
                && !["table", "grid", "list"].contains(&step.target()?.role.as_str()) =>
        {
            format!("values[{}] = await textOf({it});", json!(reading.name))
        }
        _ => return None,
    })
}

fn statements(step: &Step) -> Option<Vec<String>> {
    let action = match &step.action {
        Action::Open(address) => format!(
            "await page.goto(new URL({}, page.url().startsWith('http') ? page.url() : undefined).href);",
            expression(address, "encodeURIComponent")
        ),
        Action::Go(go) => format!(
            "await page.{}();",
            ["goBack", "goForward", "reload"][Go::ALL.iter().position(|(_, own)| own == go)?]
        ),
        Action::Tab(number) => format!(
            "await expect.poll(() => tabs.length).toBeGreaterThanOrEqual({number});\npage = tabs[{}];",
            number - 1
        ),
        Action::Close => {
            "await page.close();\npage = tabs.findLast((tab) => !tab.isClosed());".to_owned()
        }
        Action::Press(key) => format!("await page.keyboard.press({});", json!(key.to_string())),
        Action::ExpectAddress(Check::Says(part)) => {
            format!(
                "await expect.poll(() => page.url()).toContain({});",
                value(part)
            )
        }
        Action::On(target, own) => gesture(step, &element(step, target), own)?,
        _ => return None,
    };
    let effect = step.effect().cloned().unwrap_or_default();
    let answer = |answer: &Answer| match answer {
        Answer::Accept => "true".to_owned(),
        Answer::Dismiss => "false".to_owned(),
        Answer::Type(text) => value(text),
    };
    let awaited = [
        ("download", step.then.download.is_some()),
        ("popup", effect.opens_tab && step.then.download.is_none()),
    ]
    .into_iter()
    .find(|(_, comes)| *comes)
    .map(|(event, _)| event);
    let lines = [
        (!step.dialogs.is_empty())
            .then(|| format!("answers.push({});", step.dialogs.iter().map(answer).collect::<Vec<_>>().join(", "))),
        awaited.map(|event| format!("coming = page.waitForEvent('{event}');")),
        Some(action),
        awaited.map(|event| {
            if event == "popup" { "page = await coming;" } else { "await save(await coming);" }.to_owned()
        }),
        effect.closes_tab.then(|| {
            "await expect.poll(() => page.isClosed()).toBe(true);\npage = tabs.findLast((tab) => !tab.isClosed());"
                .to_owned()
        }),
        step.then
            .see
            .as_ref()
            .filter(|_| step.frame.is_none())
            .map(|sign| format!("await expect({}.first()).toBeVisible();", locator("page", sign))),
        step.then
            .address
            .as_ref()
            .map(|part| format!("await expect.poll(() => page.url()).toContain({});", value(part))),
    ];
    Some(lines.into_iter().flatten().collect())
}

fn block(steps: &[Step], first: usize, notes: &mut Vec<String>) -> String {
    let one = |(number, step, inner): (usize, &Step, &[Step])| {
        let goal = crate::domain::words::excerpt(&goal::of(step), 200);
        let body = match &step.action {
            Action::On(_, Gesture::If) => block(inner, number + 1, notes),
            Action::Use(_, with) => {
                with.iter()
                    .map(|(name, given)| format!("values[{}] = {};\n", json!(name), value(given)))
                    .collect::<String>()
                    + &block(inner, number + 1, notes)
            }
            _ => statements(step).map(|lines| lines.join("\n") + "\n").unwrap_or_else(|| {
                notes.push(format!(
                    "step {number} ({}): it has no equal in the export, so the test fails there until you write one",
                    step.verb()
                ));
                format!("throw new Error({});\n", json!(format!("Not exported: {goal}")))
            }),
        };
        match step
            .target()
            .filter(|_| step.optional || step.gesture() == Some(&Gesture::If))
        {
            Some(target) => {
                format!(
                    "// {goal}\nif (await appears({})) {{\n{}}}\n",
                    element(step, target),
                    indented(&body)
                )
            }
            None => format!("// {goal}\n{body}"),
        }
    };
    blocks(steps, first).map(one).collect()
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("  {line}\n")).collect()
}

pub fn playwright(name: &str, routine: &Routine) -> Converted<String> {
    let mut notes = Vec::new();
    let inputs: serde_json::Map<_, _> = routine
        .inputs
        .iter()
        .map(|input| (input.name.clone(), json!(input.default)))
        .collect();
    notes.extend(
        routine
            .inputs
            .iter()
            .filter(|input| input.format.is_some() || input.default.is_none())
            .map(|input| {
                format!(
                    "give the input `{}` its value at the top of the test",
                    input.name
                )
            }),
    );
    notes.extend(
        (routine.browser != Default::default() || routine.profile.is_some())
            .then(|| "`browser` and `profile` belong in Playwright's own config".to_owned()),
    );
    let body = indented(&block(&routine.steps, 1, &mut notes));
    let head = PRELUDE.replace(
        "TITLE",
        &json!(routine.goal.as_deref().unwrap_or(name)).to_string(),
    );
    Converted {
        result: format!(
            "import {{ test, expect }} from '@playwright/test';\n\nconst values = {};\n{head}\n{body}}});\n",
            json!(inputs)
        ),
        notes,
    }
}
