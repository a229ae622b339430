//! `keys`: lists the keys of finished work, and lets a person settle or forget them.

use std::path::Path;

use serde_json::Value;

use super::args::KeysArgs;
use super::terminal::{printable, result, say};
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::store::ledger::{FileLedger, Ledger, ListName, Mark, Marks, Owner};
use crate::store::workspace::{Workspace, name_of};

/// A list's title is its routine's name, and may go on with one of these to name a site, loop or
/// file.
const TITLE_QUALIFIERS: [&str; 3] = [" at ", " loop ", " for "];

/// The list that the arguments name.
enum Named {
    Exactly(ListName),
    /// They leave out the profile or the routine's folder. This is the routine's own list.
    ByDefault(ListName),
}

pub async fn keys(workspace: &Workspace, args: &KeysArgs) -> Outcome<()> {
    let named = named_list(workspace, args)?;
    let (Named::Exactly(list) | Named::ByDefault(list)) = &named;

    #[cfg(feature = "fleet")]
    if let Some(queue) = &args.queue {
        let fleet = crate::app::fleet::Fleet::connect(queue).await?;
        return list_or_change(&fleet, list, args).await;
    }

    let ledger = FileLedger::new(workspace);
    if args.repair {
        repair(&ledger, list).await?;
    }
    let list = match named {
        Named::Exactly(list) => list,
        Named::ByDefault(list) => list_in_use(&ledger, list, args.profile.as_deref()).await?,
    };
    list_or_change(&ledger, &list, args).await
}

/// Takes a routine's name or path, a list's title, or a list's full name.
fn named_list(workspace: &Workspace, args: &KeysArgs) -> Outcome<Named> {
    let given = &args.routine;
    let mut list = match workspace.find(Path::new(given)) {
        Ok(path) => ListName::new(name_of(&path), own_owner(workspace, &path)),
        Err(_) if ListName::parse(given).owner.is_some() && args.profile.is_none() => {
            return Ok(Named::Exactly(ListName::parse(given)));
        }
        Err(failure) => with_qualified_title(workspace, given).ok_or(failure)?,
    };

    match (&mut list.owner, &args.profile) {
        (Some(owner), Some(profile)) => {
            owner.profile = Some(profile.clone());
            Ok(Named::Exactly(list))
        }
        _ => Ok(Named::ByDefault(list)),
    }
}

/// The list for a title such as `bills loop 2`. It has no owner if no routine has that name.
fn with_qualified_title(workspace: &Workspace, given: &str) -> Option<ListName> {
    let mut list = ListName::parse(given);
    if list.owner.is_some() {
        return Some(list);
    }

    let qualifiers = TITLE_QUALIFIERS.iter();
    let mut ends: Vec<_> = qualifiers
        .flat_map(|word| given.match_indices(word))
        .collect();
    if ends.is_empty() {
        return None;
    }

    // A routine's own name may have such a word in it, so the longest name is tried first.
    ends.sort();
    let find = |(end, _): &(usize, &str)| workspace.find(Path::new(&given[..*end])).ok();
    list.owner = ends
        .iter()
        .rev()
        .find_map(find)
        .map(|path| own_owner(workspace, &path));
    Some(list)
}

/// A routine with its own profile. The keys of one that can't be read can still be settled.
fn own_owner(workspace: &Workspace, path: &Path) -> Owner {
    let file = workspace.load_file(path.to_owned()).ok();
    let profile = file.and_then(|file| file.routine.profile);
    Owner::new(workspace, path, profile.as_deref())
}

/// The list that a person means, who may always run the routine with `--profile`, or through
/// another routine that has one.
async fn list_in_use(
    ledger: &FileLedger,
    default: ListName,
    profile: Option<&str>,
) -> Outcome<ListName> {
    let fits = |owner: &Owner| match &default.owner {
        Some(own) => own.routine == owner.routine,
        None => profile.is_none() || owner.profile.as_deref() == profile,
    };
    let owners = ledger.owners(&default).await?.into_iter().filter(fits);
    let mut in_use: Vec<_> = owners
        .map(|owner| ListName::new(default.title.clone(), owner))
        .collect();

    if in_use.is_empty() || in_use.contains(&default) {
        for other in in_use.iter().filter(|list| **list != default) {
            say(format!("There is also the list {:?}.", other.to_string()));
        }
        return Ok(default);
    }
    if in_use.len() > 1 {
        return Err(several_lists(&default.title, &in_use));
    }
    Ok(in_use.remove(0))
}

fn several_lists(title: &str, lists: &[ListName]) -> Box<Failure> {
    let names: Vec<_> = lists.iter().map(ListName::to_string).collect();
    Failure::usage(format!("{title} has several lists of keys: {names:?}"))
        .hint("Pass --profile, or give one of those names in place of the routine.")
}

async fn repair(ledger: &FileLedger, list: &ListName) -> Outcome<()> {
    match ledger.repair(list).await? {
        Some(copy) => say(format!(
            "Kept the keys that could be read. Any other will be done again, unless you pass it to \
             --done. The damaged file is now {}.",
            copy.display()
        )),
        None => say("The key file is not damaged."),
    }
    Ok(())
}

async fn list_or_change(ledger: &dyn Ledger, list: &ListName, args: &KeysArgs) -> Outcome<()> {
    let list = list.to_string();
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

fn print_marks(marks: &Marks) {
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
