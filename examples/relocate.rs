//! Answers the relocation benchmark's scorer with the matcher and the threshold that `run` uses.
//!
//! Each line in is `{"old": [...], "new": [...], "wanted": i}`, and each line out is
//! `{"best": j, "accept": true}`.

mod relocation;

use retread::unstable::{Decision, decide};
use serde::Deserialize;

#[derive(Deserialize)]
struct Question {
    old: Vec<relocation::Captured>,
    new: Vec<relocation::Captured>,
    wanted: usize,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in std::io::stdin().lines() {
        let Question { old, new, wanted } = serde_json::from_str(&line?)?;
        let ranking = relocation::ask(&old, &new, wanted);
        let verdict = decide(
            &relocation::wanted(&ranking.fingerprint),
            &ranking.page,
            &ranking.candidates,
        );

        let best = relocation::best(&ranking.candidates).map(|best| ranking.indexes[best.index]);
        let accept = matches!(verdict, Decision::Match(_));
        println!("{}", serde_json::json!({ "best": best, "accept": accept }));
    }
    Ok(())
}
