//! Chrome DevTools Recorder JSON, read.

use serde_json::Value;

use super::{Converted, entry, on, text};
use crate::domain::routine::{
    Action, Check, Click, Condition, Gesture, KeyPress, Modifiers, Routine, Step, Target, Template,
    parse_viewport,
};

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

/// `aria/Save[role="button"]`. Of a chain, the last part with a name is the element that a person meant.
fn by_aria(chain: &[&str]) -> Option<Target> {
    chain
        .iter()
        .rev()
        .filter_map(|part| part.strip_prefix("aria/"))
        .find_map(|part| {
            let (name, role) = part
                .split_once("[role=")
                .map_or((part, ""), |(name, role)| {
                    (name, role.trim_matches(['"', '\'', ']']))
                });
            let role = Target::parse(role).map_or("control".to_owned(), |known| known.role);
            Some(Target::named(&role, name.trim())).filter(|target| !target.names.is_empty())
        })
}

/// The most readable of a step's selectors. `exact` prefers those that match what the original did and no more.
fn target(step: &Value, exact: bool) -> Option<Target> {
    let chains = step["selectors"].as_array()?.iter().map(|chain| {
        chain
            .as_array()
            .map_or(std::slice::from_ref(chain), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
    });
    let ranked = chains.filter_map(|chain| {
        let last = *chain.last()?;
        // retread's CSS reaches into shadow roots by itself.
        let pierced =
            |css: &str| Target::named("css", css.rsplit(">>>").next().unwrap_or(css).trim());
        Some(match last.split_once('/') {
            Some(("aria", _)) => (if exact { 3 } else { 0 }, by_aria(&chain)?),
            Some(("pierce", css)) => (1, pierced(css)),
            Some(("xpath", path)) => (2, Target::named("xpath", path)),
            Some(("text", words)) => (4, Target::named("control", words)),
            _ => (1, pierced(last)),
        })
    });
    ranked
        .filter(|(_, target)| !target.names.is_empty())
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, target)| target)
}

#[derive(Default)]
struct Reader {
    routine: Routine,
    held: Vec<String>,
    secrets: Vec<(Template, String)>,
    /// Whether the last step was in another tab than the first.
    away: bool,
}

impl Reader {
    fn key(&mut self, step: &Value, beside_change: bool) -> Result<Option<Step>, String> {
        let (key, down) = (text(step, "key"), step["type"] == "keyDown");
        if MODIFIERS.contains(&key) {
            self.held.retain(|held| held != key);
            self.held.extend(down.then(|| key.to_owned()));
            return Ok(None);
        }
        let edits = key.chars().count() == 1
            || [
                "Backspace",
                "Delete",
                "ArrowLeft",
                "ArrowRight",
                "Home",
                "End",
                "CapsLock",
                "Dead",
            ]
            .contains(&key);
        // The `change` beside it has the whole value.
        let is_shortcut = self
            .held
            .iter()
            .any(|held| held == "Control" || held == "Meta")
            && key.len() == 1
            && !"acvxzy".contains(&key.to_lowercase());
        if !down || (edits && beside_change && !is_shortcut) {
            return Ok(None);
        }
        let written = [
            self.held.clone(),
            vec![if key == " " { "Space" } else { key }.to_owned()],
        ]
        .concat()
        .join("+");
        Ok(Some(Step::new(Action::Press(
            KeyPress::parse(&written).map_err(|error| error.to_string())?,
        ))))
    }

