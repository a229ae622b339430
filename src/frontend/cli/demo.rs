//! `demo`: the guided tour, or only its practice site.

use super::args::DemoArgs;
use super::print;
use super::terminal::{BOLD, DIM, GREEN, paint, say};
use crate::app::demo::{self, PASSWORD, Printer, Site};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::os::installed::has_display;
use crate::sys::os::process::interruption;

pub async fn demo(args: DemoArgs) -> Outcome<()> {
    match args.serve {
        Some(port) => serve_site(port, &args).await,
        None => give_tour(&args).await,
    }
}

async fn serve_site(port: u16, args: &DemoArgs) -> Outcome<()> {
    let stop = interruption();
    let site = Site::start(port).await.map_err(|error| {
        let message = format!("can't listen on port {port}: {error}");
        Failure::new(FailureKind::Environment, message).hint("Give --serve another port.")
    })?;
    if args.redesigned {
        site.redesign();
    }

    say(format!(
        "Serving {} until Ctrl-C. Any email signs in with the password {PASSWORD}.",
        site.address
    ));
    stop.await;
    Ok(())
}

async fn give_tour(args: &DemoArgs) -> Outcome<()> {
    let printer = Printer {
        heading: |title| say(format!("\n{}", paint(BOLD, title))),
        text: |text| say(paint(DIM, text)),
        step: print::step,
    };
    let headless = args.headless || !has_display();
    demo::run(headless, &printer).await?;

    let passed = paint(GREEN, "The demo passed.");
    say(format!(
        "\n{passed} Record your own: retread record URL --output routines/NAME.yaml"
    ));
    Ok(())
}
