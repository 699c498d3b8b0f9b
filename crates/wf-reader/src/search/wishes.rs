//! A model's reading of words that a catalogue's registry does not know.

use wf_lang::catalogue::{Catalogue, Criterion, Filter};
use wf_text::searchable;

use crate::Wish;

/// Whether one of the two has all the words of the other.
pub(super) fn overlaps(phrase: &str, quote: &str) -> bool {
    let [phrase, quote] = [phrase, quote].map(|it| format!(" {} ", searchable(it)));
    phrase.contains(&quote) || quote.contains(&phrase)
}

/// The reply lists the filter, so the user sees what was made of their words. A limit that they have set stays.
pub(super) fn apply(wish: &Wish, catalogue: &Catalogue, filter: &mut Filter) -> Result<(), &'static str> {
    let wanted = searchable(&wish.wanted);
    let Some(field) = catalogue.filterable().find(|it| it.name == wish.field) else {
        let ranking = catalogue.rankings.keys().find(|name| searchable(name) == wanted && &*wish.field == "rank");
        filter.rank = Some(ranking.ok_or("there is no such field or ranking")?.clone());
        return Ok(());
    };
    let word = field.words.iter().find(|(spellings, _)| spellings.iter().any(|it| searchable(it) == wanted));
    let criterion = match word {
        Some((_, meaning)) => meaning.clone(),
        None => Criterion::parse(&wish.wanted, &field.ty)?,
    };
    let is_quoted = |number: &str| wish.quote.replace(',', "").contains(number);
    let has_own_number = wish.wanted.split(|c: char| !c.is_ascii_digit() && c != '.').any(|it| !is_quoted(it));
    if word.is_none() && has_own_number {
        return Err("its number is not in the user's words");
    }
    let criterion = match (filter.criteria.get(&field.name), criterion) {
        (Some(Criterion::Within(old)), Criterion::Within(new)) if field.relax.is_none() => {
            Criterion::Within(Some(old.intersection(new)).filter(|it| !it.is_empty()).ok_or("it is against a limit")?)
        }
        (_, new) => new,
    };
    filter.criteria.insert(field.name.clone(), criterion);
    Ok(())
}