    /// A step's equal, nothing where it needs none, or why it has none.
    fn step(
        &mut self,
        step: &Value,
        beside_change: bool,
        notes: &mut Vec<String>,
    ) -> Result<Option<Step>, String> {
        let aimed = |exact| target(step, exact).ok_or("it has no selector that can be used");
        let click = |click| {
            let at = step["offsetX"]
                .as_f64()
                .zip(step["offsetY"].as_f64())
                .filter(|_| step["selectors"].to_string().contains("canvas"));
            let held = if step["button"] == "auxiliary" {
                "Control".to_owned()
            } else {
                self.held.join("+")
            };
            Gesture::Click(
                click,
                Modifiers::parse(&held).unwrap_or_default(),
                at.map(|(x, y)| (x as i32, y as i32)),
            )
        };
        Ok(Some(match text(step, "type") {
            "navigate" if text(step, "url").starts_with("http") => {
                Step::new(Action::Open(Template::text(text(step, "url"))))
            }
            "navigate" => return Err("its address is not http or https".into()),
            "click" if step["button"] == "back" || step["button"] == "forward" => {
                return Err("a mouse's back and forward buttons are written as `go`".into());
            }
            "click" => on(
                aimed(false)?,
                click(if step["button"] == "secondary" {
                    Click::Right
                } else {
                    Click::Single
                }),
            ),
            "doubleClick" => on(aimed(false)?, click(Click::Double)),
            "hover" => on(aimed(false)?, Gesture::Hover),
            "change" => {
                let target = aimed(false)?;
                // The click that focused the field, and the values that it held on the way, are part of filling it.
                while let Some(dropped) = self.routine.steps.pop_if(|last| {
                    last.target() == Some(&target) && matches!(last.verb(), "click" | "fill")
                }) {
                    self.secrets.pop_if(|(_, name)| {
                        dropped.secrets() == [name.as_str()]
                            && !self.routine.secrets().contains(name.as_str())
                    });
                }
                on(
                    target,
                    Gesture::Fill(entry(
                        Template::text(text(step, "value")),
                        &step["selectors"].to_string(),
                        &mut self.secrets,
                    )),
                )
            }
            "keyDown" | "keyUp" => return self.key(step, beside_change),
            "close" => Step::new(Action::Close),
            "setViewport" => {
                let viewport = parse_viewport(&format!("{}x{}", step["width"], step["height"]))
                    .ok_or("its size can't be used")?;
                notes.extend((step["isMobile"] == true).then(|| {
                    "for a phone's touch and user agent, set `device` under `browser`".into()
                }));
                return if *self.routine.browser.viewport.get_or_insert(viewport) == viewport {
                    Ok(None)
                } else {
                    Err("a routine has one viewport".into())
                };
            }
            "waitForElement" => {
                notes.extend(
                    ["properties", "attributes"]
                        .iter()
                        .filter(|key| step.get(key).is_some())
                        .map(|key| format!("its `{key}` are not checked")),
                );
                let count = format!(
                    "{} {}",
                    step["operator"].as_str().unwrap_or(">=").replace("==", "="),
                    step["count"].as_u64().unwrap_or(1)
                );
                on(
                    aimed(true)?,
                    Gesture::Expect(match (count.as_str(), step["visible"] == false) {
                        (">= 1", false) => Check::Present,
                        (">= 1" | "= 1", true) => Check::Absent,
                        (_, false) => Check::Count(
                            Condition::parse(&count).map_err(|error| error.to_string())?,
                        ),
                        _ => return Err("a count that must not hold has no equal".into()),
                    }),
                )
            }
            "scroll" => {
                return Err(
                    "retread scrolls to each target by itself; for a list that loads more, see `scroll` in `for_each`"
                        .into(),
                );
            }
            "waitForExpression" => {
                return Err("routines run no scripts; write an `expect` in its place".into());
            }
            "emulateNetworkConditions" => {
                return Err("retread does not slow the network down".into());
            }
            _ => return Err("retread has no such step".into()),
        }))
    }
}

pub fn read(json: &Value, steps: &[Value]) -> Converted<Routine> {
    let (mut reader, mut notes) = (Reader::default(), Vec::new());
    let timeout = |json: &Value| {
        json["timeout"]
            .as_u64()
            .filter(|ms| (1..=86_400_000).contains(ms))
            .map(std::time::Duration::from_millis)
    };
    (reader.routine.goal, reader.routine.timeout) = (
        json["title"]
            .as_str()
            .filter(|title| !title.is_empty())
            .map(str::to_owned),
        timeout(json),
    );
    for (index, step) in steps.iter().enumerate() {
        let is_other = |step: &&Value| {
            !text(step, "type").starts_with("key")
                || matches!(text(step, "key"), "Enter" | "Tab" | "Escape")
        };
        let beside_change = [
            steps[..index].iter().rfind(is_other),
            steps[index..].iter().find(is_other),
        ]
        .iter()
        .flatten()
        .any(|other| other["type"] == "change");
        let mut own = Vec::new();
        match reader.step(step, beside_change, &mut own) {
            Ok(Some(converted)) => {
                // A replay follows a popup by itself, and looks into a frame from another site. Only the way back is a step.
                let away = step["target"]
                    .as_str()
                    .is_some_and(|target| target != "main");
                if std::mem::replace(&mut reader.away, away && converted.action != Action::Close)
                    && !away
                {
                    reader.routine.steps.push(Step::new(Action::Tab(1)));
                }
                let frame: String = step["frame"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|index| {
                        format!("#{}", index.as_u64().unwrap_or_default().saturating_add(1))
                    })
                    .collect();
                reader.routine.steps.push(Step {
                    frame: Some(frame).filter(|frame| !frame.is_empty() && !away),
                    timeout: timeout(step),
                    ..converted
                });
            }
            Ok(None) => {}
            Err(why) => own.push(format!("left out: {why}")),
        }
        notes.extend(own.iter().map(|note| {
            format!(
                "step {} ({}): {note}",
                index + 1,
                crate::domain::words::excerpt(text(step, "type"), 40)
            )
        }));
    }
    Converted {
        result: reader.routine,
        notes,
    }
}
