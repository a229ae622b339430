//! Times the matcher on a page of 2,000 candidates.

use std::time::Instant;

use retread::unstable::{Element, Fingerprint, Purpose, Wanted, rank};

const WORDS: [&str; 10] = [
    "open", "export", "invoice", "order", "customer", "report", "edit", "new", "settings", "list",
];

/// A link of three random words, in a grid that is ten wide.
fn link(random: &mut fastrand::Rng, index: i32) -> Element {
    let [first, second, third] = [(); 3].map(|()| random.choice(WORDS).unwrap_or_default());
    Element {
        role: "link".into(),
        tag: "a".into(),
        label: format!("{first} {second} {third}"),
        href: format!("/{second}/{index}/{first}"),
        class: format!("link link-{third}"),
        path: format!("/main/div[{}]/ul/li[{}]/a", index / 10, index % 10),
        rect: [index % 10 * 120, index / 10 * 30, 110, 24],
        ..Element::default()
    }
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let page: Vec<_> = (0..2000).map(|index| link(&mut random, index)).collect();

    let rivals = page[..60].iter().map(|rival| rival.label.clone()).collect();
    let fingerprint = Fingerprint {
        element: link(&mut random, 1000),
        near: page[1001..1009].to_vec(),
        rivals,
        ..Fingerprint::default()
    };
    let wanted = Wanted {
        fingerprint: &fingerprint,
        purpose: Purpose::Point,
        changes: true,
        scoped: false,
        values: &[],
        page: "",
        is_translated: false,
        consequence: "",
        rejected: &[],
    };

    let mut times = [(); 101].map(|()| {
        let began = Instant::now();
        std::hint::black_box(rank(&wanted, &page));
        began.elapsed()
    });
    times.sort();
    let median = times[times.len() / 2];
    println!("matcher, 2,000 candidates: {median:.1?}");
}
