//! What one part of a description picks: by its traits, by position, or by superlative.

use std::cmp::Ordering;
use std::ops::Range;

use wf_lang::{Value, Word};

use super::marks::Mark;
use super::traits::Sort;
use super::{Chooser, Mode};
use crate::read::Message;
use wf_text::parse::{Ordinal, ordinals};
use wf_text::words::{Kind, Token, joined, stem};

pub(super) enum Pick {
    /// All of these.
    These(Vec<usize>),
    /// One of these, and it does not say which.
    Between(Vec<usize>),
    /// It describes something that is not there.
    Absent,
}

/// The ordinals among some tokens, each with the tokens that spell it.
pub(super) fn places(tokens: &[Token]) -> Vec<(Ordinal, Range<usize>)> {
    let plain =
        |it: &Token| if let Kind::Value(_) = it.kind { Token { word: "_".into(), ..it.clone() } } else { it.clone() };
    let text = joined(&tokens.iter().map(plain).collect::<Vec<_>>());
    let index = |byte: usize| text[..byte].matches(' ').count();
    ordinals(&text).into_iter().map(|it| (it.value, index(it.range.start)..index(it.range.end) + 1)).collect()
}

/// The index that "the twelfth" or "second to last" names among `count` things. It may lie beyond them.
/// A plain "last" is left to the workflow's own words.
fn place(tokens: &[Token], count: usize) -> Option<usize> {
    let is_absolute = |place: &Ordinal| !matches!(place, Ordinal::FromEnd(0) | Ordinal::FromCurrent(_));
    let mut named = places(tokens).into_iter().map(|it| it.0).filter(is_absolute);
    match named.next().filter(|_| named.next().is_none())? {
        Ordinal::FromStart(place) => usize::try_from(place).ok()?.checked_sub(1),
        Ordinal::FromEnd(back) => Some(count.checked_sub(usize::try_from(back).ok()? + 1).unwrap_or(count)),
        Ordinal::FromCurrent(_) => None,
    }
}

impl Message<'_> {
    /// The index that "the second", "2" or "the last" names among `count` things. It may lie beyond them.
    pub(in crate::read) fn position(&self, tokens: &[Token], count: usize) -> Option<usize> {
        let mut ordinals = self.words.ordinals.iter().enumerate().filter(|it| it.1.occurs_in(tokens)).map(|it| it.0);
        let numbered = || {
            let mut numbers = tokens.iter().filter(|it| tokens.len() <= 2 && it.kind == Kind::Word);
            numbers.find_map(|it| it.word.parse::<usize>().ok()).filter(|it| (1..=count).contains(it)).map(|it| it - 1)
        };
        let last = || count.checked_sub(1).filter(|_| self.words[Word::Last].occurs_in(tokens));
        match (ordinals.next(), ordinals.next()) {
            (Some(only), None) => Some(only),
            (None, _) => numbered().or_else(last),
            _ => None,
        }
    }
}

