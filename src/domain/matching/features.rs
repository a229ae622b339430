//! The evidence for and against a candidate, as numbers that the weights turn into a score.
//!
//! After changing a feature, run `examples/fit/` to fit `weights.rs` again.

use super::pair::Pair;
use super::prepared::flag;
use super::weights::FITTED;
use crate::domain::element::Kind;

/// The fitted weights, in the order of [`FEATURES`]. A feature with no weight fails the build.
pub const WEIGHTS: [f32; FEATURES.len()] = {
    assert!(FITTED.len() == FEATURES.len(), "{}", FIT_AGAIN);
    let mut weights = [0.0; FEATURES.len()];
    let mut index = 0;
    while index < weights.len() {
        let (name, weight) = FITTED[index];
        let is_own = name.eq_ignore_ascii_case(FEATURES[index].name);
        assert!(is_own, "{}", FIT_AGAIN);
        weights[index] = weight;
        index += 1;
    }
    weights
};

const FIT_AGAIN: &str = "weights.rs must list the features in order: add a line with the new \
                         feature's prior, and run examples/fit";

/// One piece of evidence.
pub struct Feature {
    /// Its name in `weights.rs`.
    pub name: &'static str,
    /// Its weight before fitting. Fitting moves it only as far as the data justifies.
    pub prior: f32,
    /// How a report words it when it counts for the candidate. Empty if it is never reported.
    pub reason: &'static str,
    measure: Measure,
}

