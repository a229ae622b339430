use super::*;
use crate::domain::element::{Element, Fingerprint};

const RANDOM_PAGES: usize = 500;

fn button(label: &str) -> Element {
    Element {
        role: "button".into(),
        tag: "button".into(),
        label: label.into(),
        rect: [10, 10, 80, 30],
        ..Element::default()
    }
}

/// The label of the element that a click which changes data is healed to.
fn healed_label(recorded: Element, page: &[Element]) -> Option<String> {
    let fingerprint = Fingerprint {
        element: recorded,
        ..Fingerprint::default()
    };
    let wanted = Wanted {
        changes: true,
        ..click_on(&fingerprint)
    };

    match decide(&wanted, page, &rank(&wanted, page)) {
        Decision::Match(best) => Some(page[best.index].label.clone()),
        Decision::Ambiguous | Decision::Missing => None,
    }
}

fn click_on(fingerprint: &Fingerprint) -> Wanted<'_> {
    Wanted {
        fingerprint,
        purpose: Purpose::Point,
        changes: false,
        scoped: false,
        values: &[],
        page: "",
        is_translated: false,
        consequence: "",
        rejected: &[],
    }
}

/// The heal for a page's only submit button, which is relabelled and stays in its place.
fn healed_after_relabelling(old: &str, new: &str) -> Option<String> {
    let submit = |label| Element {
        submits: true,
        ..button(label)
    };
    healed_label(submit(old), &[submit(new)])
}

fn random_button(random: &mut fastrand::Rng) -> Element {
    let labels = [
        "Save",
        "Save draft",
        "Delete",
        "Next",
        "Export",
        "Export all",
        "",
        "é 7",
        "Cancel",
    ];
    Element {
        rect: [
            random.i32(-50..2000),
            random.i32(-50..2000),
            random.i32(0..200),
            random.i32(0..50),
        ],
        outside: random.u8(..4) == 0,
        ..button(random.choice(labels).unwrap())
    }
}

/// The same recorded buttons each time, each with a page of random buttons to look in.
fn random_cases() -> impl Iterator<Item = (Fingerprint, [Element; 6])> {
    let mut random = fastrand::Rng::with_seed(4);

    (0..RANDOM_PAGES).map(move |_| {
        let element = random_button(&mut random);
        let near = vec![random_button(&mut random), random_button(&mut random)];
        let page = std::array::from_fn(|_| random_button(&mut random));

        let rivals = near
            .iter()
            .map(|neighbour| neighbour.label.clone())
            .filter(|label| *label != element.label && !label.is_empty())
            .collect();
        let fingerprint = Fingerprint {
            element,
            near,
            rivals,
            ..Fingerprint::default()
        };
        (fingerprint, page)
    })
}

#[test]
fn a_reworded_label_heals() {
    for (old, new) in [
        ("Export", "Export CSV"),
        ("Sign in", "Log in"),
        ("Delete", "Remove"),
    ] {
        assert_eq!(healed_after_relabelling(old, new).as_deref(), Some(new));
    }
}

#[test]
fn a_change_of_typography_heals() {
    let healed = healed_after_relabelling("Don't send", "DON’T SEND");

    assert_eq!(healed.as_deref(), Some("DON’T SEND"));
}

#[test]
fn the_same_place_never_excuses_another_meaning() {
    for (old, new) in [
        ("Approve", "Reject"),
        ("Archive", "Delete"),
        ("Pay 1041", "Pay 1047"),
        ("Remove", "Remove all"),
        ("Save", "Save text as"),
        ("Send", "Frobnicate"),
    ] {
        assert_eq!(healed_after_relabelling(old, new), None, "{old}");
    }
}

fn listed_link(label: &str, href: &str) -> Element {
    Element {
        role: "link".into(),
        tag: "a".into(),
        href: href.into(),
        path: "/main/ul/li[2]/a".into(),
        ..button(label)
    }
}

