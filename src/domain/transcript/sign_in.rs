//! Finds the steps that only sign in, which a run skips when it is signed in already.

use crate::domain::routine::{Gesture, Step};
use crate::domain::words::lexicon::Actions;

fn label(step: &Step) -> &str {
    step.fingerprint()
        .map_or("", |fingerprint| &fingerprint.element.label)
}

fn enters(step: &Step) -> bool {
    matches!(
        step.gesture(),
        Some(Gesture::Fill(_) | Gesture::Check(_) | Gesture::Select(_))
    )
}

/// A click that stays on the form, such as "show password".
fn stays(step: &Step) -> bool {
    let labelled = Actions::of(label(step));
    step.effect().is_some_and(|effect| {
        effect.requests.is_empty() && !effect.loads && !effect.closes_tab && !effect.opens_tab
    }) && (labelled.includes("view") || label(step).eq_ignore_ascii_case("hide"))
}

/// The steps around one password, or none if they do more than sign in.
fn block(
    steps: &[Step],
    purposes: &[&str],
    password: usize,
) -> Option<std::ops::RangeInclusive<usize>> {
    let on_form = |index: &usize| enters(&steps[*index]) || stays(&steps[*index]);
    let mut first = (0..password)
        .rev()
        .take_while(on_form)
        .last()
        .unwrap_or(password);
    let mut last = (password..steps.len())
        .find(|index| !on_form(index))
        .filter(|&index| steps[index].triggers())?;
    let fills = |range: std::ops::Range<usize>| {
        steps[range]
            .iter()
            .filter(|step| matches!(step.gesture(), Some(Gesture::Fill(_))))
            .count()
    };
    let submit = Actions::of(label(&steps[last]));
    let by_key = matches!(steps[last].gesture(), Some(Gesture::Press(_)));
    let passwords = steps[first..last]
        .iter()
        .filter(|step| !step.secrets().is_empty())
        .count();
    let plausible = submit.includes("sign in")
        || ((by_key
            || submit.is_empty()
            || submit.includes("proceed")
            || submit.includes("approve"))
            && passwords == 1);
    if !plausible
        || fills(first..last) > 3
        || purposes[first..last].contains(&"new-password")
        || submit.is_harmful() && !by_key
    {
        return None;
    }
    // The user name may have a page of its own, and a link may lead to the form.
    let continues = |step: &Step| {
        Actions::of(label(step)).includes("proceed")
            || matches!(step.gesture(), Some(Gesture::Press(key)) if key.is("Enter"))
    };
    if fills(first..last) == 1
        && first >= 2
        && continues(&steps[first - 1])
        && fills(first - 2..first - 1) == 1
    {
        first -= 2;
    } else if fills(first..last) == 1 && !submit.includes("sign in") {
        return None;
    }
    if first > 0
        && steps[first - 1].triggers()
        && Actions::of(label(&steps[first - 1])).includes("sign in")
    {
        first -= 1;
    }
    if matches!(purposes.get(last + 1), Some(&("one-time-code" | "boxes"))) {
        last += 1;
        let submitted = steps[last]
            .effect()
            .is_some_and(|effect| effect.loads || effect.writes().next().is_some());
        if !submitted {
            last = (last..steps.len())
                .find(|index| !on_form(index))
                .filter(|&index| steps[index].triggers())
                .unwrap_or(last);
        }
    }
    Some(first..=last)
}

/// Marks each run of steps that only signs in. `purposes` has each secret field's `autocomplete`.
pub(super) fn mark(steps: &mut [Step], purposes: &[&str]) {
    for index in 0..steps.len() {
        let password = !steps[index].secrets().is_empty()
            && !matches!(
                purposes[index],
                "one-time-code" | "boxes" | "cc-number" | "cc-csc"
            );
        if let Some(range) = block(steps, purposes, index).filter(|_| password) {
            steps[range].iter_mut().for_each(|step| step.sign_in = true);
        }
    }
}
