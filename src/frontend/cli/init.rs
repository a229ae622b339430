//! `init`: sets a folder up as a workspace, and keeps whatever is there already.

use std::path::Path;

use super::output_file;
use super::terminal::say;
use crate::domain::report::Outcome;
use crate::domain::routine;

const FIRST_ROUTINE: &str = r#"# yaml-language-server: $schema=../routine.schema.json
# Start the practice site with `retread demo --serve`, then: retread run hello
retread: 1
goal: See that the practice site is up
steps:
  - open: http://127.0.0.1:8123/
  - expect: heading "Welcome"
"#;

const GITIGNORE: &str = "/cache\n/runs\n.env\n";

pub fn init(folder: &Path) -> Outcome<()> {
    let schema = format!("{:#}\n", routine::schema::json_schema());
    write_unless_present(&folder.join("routines/hello.yaml"), FIRST_ROUTINE)?;
    write_unless_present(&folder.join("routine.schema.json"), &schema)?;
    complete_gitignore(&folder.join(".gitignore"))?;

    say("Record a routine with: retread record URL --output routines/NAME.yaml");
    Ok(())
}

fn write_unless_present(path: &Path, text: &str) -> Outcome<()> {
    if path.exists() {
        say(format!("Kept {}", path.display()));
    } else {
        output_file::write(path, text)?;
        say(format!("Wrote {}", path.display()));
    }
    Ok(())
}

fn complete_gitignore(path: &Path) -> Outcome<()> {
    let existing = std::fs::read_to_string(path).unwrap_or_default();
    let missing = missing_patterns(&existing);
    if existing.is_empty() || missing.is_empty() {
        return write_unless_present(path, GITIGNORE);
    }

    let text = format!("{}\n{}\n", existing.trim_end(), missing.join("\n"));
    output_file::write(path, &text)?;
    say(format!(
        "Added {} to {}",
        missing.join(", "),
        path.display()
    ));
    Ok(())
}

fn missing_patterns(gitignore: &str) -> Vec<&'static str> {
    let is_listed = |pattern: &str| {
        let name = pattern.trim_matches('/');
        gitignore
            .lines()
            .any(|line| line.trim_matches([' ', '/']) == name)
    };
    GITIGNORE
        .lines()
        .filter(|pattern| !is_listed(pattern))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_counts_as_listed_wherever_its_slashes_are() {
        assert_eq!(missing_patterns("target\ncache/\n/.env\n"), ["/runs"]);
    }
}
