//! A routine as Chrome DevTools Recorder JSON. A step that has no equal makes a replay fail at that point.

use serde_json::{Value, json};

use super::{Converted, blocks};
use crate::domain::routine::{
    Action, Check, Click, Gesture, KeyPress, Routine, Step, Target, Template, Values,
};

fn xpath_text(text: &str) -> String {
    if text.contains('"') {
        format!("concat(\"{}\", '')", text.replace('"', "\", '\"', \""))
    } else {
        format!("\"{text}\"")
    }
}

fn selectors(step: &Step, target: &Target, values: &Values) -> Option<Value> {
    let name = target.names.first().map(|name| name.render(values));
    let own = match (target.role.as_str(), &name) {
        _ if target.nth.is_some() => return None,
        ("css", Some(css)) => format!("pierce/{css}"),
        ("xpath", Some(path)) => format!("xpath/{path}"),
        ("text", Some(name)) => format!("text/{name}"),
        ("control", Some(name)) => format!("aria/{name}"),
        (role, name) => format!(
            "aria/{}[role=\"{role}\"]",
            name.as_deref().unwrap_or_default()
        ),
    };
    let recorded = step
        .fingerprint()
        .filter(|_| target.variables().next().is_none());
    Some(match (&step.within, recorded) {
        (Some(row), _) if row.role == "row" && row.nth.is_none() && !target.is_selector() => {
            let cells: String = row
                .names
                .iter()
                .map(|cell| {
                    format!(
                        "[.//*[normalize-space()={}]]",
                        xpath_text(&cell.render(values))
                    )
                })
                .collect();
            let named = name.as_deref().map(xpath_text).map(|name| {
                format!("[normalize-space()={name} or @aria-label={name} or @value={name} or @title={name}]")
            });
            json!([[format!(
                "xpath///*[self::tr or self::li or self::article]{cells}//*[self::a or self::button or self::input or self::select]{}",
                named.unwrap_or_default()
            )]])
        }
        // The Recorder takes the first match, so among look-alikes only the recorded selector is safe.
        (within, Some(known))
            if !known.twins.is_empty()
                && within.as_ref().is_none_or(|within| within.role != "row") =>
        {
            json!([[known.selector]])
        }
        (Some(_), _) => return None,
        (None, Some(known)) => json!([[own], [known.selector]]),
        (None, None) => json!([[own]]),
    })
}

fn keys(KeyPress { modifiers, name }: &KeyPress) -> Vec<Value> {
    let held = modifiers.to_string();
    let all: Vec<_> = held
        .split('+')
        .filter(|key| !key.is_empty())
        .chain([name.as_str()])
        .collect();
    all.iter()
        .map(|key| json!({ "type": "keyDown", "key": key }))
        .chain(
            all.iter()
                .rev()
                .map(|key| json!({ "type": "keyUp", "key": key })),
        )
        .collect()
}

