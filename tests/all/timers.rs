//! A replay is faster than the person was, and waits for what the page did on a timer meanwhile.

use std::time::Duration;

use crate::harness::*;

/// Records a person on the page, and replays that. The site must get `post` both times.
#[track_caller]
fn assert_replay_waits(page: &str, act: impl FnOnce(&mut Person), post: &str) {
    let site = Site::with(&format!("{SEND}{page}"));
    let workspace = Recorder::record(&site, |person| {
        act(person);
        site.await_posts(1);
    });

    workspace.run().passed();
    assert_eq!(site.posts(), [post; 2], "{}", workspace.read(JOB));
}

#[test]
fn a_debounce_that_shows_nothing() {
    let page = "
        <input aria-label=Note oninput='setTimeout(() => kept = value, 700)'>
        <button onclick='send(kept)'>Save</button>
        <script>kept = ''</script>";
    let act = |person: &mut Person| {
        person.click("Note");
        person.types("x");
        person.waits_for("kept");
        person.click("Save");
    };
    assert_replay_waits(page, act, "/did x");
}

#[test]
fn a_total_that_follows_on_a_timer() {
    let page = "
        <button onclick='setTimeout(() => sum.textContent = 15, 900)'>Add</button>
        <p>Total <b id=sum>5</b></p>
        <button onclick='send(sum.textContent)'>Order</button>";
    let act = |person: &mut Person| {
        person.click("Add");
        person.sees("15");
        person.click("Order");
    };
    assert_replay_waits(page, act, "/did 15");
}

#[test]
fn a_form_that_is_drawn_again_when_it_hydrates() {
    let page = "
        <div id=form><input aria-label=Note><button>Save</button></div>
        <script>
          setTimeout(() => {
            form.innerHTML += '';
            form.className = 'live';
            form.lastChild.onclick = () => send(form.firstChild.value);
          }, 1200);
        </script>";
    let act = |person: &mut Person| {
        person.waits_for("form.className == 'live'");
        person.click("Note");
        person.types("x");
        person.click("Save");
    };
    assert_replay_waits(page, act, "/did x");
}

#[test]
fn handlers_that_come_later_than_they_did_in_the_recording() {
    let page = |delay_ms: u32| {
        format!(
            "{SEND}<button id=b>Send</button>
             <script>
               setTimeout(() => {{
                 b.addEventListener('click', () => send(1));
                 window.isReady = true;
               }}, {delay_ms});
             </script>"
        )
    };
    let site = Site::with(&page(0));
    let workspace = Recorder::record(&site, |person| {
        person.waits_for("window.isReady");
        person.click("Send");
        site.await_posts(1);
    });

    site.page("/", &page(900));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/did 1"; 2]);
}

/// Records a title whose slug follows it only where its handlers have heard of the focus. In the
/// replay, a library takes `library_ms` to load, and then `attaching` calls `attach`.
///
/// Saving does not leave the page: a script clicks faster than a busy recorder can ask for listeners.
#[track_caller]
fn assert_late_handlers_hear_of_the_focus(library_ms: u64, attaching: &str) {
    let page = |attaching: &str| {
        format!(
            "{SEND}<label>Title <input id=words></label><input type=hidden id=slug>
             <button onclick='send(slug.value)'>Save</button>
             <script src=/library.js></script>
             <script>
               function attach() {{
                 let follows = false;
                 words.onfocus = () => follows = true;
                 words.oninput = () => follows && (slug.value = words.value.length);
                 window.isReady = true;
               }}
               {attaching};
             </script>"
        )
    };
    let site = Site::with(&page("attach()"));
    let workspace = Recorder::record(&site, |person| {
        person.waits_for("window.isReady");
        person.click("Title");
        person.types("Tour");
        person.click("Save");
        site.await_posts(1);
    });

    site.page("/", &page(attaching));
    site.route("/library.js", move |_| {
        std::thread::sleep(Duration::from_millis(library_ms));
        Reply::of("text/javascript", "")
    });
    workspace.run().passed();
    let routine = workspace.read(JOB);
    assert_eq!(site.posts(), ["/did 4"; 2], "{routine}");
}

#[test]
fn a_fields_handlers_that_come_after_a_slow_load_hear_of_the_focus_too() {
    assert_late_handlers_hear_of_the_focus(4200, "setTimeout(attach, 900)");
}

