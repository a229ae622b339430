//! Where a tidy step lacks its effect and has sent nothing, it is done as the person did it.

use crate::harness::*;

#[test]
fn a_field_that_counts_keys_before_it_suggests() {
    let site = site_with(
        "<input aria-label=City id=field><button hidden id=hit onclick='send(field.value)'>Take</button>
         <script>let keys = 0; field.onkeyup = () => hit.hidden = ++keys < 4</script>",
    );
    let act = |person: &mut Person| {
        person.click("City");
        person.types("Ghent");
        person.click("Take");
    };
    assert_replays(&site, act, &["with: Ghent"], &["/did Ghent"]);
}

#[test]
fn a_field_whose_keys_make_the_value_that_is_sent() {
    let site = site_with(
        "<input aria-label=Code id=field>
         <button onclick='send(JSON.stringify({ code }))'>Save</button>
         <script>
           let code = '';
           field.onkeydown = ({ key }) => { code = key.length > 1 ? '' : code + key };
         </script>",
    );
    let act = |person: &mut Person| {
        person.click("Code");
        person.types("Kestrel");
        person.click("Save");
    };
    assert_replays(
        &site,
        act,
        &["with: Kestrel"],
        &[r#"/did {"code":"Kestrel"}"#],
    );
}

#[test]
fn a_field_that_is_read_only_until_it_is_clicked() {
    let site = site_with(
        "<input aria-label=Name readonly onclick='readOnly = false' onchange='send(value)'>",
    );
    let act = |person: &mut Person| {
        person.click("Name");
        person.types("Ada\n");
    };
    assert_replays(&site, act, &["with: Ada"], &["/did Ada"]);
}

#[test]
fn a_select_that_heeds_only_real_input() {
    let site = site_with(
        "<select aria-label=Plan onchange='go.hidden = !event.isTrusted' id=plan>
           <option>Free<option>Pro</select>
         <button id=go hidden onclick='send(plan.value)'>Continue</button>",
    );
    let act = |person: &mut Person| {
        person.choose_next("Plan");
        person.click("Continue");
    };
    assert_replays(&site, act, &["with: Pro"], &["/did Pro"]);
}

#[test]
fn a_select_that_gets_its_options_as_it_opens() {
    let site = site_with(
        "<select aria-label=Plan onmousedown='length > 1 || add(new Option(`Pro`))'
           onchange='send(value)'><option>Free</select>",
    );
    let act = |person: &mut Person| person.choose_next("Plan");
    assert_replays(&site, act, &["with: Pro"], &["/did Pro"]);
}

#[test]
fn a_box_that_takes_a_click_only_where_the_person_pressed() {
    let site = site_with(
        "<p id=box onclick='if (event.offsetX < 40) go.hidden = false'>More</p>
         <button id=go hidden onclick='send(1)'>Sync</button>",
    );
    let act = |person: &mut Person| {
        person.click_css("#box");
        person.click("Sync");
    };
    assert_replays(&site, act, &[r#"click: text "More""#], &["/did 1"]);
}

#[test]
fn a_click_that_changed_a_value_is_never_made_again() {
    let page = |hint: &str| {
        format!(
            "{SEND}<input aria-label=Guests id=count value=1><p id=hint hidden>Added a guest</p>
             <button onclick='count.value++; {hint}'>More</button>
             <button onclick='send(count.value)'>Book</button>"
        )
    };
    let site = Site::with(&page("hint.hidden = false"));
    let workspace = Recorder::record(&site, |person| {
        person.click("More");
        person.click("Book");
    });

    site.page("/", &page(""));
    workspace.run().passed();

    assert_eq!(site.posts(), ["/did 2"; 2]);
}

#[test]
fn a_button_that_a_script_renames_under_the_pointer() {
    let site = site_with(
        "<button onmouseover='textContent = `Unfollow`' onclick='send(1)'>Following</button>",
    );
    let act = |person: &mut Person| person.click("Following");
    assert_replays(&site, act, &[r#"button "Unfollow""#], &["/did 1"]);
}

#[test]
fn a_click_that_changes_data_is_never_made_again() {
    let page = |onclick: &str| format!("{SEND}<button onclick='{onclick}'>Pay</button>");
    let site = Site::with(&page("send(1)"));
    let workspace = Recorder::record(&site, |person| person.click("Pay")).with_short_timeout();
    site.take_posts();

    // The page keeps its first write to itself, until there is a second.
    site.page(
        "/",
        &page("if (window.queued) send(2); window.queued = true"),
    );
    workspace.run().failed("no_effect");

    assert_eq!(site.posts(), [""; 0]);
}
