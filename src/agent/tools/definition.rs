//! The tools' names and descriptions, and reading a call from an agent's JSON.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::arguments::{
    BatchArguments, EvaluateArguments, InputArguments, NoArguments, QueryArguments,
    RunRoutineArguments, SaveRoutineArguments, ScreenshotArguments, SnapshotOptions, TabsArguments,
    TextArguments, VisitArguments, WaitArguments,
};
use super::parameter::Parameter;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::excerpt;

/// How much of an unknown tool's name is quoted back.
const QUOTED_NAME_CHARS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Visit,
    Snapshot,
    Click,
    Fill,
    Select,
    Press,
    Hover,
    Upload,
    Back,
    Tabs,
    Wait,
    Text,
    Query,
    Screenshot,
    Evaluate,
    Batch,
    Close,
    SaveRoutine,
    ListRoutines,
    RunRoutine,
}

/// A call whose arguments have been checked.
#[derive(Debug)]
pub struct ToolCall {
    pub tool: Tool,
    pub action: ToolAction,
    /// The defaults, for a tool that returns no snapshot.
    pub snapshot: SnapshotOptions,
}

/// What a call asks for.
#[derive(Debug)]
pub enum ToolAction {
    Visit(VisitArguments),
    Snapshot,
    Input(InputArguments),
    Back,
    Tabs(TabsArguments),
    Wait(WaitArguments),
    Text(TextArguments),
    Query(QueryArguments),
    Screenshot(ScreenshotArguments),
    Evaluate(EvaluateArguments),
    Batch(BatchArguments),
    Close,
    SaveRoutine(SaveRoutineArguments),
    ListRoutines,
    RunRoutine(RunRoutineArguments),
}

impl ToolCall {
    /// Reads one step of a batch. Its arguments stand beside `tool`, or else under `arguments`.
    pub fn from_batch_step(step: &Value) -> Outcome<Self> {
        let tool = Tool::named(step.text("tool"))?;
        if let Some(arguments) = step.get("arguments") {
            return tool.parse(arguments);
        }

        let mut arguments = step.as_object().cloned().unwrap_or_default();
        arguments.remove("tool");
        tool.parse(&arguments.into())
    }
}

type ReadAction = Box<dyn Fn(&Value) -> serde_json::Result<ToolAction>>;

struct Definition {
    name: &'static str,
    description: &'static str,
    own_parameters: fn() -> Vec<Parameter>,
    read_action: ReadAction,
    returns_snapshot: bool,
}

impl Definition {
    /// The type that `to_action` takes gives both the parameters and the parser, so they agree.
    fn new<Arguments: JsonSchema + DeserializeOwned>(
        name: &'static str,
        description: &'static str,
        to_action: impl Fn(Arguments) -> ToolAction + 'static,
    ) -> Self {
        Self {
            name,
            description,
            own_parameters: Parameter::all_of::<Arguments>,
            read_action: Box::new(move |json| Arguments::deserialize(json).map(&to_action)),
            returns_snapshot: false,
        }
    }

    fn with_snapshot(self) -> Self {
        Self {
            returns_snapshot: true,
            ..self
        }
    }
}

impl Tool {
    /// In the order in which agents see them.
    pub const ALL: [Self; 20] = [
        Self::Visit,
        Self::Snapshot,
        Self::Click,
        Self::Fill,
        Self::Select,
        Self::Press,
        Self::Hover,
        Self::Upload,
        Self::Back,
        Self::Tabs,
        Self::Wait,
        Self::Text,
        Self::Query,
        Self::Screenshot,
        Self::Evaluate,
        Self::Batch,
        Self::Close,
        Self::SaveRoutine,
        Self::ListRoutines,
        Self::RunRoutine,
    ];

