//! Reads a routine's top level, and checks what its steps need from one another.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::input::ISO_FORMAT;
use super::read_step::{duration, flattened, step};
use super::settings::Credentials;
use super::yaml::{self, Fields, Node, Shape};
use super::{
    Action, DEVICES, Input, Problem, Routine, Settings, Step, StepId, Template, Timing, VERSION,
    is_name, keys, parse_viewport,
};
use crate::domain::element::{Evidence, Fingerprint};
use crate::domain::schedule::Cron;
use crate::domain::words;

/// The largest routine file, in bytes. A recorded step takes about 3 kB.
pub const LARGEST_FILE: usize = 16 << 20;
/// The most steps in a routine, those of the routines that it uses included.
pub const MOST_STEPS: usize = 5000;
const MOST_RETRIES: u32 = 10;

/// Reads a routine, or says what is wrong with each of its parts.
pub fn parse(source: &str) -> Result<Routine, Vec<Problem>> {
    let root =
        yaml::parse(source.trim_start_matches('\u{feff}')).map_err(|problem| vec![problem])?;
    let (mut routine, fields, nodes) = head(&root).map_err(|problem| vec![problem])?;
    let (nodes, mut problems) = (flattened(nodes), Vec::new());
    if let Some(extra) = nodes.get(MOST_STEPS) {
        return Err(vec![extra.problem(format!(
            "a routine has at most {MOST_STEPS} steps; split this one"
        ))]);
    }
    let known: HashSet<&str> = routine
        .inputs
        .iter()
        .map(|input| input.name.as_str())
        .collect();
    let undefined = routine
        .browser
        .templates()
        .flat_map(Template::variables)
        .find(|name| !known.contains(*name));
    problems.extend(
        undefined
            .zip(fields.get("browser"))
            .map(|(name, node)| node.problem(unknown_variable(name, &known))),
    );
    for node in &nodes {
        // A bad step keeps its place, so that those inside it and after it are still checked.
        routine.steps.push(step(node).unwrap_or_else(|problem| {
            problems.push(problem);
            Step::new(Action::Close)
        }));
    }
    // What another routine gives is known only once it is linked.
    let linked_later = routine
        .steps
        .iter()
        .position(|step| matches!(step.action, Action::Use(..)))
        .unwrap_or(usize::MAX);
    let broken = !problems.is_empty();
    let undefined = undefined_variables(&routine)
        .into_iter()
        .filter(|(index, why)| *index <= linked_later && !(broken && why.contains("for_each")));
    problems.extend(undefined.map(|(index, why)| nodes[index].problem(why)));
    problems.extend(
        fields
            .get("fingerprints")
            .and_then(|node| attach(&mut routine, node).err()),
    );
    problems.sort_by_key(|problem| problem.line);
    if problems.is_empty() {
        Ok(routine)
    } else {
        Err(problems)
    }
}

/// The steps that use something which nothing before them gives, each with the cause.
pub fn undefined_variables(routine: &Routine) -> Vec<(usize, String)> {
    let mut known: HashSet<&str> = routine
        .inputs
        .iter()
        .map(|input| input.name.as_str())
        .collect();
    let (mut undefined, mut loop_end) = (Vec::new(), 0);
    for (index, step) in routine.steps.iter().enumerate() {
        if let Action::Each(_) = step.action {
            loop_end = loop_end.max(index + step.inner + 1);
        }
        let from = if let Action::Save(save) = &step.action {
            save.from.as_deref()
        } else {
            None
        };
        let mut used = step
            .templates()
            .into_iter()
            .flat_map(Template::variables)
            .chain(from);
        let is_cell =
            |name: &str| name.starts_with("row.") || (name == "row" && from == Some(name));
        undefined.extend(
            used.find(|name| {
                if is_cell(name) {
                    index >= loop_end
                } else {
                    !known.contains(name)
                }
            })
            .map(|name| {
                (
                    index,
                    if is_cell(name) {
                        format!("`{name}` has a value only inside a `for_each`")
                    } else {
                        unknown_variable(name, &known)
                    },
                )
            }),
        );
        known.extend(step.outputs());
        if let Action::Use(_, with) = &step.action {
            known.extend(with.iter().map(|(name, _)| name.as_str()));
        }
    }
    undefined
}

fn unknown_variable(name: &str, known: &HashSet<&str>) -> String {
    let advice = words::closest(name, known.iter().copied())
        .map(|word| format!("did you mean `${{{word}}}`?"));
    let advice =
        advice.unwrap_or_else(|| "add it under `inputs`, or read it in an earlier step".into());
    format!("`${{{name}}}` is neither an input nor an earlier output; {advice}")
}

fn head(root: &Node) -> Result<(Routine, Fields<'_>, &[Node]), Problem> {
    let start = Problem {
        line: 1,
        column: 1,
        message: "a routine starts with `retread: 1` and has a list of `steps`".into(),
    };
    let entries = root.entries("a routine").map_err(|_| start.clone())?;
    // A newer format may have keys that this one lacks, so its version is the first thing to report.
    if let Some(version) = Fields(entries).get("retread")
        && version.text()?.parse() != Ok(VERSION)
    {
        return Err(version.problem(format!(
            "this retread reads format {VERSION}, not `{}`; upgrade retread",
            version.text()?
        )));
    }
    let fields = root.fields("a routine", &keys::names(keys::ROUTINE))?;
    let (Some(_), Some(steps)) = (fields.get("retread"), fields.get("steps")) else {
        return Err(start);
    };
    let steps = match &steps.shape {
        Shape::List(items) if !items.is_empty() => items,
        _ => {
            return Err(
                steps.problem("`steps` must list at least one step, each starting with `- `")
            );
        }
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
            Err(format!(
                "the name of {what} is made of letters, digits, `-` and `_`, and `{text}` is not"
            ))
        }
    })
}