impl Chooser<'_> {
    /// The options, of any pool, that have all the marks. Those are best that have a stretch's marks in one of their
    /// parts: "the blue bottle" is not the order with a blue lamp and a red bottle.
    pub(super) fn having(&self, tokens: &[Token]) -> Vec<usize> {
        let has = |option: usize, stretch: &[Token], group: Option<usize>| {
            let is_in = |index: usize| group.is_none_or(|group| [0, group].contains(&self.traits[option][index].group));
            stretch
                .iter()
                .filter_map(|it| self.marks_at(it))
                .all(|mark| mark.holders.iter().any(|it| it.0 == option && is_in(it.1)))
        };
        let is_close = |option: &usize| {
            let groups = self.traits[*option].iter().map(|it| it.group).max().unwrap_or(0);
            tokens.split(|it| it.kind == Kind::Break).all(|it| (0..=groups).any(|group| has(*option, it, Some(group))))
        };
        let loose: Vec<usize> = (0..self.offered.options.len()).filter(|it| has(*it, tokens, None)).collect();
        Some(loose.iter().copied().filter(is_close).collect::<Vec<_>>()).filter(|it| !it.is_empty()).unwrap_or(loose)
    }

    /// Those that the user is looking at, or else those that are offered, or else all.
    fn nearest_pool(&self, options: Vec<usize>) -> Vec<usize> {
        let among = |keeps: &dyn Fn(&usize) -> bool| {
            Some(options.iter().copied().filter(keeps).collect::<Vec<_>>()).filter(|it| !it.is_empty())
        };
        among(&|it| self.shown.contains(it))
            .or_else(|| among(&|it| !self.offered.options[*it].is_unlisted))
            .unwrap_or(options)
    }

    pub(super) fn is_old(&self, mark: &Mark) -> bool {
        mark.holders.iter().any(|it| Some(it.0) == self.like)
    }

    /// Without the marks that only tell which thing is replaced: "the blue glass one, in red".
    fn without_old(&self, part: &[Token]) -> Vec<Token> {
        let is_new = |it: &Token| self.marks_at(it).is_some_and(|it| !self.is_old(it));
        let first_new = part.iter().position(is_new);
        let is_turn = |it: &Token| {
            self.is_head(it) || self.message.words[Word::Toward].has(it) || self.message.words[Word::Pronoun].has(it)
        };
        let turn = part[..first_new.unwrap_or(0)].iter().rposition(is_turn).unwrap_or(0);
        let is_replaced = |old: &Token| {
            let mut new = part.iter().filter(|it| is_new(it));
            new.any(|new| self.traits_at(old).all(|own| self.traits_at(new).all(|other| own.field == other.field)))
        };
        let is_kept = |(at, token): &(usize, &Token)| {
            self.marks_at(token).is_none_or(|it| !self.is_old(it))
                || !self.is_head(token)
                    && *at >= turn
                    && !is_replaced(token)
                    && (first_new.is_some() || self.mode == Mode::Direct)
        };
        part.iter().enumerate().filter(is_kept).map(|it| it.1.clone()).collect()
    }

    /// "2", "number 2". A bare one is also the option that has just that value, such as a size.
    fn numbered(&self, part: &[Token]) -> Option<Pick> {
        let words = self.message.words;
        let is_said = |it: &&Token| {
            matches!(it.kind, Kind::Value(_))
                || it.word.starts_with(char::is_alphanumeric) && !words[Word::Numbered].has(it)
        };
        let rest = words[Word::Polite].removed_from(&words[Word::Filler].removed_from(part));
        let [only] = rest.iter().filter(is_said).collect::<Vec<_>>()[..] else { return None };
        let mark = self.marks_at(only);
        let position = only.word.parse::<usize>().ok()?.checked_sub(1).and_then(|it| self.shown.get(it));
        let is_value = mark.is_some_and(|it| it.is_whole) && !words[Word::Numbered].occurs_in(part);
        let mut fitting = if is_value { self.nearest_pool(self.having(std::slice::from_ref(only))) } else { vec![] };
        fitting.push(*position.filter(|_| self.mode == Mode::Direct && mark.is_none_or(|it| it.is_bare_number))?);
        Some(Pick::Between(fitting))
    }

    /// Whether words such as "last" or "all" are about this list: "my last order", "all the items", "the cheapest one".
    pub(super) fn is_called(&self, part: &[Token]) -> bool {
        let words = self.message.words;
        let is_pointed = |at: usize| {
            let lead = &part[at.saturating_sub(3)..at];
            let lists = [Word::All, Word::Both, Word::Last, Word::Newest, Word::Oldest, Word::Cheapest, Word::Dearest];
            lists.iter().any(|it| words[*it].occurs_in(lead))
                || !places(lead).is_empty()
                || lead.last().is_some_and(|it| self.marks_at(it).is_some())
        };
        let is_scale = |at: usize| [Word::Cheapest, Word::Dearest].iter().any(|it| words[*it].occurs_in(&part[..at]));
        words.naming(self.slot.slot, part).iter().any(|it| is_pointed(it.start))
            || words[Word::Pronoun].find(part).any(|it| {
                is_pointed(it.start)
                    && (is_scale(it.start)
                        || self.mode == Mode::Correction
                        || part[..it.start].iter().any(|it| self.marks_at(it).is_some()))
            })
    }

    pub(super) fn pick(&self, whole: &[Token], is_wanted: bool) -> Option<Pick> {
        if let Some(pick) = self.numbered(whole) {
            return Some(pick);
        }
        let (words, is_direct) = (self.message.words, self.mode == Mode::Direct);
        let like = self.like.filter(|_| is_wanted);
        let part = &if like.is_some() { self.without_old(whole) } else { whole.to_vec() };
        let is_named = part.iter().any(|it| self.marks_at(it).is_some());
        let may_point = is_direct || like.is_some() || self.is_called(part) || part.iter().any(|it| self.is_head(it));
        let counts = is_direct || self.is_called(part) || self.mode == Mode::Correction && self.takes_positions;
        let said = words[Word::Polite].removed_from(&words[Word::Filler].removed_from(part));
        let position = |count| place(part, count).or_else(|| self.message.position(&said, count)).filter(|_| counts);
        // "My Visa ending 1234" is not the Visa that ends otherwise. Away from the list, only a number close behind
        // one of its words is about it.
        let is_strange = |(at, token): (usize, &Token)| {
            let follows_mark =
                !self.has_names && said[at.saturating_sub(3)..at].iter().any(|it| self.marks_at(it).is_some());
            token.kind == Kind::Word && token.word.starts_with(char::is_numeric) && (is_direct || follows_mark)
        };
        if position(self.shown.len()).is_none() && said.iter().enumerate().any(is_strange) {
            return Some(Pick::Absent);
        }
        // What stands behind a thing's name may be about something else.
        let head = part.iter().rposition(|it| self.is_head(it)).filter(|_| self.mode == Mode::Held && like.is_none());
        let heads = || part.iter().filter(|it| self.is_head(it)).cloned().collect::<Vec<_>>();
        let tries =
            [Some(self.having(part)), head.map(|at| self.having(&part[..=at])), head.map(|_| self.having(&heads()))];
        let Some(all_fitting) = tries.into_iter().flatten().find(|it| !it.is_empty()) else {
            return Some(Pick::Absent);
        };
        let mut fitting = self.nearest_pool(all_fitting.clone());
        let (all, both) = (words.alls(part).next().is_some(), words[Word::Both].occurs_in(part));
        let is_everything = words.alls(part).any(|it| {
            // "Send them all back".
            let follows_pronoun = it.start > 0 && words[Word::Pronoun].has(&part[it.start - 1]);
            let next = words.content(&part[it.end..]).into_iter().next();
            (follows_pronoun
                || next.is_none_or(|next| self.marks_at(&next).is_some() || next.word.contains(char::is_numeric)))
                && !self.has_parts
                && self.is_about_nothing_else(&part[it.end..])
        });
        if (all && (may_point || is_everything) || both && may_point && fitting.len() == 2) && self.offered.many {
            return Some(Pick::These(fitting));
        }
        if let Some(mut extreme) =
            self.extreme(part, &fitting).or_else(|| self.largest(part, &fitting)).filter(|_| may_point)
        {
            self.keep_closest(&mut extreme, like);
            return Some(Pick::Between(extreme));
        }
        // A list with no dates has its oldest first. "My last order" is the last of all, offered or not.
        let ordered = if is_direct { &fitting } else { &all_fitting };
        let by_age = [(Word::Newest, ordered.len() - 1), (Word::Oldest, 0)]
            .into_iter()
            .find(|it| counts && like.is_none() && words[it.0].occurs_in(part));
        if let Some(position) = position(ordered.len()).or(by_age.map(|it| it.1)) {
            return Some(ordered.get(position).map_or(Pick::Absent, |it| Pick::These(vec![*it])));
        }
        if is_named {
            self.keep_closest(&mut fitting, like);
        }
        // A word that every option has, said before the list was shown, describes none of them.
        let tells_apart = self.mode != Mode::Held || all_fitting.len() < self.offered.options.len().max(2);
        let is_pointed_at = is_direct
            && self.shown.len() == 1
            && words[Word::Pronoun].occurs_in(part)
            && words.content(part).is_empty();
        (is_named && tells_apart || is_pointed_at || is_direct && (all || both)).then_some(Pick::Between(fitting))
    }

    /// "All my orders" is not everything in one.
    fn is_about_nothing_else(&self, rest: &[Token]) -> bool {
        let words = self.message.words;
        let next = rest.iter().position(|it| !["my", "the", "of"].contains(&&*it.word)).unwrap_or(0);
        self.message.menu.slots.iter().all(|it| words.naming(it.slot, rest).iter().all(|it| it.start != next))
    }

    /// Those that share the most with the thing that they replace.
    pub(super) fn keep_closest(&self, options: &mut Vec<usize>, like: Option<usize>) {
        let Some(like) = like.map(|it| &self.traits[it]) else { return };
        let kept = |option: &usize| {
            let own = self.traits[*option]
                .iter()
                .filter(|it| it.sort == Sort::Other && matches!(it.value, Some(Value::Text(_))));
            own.filter(|own| like.iter().any(|it| it.field == own.field && it.value == own.value)).count()
        };
        let most = options.iter().map(kept).max();
        options.retain(|it| Some(kept(it)) == most);
    }

    /// "The largest capacity" among texts such as 500ml and 750ml, if all are in one unit.
    fn largest(&self, part: &[Token], fitting: &[usize]) -> Option<Vec<usize>> {
        let [least, most] = [Word::Least, Word::Most].map(|it| self.message.words[it].occurs_in(part));
        let is_named = |field: &[String]| field.iter().any(|word| part.iter().any(|it| stem(&it.word) == stem(word)));
        let measure = |option: &usize| {
            let (number, unit) = self.traits[*option].iter().find(|it| is_named(&it.field))?.words.split_first()?;
            Some((
                number.parse::<f64>().ok()? * if least { -1.0 } else { 1.0 },
                unit.iter().map(|it| stem(it)).collect::<Vec<_>>(),
            ))
        };
        let all: Vec<_> = fitting.iter().map(measure).collect::<Option<_>>().filter(|_| least != most)?;
        let best = all
            .iter()
            .max_by(|one, other| one.0.total_cmp(&other.0))
            .filter(|best| all.iter().all(|it| it.1 == best.1))?;
        Some(fitting.iter().zip(&all).filter(|it| it.1 == best).map(|it| *it.0).collect())
    }

    /// The options at the end of some scale: "the cheapest", "my latest order", "the lowest weight".
    fn extreme(&self, part: &[Token], fitting: &[usize]) -> Option<Vec<usize>> {
        let has = |list| self.message.words[list].occurs_in(part);
        let is_named =
            |field: &[String]| field.iter().any(|word| part.iter().any(|token| stem(&token.word) == stem(word)));
        let is_scale = |field: &[String], value: &Value| match value {
            Value::Money(_) if has(Word::Cheapest) || has(Word::Dearest) => true,
            Value::Date(_) | Value::Time(_) | Value::DateTime(_)
                if has(Word::Newest) || has(Word::Oldest) || has(Word::Last) && self.mode != Mode::Direct =>
            {
                true
            }
            _ => (has(Word::Least) || has(Word::Most)) && value.compare(value).is_some() && is_named(field),
        };
        let wants_least = has(Word::Cheapest) || has(Word::Oldest) || has(Word::Least) && !has(Word::Dearest);
        let measure = |option: &usize| {
            self.traits[*option]
                .iter()
                .filter(|it| it.group == 0)
                .find_map(|it| it.value.filter(|value| is_scale(&it.field, value)))
        };
        let better = if wants_least { Ordering::Less } else { Ordering::Greater };
        let best = fitting
            .iter()
            .filter_map(measure)
            .reduce(|best, it| if it.compare(best) == Some(better) { it } else { best })?;
        Some(fitting.iter().copied().filter(|it| measure(it) == Some(best)).collect())
    }
}