#[derive(Clone, Copy)]
enum Measure {
    /// It holds or it doesn't, and counts as 1 or 0.
    Binary(fn(&Pair<'_>) -> bool),
    /// It holds to a degree.
    Graded(fn(&Pair<'_>) -> f32),
}

impl Feature {
    const fn reported_as(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }

    pub(super) fn measure(&self, pair: &Pair<'_>) -> f32 {
        match self.measure {
            Measure::Binary(holds) => flag(holds(pair)),
            Measure::Graded(degree) => degree(pair),
        }
    }
}

const fn binary(name: &'static str, prior: f32, holds: fn(&Pair<'_>) -> bool) -> Feature {
    Feature {
        name,
        prior,
        reason: "",
        measure: Measure::Binary(holds),
    }
}

const fn graded(name: &'static str, prior: f32, degree: fn(&Pair<'_>) -> f32) -> Feature {
    Feature {
        name,
        prior,
        reason: "",
        measure: Measure::Graded(degree),
    }
}

const GAINED_OR_LOST_WORDS: &str = "the name has gained or lost words";
const MEANS_THE_SAME: &str = "the name means the same";
const IN_OTHER_WORDS: &str = "same markup, on a page in other words";
const LINKS_TO_SAME_PAGE: &str = "links to the same page";

/// Every feature, in the order of the weights.
pub const FEATURES: &[Feature] = &[
    // The words of the name.
    binary("same_name", 3.0, |pair| pair.same_name()).reported_as("same name"),
    binary("only_such_name", 1.0, |pair| {
        pair.same_name() && pair.counts.same_name == 1
    }),
    binary("same_name_unlinked", 1.5, |pair| {
        pair.same_name() && !pair.both_links()
    }),
    graded("name_words", 2.0, |pair| {
        pair.old.label_words.likeness(&pair.new.label_words)
    }),
    graded("name_kept", 1.0, |pair| {
        pair.old.label_words.share_in(&pair.new.label_words)
    }),
    graded("name_letters", 1.0, |pair| pair.letter_likeness()),
    binary("name_extended", 0.5, |pair| pair.name_extended()).reported_as(GAINED_OR_LOST_WORDS),
    binary("control_name_extended", 3.0, |pair| {
        pair.name_extended() && !pair.both_links() && pair.new.element.kind() != Kind::Content
    })
    .reported_as(GAINED_OR_LOST_WORDS),
    binary("same_opening", 1.0, |pair| pair.same_first_word()).reported_as(GAINED_OR_LOST_WORDS),
    binary("name_swaps_a_word", -1.0, |pair| pair.swaps_a_word()),
    binary("name_unrelated", -1.0, |pair| pair.names_unrelated()),
    binary("same_name_hidden", 2.0, |pair| {
        pair.same_name() && pair.new.element.hidden && pair.counts.same_name == 0
    }),
    binary("name_elsewhere", -2.0, |pair| {
        !pair.same_name() && pair.counts.same_name > 0
    }),
    graded("name_in_markup", 1.5, |pair| pair.name_in_markup())
        .reported_as("its markup has the name"),
    binary("both_nameless", 1.0, |pair| {
        pair.old.name.is_absent() && pair.new.name.is_absent()
    }),
    // The meaning of the name.
    binary("same_action", 2.0, |pair| pair.same_action()).reported_as(MEANS_THE_SAME),
    binary("same_action_unlinked", 2.5, |pair| {
        pair.same_action() && !pair.both_links() && pair.new.element.kind() == Kind::Button
    })
    .reported_as(MEANS_THE_SAME),
    binary("same_thing", 6.0, |pair| pair.asks_the_same()).reported_as(MEANS_THE_SAME),
    binary("shared_text", 5.0, |pair| pair.shares_a_text())
        .reported_as("same words in its text or tooltip"),
    // Where a link leads.
    binary("same_href", 3.0, |pair| {
        pair.old.href.matches(pair.new.href)
    })
    .reported_as("same link address"),
    binary("same_address", 1.0, |pair| {
        pair.old.address.matches(pair.new.address)
    })
    .reported_as(LINKS_TO_SAME_PAGE),
    binary("same_page", 1.0, |pair| {
        pair.old.page.matches(pair.new.page)
    })
    .reported_as(LINKS_TO_SAME_PAGE),
    graded("href_words", 2.0, |pair| {
        pair.old.href_words.likeness(&pair.new.href_words)
    })
    .reported_as("similar link address"),
    binary("other_href", -1.0, |pair| {
        pair.both_links() && pair.old.href != pair.new.href
    }),
    graded("same_href_where_kept", 1.0, |pair| {
        flag(pair.old.href.matches(pair.new.href)) * pair.neighbours.addresses_kept()
    }),
    graded("other_href_where_kept", -1.0, |pair| {
        let differs = pair.both_links() && !pair.old.address.matches(pair.new.address);
        flag(differs) * pair.neighbours.addresses_kept()
    }),
    binary("link_gained_or_lost", 0.0, |pair| {
        pair.same_name() && pair.old.href.is_absent() != pair.new.href.is_absent()
    }),
    binary("href_elsewhere", -1.5, |pair| {
        pair.counts.same_href > 0 && pair.old.href != pair.new.href
    }),
    // The markup.
    binary("same_id", 2.0, |pair| pair.old.id.matches(pair.new.id)).reported_as("same id"),
    graded("other_field", -2.0, |pair| {
        let are_named = pair.both(|element| element.is_field() && !element.field.is_empty());
        flag(are_named && pair.old.field != pair.new.field) * pair.neighbours.field_names_kept()
    }),
    binary("same_field", 4.0, |pair| {
        pair.old.field.matches(pair.new.field)
    })
    .reported_as("same form field"),
    binary("same_choice", 4.0, |pair| {
        pair.old.field.matches(pair.new.field) && pair.agree_on(|element| &element.value)
    })
    .reported_as("sends the same value"),
    graded("id_words", 1.5, |pair| {
        pair.old.id_words.likeness(&pair.new.id_words)
    }),
    binary("same_test_id", 5.0, |pair| {
        pair.agree_on(|element| &element.test_id)
    })
    .reported_as("same test id"),
    binary("same_icon", 1.5, |pair| {
        pair.agree_on(|element| &element.icon)
    })
    .reported_as("same icon"),
    graded("class_words", 1.5, |pair| {
        pair.old.class_words.likeness(&pair.new.class_words)
    })
    .reported_as("similar classes"),
    graded("all_words", 2.0, |pair| {
        pair.old.all_words.likeness(&pair.new.all_words)
    }),
    // On a page that has changed its words as a whole.
    binary("translated_same_mark", 5.0, |pair| {
        pair.is_translated && pair.shares_a_mark()
    })
    .reported_as(IN_OTHER_WORDS),
    binary("translated_in_place", 5.0, |pair| {
        pair.is_translated && pair.keeps_markup_and_place() && pair.neighbours.are_in_place
    })
    .reported_as(IN_OTHER_WORDS),
    binary("translated", 0.0, |pair| pair.is_translated),
    // What it does, and whether anything else on the page does that.
    binary("same_role", 1.0, |pair| {
        pair.agree_on(|element| &element.role)
    }),
    binary("same_kind", 1.0, |pair| pair.same_kind()),
    binary("only_field_of_its_kind", 5.0, |pair| {
        pair.only_field_of_its_kind()
    })
    .reported_as("the only such field there"),
    binary("only_editor", 5.5, |pair| pair.only_editor()).reported_as("the only editor there"),
    binary("only_related", 3.0, |pair| {
        pair.only_related_by_another_name()
    })
    .reported_as("the only control with such a name"),
    binary("only_related_submit", 2.0, |pair| {
        pair.only_related_by_another_name() && pair.both_submit()
    }),
    binary("both_submit", 2.0, |pair| pair.both_submit()).reported_as("submits its form too"),
    binary("only_submit", 2.0, |pair| {
        pair.both_submit() && pair.counts.submitting == 1
    }),
    binary("both_open", 2.0, |pair| pair.both(|element| element.opens))
        .reported_as("opens a menu or section too"),
    binary("given_focus", 7.0, |pair| {
        pair.both(|element| element.focused) && pair.new.element.kind() == Kind::Text
    })
    .reported_as("the page put the focus there"),
    // Its surroundings.
    binary("same_lead_in", 7.0, |pair| pair.same_lead_in())
        .reported_as("introduced by the same words"),
    binary("same_columns", 8.0, |pair| pair.same_columns()).reported_as("same columns"),
    binary("same_section", 1.0, |pair| {
        pair.agree_on(|element| &element.section)
    })
    .reported_as("under the same heading"),
    binary("same_area", 0.5, |pair| {
        pair.agree_on(|element| &element.area)
    }),
    binary("both_in_dialog", 1.5, |pair| {
        pair.both(|element| element.dialog.is_some())
    })
    .reported_as("in a dialog too"),
    binary("dialog_differs", -1.5, |pair| {
        pair.old.element.dialog.is_some() != pair.new.element.dialog.is_some()
    }),
    binary("hidden", -2.5, |pair| pair.new.element.hidden),
    binary("behind_dialog", -2.5, |pair| pair.new.element.behind),
    // Its place on the page.
    graded("same_place", 1.0, |pair| {
        flag(!pair.new.element.hidden) * pair.old.nearness(pair.new, 150.0)
    })
    .reported_as("in the same place"),
    graded("same_height", 1.0, |pair| pair.height_likeness()),
    graded("same_size", 0.5, |pair| pair.size_likeness()),
    graded("same_path", 0.5, |pair| pair.path_likeness()),
    graded("moved_where_kept", -1.0, |pair| {
        flag(!pair.old.is_in_place_of(pair.new)) * pair.neighbours.places_kept()
    }),
    // Its place among the recorded neighbours.
    binary("claimed", -4.0, |pair| pair.neighbours.claim(pair.new)),
    graded("close_offset", 1.0, |pair| {
        pair.neighbours.offset_kept(pair.new, 50.0)
    })
    .reported_as("same place among its neighbours"),
    graded("loose_offset", 1.0, |pair| {
        pair.neighbours.offset_kept(pair.new, 300.0)
    }),
    graded("same_order", 0.5, |pair| {
        pair.neighbours.order_kept(pair.new)
    }),
    graded("same_kin", 1.0, |pair| {
        pair.neighbours.tree_distance_kept(pair.new)
    }),
    // These two are the same for all candidates, and set the bar against "no match". Where the
    // neighbours are found, more evidence can be expected of the target.
    graded("neighbours_found", -1.0, |pair| {
        (pair.neighbours.count() as f32 / 4.0).min(1.0)
    }),
    binary("any_match", -8.0, |_| true),
];