fn zone(node: &Node) -> Result<chrono_tz::Tz, Problem> {
    node.parsed(|text| {
        let names = || chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
        chrono_tz::TZ_VARIANTS
            .into_iter()
            .find(|zone| zone.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                let city = names().find(|name| {
                    name.rsplit('/')
                        .next()
                        .is_some_and(|city| words::squash(city) == words::squash(text))
                });
                format!(
                    "`{text}` is not an IANA time zone, such as {}",
                    city.or_else(|| words::closest(text, names()))
                        .unwrap_or("Europe/Berlin")
                )
            })
    })
}

fn timing(node: &Node) -> Result<Timing, Problem> {
    let fields = if node.text().is_ok() {
        Fields(&[])
    } else {
        node.fields("`schedule`", &keys::names(keys::SCHEDULE))?
    };
    let cron = fields.get("cron").or(node.text().ok().map(|_| node));
    let retries = |text: &str| {
        text.parse()
            .ok()
            .filter(|count| *count <= MOST_RETRIES)
            .ok_or(format!("`retries` is a number from 0 to {MOST_RETRIES}"))
    };
    Ok(Timing {
        cron: cron
            .ok_or_else(|| node.problem("`schedule` needs `cron`, such as \"0 8 * * MON-FRI\""))?
            .parsed(Cron::parse)?,
        zone: fields.read("zone", zone)?,
        skips_missed: fields
            .read("missed", |node| {
                node.one_of(&[("run", false), ("skip", true)])
            })?
            .unwrap_or_default(),
        deadline: fields.read("deadline", duration)?,
        retries: fields.read("retries", |node| node.parsed(retries))?,
    })
}

fn input((key, value): &(Node, Node)) -> Result<Input, Problem> {
    let name = name(key, "an input")?;
    if !matches!(value.shape, Shape::Map(_)) {
        return Ok(Input::new(
            &name,
            (!value.is_absent()).then(|| value.text()).transpose()?,
        ));
    }
    let fields = value.fields("an input", &keys::names(keys::INPUT))?;
    let date = fields.string("date")?;
    let format = fields
        .string("format")?
        .or(date.as_ref().map(|_| ISO_FORMAT.to_owned()));
    let input = Input {
        name,
        default: date.or(fields.string("default")?),
        description: fields.string("description")?,
        format,
    };
    match (&input.default, fields.read("required", Node::flag)?) {
        (Some(_), Some(true)) => Err(value
            .problem("an input with a default is never missing; drop the default, or `required`")),
        (None, Some(false)) if input.format.is_none() => Ok(Input {
            default: Some(String::new()),
            ..input
        }),
        (Some(default), _)
            if let Err(error) = input.resolve(default, chrono::NaiveDate::default()) =>
        {
            Err(value.problem(error))
        }
        _ => Ok(input),
    }
}

fn inputs(node: &Node) -> Result<Vec<Input>, Problem> {
    if node.is_absent() {
        Ok(Vec::new())
    } else {
        node.entries("`inputs`")?.iter().map(input).collect()
    }
}

fn credentials(node: &Node) -> Result<Credentials, Problem> {
    let fields = node.fields("this", &["username", "password"])?;
    let part = |key| {
        fields
            .read(key, |node| node.parsed(Template::parse))?
            .ok_or_else(|| node.problem(format!("`{key}` is missing")))
    };
    Ok(Credentials {
        username: part("username")?,
        password: part("password")?,
    })
}

fn settings(node: &Node) -> Result<Settings, Problem> {
    let fields = node.fields("`browser`", &keys::names(keys::BROWSER))?;
    let proxy = |text: &str| match url::Url::parse(text) {
        Ok(url) if url.password().is_some() => {
            Err("give the proxy's password under `proxy_auth`, as ${secrets.proxy}")
        }
        Ok(url) if url.has_host() => Ok(text.trim_end_matches('/').to_owned()),
        _ => Err(
            "a proxy is an address such as http://proxy.example.com:3128 or socks5://127.0.0.1:1080",
        ),
    };
    Ok(Settings {
        device: fields.read("device", |node| {
            node.one_of(&DEVICES.map(|device| (device.name, device)))
        })?,
        viewport: fields.read("viewport", |node| {
            node.parsed(|text| parse_viewport(text).ok_or("a viewport is written as 1280x800"))
        })?,
        dark: fields.flag("dark")?,
        locale: fields.string("locale")?,
        timezone: fields
            .read("timezone", zone)?
            .map(|zone| zone.name().to_owned()),
        proxy: fields.read("proxy", |node| node.parsed(proxy))?,
        proxy_auth: fields.read("proxy_auth", credentials)?,
        http_auth: fields.read("http_auth", credentials)?,
        ignore_certificate_errors: fields.flag("ignore_certificate_errors")?,
        skip_media: fields.flag("skip_media")?,
    })
}

/// Gives each step its evidence. An entry whose step was edited or removed belongs to none, and is ignored.
fn attach(routine: &mut Routine, list: &Node) -> Result<(), Problem> {
    let mut recorded = HashMap::new();
    for node in list.items().iter().filter(|node| !node.is_absent()) {
        let entry = node.to_json();
        let read = || -> Result<_, serde_json::Error> {
            let fingerprint = entry
                .get("element")
                .map(|_| Fingerprint::deserialize(&entry))
                .transpose()?;
            let to = entry.get("to").map(Deserialize::deserialize).transpose()?;
            let effect = entry
                .get("effect")
                .map(Deserialize::deserialize)
                .transpose()?
                .unwrap_or_default();
            Ok((
                StepId::deserialize(&entry)?,
                Evidence {
                    fingerprint,
                    to,
                    effect,
                },
            ))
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
