//! `install-skill`: gives coding agents the instructions for using retread.

use std::path::{Path, PathBuf};

use super::output_file;
use super::terminal::say;
use crate::domain::report::{Failure, Outcome};

const SKILL: &str = include_str!("skill.md");

/// Each coding agent, and its folder in the user's home. Its skills go into `skills` there.
const AGENTS: [(&str, &str); 8] = [
    ("Claude Code", ".claude"),
    ("Codex", ".codex"),
    ("Gemini CLI", ".gemini"),
    ("Cursor", ".cursor"),
    ("Copilot", ".copilot"),
    ("Windsurf", ".codeium/windsurf"),
    ("OpenCode", ".config/opencode"),
    ("Cline, Amp and others", ".agents"),
];

pub fn install(skills_folder: Option<PathBuf>) -> Outcome<()> {
    if let Some(folder) = skills_folder {
        return write_skill(&folder, "the folder given");
    }

    let home = dirs::home_dir().unwrap_or_default();
    let installed: Vec<_> = AGENTS
        .into_iter()
        .filter(|(_, folder)| home.join(folder).is_dir())
        .collect();
    if installed.is_empty() {
        return Err(
            Failure::usage("no coding agent was found in your home folder")
                .hint("Name its skills folder: retread install-skill FOLDER"),
        );
    }

    for (agent, folder) in installed {
        write_skill(&home.join(folder).join("skills"), agent)?;
    }
    Ok(())
}

fn write_skill(skills_folder: &Path, agent: &str) -> Outcome<()> {
    let path = skills_folder.join("retread/SKILL.md");
    output_file::write(&path, SKILL)?;
    say(format!("Wrote {} for {agent}", path.display()));
    Ok(())
}
