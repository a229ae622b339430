//! Reads a routine's top level, and checks what its steps need from one another.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::read_step::{duration, step};
use super::settings::Credentials;
use super::yaml::{self, Fields, Node, Shape};
use super::{
    DEVICES, Gesture, Problem, Routine, Settings, Step, StepKey, Template, Timing, VERSION, is_name, parse_viewport,
};
use crate::element::{Evidence, Fingerprint};
use crate::words;

/// The largest routine file, in bytes. A recorded step takes about 3 kB.
pub const LARGEST_FILE: usize = 16 << 20;
const MOST_STEPS: usize = 5000;
const KEYS: [&str; 9] =
    ["retread", "goal", "schedule", "inputs", "profile", "browser", "timeout", "steps", "fingerprints"];

/// Reads a routine, or says what is wrong with each of its parts.
pub fn parse(source: &str) -> Result<Routine, Vec<Problem>> {
    let root = yaml::parse(source.trim_start_matches('\u{feff}')).map_err(|problem| vec![problem])?;
    let (mut routine, fields, nodes) = head(&root).map_err(|problem| vec![problem])?;
    let mut problems = Vec::new();
    let mut known: HashSet<String> = routine.inputs.iter().map(|(name, _)| name.clone()).collect();
    let undefined = routine.browser.templates().flat_map(Template::variables).find(|name| !known.contains(*name));
    problems.extend(undefined.zip(fields.get("browser")).map(|(name, node)| unknown_variable(node, name, &known)));
    for node in nodes {
        match step(node) {
            Ok(step) => {
                let undefined =
                    step.templates().into_iter().flat_map(Template::variables).find(|name| !known.contains(*name));
                problems.extend(undefined.map(|name| unknown_variable(node, name, &known)));
                if let Some(Gesture::Read(output)) = step.gesture() {
                    known.insert(output.clone());
                }
                routine.steps.push(step);
            }
            Err(problem) => problems.push(problem),
        }
    }
    problems.extend(fields.get("fingerprints").and_then(|node| attach(&mut routine, node).err()));
    if problems.is_empty() { Ok(routine) } else { Err(problems) }
}

fn unknown_variable(node: &Node, name: &str, known: &HashSet<String>) -> Problem {
    let advice =
        words::closest(name, known.iter().map(String::as_str)).map(|word| format!("did you mean `${{{word}}}`?"));
    let advice = advice.unwrap_or_else(|| "add it under `inputs`, or read it in an earlier step".into());
    node.problem(format!("`${{{name}}}` is neither an input nor an earlier output; {advice}"))
}

fn head(root: &Node) -> Result<(Routine, Fields<'_>, &[Node]), Problem> {
    let start =
        Problem { line: 1, column: 1, message: "a routine starts with `retread: 1` and has a list of `steps`".into() };
    let entries = root.entries("a routine").map_err(|_| start.clone())?;
    // A newer format may have keys that this one lacks, so its version is the first thing to report.
    if let Some(version) = Fields(entries).get("retread")
        && version.text()?.parse() != Ok(VERSION)
    {
        return Err(
            version.problem(format!("this retread reads format {VERSION}, not `{}`; upgrade retread", version.text()?))
        );
    }
    let fields = root.fields("a routine", &KEYS)?;
    let (Some(_), Some(steps)) = (fields.get("retread"), fields.get("steps")) else { return Err(start) };
    let steps = match &steps.shape {
        Shape::List(items) if items.len() > MOST_STEPS => {
            return Err(steps.problem(format!("a routine has at most {MOST_STEPS} steps; split this one")));
        }
        Shape::List(items) if !items.is_empty() => items,
        _ => return Err(steps.problem("`steps` must list at least one step, each starting with `- `")),
    };
    let routine = Routine {
        goal: fields.string("goal")?,
        schedule: fields.read("schedule", timing)?,
        inputs: fields.read("inputs", inputs)?.unwrap_or_default(),
        profile: fields.read("profile", |node| name(node, "a profile"))?,
        browser: fields.read("browser", settings)?.unwrap_or_default(),
        timeout: fields.read("timeout", duration)?,
        steps: Vec::new(),
    };
    Ok((routine, fields, steps))
}

