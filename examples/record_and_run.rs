//! Records a job with scripted input, then replays it.
//!
//! Start the site first: `retread demo --serve`.

use retread::{Failure, Record, Run};

const SCRIPT: &str = r#"
- { fill: textbox "Email", with: demo@example.com }
- { fill: textbox "Password", with: open-sesame-42 }
- click: button "Sign in"
"#;

#[tokio::main]
async fn main() -> Result<(), Box<Failure>> {
    // For a person in a window, leave out `headless`, and call `watch` in place of `play`.
    let mut recording = Record::new("http://127.0.0.1:8123", "routines/mine.yaml")
        .headless()
        .start()
        .await?;
    recording.play(SCRIPT).await?;
    let routine = recording.finish().await?;

    let run = Run::new(routine)
        .secret("password", "open-sesame-42")
        .on_step(|step| println!("{}", step.goal));
    match run.execute().await.error {
        Some(failure) => Err(failure.into()),
        None => Ok(()),
    }
}
