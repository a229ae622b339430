//! Signals, and starting a process that stands apart from this one.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Command, ExitStatus};
use std::task::{Context, Poll};

use process_wrap::tokio::{CommandWrap, JobObject, KillOnDrop};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, HANDLE_FLAGS, SetHandleInformation};
use windows::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

pub fn interruption() -> impl Future<Output = ()> {
    // Each kind of event has a listener of another type.
    macro_rules! listener {
        ($listen:ident) => {{
            let mut listener = $listen().ok();
            move |context: &mut Context<'_>| {
                let listener = listener.as_mut();
                listener.is_some_and(|listener| listener.poll_recv(context).is_ready())
            }
        }};
    }
    let (mut interrupted, mut broken) = (listener!(ctrl_c), listener!(ctrl_break));
    let (mut closed, mut shut_down) = (listener!(ctrl_close), listener!(ctrl_shutdown));

    std::future::poll_fn(move |context| {
        match interrupted(context) || broken(context) || closed(context) || shut_down(context) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    })
}

/// It gets a hidden console of its own, so that closing this one does not end it.
pub fn spawn_detached(command: &mut tokio::process::Command) -> io::Result<tokio::process::Child> {
    // It would inherit these beside its own, and whoever reads this process's output would wait
    // for it to end. One that is not open is no such trouble.
    let _ = set_inherited(&io::stdin(), false);
    let _ = set_inherited(&io::stdout(), false);
    let _ = set_inherited(&io::stderr(), false);
    command
        .creation_flags((CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW).0)
        .spawn()
}

/// Says whether the processes that are started from now on get a handle too.
#[expect(
    unsafe_code,
    reason = "the standard library can't set a handle's inheritance"
)]
pub(super) fn set_inherited(handle: &impl AsRawHandle, is_inherited: bool) -> io::Result<()> {
    let flags = if is_inherited {
        HANDLE_FLAG_INHERIT
    } else {
        HANDLE_FLAGS(0)
    };
    // SAFETY: the call touches no memory, and fails for a handle that is not open.
    unsafe { SetHandleInformation(HANDLE(handle.as_raw_handle()), HANDLE_FLAG_INHERIT.0, flags) }
        .map_err(io::Error::from)
}

/// Windows can't replace a process, so this one waits. The program shares its console, and so gets
/// Ctrl-C itself.
pub async fn hand_over(command: Command) -> io::Result<ExitStatus> {
    let _leaves_signals_to_it = interruption();
    let mut command = CommandWrap::from(tokio::process::Command::from(command));
    command
        .wrap(KillOnDrop)
        .wrap(JobObject)
        .spawn()?
        .wait()
        .await
}
