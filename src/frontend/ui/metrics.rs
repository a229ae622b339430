//! The overview in Prometheus's text format.

use super::overview::{Overview, RoutineSummary, RunSummary};
use crate::store::history::State;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4";

/// A figure with one sample for each routine that has a value for it.
struct Gauge {
    name: &'static str,
    help: &'static str,
    measure: fn(&RoutineSummary) -> Option<f64>,
}

const GAUGES: [Gauge; 8] = [
    Gauge {
        name: "routine_valid",
        help: "Whether its file is valid",
        measure: |routine| Some(routine.problem.is_none().into()),
    },
    Gauge {
        name: "running",
        help: "Whether it is running",
        measure: |routine| Some(latest_in(State::Running, routine).is_some().into()),
    },
    Gauge {
        name: "last_run_passed",
        help: "Whether its last run passed",
        measure: |routine| Some((last_ended(routine)?.state == State::Passed).into()),
    },
    Gauge {
        name: "last_run_timestamp_seconds",
        help: "When its last run began",
        measure: |routine| Some(last_ended(routine)?.began.timestamp() as f64),
    },
    Gauge {
        name: "last_run_duration_seconds",
        help: "How long its last run took",
        measure: |routine| Some(last_ended(routine)?.ms as f64 / 1000.0),
    },
    Gauge {
        name: "last_run_healed_steps",
        help: "How many steps its last run healed",
        measure: |routine| Some(last_ended(routine)?.healed as f64),
    },
    Gauge {
        name: "last_success_timestamp_seconds",
        help: "When the last of its recent runs that passed began",
        measure: |routine| Some(latest_in(State::Passed, routine)?.began.timestamp() as f64),
    },
    Gauge {
        name: "next_run_timestamp_seconds",
        help: "Its next slot",
        measure: |routine| Some(routine.next?.timestamp() as f64),
    },
];

pub fn render(overview: &Overview) -> String {
    let mut text = header("daemon_up", "Whether a daemon is at work in the workspace");
    text += &format!(
        "retread_daemon_up {}\n",
        u8::from(overview.daemon_is_running)
    );
    text += &header("inbox_items", "How many things need a person");
    text += &format!("retread_inbox_items {}\n", overview.inbox_items);

    for Gauge {
        name,
        help,
        measure,
    } in GAUGES
    {
        text += &header(name, help);
        for routine in &overview.routines {
            if let Some(value) = measure(routine) {
                let label = escape_label(&routine.name);
                text += &format!("retread_{name}{{routine=\"{label}\"}} {value}\n");
            }
        }
    }
    text
}

fn header(name: &str, help: &str) -> String {
    format!("# HELP retread_{name} {help}.\n# TYPE retread_{name} gauge\n")
}

fn escape_label(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n")
}

fn latest_in(state: State, routine: &RoutineSummary) -> Option<&RunSummary> {
    routine.runs.iter().find(|run| run.state == state)
}

/// The newest run that took place and has ended.
fn last_ended(routine: &RoutineSummary) -> Option<&RunSummary> {
    let has_ended = |run: &&RunSummary| !matches!(run.state, State::Running | State::Missed);
    routine.runs.iter().find(has_ended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_routines_name_cannot_end_its_label() {
        assert_eq!(escape_label("a\"b\\c\nd"), r#"a\"b\\c\nd"#);
    }
}