    fn definition(self) -> Definition {
        match self {
            Self::Visit => Definition::new(
                "browser_visit",
                "Open an address, and return the page's snapshot",
                ToolAction::Visit,
            )
            .with_snapshot(),
            Self::Snapshot => Definition::new(
                "browser_snapshot",
                "The address, the title, and an outline of the page with a ref for each control",
                |NoArguments {}| ToolAction::Snapshot,
            )
            .with_snapshot(),
            Self::Click => Definition::new(
                "browser_click",
                "Click a target, or a position in a screenshot",
                |arguments| ToolAction::Input(InputArguments::Click(arguments)),
            )
            .with_snapshot(),
            Self::Fill => Definition::new(
                "browser_fill",
                "Replace a field's text. Write a password as ${secrets.NAME}",
                |arguments| ToolAction::Input(InputArguments::Fill(arguments)),
            )
            .with_snapshot(),
            Self::Select => Definition::new(
                "browser_select",
                "Choose an option of a list by its label",
                |arguments| ToolAction::Input(InputArguments::Select(arguments)),
            )
            .with_snapshot(),
            Self::Press => Definition::new("browser_press", "Press a key", |arguments| {
                ToolAction::Input(InputArguments::Press(arguments))
            })
            .with_snapshot(),
            Self::Hover => Definition::new(
                "browser_hover",
                "Rest the pointer on a target",
                |arguments| ToolAction::Input(InputArguments::Hover(arguments)),
            )
            .with_snapshot(),
            Self::Upload => Definition::new(
                "browser_upload",
                "Give a file control files from the workspace",
                |arguments| ToolAction::Input(InputArguments::Upload(arguments)),
            )
            .with_snapshot(),
            Self::Back => Definition::new("browser_back", "Go back one page", |NoArguments {}| {
                ToolAction::Back
            })
            .with_snapshot(),
            Self::Tabs => Definition::new(
                "browser_tabs",
                "List the tabs, switch to one, or close the current one",
                ToolAction::Tabs,
            )
            .with_snapshot(),
            Self::Wait => Definition::new(
                "browser_wait",
                "Wait until some text is on show or gone, or else until the page is still",
                ToolAction::Wait,
            )
            .with_snapshot(),
            Self::Text => Definition::new(
                "browser_text",
                "The text of a target, or of the whole page",
                ToolAction::Text,
            ),
            Self::Query => Definition::new(
                "browser_query",
                "The compressed HTML of whatever a CSS selector matches",
                ToolAction::Query,
            ),
            Self::Screenshot => Definition::new(
                "browser_screenshot",
                "A picture of the page, optionally with each ref drawn on it and its \
                 position listed",
                ToolAction::Screenshot,
            ),
            Self::Evaluate => Definition::new(
                "browser_evaluate",
                "Run JavaScript in the page. Off unless the user has allowed it",
                ToolAction::Evaluate,
            ),
            Self::Batch => Definition::new(
                "browser_act",
                "Run several of these tools in order, and stop at the first failure",
                ToolAction::Batch,
            )
            .with_snapshot(),
            Self::Close => Definition::new(
                "browser_close",
                "Close the browser, and forget what was done",
                |NoArguments {}| ToolAction::Close,
            ),
            Self::SaveRoutine => Definition::new(
                "save_routine",
                "Save what was done as a routine that replays with no model",
                ToolAction::SaveRoutine,
            ),
            Self::ListRoutines => Definition::new(
                "list_routines",
                "The saved routines, with their inputs and outputs",
                |NoArguments {}| ToolAction::ListRoutines,
            ),
            Self::RunRoutine => Definition::new(
                "run_routine",
                "Run a saved routine, and return its outputs and downloads",
                ToolAction::RunRoutine,
            ),
        }
    }

    /// A tool by its name, with or without `browser_`, and with `-` or `_`.
    pub fn named(name: &str) -> Outcome<Self> {
        let name = name.replace('-', "_");
        let is_meant = |tool: &Self| tool.name() == name || tool.short_name() == name;

        Self::ALL.into_iter().find(is_meant).ok_or_else(|| {
            let quoted = excerpt(&name, QUOTED_NAME_CHARS);
            let names = Self::ALL.map(Self::name).join(", ");
            Failure::usage(format!("there is no tool `{quoted}`"))
                .hint(format!("There are: {names}."))
        })
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// Its name without `browser_`.
    pub fn short_name(self) -> &'static str {
        self.name().trim_start_matches("browser_")
    }

