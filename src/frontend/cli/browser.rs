//! `browser`, `browse` and `mcp`: the browser tools, for an agent outside retread.

use serde_json::json;

use super::args::{BrowseArgs, BrowserArgs, McpArgs, SessionArgs, ToolCommand};
use super::terminal::result;
use crate::agent::tools::{Tool, ToolReply};
use crate::app::session::Session;
use crate::app::toolbox::Tools;
use crate::domain::report::{Failure, Outcome};
use crate::frontend::mcp;
use crate::sys::os::process::interruption;

const DEFAULT_SESSION: &str = "default";
/// A shell can't show a picture, so a screenshot always goes to a file.
const DEFAULT_SCREENSHOT: &str = "runs/screenshot.png";

pub async fn call_tool(args: BrowserArgs) -> Outcome<u8> {
    let ToolCommand {
        tool,
        mut arguments,
    } = args.call;
    if tool == Tool::Screenshot && arguments.get("path").is_none() {
        arguments["path"] = DEFAULT_SCREENSHOT.into();
    }

    let reply = session(args.session).call(tool.name(), arguments).await;
    Ok(print_reply(&reply))
}

/// The process behind a named session. It gets its settings on standard input.
pub async fn serve_session() -> Outcome<()> {
    let session: Session = serde_json::from_reader(std::io::stdin()).map_err(Failure::usage)?;
    session.serve(interruption()).await
}

pub async fn serve_mcp(
    McpArgs {
        workspace,
        session: args,
    }: McpArgs,
) -> Outcome<()> {
    if let Some(folder) = workspace {
        std::env::set_current_dir(&folder).map_err(|error| {
            Failure::usage(format!(
                "{} can't be the workspace: {error}",
                folder.display()
            ))
            .hint("Give --workspace the whole path of a folder that exists.")
        })?;
    }

    let options = args.options.clone();
    let named_session = args.session.is_some().then(|| session(args));
    mcp::serve(options, named_session, interruption()).await
}

pub async fn browse(args: BrowseArgs) -> Outcome<u8> {
    let mut tools = Tools::with(args.options);
    tools.open().await?;
    let mut reply = read_page(&mut tools, &args.url, args.max_chars).await;
    tools.close().await?;

    reply.text = reply.text.replace("raise max_chars", "raise --max-chars");
    Ok(print_reply(&reply))
}

async fn read_page(tools: &mut Tools, url: &str, max_chars: u64) -> ToolReply {
    let visited = tools
        .call("visit", json!({ "url": url, "tier": "minimal" }))
        .await;

    let download = visited
        .text
        .lines()
        .find(|line| line.starts_with("Downloaded "));
    if let Some(note) = download {
        return format!("That address gives a file, and no page. {note}").into();
    }
    if visited.is_error {
        return visited;
    }
    tools.call("text", json!({ "max_chars": max_chars })).await
}

fn session(args: SessionArgs) -> Session {
    Session {
        name: args.session.unwrap_or_else(|| DEFAULT_SESSION.into()),
        options: args.options,
        idle_seconds: args.idle,
    }
}

/// Prints a reply, and gives the exit code. Tabs are kept, since they separate a table's cells.
fn print_reply(reply: &ToolReply) -> u8 {
    let is_unprintable = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    result(reply.text.replace(is_unprintable, " "));
    u8::from(reply.is_error)
}
