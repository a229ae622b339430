use super::*;

fn button(label: &str) -> Element {
    Element {
        role: "button".into(),
        tag: "button".into(),
        label: label.into(),
        rect: [10, 10, 80, 30],
        ..Element::default()
    }
}

fn healed(fingerprint: &Fingerprint, page: &[Element]) -> Option<String> {
    let wanted = Wanted {
        fingerprint,
        purpose: Purpose::Point,
        changes: true,
        rejected: &[],
    };
    match decide(&wanted, page, &rank(&wanted, page)) {
        Verdict::Match(best) => Some(page[best.index].label.clone()),
        _ => None,
    }
}

fn alone(old: &str, new: &str) -> Option<String> {
    let submit = |label| Element {
        submits: true,
        ..button(label)
    };
    healed(
        &Fingerprint {
            element: submit(old),
            ..Fingerprint::default()
        },
        &[submit(new)],
    )
}

#[test]
fn rewording_and_typography_heal() {
    for (old, new) in [
        ("Export", "Export CSV"),
        ("Sign in", "Log in"),
        ("Don't send", "DON’T SEND"),
        ("Delete", "Remove"),
    ] {
        assert_eq!(alone(old, new).as_deref(), Some(new), "{old}");
    }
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
        assert_eq!(alone(old, new), None, "{old}");
    }
}

#[test]
fn text_that_became_an_icon_heals_by_its_markup() {
    let old = Element {
        test_id: "export".into(),
        ..button("Export")
    };
    let page = [
        button("Help"),
        Element {
            test_id: "export".into(),
            icon: "download.svg".into(),
            ..button("")
        },
    ];
    assert_eq!(
        healed(
            &Fingerprint {
                element: old,
                ..Fingerprint::default()
            },
            &page
        )
        .as_deref(),
        Some("")
    );
}

#[test]
fn on_any_page_confidences_are_chances_and_no_rival_or_outsider_is_taken() {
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
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let mut element = || Element {
            rect: [
                random.i32(-50..2000),
                random.i32(-50..2000),
                random.i32(0..200),
                random.i32(0..50),
            ],
            outside: random.u8(..4) == 0,
            ..button(random.choice(labels).unwrap())
        };
        let (old, near, page) = (
            element(),
            vec![element(), element()],
            [(); 6].map(|()| element()),
        );
        let rivals: Vec<_> = near
            .iter()
            .map(|near| near.label.clone())
            .filter(|label| *label != old.label && !label.is_empty())
            .collect();
        let fingerprint = Fingerprint {
            element: old,
            near,
            rivals,
            ..Fingerprint::default()
        };
        let wanted = Wanted {
            fingerprint: &fingerprint,
            purpose: Purpose::Point,
            changes: false,
            rejected: &[],
        };
        let ranked = rank(&wanted, &page);
        assert!(
            ranked
                .iter()
                .map(|candidate| candidate.confidence)
                .sum::<f32>()
                <= 1.001
        );
        if let Verdict::Match(best) = decide(&wanted, &page, &ranked) {
            assert!(
                !page[best.index].outside && !fingerprint.rivals.contains(&page[best.index].label)
            );
        }
    }
}
