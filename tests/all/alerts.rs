//! Alerts: their outbox, what is folded, and email.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;

use crate::harness::*;

/// A workspace whose `job` calls the site each minute, on a clock on which that is a second.
fn every_minute(site: &Site, hook: &Site) -> Workspace {
    let routine = format!(
        "schedule: {{ cron: '* * * * *', retries: 0 }}\nsteps: [{{ http: {}/ }}]",
        site.address
    );
    let config = format!(
        "alerts: {{ webhook: {}/hook-key, only: [failure] }}",
        hook.address
    );
    Workspace::with_job(&routine)
        .with_clock("2031-05-02T08:00:00Z", 60)
        .with_config(&config)
}

#[test]
fn an_alert_that_no_channel_took_is_sent_after_a_restart() {
    let (site, hook) = (Site::empty(), Site::empty());
    hook.reply("/hook-key", Reply::html("").status(503));
    let workspace = every_minute(&site, &hook);
    workspace.start(&["daemon"]).says("it stays in the outbox");

    workspace.write_routine("job", "steps: [{ open: about:blank }]");
    assert_eq!(workspace.inbox()[0]["kind"], "alerts");
    assert_lacks(workspace.read("runs/outbox/000000000001.json"), "hook-key");

    let healthy = Site::empty();
    let workspace = workspace.with_config(&format!("alerts: {{ webhook: {}/ }}", healthy.address));
    let _daemon = workspace.start(&["daemon"]);
    until("the outbox is empty", || workspace.inbox().is_empty());
    assert_eq!(healthy.posts().len(), 1);
    assert_contains(&healthy.posts()[0], "job failed");
}

#[test]
fn a_different_failure_of_the_same_step_is_not_folded() {
    let (site, hook) = (Site::empty(), Site::empty());
    let calls = AtomicUsize::new(0);
    site.route("/", move |_| {
        let is_early = calls.fetch_add(1, Ordering::Relaxed) < 2;
        Reply::html(if is_early { "Maintenance" } else { "Disk full" }).status(500)
    });
    let workspace = every_minute(&site, &hook);

    let _daemon = workspace.start(&["daemon"]);
    hook.await_posts(2);
    assert_contains(&hook.posts()[0], "Maintenance");
    assert_contains(&hook.posts()[1], "Disk full");
}

/// A mail server that takes one letter. Gives its port, and then all that it was told.
fn mail_server() -> (u16, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let serve = move || {
        let mut heard = String::new();
        while !heard.contains("\nDATA\n") {
            heard += &converse(&listener.accept().unwrap().0);
        }
        heard
    };
    (port, std::thread::spawn(serve))
}

fn converse(mut stream: &TcpStream) -> String {
    let mut heard = String::new();
    let mut is_in_letter = false;
    stream.write_all(b"220 ready\r\n").unwrap();

    for line in BufReader::new(stream).lines().map_while(Result::ok) {
        heard += &format!("{line}\n");
        let answer = match line.split(' ').next().unwrap() {
            "." => "250 taken",
            _ if is_in_letter => continue,
            "EHLO" => "250-hello\r\n250 AUTH PLAIN",
            "AUTH" => "235 welcome",
            "DATA" => "354 go on",
            "RCPT" if line.contains("<gone@") => "550 no such user",
            _ => "250 fine",
        };
        is_in_letter = line == "DATA";
        // The client need not wait for the answer to its QUIT.
        let _ = write!(stream, "{answer}\r\n");
    }
    heard
}

#[test]
fn an_email_reaches_each_good_address_and_its_text_makes_no_header() {
    let (port, server) = mail_server();
    let config = format!(
        "
        alerts:
          email:
            to: [gone@example.com, bo@example.com]
            from: retread@example.com
            server: 127.0.0.1:{port}
            username: retread
            password_secret: smtp
        "
    );
    let workspace = Workspace::with_job(r#"steps: [{ notify: "Low\nBcc: eve@example.com" }]"#)
        .with_config(&config)
        .with_env("RETREAD_SECRET_SMTP", "tulip-4417");
    workspace.run().passed();

    let heard = server.join().unwrap();
    assert_contains(&heard, "AUTH PLAIN AHJldHJlYWQAdHVsaXAtNDQxNw==");
    assert_contains(&heard, "RCPT TO:<bo@example.com>\nDATA");
    assert_contains(text(&workspace.inbox()[0]["message"]), "gone@example.com");
    assert_contains(&heard, "Subject: [retread] job: Low Bcc: eve@example.com\n");
    workspace.assert_nowhere("tulip-4417");
}

#[test]
fn an_address_that_is_none_is_refused_with_the_config() {
    Workspace::with_job("steps: [{ notify: Low }]")
        .with_config("alerts: { email: { to: ann, from: a@example.com, server: localhost } }")
        .run()
        .refused(2, "`alerts.email.to` takes an email address");
}
