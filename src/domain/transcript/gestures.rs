//! Turns input into drafts: one for each intention, however many events it took.

use super::{Draft, Input, Place, Tool, Transcript};
use crate::domain::element::naming;
use crate::domain::element::{Description, Element, Kind};
use crate::domain::routine::{
    Action, Check, Click, Gesture, KeyPress, Modifiers, Part, Reading, Step, Template,
};
use crate::domain::words;

/// A mask adds no more letters and digits of its own than a country code has.
const MASK_EXTRAS: usize = 3;

impl Transcript {
    pub(super) fn input(&mut self, input: Input, place: &Place) -> Option<&'static str> {
        match input {
            Input::Press { target, button, modifiers, at, editor } => {
                self.press(&target, button, &modifiers, at, editor, place)
            }
            Input::Double => self.double(),
            Input::Held { ms } => {
                self.drafts
                    .last_mut()
                    .filter(|last| last.pressed_at.is_some() && !last.focusing)?
                    .fingerprint_mut()?
                    .held_ms = ms
            }
            Input::Drag { to, at } => self.drag(&to, at, place),
            Input::Selected => drop(self.drafts.pop_if(|last| last.pressed_at.is_some() && !last.had_consequence())),
            Input::Hover { target } => drop(self.add_on(&target, Gesture::Hover, place)),
            Input::Key { target, key, listing } => return self.key(target.as_ref(), &key, listing, place),
            Input::LineBreak => drop(
                self.drafts
                    .pop_if(|last| matches!(last.step.gesture(), Some(Gesture::Press(key)) if key.name == "Enter")),
            ),
            Input::Value { target, value, typed, masked, pasted, .. } => {
                let spelled = words::squash(&value);
                let typed = typed.filter(|typed| {
                    let typed = words::squash(typed);
                    !typed.is_empty() && spelled.contains(&typed) && spelled.len() - typed.len() <= MASK_EXTRAS
                });
                let value = self
                    .with_paste(&value, pasted.as_deref())
                    .unwrap_or_else(|| Template::text(&typed.unwrap_or(value)));
                self.settle(&target, Gesture::Fill(value), place)?.fingerprint_mut()?.masked = masked;
            }
            Input::Secret { target, purpose, empty, boxed } => self.secret(&target, purpose, empty, boxed, place),
            Input::Text { target, text, pasted } => match self.with_paste(&text, pasted.then_some(text.trim())) {
                Some(value) => drop(self.add_on(&target, Gesture::Type(value), place)),
                None => self.text(&target, &text, place),
            },
            Input::Copied { target, text, whole } => self.copied(&target, text, &whole, place)?,
            Input::Chosen { target, labels } => drop(self.settle(
                &target,
                Gesture::Select(labels.iter().map(|label| Template::text(label)).collect()),
                place,
            )),
            Input::Checked { target, checked } => self.checked(&target, checked, place),
            Input::Files { target, paths, .. } => self.files(&target, &paths, place),
            Input::Seen(seen) => self.seen(seen, place),
            Input::Picked { tool, target } => return self.picked(tool, &target, place),
        }
        None
    }

    fn press(
        &mut self,
        target: &Description,
        button: u8,
        modifiers: &[String],
        at: (i32, i32),
        editor: bool,
        place: &Place,
    ) {
        let element = &target.element;
        let mut held = Modifiers::parse(&modifiers.join("+")).unwrap_or_default();
        if button == 1 {
            held = Modifiers::parse(if cfg!(target_os = "macos") {
                "Meta"
            } else {
                "Control"
            })
            .unwrap_or_default();
        }
        let [.., width, height] = element.rect;
        // Only on a surface does the point carry the meaning.
        let surface = matches!(element.role.as_str(), "canvas" | "img" | "element")
            && width > 80
            && height > 60;
        let gesture = Gesture::Click(
            if button == 2 {
                Click::Right
            } else {
                Click::Single
            },
            held,
            surface.then_some(at),
        );
        let Some(draft) = self.add_on(target, gesture, place) else {
            return;
        };
        draft.pressed_at = Some(at);
        let native =
            matches!(element.tag.as_str(), "input" | "textarea") && element.kind() == Kind::Text;
        draft.focusing = button == 0 && (native || element.tag == "select") && !editor;
        if let Some(fingerprint) = draft
            .fingerprint_mut()
            .filter(|_| editor || element.role == "slider")
        {
            fingerprint.at = Some(at);
        }
    }

    /// An agent's action is one intention already. Only a field that it fills twice becomes one step.
    pub(super) fn did(&mut self, target: &Description, mut gesture: Gesture, place: &Place) {
        let is_literal_secret = |value: &Template| {
            target.element.secret && value.as_text().is_some_and(|text| !text.is_empty())
        };
        let entered = match &mut gesture {
            Gesture::Fill(value) | Gesture::Type(value) if is_literal_secret(value) => {
                *value = Template::of(Part::Secret(self.secret_name(target, "")));
                &mut []
            }
            Gesture::Fill(value) | Gesture::Type(value) => std::slice::from_mut(value),
            Gesture::Select(values) => values.as_mut_slice(),
            _ => &mut [],
        };
        for value in entered {
            let abstracted = self
                .inputs
                .iter()
                .filter_map(|(name, given)| {
                    Some(Template::abstracting(value.as_text()?, name, given))
                })
                .find(|template| template.as_text().is_none());
            *value = abstracted.unwrap_or_else(|| value.clone());
        }
        if matches!(gesture, Gesture::Fill(_)) {
            self.settle(target, gesture, place)
        } else {
            self.add_on(target, gesture, place)
        };
    }

    fn double(&mut self) {
        let [.., first, second] = self.drafts.as_mut_slice() else {
            return;
        };
        // Two quick clicks on a button, such as "next month", are two clicks.
        let repeatable = first
            .step
            .fingerprint()
            .is_some_and(|fingerprint| fingerprint.element.kind() == Kind::Toggle)
            || first.had_consequence();
        let Some(&Gesture::Click(Click::Single, held, at)) =
            first.step.gesture().filter(|_| !repeatable)
        else {
            return;
        };
        let focusing = first.focusing;
        first.set(Gesture::Click(Click::Double, held, at), second.at_ms);
        first.focusing = focusing;
        self.drafts.pop();
    }

    fn drag(&mut self, to: &Description, at: (i32, i32), place: &Place) {
        let Some(last) = self
            .drafts
            .last_mut()
            .filter(|last| last.pressed_at.is_some())
        else {
            return;
        };
        let destination = naming::name(to);
        let from = last
            .pressed_at
            .filter(|_| matches!(last.step.gesture(), Some(Gesture::Click(_, _, Some(_)))));
        last.set(
            Gesture::Drag(from, destination.target, Some(at)),
            place.at_ms,
        );
        let pressed_at = last.pressed_at;
        if let Some(evidence) = &mut last.step.evidence {
            evidence.to = Some(crate::domain::element::Fingerprint::new(to, false));
            evidence
                .fingerprint
                .iter_mut()
                .for_each(|fingerprint| fingerprint.at = pressed_at);
        }
    }

    fn key(
        &mut self,
        target: Option<&Description>,
        key: &str,
        listing: bool,
        place: &Place,
    ) -> Option<&'static str> {
        let Ok(key) = KeyPress::parse(key) else {
            return Some("That key can't be recorded.");
        };
        let browser_own = key.name == "F5"
            || key.name == "F12"
            || [
                "Control+R",
                "Meta+R",
                "Control+L",
                "Meta+L",
                "Alt+ArrowLeft",
                "Alt+ArrowRight",
                "Control+T",
                "Control+W",
            ]
            .contains(&key.to_string().as_str());
        if browser_own {
            return None;
        }
        let moves_on = key.name == "Tab" && !listing;
        let draft = match target {
            Some(target) => self.add_on(target, Gesture::Press(key), place)?,
            None => {
                self.add(
                    Step {
                        frame: place.frame.clone(),
                        ..Step::new(Action::Press(key))
                    },
                    place.at_ms,
                    place.tab,
                    0,
                );
                self.drafts.last_mut()?
            }
        };
        draft.focusing = moves_on || target.is_some_and(|target| target.element.tag == "select");
        None
    }

    /// Records the state that a control has reached, in place of the clicks and keys that led there.
    fn settle(
        &mut self,
        target: &Description,
        gesture: Gesture,
        place: &Place,
    ) -> Option<&mut Draft> {
        let reveals = |draft: &Draft| {
            draft.pressed_at.is_some()
                && target.element.tag != "select"
                && draft
                    .appeared
                    .iter()
                    .any(|(seen, _)| seen.role == "option" || seen.role == "button")
        };
        let mut focused = target.element.focused;
        while let Some(dropped) = self.drafts.pop_if(|last| {
            last.is_on(target, place) && last.focusing && !last.had_consequence() && !reveals(last)
        }) {
            focused &= dropped.pressed_at.is_none();
        }
        let continues = |last: &Draft| {
            last.step.gesture().map(std::mem::discriminant)
                == Some(std::mem::discriminant(&gesture))
        };
        if self
            .last_on(target, place)
            .is_some_and(|last| continues(last))
        {
            let last = self.drafts.last_mut()?;
            last.set(gesture, place.at_ms);
            return Some(last);
        }
        let draft = self.add_on(target, gesture, place)?;
        draft.fingerprint_mut()?.element.focused = focused;
        Some(draft)
    }

    fn secret(
        &mut self,
        target: &Description,
        purpose: String,
        empty: bool,
        boxed: bool,
        place: &Place,
    ) {
        // A code that is spread over boxes is one step, on the first box.
        let in_boxes = self
            .drafts
            .iter()
            .rposition(|draft| !draft.focusing)
            .filter(|&index| boxed && self.drafts[index].purpose == "boxes");
        if let Some(index) = in_boxes {
            self.drafts.truncate(index + 1);
            self.drafts[index].at_ms = place.at_ms;
            return;
        }
        let earlier = self
            .last_on(target, place)
            .and_then(|last| last.step.secrets().first().map(|name| (*name).to_owned()));
        let name = earlier.unwrap_or_else(|| {
            self.secret_name(target, if boxed { "one-time-code" } else { &purpose })
        });
        let value = if empty {
            Template::default()
        } else {
            Template::of(Part::Secret(name))
        };
        if let Some(draft) = self.settle(target, Gesture::Fill(value), place) {
            draft.purpose = if boxed { "boxes".into() } else { purpose };
        }
    }

    /// One name for each field and origin, so that a password typed twice is asked for once.
    fn secret_name(&self, target: &Description, purpose: &str) -> String {
        let wanted = match purpose {
            "one-time-code" => "one_time_code".to_owned(),
            "cc-number" => "card_number".to_owned(),
            "cc-csc" => "card_security_code".to_owned(),
            _ => words::identifier(&target.element.label, "password"),
        };
        let steps = || {
            self.base
                .steps
                .iter()
                .chain(self.drafts.iter().map(|draft| &draft.step))
        };
        let elsewhere = |name: &String| {
            steps().any(|step| {
                step.secrets().contains(&name.as_str())
                    && step
                        .fingerprint()
                        .is_some_and(|known| known.origin != target.origin)
            })
        };
        numbered(&wanted)
            .find(|name| !elsewhere(name))
            .unwrap_or(wanted)
    }

    fn text(&mut self, target: &Description, text: &str, place: &Place) {
        let so_far = self.last_on(target, place);
        match so_far
            .as_ref()
            .and_then(|last| {
                if let Some(Gesture::Type(typed)) = last.step.gesture() {
                    typed.as_text()
                } else {
                    None
                }
            })
            .map(|typed| format!("{typed}{text}"))
        {
            Some(all) => so_far
                .into_iter()
                .for_each(|last| last.set(Gesture::Type(Template::text(&all)), place.at_ms)),
            None => drop(self.add_on(target, Gesture::Type(Template::text(text)), place)),
        }
    }

    fn checked(&mut self, target: &Description, checked: bool, place: &Place) {
        let led_here = |last: &Draft| match last.step.gesture() {
            Some(Gesture::Click(Click::Single, Modifiers(0), _)) => last.is_on(target, place),
            Some(Gesture::Press(key)) => key.is("Space") || key.name.starts_with("Arrow"),
            _ => false,
        };
        match self.drafts.last_mut() {
            // The description from before the click is the one that a replay will meet.
            Some(last) if led_here(last) && last.is_on(target, place) => {
                last.set(Gesture::Check(checked), place.at_ms)
            }
            Some(last) if led_here(last) => {
                self.drafts.pop();
                self.add_on(target, Gesture::Check(checked), place);
            }
            // A click on something else, such as a row, was passed on to the box by the page.
            _ => {}
        }
    }

    fn files(&mut self, target: &Description, paths: &[String], place: &Place) {
        let gesture = Gesture::Upload(paths.iter().map(|path| Template::text(path)).collect());
        match self.drafts.last_mut() {
            _ if paths.is_empty() => {}
            Some(last)
                if matches!(
                    last.step.gesture(),
                    Some(Gesture::Click(..) | Gesture::Press(_))
                ) && !last.effect.loads =>
            {
                last.set(gesture, place.at_ms)
            }
            _ => drop(self.add_on(target, gesture, place)),
        }
    }

    /// A name for an input or output, after what the element is called.
    pub(super) fn unused_name(&self, element: &Element, otherwise: &str) -> Option<String> {
        let called = [&element.label, &element.caption].into_iter().find(|text| {
            !text.is_empty()
                && (element.kind() != Kind::Content
                    || !element.text.is_empty()
                    || **text != element.label)
        });
        let wanted = words::identifier(called.map_or("", String::as_str), otherwise);
        let taken = |name: &String| {
            self.base.inputs.iter().any(|input| input.name == *name)
                || self.inputs.iter().any(|(input, _)| input == name)
                || self
                    .base
                    .steps
                    .iter()
                    .chain(self.drafts.iter().map(|draft| &draft.step))
                    .any(|step| step.outputs().contains(&name.as_str()))
        };
        numbered(&wanted).find(|name| !taken(name))
    }

    fn picked(&mut self, tool: Tool, target: &Description, place: &Place) -> Option<&'static str> {
        let element = &target.element;
        let name = self.unused_name(element, "value")?;
        let entered = |draft: &Draft| {
            draft.node == element.node
                && draft
                    .step
                    .fingerprint()
                    .is_some_and(|known| known.element.label == element.label)
                && !draft.step.entries().is_empty()
        };
        let index = self.drafts.iter().rposition(entered);
        let typed = index.and_then(|index| {
            self.drafts[index]
                .step
                .entries()
                .first()?
                .as_text()
                .map(str::to_owned)
        });
        let part = match (tool, typed) {
            (Tool::Read, _) if element.secret => return Some("A secret field can't be read."),
            (Tool::Expect | Tool::Read, _) => {
                self.add_on(
                    target,
                    if tool == Tool::Read {
                        Gesture::Read(Reading {
                            name,
                            ..Reading::default()
                        })
                    } else {
                        Gesture::Expect(Check::Present)
                    },
                    place,
                );
                return None;
            }
            (Tool::Input, None) => return Some("Fill the field in first, then make it an input."),
            (Tool::Secret, None) => return Some("What you type there will be a secret."),
            (Tool::Input, Some(value)) => {
                self.inputs.push((name.clone(), value));
                Part::Variable(name)
            }
            (Tool::Secret, Some(value)) => {
                self.disowned.push(value);
                Part::Secret(self.secret_name(target, ""))
            }
        };
        match self.drafts[index?].gesture_mut()? {
            Gesture::Fill(value) | Gesture::Type(value) => *value = Template::of(part),
            Gesture::Select(values) | Gesture::Upload(values) if tool == Tool::Input => {
                *values.first_mut()? = Template::of(part)
            }
            _ => return Some("Only typed text can be a secret."),
        }
        None
    }
}

/// `name`, `name_2`, `name_3` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_owned();
    (1..).map(move |number| {
        if number == 1 {
            name.clone()
        } else {
            format!("{name}_{number}")
        }
    })
}