#[test]
fn a_fields_handlers_that_come_after_a_stalled_load_hear_of_the_focus_too() {
    assert_late_handlers_hear_of_the_focus(6000, "setTimeout(attach, 900)");
}

/// `focusin` follows `focus`, so this is the shortest gap that a slow machine could leave.
#[test]
fn a_fields_handlers_that_come_just_after_the_focus_hear_of_it_too() {
    let attaching = "addEventListener('focusin', attach, { once: true })";
    assert_late_handlers_hear_of_the_focus(0, attaching);
}

#[test]
fn a_field_is_filled_where_a_sandbox_lets_no_timer_run() {
    let site = Site::empty();
    let page = Reply::html(&format!("{FORM}<script></script>"));
    let policy = "sandbox allow-forms allow-same-origin";
    site.reply("/", page.header("Content-Security-Policy", policy));

    Workspace::with_steps(&site, r#"- { fill: textbox "Customer", with: Acme }"#)
        .run()
        .passed();
}

/// Makes `debounced(work)`, which does the work once typing has paused.
const DEBOUNCED: &str = "<script>
    const debounced = (work) => {
      let timer;
      return () => { clearTimeout(timer); timer = setTimeout(work, 60) };
    };
    </script>";

#[test]
fn a_stale_search_result_is_not_clicked() {
    /// Long enough for a replay that did not wait to click the old result.
    const SEARCH_TAKES: Duration = Duration::from_millis(400);

    let site = Site::with(&format!(
        "{SEND}{DEBOUNCED}<input type=search aria-label=Find id=query>
         <div id=results><button onclick='send(`old`)'>Pick</button></div>
         <script>
           query.oninput = debounced(async () => {{
             results.innerHTML = await (await fetch('/find')).text();
           }});
         </script>"
    ));
    site.route("/find", |_| {
        std::thread::sleep(SEARCH_TAKES);
        Reply::html("<button onclick='send(`new`)'>Pick</button>")
    });
    let workspace = Recorder::record(&site, |person| {
        person.click("Find");
        person.types("x");
        person.waits_for("results.innerHTML.includes('new')");
        person.click("Pick");
        site.await_posts(1);
    });

    workspace.run().passed();
    assert_eq!(site.posts(), ["/did new"; 2]);
}

#[test]
fn a_debounced_save_after_the_last_step() {
    let page = format!(
        "{DEBOUNCED}<textarea aria-label=Note id=note></textarea>
         <script>note.oninput = debounced(() => send(note.value))</script>"
    );
    let act = |person: &mut Person| {
        person.click("Note");
        person.composes("done");
    };
    assert_replay_waits(&page, act, "/did done");
}

#[test]
fn a_listener_that_takes_long_is_not_taken_for_a_timer() {
    let page = "
        <p id=note></p>
        <button onclick='send(note.textContent)'>Order</button>
        <script>
          addEventListener('DOMContentLoaded', () => {
            setTimeout(() => document.body.className = 'ready');
            for (const until = Date.now() + 500; Date.now() < until; );
            note.textContent = 'Drawn';
          });
        </script>";
    let site = Site::with(&format!("{SEND}{page}"));
    let workspace = Recorder::record(&site, |person| {
        person.sees("Drawn");
        person.click("Order");
        site.await_posts(1);
    });

    let routine = workspace.read(JOB);
    let opening = routine.lines().find(|line| line.contains("step: 'open'"));
    assert_lacks(opening.unwrap(), "late_ms");
}

#[test]
fn what_the_pointer_brings_is_not_taken_for_a_timer() {
    let page = "
        <script>setTimeout(() => ready = true, 500)</script>
        <button onmouseenter='hint.hidden = false' onclick='send(1)'>Order</button>
        <p id=hint hidden style='margin-top: 400px'>Orders are final</p>";
    let site = Site::with(&format!("{SEND}{page}"));
    let workspace = Recorder::record(&site, |person| {
        person.waits_for("globalThis.ready");
        person.click("Order");
        site.await_posts(1);
    });

    let routine = workspace.read(JOB);
    let opening = routine.lines().find(|line| line.contains("step: 'open'"));
    assert_lacks(opening.unwrap(), "late_ms");
}