    pub fn description(self) -> &'static str {
        self.definition().description
    }

    pub fn returns_snapshot(self) -> bool {
        self.definition().returns_snapshot
    }

    pub fn parameters(self) -> Vec<Parameter> {
        let mut parameters = (self.definition().own_parameters)();
        if self.returns_snapshot() {
            parameters.extend(Parameter::all_of::<SnapshotOptions>());
        }
        parameters
    }

    /// The JSON Schema of its arguments.
    pub fn schema(self) -> Value {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for parameter in self.parameters() {
            properties.insert(parameter.name.clone(), parameter.schema());
            if parameter.is_required {
                required.push(parameter.name);
            }
        }

        json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }

    /// Reads a call. A failure says which argument is wrong, and what is expected.
    pub fn parse(self, arguments: &Value) -> Outcome<ToolCall> {
        let arguments = self.normalise(arguments)?;
        let action = (self.definition().read_action)(&arguments).map_err(Failure::usage)?;
        let snapshot = SnapshotOptions::deserialize(&arguments).map_err(Failure::usage)?;
        Ok(ToolCall {
            tool: self,
            action,
            snapshot,
        })
    }

    /// Checks the arguments, and converts each to its parameter's kind. A null counts as absent.
    fn normalise(self, arguments: &Value) -> Outcome<Value> {
        let parameters = self.parameters();
        let mut normalised = Map::new();

        for (name, value) in arguments.as_object().into_iter().flatten() {
            if value.is_null() {
                continue;
            }
            let Some(Parameter { kind, .. }) = parameters.iter().find(|own| own.name == *name)
            else {
                return Err(self.unknown_parameter(name));
            };
            let Some(value) = kind.coerce(value) else {
                return Err(Failure::usage(format!(
                    "`{name}` must be {}",
                    kind.schema()
                )));
            };
            normalised.insert(name.clone(), value);
        }

        for parameter in &parameters {
            if parameter.is_required && !normalised.contains_key(&parameter.name) {
                return Err(Failure::usage(format!("`{}` is missing", parameter.name))
                    .hint(format!("{}.", parameter.description)));
            }
        }
        Ok(normalised.into())
    }

    fn unknown_parameter(self, name: &str) -> Box<Failure> {
        let known: Vec<_> = self.parameters().into_iter().map(|own| own.name).collect();
        Failure::usage(format!("there is no parameter `{name}`")).hint(format!(
            "{} takes: {}.",
            self.name(),
            known.join(", ")
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::super::parameter::ParameterKind;
    use super::*;

    fn sample(kind: &ParameterKind) -> Value {
        match kind {
            ParameterKind::Text | ParameterKind::Texts => json!("a"),
            ParameterKind::Number => json!("999999999.9"),
            ParameterKind::Flag => json!("true"),
            ParameterKind::Object => json!({}),
            ParameterKind::Objects => json!([]),
            ParameterKind::OneOf(words) => json!(words.last()),
        }
    }

    fn refusal(tool: Tool, arguments: Value) -> String {
        tool.parse(&arguments).unwrap_err().message
    }

    #[test]
    fn every_tool_takes_a_value_for_each_of_its_parameters() {
        for tool in Tool::ALL {
            let parameters = tool.parameters().into_iter();
            let arguments: Value = parameters
                .map(|own| (own.name, sample(&own.kind)))
                .collect();
            assert_eq!(tool.parse(&arguments).err(), None, "{tool:?}");
        }
    }

    #[test]
    fn every_parameter_is_described() {
        for parameter in Tool::ALL.into_iter().flat_map(Tool::parameters) {
            assert!(!parameter.description.is_empty(), "{parameter:?}");
        }
    }

    #[test]
    fn a_tool_is_found_by_its_shell_name() {
        assert_eq!(Tool::named("act"), Ok(Tool::Batch));
        assert_eq!(Tool::named("save-routine"), Ok(Tool::SaveRoutine));
    }

    #[test]
    fn a_null_argument_counts_as_absent() {
        let arguments = json!({ "url": null, "unheard_of": null });
        assert_eq!(refusal(Tool::Visit, arguments), "`url` is missing");
    }

    #[test]
    fn an_argument_of_the_wrong_kind_is_answered_with_its_schema() {
        let message = refusal(Tool::Click, json!({ "x": "left" }));
        assert_eq!(message, r#"`x` must be {"type":"number"}"#);
    }

    #[test]
    fn a_tool_that_returns_no_snapshot_takes_no_tier() {
        let message = refusal(Tool::Text, json!({ "tier": "full" }));
        assert_eq!(message, "there is no parameter `tier`");
    }

    #[test]
    fn a_batch_step_may_nest_its_arguments() {
        let step = json!({ "tool": "tabs", "arguments": { "number": 2 } });
        let action = ToolCall::from_batch_step(&step).unwrap().action;
        assert!(matches!(action, ToolAction::Tabs(tabs) if tabs.number == Some(2)));
    }
}
