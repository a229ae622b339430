//! Reads what stands above the steps: the schedule, the inputs and the browser's settings.

use chrono::NaiveDate;
use chrono_tz::{TZ_VARIANTS, Tz};

use super::value::{duration, name, template};
use crate::domain::routine::dates::ISO_FORMAT;
use crate::domain::routine::yaml::schema;
use crate::domain::routine::yaml::tree::{Entry, Fields, Node};
use crate::domain::routine::{
    Credentials, DEVICES, Input, Problem, Routine, Settings, Timing, parse_viewport,
};
use crate::domain::schedule::Cron;
use crate::domain::words;

const MOST_RETRIES: u32 = 10;

/// The routine that a file's top level describes, with no steps.
pub fn read(fields: Fields<'_>) -> Result<Routine, Problem> {
    Ok(Routine {
        goal: fields.string("goal")?,
        schedule: fields.read("schedule", timing)?,
        inputs: fields.read_or_default("inputs", inputs)?,
        profile: fields.read("profile", |node| name(node, "a profile"))?,
        browser: fields.read_or_default("browser", settings)?,
        timeout: fields.read("timeout", duration)?,
        steps: Vec::new(),
    })
}

fn timing(node: &Node) -> Result<Timing, Problem> {
    let is_short_form = node.text().is_ok();
    let (cron, fields) = if is_short_form {
        (node, Fields::default())
    } else {
        let fields = node.fields("`schedule`", &schema::names(schema::SCHEDULE))?;
        let missing = || node.problem("`schedule` needs `cron`, such as \"0 8 * * MON-FRI\"");
        (fields.get("cron").ok_or_else(missing)?, fields)
    };
    let skips_missed = |node: &Node| node.one_of(&[("run", false), ("skip", true)]);

    Ok(Timing {
        cron: cron.parsed(Cron::parse)?,
        zone: fields.read("zone", zone)?,
        skips_missed: fields.read_or_default("missed", skips_missed)?,
        deadline: fields.read("deadline", duration)?,
        retries: fields.read("retries", retries)?,
        paused: fields.read_or_default("paused", Node::flag)?,
    })
}

fn retries(node: &Node) -> Result<u32, Problem> {
    match node.text()?.parse() {
        Ok(count) if count <= MOST_RETRIES => Ok(count),
        _ => Err(node.problem(format!("`retries` is a number from 0 to {MOST_RETRIES}"))),
    }
}

fn zone(node: &Node) -> Result<Tz, Problem> {
    let text = node.text()?;
    if let Some(zone) = TZ_VARIANTS.iter().find(|zone| node.is_word(zone.name())) {
        return Ok(*zone);
    }

    let example = suggested_zone(text).unwrap_or("Europe/Berlin");
    Err(node.problem(format!(
        "`{text}` is not an IANA time zone, such as {example}"
    )))
}

/// The zone of the city that `text` names, or else the zone that is spelled most like it.
fn suggested_zone(text: &str) -> Option<&'static str> {
    let names = || TZ_VARIANTS.iter().map(|zone| zone.name());
    let wanted_city = words::squash(text);

    let by_city = names().find(|name| {
        let city = name.rsplit('/').next().unwrap_or(name);
        words::squash(city) == wanted_city
    });
    by_city.or_else(|| words::closest(text, names()))
}

fn inputs(node: &Node) -> Result<Vec<Input>, Problem> {
    if node.is_absent() {
        return Ok(Vec::new());
    }
    node.entries("`inputs`")?.iter().map(input).collect()
}

fn input(entry: &Entry) -> Result<Input, Problem> {
    let name = name(&entry.name, "an input")?;

    if entry.value.is_map() {
        long_form_input(name, &entry.value)
    } else if entry.value.is_absent() {
        Ok(Input::new(&name, None))
    } else {
        Ok(Input::new(&name, Some(entry.value.text()?)))
    }
}

fn long_form_input(name: String, node: &Node) -> Result<Input, Problem> {
    let fields = node.fields("an input", &schema::names(schema::INPUT))?;
    let date = fields.string("date")?;
    let mut format = fields.string("format")?;
    if date.is_some() && format.is_none() {
        format = Some(ISO_FORMAT.to_owned());
    }

    let default = date.or(fields.string("default")?);
    let example = fields.string("example")?;
    if default.is_some() && example.is_some() {
        return Err(node.problem("an input has a default or an `example`, and not both"));
    }

    let mut input = Input {
        name,
        is_example: example.is_some(),
        default: default.or(example),
        description: fields.string("description")?,
        format,
    };
    let required = fields.read("required", Node::flag)?;

    if let Some(default) = &input.default {
        if required == Some(true) {
            return Err(node.problem(
                "an input with a default or an example is never missing; drop that, or `required`",
            ));
        }
        // Any day will do for today, since only the wording is being checked.
        input
            .resolve(default, NaiveDate::default())
            .map_err(|error| node.problem(error))?;
    } else if required == Some(false) && input.format.is_none() {
        input.default = Some(String::new());
    }
    Ok(input)
}

fn settings(node: &Node) -> Result<Settings, Problem> {
    let fields = node.fields("`browser`", &schema::names(schema::BROWSER))?;
    let devices = DEVICES.map(|device| (device.name, device));

    Ok(Settings {
        device: fields.read("device", |node| node.one_of(&devices))?,
        viewport: fields.read("viewport", viewport)?,
        dark: fields.flag("dark")?,
        locale: fields.string("locale")?,
        timezone: fields.read("timezone", |node| Ok(zone(node)?.name().to_owned()))?,
        proxy: fields.read("proxy", proxy)?,
        proxy_auth: fields.read("proxy_auth", credentials)?,
        http_auth: fields.read("http_auth", credentials)?,
        ignore_certificate_errors: fields.flag("ignore_certificate_errors")?,
        skip_media: fields.flag("skip_media")?,
        user_agent: fields.read("user_agent", user_agent)?,
        headed: fields.flag("headed")?,
    })
}

fn user_agent(node: &Node) -> Result<String, Problem> {
    let text = node.text()?.trim();
    if text.is_empty() || text.contains(|letter: char| !letter.is_ascii() || letter.is_control()) {
        return Err(node.problem("a user agent is one line of ASCII text"));
    }
    Ok(text.to_owned())
}

fn viewport(node: &Node) -> Result<(u32, u32), Problem> {
    parse_viewport(node.text()?).ok_or_else(|| node.problem("a viewport is written as 1280x800"))
}

fn proxy(node: &Node) -> Result<String, Problem> {
    node.parsed(|text| match url::Url::parse(text) {
        Ok(url) if url.password().is_some() => {
            Err("give the proxy's password under `proxy_auth`, as ${secrets.proxy}")
        }
        Ok(url) if url.has_host() => Ok(text.trim_end_matches('/').to_owned()),
        _ => Err(
            "a proxy is an address such as http://proxy.example.com:3128 or \
                  socks5://127.0.0.1:1080",
        ),
    })
}

fn credentials(node: &Node) -> Result<Credentials, Problem> {
    let fields = node.fields("this", &schema::names(schema::CREDENTIALS))?;
    let required = |name| match fields.get(name) {
        Some(value) => template(value),
        None => Err(node.problem(format!("`{name}` is missing"))),
    };

    Ok(Credentials {
        username: required("username")?,
        password: required("password")?,
    })
}
