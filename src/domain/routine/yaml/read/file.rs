//! Reads a whole file, and checks what its parts need from one another.

use super::step::{else_indexes, flattened, step};
use super::{evidence, header};
use crate::domain::routine::values::PREVIOUS_PREFIX;
use crate::domain::routine::variables::{undefined_in_browser, undefined_variables};
use crate::domain::routine::yaml::tree::{Fields, Node, Shape};
use crate::domain::routine::yaml::{schema, syntax};
use crate::domain::routine::{
    Action, Gesture, MOST_STEPS, Problem, Routine, Step, Template, VERSION,
};

/// Reads a routine, or says what is wrong with each of its parts.
pub fn parse(source: &str) -> Result<Routine, Vec<Problem>> {
    let source = source.trim_start_matches('\u{feff}');
    let root = syntax::parse(source).map_err(|problem| vec![problem])?;
    let Outline {
        mut routine,
        fields,
        step_nodes,
    } = outline(&root).map_err(|problem| vec![problem])?;

    let mut problems = Vec::new();
    if let Some(cause) = undefined_in_browser(&routine)
        && let Some(browser) = fields.get("browser")
    {
        problems.push(browser.problem(cause));
    }

    for node in &step_nodes {
        match step(node) {
            Ok(step) => routine.steps.push(step),
            Err(problem) => {
                problems.push(problem);
                // A placeholder keeps the indexes of the later steps, which are still checked.
                routine.steps.push(Step::new(Action::Close));
            }
        }
    }
    for index in else_indexes(&step_nodes) {
        routine.steps[index].is_else = true;
    }
    check_variables(&routine, &step_nodes, &mut problems);
    check_repeats(&routine, &step_nodes, &mut problems);

    if let Some(fingerprints) = fields.get("fingerprints")
        && let Err(problem) = evidence::attach(&mut routine, fingerprints)
    {
        problems.push(problem);
    }

    if problems.is_empty() {
        return Ok(routine);
    }
    problems.sort_by_key(|problem| problem.line);
    Err(problems)
}

/// What must be right before any step can be checked.
struct Outline<'a> {
    /// The routine, with no steps yet.
    routine: Routine,
    /// The file's top level.
    fields: Fields<'a>,
    /// Every step, nested ones too, in the order of the file.
    step_nodes: Vec<&'a Node>,
}

fn outline(root: &Node) -> Result<Outline<'_>, Problem> {
    // A newer format may have properties that this one lacks, so its version is checked first.
    let unchecked = root.as_fields().ok_or_else(not_a_routine)?;
    if let Some(version) = unchecked.get("retread") {
        check_version(version)?;
    }

    let fields = root.fields("a routine", &schema::names(schema::ROUTINE))?;
    let (Some(_), Some(steps)) = (fields.get("retread"), fields.get("steps")) else {
        return Err(not_a_routine());
    };
    if !matches!(&steps.shape, Shape::List(items) if !items.is_empty()) {
        return Err(steps.problem("`steps` must list at least one step, each starting with `- `"));
    }

    let routine = header::read(fields)?;

    let step_nodes = flattened(steps.items());
    if let Some(extra) = step_nodes.get(MOST_STEPS) {
        let message = format!("a routine has at most {MOST_STEPS} steps; split this one");
        return Err(extra.problem(message));
    }

    Ok(Outline {
        routine,
        fields,
        step_nodes,
    })
}

fn not_a_routine() -> Problem {
    Problem {
        line: 1,
        column: 1,
        message: "a routine starts with `retread: 1` and has a list of `steps`".into(),
    }
}

fn check_version(node: &Node) -> Result<(), Problem> {
    let written = node.text()?;
    if written.parse() == Ok(VERSION) {
        return Ok(());
    }

    Err(node.problem(format!(
        "this retread reads format {VERSION}, not `{written}`; upgrade retread"
    )))
}

/// Adds a problem for each step that would change data over and over.
fn check_repeats(routine: &Routine, step_nodes: &[&Node], problems: &mut Vec<Problem>) {
    let repeats = |outer: usize| {
        matches!(
            routine.steps[outer].gesture(),
            Some(Gesture::RepeatUntil(_))
        )
    };

    for (index, step) in routine.steps.iter().enumerate() {
        let is_call = matches!(step.action, Action::Http(_));
        let changes = step.changes == Some(true) || (is_call && step.is_changing());
        if changes && routine.enclosing(index).any(repeats) {
            problems.push(step_nodes[index].problem(
                "a step inside `repeat_until` may not change data; move it before that, or give \
                 it `changes: false` if it only asks",
            ));
        }
    }
}

/// Adds a problem for each step that is known to use an undefined variable.
fn check_variables(routine: &Routine, step_nodes: &[&Node], problems: &mut Vec<Problem>) {
    let has_other_problems = !problems.is_empty();
    let first_use = routine
        .steps
        .iter()
        .position(|step| matches!(step.action, Action::Use(..)));

    let remembers = |index: usize| {
        let templates = routine.steps[index].templates();
        templates
            .into_iter()
            .flat_map(Template::variables)
            .any(|name| name.starts_with(PREVIOUS_PREFIX))
    };

    for (index, cause) in undefined_variables(routine) {
        // The outputs of a used routine are known only once it is expanded.
        let follows_use = first_use.is_some_and(|first_use| index > first_use || remembers(index));
        // A loop that could not be read leaves its steps outside any loop, through no fault of
        // theirs.
        let may_be_in_broken_loop = has_other_problems && cause.contains("for_each");

        if !follows_use && !may_be_in_broken_loop {
            problems.push(step_nodes[index].problem(cause));
        }
    }
}
