//! What a program may rely on in the Rust API, beyond its signatures.

use retread::{Record, Recording, Run, Tools};

/// It compiles only while the builders and their futures can move to another thread.
async fn use_on_other_threads(mut recording: Recording) {
    let _ = tokio::spawn(Record::new("", "").start()).await;
    let _ = tokio::spawn(async { Tools::new().call("", Tools::definitions()).await }).await;
    let _ = tokio::spawn(async move {
        recording.play("").await?;
        recording.watch().await?;
        recording.finish().await
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_can_be_spawned_on_a_runtime_with_several_threads() {
    let _compiles = use_on_other_threads;
    let folder = tempfile::tempdir().unwrap();
    let run = Run::new("absent").workspace(folder.path());

    let report = tokio::spawn(run.execute()).await.unwrap();

    assert_eq!(report.error.unwrap().kind.exit_code(), 2);
}