pub(super) fn name(node: &Node, what: &str) -> Result<String, Problem> {
    node.parsed(|text| {
        if is_name(text) {
            Ok(text.to_owned())
        } else {
            Err(format!("the name of {what} is made of letters, digits, `-` and `_`, and `{text}` is not"))
        }
    })
}

fn timing(node: &Node) -> Result<Timing, Problem> {
    if let Ok(cron) = node.text() {
        return Ok(Timing { cron: cron.to_owned(), zone: None });
    }
    let fields = node.fields("`schedule`", &["cron", "zone"])?;
    let cron =
        fields.string("cron")?.ok_or_else(|| node.problem("`schedule` needs `cron`, such as \"0 8 * * MON-FRI\""))?;
    Ok(Timing { cron, zone: fields.string("zone")? })
}

fn inputs(node: &Node) -> Result<Vec<(String, Option<String>)>, Problem> {
    if node.is_absent() {
        return Ok(Vec::new());
    }
    let input = |(key, value): &(Node, Node)| {
        Ok((name(key, "an input")?, if value.is_absent() { None } else { Some(value.text()?.to_owned()) }))
    };
    node.entries("`inputs`")?.iter().map(input).collect()
}

fn credentials(node: &Node) -> Result<Credentials, Problem> {
    let fields = node.fields("this", &["username", "password"])?;
    let part = |key| {
        fields
            .read(key, |node| node.parsed(Template::parse))?
            .ok_or_else(|| node.problem(format!("`{key}` is missing")))
    };
    Ok(Credentials { username: part("username")?, password: part("password")? })
}

fn settings(node: &Node) -> Result<Settings, Problem> {
    let keys = [
        "device",
        "viewport",
        "dark",
        "locale",
        "timezone",
        "proxy",
        "proxy_auth",
        "http_auth",
        "ignore_certificate_errors",
    ];
    let fields = node.fields("`browser`", &keys)?;
    let proxy = |text: &str| match url::Url::parse(text) {
        Ok(url) if url.password().is_some() => Err("give the proxy's password under `proxy_auth`, as ${secrets.proxy}"),
        Ok(url) if url.has_host() => Ok(text.trim_end_matches('/').to_owned()),
        _ => Err("a proxy is an address such as http://proxy.example.com:3128 or socks5://127.0.0.1:1080"),
    };
    Ok(Settings {
        device: fields.read("device", |node| node.one_of(&DEVICES.map(|device| (device.name, device))))?,
        viewport: fields.read("viewport", |node| {
            node.parsed(|text| parse_viewport(text).ok_or("a viewport is written as 1280x800"))
        })?,
        dark: fields.flag("dark")?,
        locale: fields.string("locale")?,
        timezone: fields.string("timezone")?,
        proxy: fields.read("proxy", |node| node.parsed(proxy))?,
        proxy_auth: fields.read("proxy_auth", credentials)?,
        http_auth: fields.read("http_auth", credentials)?,
        ignore_certificate_errors: fields.flag("ignore_certificate_errors")?,
    })
}

/// Gives each step its evidence. An entry whose step was edited or removed belongs to none, and is ignored.
fn attach(routine: &mut Routine, list: &Node) -> Result<(), Problem> {
    let mut recorded = HashMap::new();
    for node in list.items().iter().filter(|node| !node.is_absent()) {
        let entry = node.to_json();
        let read = || -> Result<_, serde_json::Error> {
            let fingerprint = entry.get("element").map(|_| Fingerprint::deserialize(&entry)).transpose()?;
            let to = entry.get("to").map(Deserialize::deserialize).transpose()?;
            let effect = entry.get("effect").map(Deserialize::deserialize).transpose()?.unwrap_or_default();
            Ok((StepKey::deserialize(&entry)?, Evidence { fingerprint, to, effect }))
        };
        let (key, evidence) = read().map_err(|error| {
            node.problem(format!(
                "this fingerprint is damaged ({error}); delete its line, and the step runs from its target"
            ))
        })?;
        recorded.insert(key, evidence);
    }
    let keys = routine.keys();
    let steps: &mut [Step] = &mut routine.steps;
    for (step, key) in steps.iter_mut().zip(keys) {
        step.evidence = recorded.remove(&key);
    }
    Ok(())
}
