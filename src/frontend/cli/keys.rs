//! `keys`: lists the keys of finished work, and lets a person settle or forget them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::args::KeysArgs;
use super::terminal::{printable, result, say};
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::store::ledger::{FileLedger, Ledger, Mark};
use crate::store::workspace::{Workspace, name_of};

/// A list's name is its routine's, and may go on with one of these to name a site, loop or file.
const LIST_QUALIFIERS: [&str; 3] = [" at ", " loop ", " for "];

pub async fn keys(workspace: &Workspace, args: &KeysArgs) -> Outcome<()> {
    #[cfg(feature = "fleet")]
    if let Some(queue) = &args.queue {
        let fleet = crate::app::fleet::Fleet::connect(queue).await?;
        return list_or_change(workspace, &fleet, args).await;
    }
    list_or_change(workspace, &FileLedger::new(workspace), args).await
}

async fn list_or_change(
    workspace: &Workspace,
    ledger: &dyn Ledger,
    args: &KeysArgs,
) -> Outcome<()> {
    let list = list_name(workspace, &args.routine)?;
    let marks = ledger.marks(&list).await?;
    if let Some(unknown) = args.forget.iter().find(|key| !marks.contains_key(*key)) {
        return Err(Failure::usage(format!("{list} has no key {unknown:?}"))
            .hint(format!("`retread keys {list:?}` lists them.")));
    }

    let to_forget: Vec<_> = marks
        .keys()
        .filter(|key| args.forget_all || args.forget.contains(key))
        .collect();
    let changes = to_forget.len() + args.done.len();
    if changes == 0 {
        print_marks(&marks);
        return Ok(());
    }

    for key in to_forget {
        ledger.mark(&list, key, None).await?;
    }
    for key in &args.done {
        ledger
            .mark(&list, key, Some(Mark::Done(Value::Null)))
            .await?;
    }
    say(format!("{} changed", count(changes, "key")));
    Ok(())
}

/// The ledger's name for a list, from a routine's name or path, or from the list's full name.
fn list_name(workspace: &Workspace, given: &str) -> Outcome<String> {
    let is_full_name = LIST_QUALIFIERS.iter().any(|word| given.contains(word));
    match workspace.find(Path::new(given)) {
        Ok(path) => Ok(name_of(&path)),
        Err(_) if is_full_name => Ok(given.to_owned()),
        Err(failure) => Err(failure),
    }
}

fn print_marks(marks: &BTreeMap<String, Mark>) {
    for (key, mark) in marks {
        let state = if *mark == Mark::Begun {
            "uncertain"
        } else {
            "done"
        };
        result(format!("{state:<9}  {}", printable(key)));
    }
    say(count(marks.len(), "key"));
}