fn steps(step: &Step, before: Option<&Step>, values: &Values) -> Option<Vec<Value>> {
    let effect = step.effect().cloned().unwrap_or_default();
    if step.frame.is_some() || !step.dialogs.is_empty() || step.optional || effect.opens_tab {
        return None;
    }
    let aimed = |kind: &str, mut more: Value| {
        (more["type"], more["selectors"]) = (kind.into(), selectors(step, step.target()?, values)?);
        Some(vec![more])
    };
    let click = |kind, button, at: Option<(i32, i32)>| {
        let (x, y) = at
            .or(step
                .fingerprint()
                .map(|known| (known.element.rect[2] / 2, known.element.rect[3] / 2)))
            .unwrap_or((4, 4));
        aimed(
            kind,
            json!({ "button": button, "offsetX": x, "offsetY": y }),
        )
    };
    let mut converted = match &step.action {
        Action::Open(address) => {
            vec![
                json!({ "type": "navigate", "url": url::Url::parse(&address.render(values)).ok()?.as_str() }),
            ]
        }
        Action::Close => vec![json!({ "type": "close" })],
        Action::Press(key) => keys(key),
        Action::On(target, Gesture::Press(key)) if before?.target() == Some(target) => keys(key),
        Action::On(_, Gesture::Click(Click::Double, held, at)) if held.0 == 0 => {
            click("doubleClick", "primary", *at)?
        }
        Action::On(_, Gesture::Click(which, held, at)) if held.0 == 0 => click(
            "click",
            if *which == Click::Right {
                "secondary"
            } else {
                "primary"
            },
            *at,
        )?,
        // The Recorder can only click, so it first makes sure that a click is what the box needs.
        Action::On(_, Gesture::Check(wanted)) => {
            let native = step
                .fingerprint()
                .is_none_or(|known| known.element.tag == "input");
            let state = if native {
                json!({ "checked": !wanted })
            } else {
                json!({ "ariaChecked": (!wanted).to_string() })
            };
            [
                aimed("waitForElement", json!({ "properties": state }))?,
                click("click", "primary", None)?,
            ]
            .concat()
        }
        Action::On(_, Gesture::Hover) => aimed("hover", json!({}))?,
        Action::On(_, Gesture::Fill(text) | Gesture::Type(text)) => {
            aimed("change", json!({ "value": text.render(values) }))?
        }
        // A `change` needs the option's value, and a routine knows its label. Typing the label chooses it.
        Action::On(_, Gesture::Select(labels)) if let [label] = &labels[..] => {
            let letters = label
                .render(values)
                .chars()
                .map(|letter| KeyPress {
                    modifiers: Default::default(),
                    name: letter.to_string(),
                })
                .collect::<Vec<_>>();
            let enter = KeyPress::parse("Enter").ok()?;
            [
                click("click", "primary", None)?,
                letters
                    .iter()
                    .filter(|key| key.name.is_ascii())
                    .chain([&enter])
                    .flat_map(keys)
                    .collect(),
            ]
            .concat()
        }
        Action::On(_, Gesture::Expect(Check::Present)) => aimed("waitForElement", json!({}))?,
        Action::On(_, Gesture::Expect(Check::Absent)) => {
            aimed("waitForElement", json!({ "visible": false }))?
        }
        _ => return None,
    };
    if effect.loads && step.triggers() {
        converted.iter_mut().rfind(|each| each["type"] != "keyUp")?["assertedEvents"] =
            json!([{ "type": "navigation" }]);
    }
    if let Some(sign) = &step.then.see {
        let awaited = Step::new(Action::On(sign.clone(), Gesture::Expect(Check::Present)));
        // A status has no name of its own, and is known by its text.
        let by_text = Target {
            role: "text".into(),
            ..sign.clone()
        };
        let sign = if matches!(sign.role.as_str(), "status" | "alert") && !sign.names.is_empty() {
            &by_text
        } else {
            sign
        };
        converted.push(
            json!({ "type": "waitForElement", "selectors": selectors(&awaited, sign, values)? }),
        );
    }
    let reached =
        |part: &Template| format!("location.href.includes({})", json!(part.render(values)));
    converted.extend(
        step.then
            .address
            .iter()
            .map(|part| json!({ "type": "waitForExpression", "expression": reached(part) })),
    );
    Some(converted)
}

pub fn recorder(name: &str, routine: &Routine) -> Converted<String> {
    let mut values = Values::default();
    values.variables.extend(routine.inputs.iter().map(|input| {
        (
            input.name.clone(),
            input
                .default
                .clone()
                .filter(|_| input.format.is_none())
                .unwrap_or_else(|| format!("${{{}}}", input.name)),
        )
    }));
    values.secrets.extend(
        routine
            .secrets()
            .iter()
            .map(|name| ((*name).to_owned(), format!("${{secrets.{name}}}"))),
    );
    let open = values
        .variables
        .values()
        .chain(values.secrets.values())
        .filter(|value| value.starts_with("${"));
    let mut notes: Vec<_> = open
        .map(|placeholder| {
            format!(
                "the Recorder has no inputs or secrets: replace {placeholder} before you replay it"
            )
        })
        .collect();
    let (width, height) = routine.browser.viewport.unwrap_or((1280, 800));
    let mut all = vec![
        json!({ "type": "setViewport", "width": width, "height": height, "deviceScaleFactor": 1, "isMobile": false, "hasTouch": false, "isLandscape": false }),
    ];
    let flat: Vec<_> = routine
        .steps
        .iter()
        .map(|step| Step {
            inner: if step.verb() == "use" { 0 } else { step.inner },
            ..step.clone()
        })
        .collect();
    for (number, step, _) in blocks(&flat, 1).filter(|(_, step, _)| step.verb() != "use") {
        let is_known = step
            .templates()
            .into_iter()
            .flat_map(Template::variables)
            .all(|name| values.variables.contains_key(name));
        match steps(step, flat[..number - 1].last(), &values).filter(|_| is_known) {
            Some(converted) => all.extend(converted),
            None if step.verb() == "read" => notes.push(format!(
                "step {number} (read): left out, as the Recorder keeps no outputs"
            )),
            None => {
                notes.push(format!(
                    "step {number} ({}): it has no equal in the Recorder, so a replay fails there until you replace it",
                    step.verb()
                ));
                all.push(json!({ "type": "waitForExpression", "expression": format!("false /* step {number} was not exported */"), "timeout": 100 }));
            }
        }
    }
    Converted {
        result: format!(
            "{:#}\n",
            json!({ "title": routine.goal.as_deref().unwrap_or(name), "steps": all })
        ),
        notes,
    }
}
