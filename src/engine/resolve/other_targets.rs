//! Finds a step's element by its `also` targets, where its own matches none or several.
//!
//! They are asked only on an idle page, since one that goes by position would match the page before.

use super::healer::Healer;
use super::target::StepTarget;
use crate::browser::OrMoved;
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;
use crate::domain::routine::Target;
use crate::domain::words::squash;

/// The one element that all the targets which match anything agree on.
pub async fn find(healer: &Healer<'_>, target: &StepTarget<'_>) -> Outcome<Option<u32>> {
    if target.step.also.is_empty() {
        return Ok(None);
    }
    let dom = healer.dom();
    let others = target.step.also.iter();
    let queries = others.map(|other| (other, target.other_query(other)));

    let (mut matches, mut lost_words) = (Vec::new(), Vec::new());
    for (written, query) in [(target.written, target.query())]
        .into_iter()
        .chain(queries)
    {
        match dom.matches(&query).await.or_moved()? {
            None => return Ok(None),
            Some(nodes) if !nodes.is_empty() => matches.push(nodes),
            Some(_) if written.goes_by_words() => lost_words.push((written, query)),
            Some(_) => {}
        }
    }
    let Some(node) = only_common(&matches) else {
        return Ok(None);
    };
    if lost_words.is_empty() {
        return Ok(Some(node));
    }

    // With its words gone, what stands in its place may be another record's.
    let described = dom.describe(node).await.or_moved()?;
    let is_same = described.is_some_and(|found| {
        let label = &found.element.label;
        (lost_words.iter()).all(|(written, query)| is_other_spelling(written, query, label))
    });
    Ok(is_same.then_some(node))
}

fn only_common(matches: &[Vec<u32>]) -> Option<u32> {
    let (first, rest) = matches.split_first()?;
    let mut common = (first.iter()).filter(|node| rest.iter().all(|nodes| nodes.contains(node)));
    common.next().filter(|_| common.next().is_none()).copied()
}

/// Whether a name differs from a label only by icons, spaces and punctuation, as two tools' do.
fn is_other_spelling(written: &Target, query: &Query, label: &str) -> bool {
    let name = query.name.as_deref().filter(|_| !written.is_selector());
    name.is_some_and(|name| squash(name) == squash(label))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_must_agree_on_one_element() {
        assert_eq!(only_common(&[vec![1, 2], vec![2], vec![2, 3]]), Some(2));
        assert_eq!(only_common(&[vec![1], vec![2]]), None);
        assert_eq!(only_common(&[vec![1, 2], vec![1, 2]]), None);
    }
}