#[test]
fn a_link_to_another_record_is_never_a_heal() {
    for ((label, href), (new_label, new_href)) in [
        (("Price list", "/view?name=a"), ("Prices", "/view?name=b")),
        (
            ("Open invoice", "/invoices/1041"),
            ("View invoice", "/invoices/1042"),
        ),
        (
            ("Price list", "/docs/price-list"),
            ("Old price list", "/docs/old-price-list"),
        ),
        (("Acme Holdings", ""), ("Acme", "")),
        (("Pay $20", ""), ("Pay $20.50", "")),
    ] {
        let healed = healed_label(
            listed_link(label, href),
            &[listed_link(new_label, new_href)],
        );

        assert_eq!(healed, None, "{label}");
    }
}

#[test]
fn a_listed_link_to_the_same_address_may_be_reworded() {
    let recorded = listed_link("Price list", "/view?name=a");
    let page = [listed_link("Supplier price list", "/view?name=a")];

    assert!(healed_label(recorded, &page).is_some());
}

#[test]
fn a_link_may_have_another_id_if_it_is_the_pages_own() {
    let fingerprint = Fingerprint {
        element: listed_link("Delete", "/books/3/delete"),
        ..Fingerprint::default()
    };
    let candidate = listed_link("Delete book", "/books/7/delete");
    let veto_on = |page| {
        let wanted = Wanted {
            page,
            ..click_on(&fingerprint)
        };
        veto(&wanted, &candidate)
    };

    assert_eq!(veto_on("/books/7/edit"), None);
    assert!(veto_on("/books/3/edit").is_some());
    assert!(veto_on("/books").is_some());
}

#[test]
fn a_dialog_may_begin_to_name_the_record_that_the_run_chose() {
    let confirm = |title: &str| Element {
        dialog: Some(title.into()),
        ..button("Delete")
    };
    let fingerprint = Fingerprint {
        element: confirm("Delete"),
        ..Fingerprint::default()
    };
    let wanted = Wanted {
        changes: true,
        values: &["Order 1041".into()],
        ..click_on(&fingerprint)
    };

    assert_eq!(veto(&wanted, &confirm("Delete order 1041?")), None);
    assert!(veto(&wanted, &confirm("Delete order 1042?")).is_some());
}

#[test]
fn a_button_in_a_dialog_about_another_count_is_never_a_heal() {
    let confirm = |title: &str| Element {
        dialog: Some(title.into()),
        ..button("OK")
    };

    assert_eq!(
        healed_label(confirm("Delete 1 item?"), &[confirm("Delete 250 items?")]),
        None
    );
    assert!(healed_label(confirm("Delete 1 item?"), &[confirm("Remove 1 item?")]).is_some());
}

#[test]
fn text_that_became_an_icon_heals_by_its_markup() {
    let recorded = Element {
        test_id: "export".into(),
        ..button("Export")
    };
    let icon = Element {
        test_id: "export".into(),
        icon: "download.svg".into(),
        ..button("")
    };

    let healed = healed_label(recorded, &[button("Help"), icon]);

    assert_eq!(healed.as_deref(), Some(""));
}

#[test]
fn confidences_add_up_to_at_most_one_on_any_page() {
    for (fingerprint, page) in random_cases() {
        let ranked = rank(&click_on(&fingerprint), &page);

        let total: f32 = ranked.iter().map(|candidate| candidate.confidence).sum();
        assert!(total <= 1.001, "{total}");
    }
}

#[test]
fn a_match_is_never_a_rival_or_out_of_scope() {
    // Without a floor, a matcher that always refused would pass. These pages give 75 matches, and
    // the margin leaves room for fitting the weights again.
    const FEWEST_MATCHES: usize = 60;
    let mut matches = 0;

    for (fingerprint, page) in random_cases() {
        let wanted = click_on(&fingerprint);
        let ranked = rank(&wanted, &page);

        if let Decision::Match(best) = decide(&wanted, &page, &ranked) {
            let chosen = &page[best.index];
            assert!(!chosen.outside);
            assert!(!fingerprint.rivals.contains(&chosen.label));
            matches += 1;
        }
    }

    assert!(
        matches >= FEWEST_MATCHES,
        "only {matches} of {RANDOM_PAGES} pages gave a match"
    );
}
