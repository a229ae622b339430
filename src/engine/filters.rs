//! Works templates out before they are used, since filling one in can't fail.

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Criterion, Step, Template, ValueError, Values};

pub fn failure(template: &Template, error: &ValueError) -> Box<Failure> {
    Failure::new(FailureKind::Expectation, format!("{template}: {error}"))
}

/// Fails if one of a step's filters gives no value, so that no blank is entered in its place.
pub fn check_filters(step: &Step, values: &Values) -> Outcome<()> {
    // A loop's conditions and its key are worked out for each row, and criteria as they are asked.
    let mut later: Vec<&Template> = step.criteria().flat_map(Criterion::templates).collect();
    if let Action::Each(each) = &step.action {
        later.extend(each.filter.iter().map(|(_, condition)| &condition.value));
        later.extend(&each.only_new);
    }

    for template in step.templates() {
        let is_due = !later.iter().any(|other| std::ptr::eq(*other, template));
        if is_due && template.has_filter() {
            render(template, values)?;
        }
    }
    Ok(())
}

pub fn render(template: &Template, values: &Values) -> Outcome<String> {
    let computed = template.compute(values);
    Ok(computed.map_err(|error| failure(template, &error))?.text)
}
