//! `install-skill`: gives coding agents the instructions for using retread.

use std::path::{Path, PathBuf};

use super::output_file;
use super::terminal::say;
use crate::domain::report::{Failure, Outcome};
use crate::sys::env;

const SKILL: &str = include_str!("skill.md");
/// Unlike the other agents' variables, this names the folder that holds the usual one.
const GEMINI_HOME: &str = "GEMINI_CLI_HOME";

/// Each coding agent, its folder in the user's home, and the variable that moves that folder. Its
/// skills go into `skills` there.
const AGENTS: [(&str, &str, Option<&str>); 21] = [
    ("Claude Code", ".claude", Some("CLAUDE_CONFIG_DIR")),
    ("Codex", ".codex", Some("CODEX_HOME")),
    ("Gemini CLI", ".gemini", Some(GEMINI_HOME)),
    ("Antigravity", ".gemini/antigravity", None),
    ("Cursor", ".cursor", None),
    ("Copilot", ".copilot", Some("COPILOT_HOME")),
    ("Windsurf", ".codeium/windsurf", None),
    ("OpenCode", ".config/opencode", Some("OPENCODE_CONFIG_DIR")),
    ("Goose", ".config/goose", None),
    ("Amp", ".config/agents", None),
    ("Crush", ".config/crush", None),
    ("Augment", ".augment", None),
    ("Continue", ".continue", None),
    ("Droid", ".factory", None),
    ("Junie", ".junie", None),
    ("Kilo Code", ".kilocode", None),
    ("Kiro", ".kiro", None),
    ("Mistral Vibe", ".vibe", Some("VIBE_HOME")),
    ("Qwen Code", ".qwen", None),
    ("Roo Code", ".roo", None),
    ("Cline and others", ".agents", None),
];

pub fn install(skills_folder: Option<PathBuf>) -> Outcome<()> {
    if let Some(folder) = skills_folder {
        return write_skill(&folder, "the folder given");
    }

    let installed: Vec<_> = AGENTS
        .into_iter()
        .map(|(agent, usual, variable)| (agent, folder_of(usual, variable)))
        .filter(|(_, folder)| folder.is_dir())
        .collect();
    if installed.is_empty() {
        return Err(
            Failure::usage("no coding agent was found in your home folder")
                .hint("Name its skills folder: retread install-skill FOLDER"),
        );
    }

    for (agent, folder) in installed {
        write_skill(&folder.join("skills"), agent)?;
    }
    Ok(())
}

fn folder_of(usual: &str, variable: Option<&str>) -> PathBuf {
    if let Some(moved) = variable.and_then(env::variable) {
        return match variable {
            Some(GEMINI_HOME) => Path::new(&moved).join(usual),
            _ => moved.into(),
        };
    }
    match (
        usual.strip_prefix(".config/"),
        env::variable("XDG_CONFIG_HOME"),
    ) {
        (Some(name), Some(config)) => Path::new(&config).join(name),
        _ => dirs::home_dir().unwrap_or_default().join(usual),
    }
}

fn write_skill(skills_folder: &Path, agent: &str) -> Outcome<()> {
    let path = skills_folder.join("retread/SKILL.md");
    output_file::write(&path, SKILL)?;
    say(format!("Wrote {} for {agent}", path.display()));
    Ok(())
}
