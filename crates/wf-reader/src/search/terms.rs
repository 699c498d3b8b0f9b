//! Brands, models and other values of text fields: finding them, and telling the wanted from the unwanted.

use wf_lang::Type;
use wf_lang::catalogue::{Criterion, NAME};

use super::edit::Edit;
use super::english::{self, ADDITIONS, AFTER, BEFORE, EXCLUSIONS, LINKS, NEEDLESS, NEGATIONS, is_in};
use super::glossary::Sense;
use super::sentence::{Has, Kind, Sentence, joined};
use wf_text::searchable;

/// Its place in every registry.
const NAME_FIELD: usize = 1;
const MAX_TERM_ITEMS: usize = 8;
const MAX_TERM_BYTES: usize = 120;
/// How far before a term its negation may stand, in items.
const REACH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Attitude {
    Wanted,
    Unwanted,
    /// It no longer has to be this.
    Needless,
}

impl Sentence<'_> {
    /// The name comes last, since it often repeats the others.
    pub(super) fn text_fields(&self) -> impl Iterator<Item = usize> + use<'_> {
        let fields = self
            .catalogue
            .fields
            .values()
            .enumerate()
            .skip(NAME_FIELD + 1)
            .chain([(NAME_FIELD, self.facet(NAME_FIELD))]);
        fields.filter(|it| matches!(it.1.ty, Type::Text(_))).map(|it| it.0)
    }

    pub(super) fn find_terms(&mut self, has: Has<'_>) {
        let mut at = 0;
        while at < self.items.len() {
            let runs = self.text_fields().filter_map(|field| Some((field, self.run(at, field, has)?)));
            if let Some((field, (end, bytes))) = runs.reduce(|best, next| if next.1.0 > best.1.0 { next } else { best })
            {
                let mut term = joined(&self.items[at..end], Kind::Term(field));
                term.bytes.end = bytes;
                self.items.splice(at..end, [term]);
                self.bears_on_name |= field != NAME_FIELD && has(NAME_FIELD, self.typed(at..at + 1));
            }
            at += 1;
        }
        self.all().rev().for_each(|at| self.lengthen_name(at));
        // In "Dell or HP", both are names if one is nothing else.
        for at in self.all().filter(|at| self.is(*at, "or|/")).collect::<Vec<_>>() {
            for (name, other) in [(at.wrapping_sub(1), at + 1), (at + 1, at.wrapping_sub(1))] {
                if matches!((self.kind(name), self.kind(other)), (Kind::Term(NAME_FIELD), Kind::Term(_)))
                    && has(NAME_FIELD, self.typed(other..other + 1))
                {
                    self.items[other].kind = Kind::Term(NAME_FIELD);
                }
            }
        }
    }

    /// The 15 of "Air 15" and the K9 of "Aero K9" belong to the name, though no item has all of it.
    fn lengthen_name(&mut self, at: usize) {
        let code = self.word(at + 1);
        let is_code = match self.kind(at + 1) {
            Kind::Figure(figure) => figure.bare.is_some() && code.len() <= 2 && self.field_at(at + 2).is_none(),
            Kind::Word | Kind::Term(_) => {
                code.len() <= 3 && code.contains(char::is_numeric) && code.starts_with(char::is_alphabetic)
            }
            _ => false,
        };
        if is_code && matches!(self.kind(at), Kind::Term(NAME_FIELD)) {
            let name = joined(&self.items[at..at + 2], Kind::Term(NAME_FIELD));
            self.items.splice(at..at + 2, [name]);
        }
    }

    /// Where the words from `at` on that one value of the field has all of end, in items and in bytes.
    fn run(&self, at: usize, field: usize, has: Has<'_>) -> Option<(usize, usize)> {
        let is_name = &*self.facet(field).name == NAME;
        let is_grammar = |word| is_in(NEGATIONS, word) || english::grade(word).is_some();
        let may_begin = match self.kind(at) {
            Kind::Word => self.is_content(at) && self.word(at).len() > 1 && !is_grammar(self.word(at)),
            Kind::Figure(_) if is_name => self.opens_a_name(at, field, has),
            Kind::Figure(_) => self.is_model_number(at),
            _ => false,
        };
        let goes_on = |at: &usize| match self.kind(*at) {
            Kind::Word => self.is_content(*at) || self.word(*at).len() == 1 || self.is(*at, "plus|max|go|one|super"),
            Kind::Figure(figure) => {
                figure.bare.is_some() && self.field_at(at + 1).is_none_or(|it| self.facet(it).bounds().is_none())
                    || self.word(*at).ends_with('s') && !self.word(*at).contains(' ')
            }
            // "Zenbook Gaming 15", but not "Dell gaming laptop".
            Kind::Known(Sense::Vague(_) | Sense::Adjective(..)) => is_name && self.is_bare(at + 1),
            _ => self.word(*at) == "-",
        };
        let bytes = self.items.get(at).filter(|_| may_begin)?.bytes.clone();
        let ends = (at + 1..at + MAX_TERM_ITEMS).take_while(goes_on).map(|last| last + 1);
        let is_stocked = |end: &usize| self.typed(at..*end).len() <= MAX_TERM_BYTES && has(field, self.typed(at..*end));
        let end =
            [at + 1].into_iter().chain(ends).take_while(is_stocked).filter(|end| !self.is(end - 1, "-|a|i")).last();
        // "Dells", "Dell's".
        let singular = || {
            let word = self.typed(at..at + 1).strip_suffix(['s', 'S'])?.trim_end_matches('\'');
            (word.len() > 1 && word.len() <= MAX_TERM_BYTES && has(field, word))
                .then_some((at + 1, bytes.start + word.len()))
        };
        end.map(|end| (end, self.items[end - 1].bytes.end)).or_else(singular)
    }

    /// The 250 of "HP 250" and of "a 250 G6". In "HP 250 or less" and "HP 16 RAM", it is a limit.
    fn opens_a_name(&self, at: usize, field: usize, has: Has<'_>) -> bool {
        let is_limit = AFTER.iter().any(|it| self.phrase_at(at + 1, it.0).is_some())
            || self.is(at + 1, "-|to|ish")
            || self.field_at(at + 1).is_some();
        let is_compared = BEFORE.iter().any(|it| self.phrase_before(at, it.0).is_some());
        let follows_a_brand = matches!(self.kind(at.wrapping_sub(1)), Kind::Term(_));
        let goes_on = || self.is_content(at + 1) && !is_compared && has(field, self.typed(at..at + 2));
        self.is_bare(at) && !is_limit && (follows_a_brand || goes_on())
    }

    fn is_bare(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Figure(figure) if figure.bare.is_some())
    }

    /// "A 4060" may be a graphics card, but "under 650" is a price whichever cards there are.
    fn is_model_number(&self, at: usize) -> bool {
        let Ok(number) = self.word(at).parse::<u32>() else {
            return self.word(at).ends_with('s') && !self.word(at).contains(' ');
        };
        let before = (at.saturating_sub(2)..at).rev().find(|at| !self.is(*at, LINKS)).map_or(0, |at| at + 1);
        let is_compared =
            BEFORE.iter().any(|it| self.phrase_before(before, it.0).is_some()) && !self.is(at.wrapping_sub(1), "a|an");
        let is_measured = [before.wrapping_sub(1), at + 1]
            .iter()
            .any(|at| self.field_at(*at).is_some_and(|it| self.facet(it).bounds().is_some()));
        let is_introduced =
            self.is(at.wrapping_sub(1), "a|an|with|no") && !matches!(self.kind(at + 1), Kind::Known(Sense::Noun));
        number >= 100
            && !is_compared
            && (number % 50 != 0 || number > 3000 || is_introduced)
            && (!is_measured || number > 3000)
    }

    fn term_at(&self, at: usize) -> Option<(usize, String)> {
        match self.kind(at) {
            Kind::Term(field) => Some((*field, self.typed(at..at + 1).to_owned())),
            Kind::Known(Sense::Variant(field, name)) => Some((*field, name.to_string())),
            _ => None,
        }
    }

    /// Towards the item at `at`, by the words before it. They are marked as understood.
    pub(super) fn attitude(&mut self, at: usize) -> Attitude {
        // In "not Dell, HP or Asus" the negation goes for all three, but not in "not Dell, HP".
        let mut rest = (at..).take_while(|at| self.term_at(*at).is_some() || self.is(*at, ",|or|nor|and|/"));
        let is_listed = self.is(at.wrapping_sub(1), "or|nor|and|/") || rest.any(|at| self.is(at, "or|nor|and"));
        let mut from = at;
        for _ in 0..REACH * 2 {
            let is_exception = self.is(from.wrapping_sub(1), "but")
                && self.find(from.saturating_sub(4)..from, "any|anything|every|everything|all|whatever").is_some();
            let found = match self.phrase_before(from, NEEDLESS).or(self.phrase_before(from, "instead of|rather than"))
            {
                Some(start) => Some((start, Attitude::Needless)),
                None if self.is(from.wrapping_sub(1), NEGATIONS) || is_exception => {
                    Some((from - 1, Attitude::Unwanted))
                }
                None => self.phrase_before(from, EXCLUSIONS).map(|start| (start, Attitude::Unwanted)),
            };
            // "No limit" and "not over 2 kg" have used theirs.
            if let Some((start, attitude)) = found
                .filter(|it| self.is_free(it.0) || self.term_at(from).is_some() || self.is(from, LINKS) || from == at)
            {
                self.take(start..from);
                return attitude;
            }
            let before = from.wrapping_sub(1);
            let is_joint = self.is(before, "or|/|and") || self.is(before, ",") && is_listed;
            let goes_on = match self.kind(before) {
                _ if is_joint => self.term_at(before.wrapping_sub(1)).is_some() || self.is(before.wrapping_sub(1), ","),
                Kind::Term(_) | Kind::Known(Sense::Variant(..)) => {
                    self.is(from, ",|or|nor|and|/") || self.term_at(from).is_some()
                }
                Kind::Known(Sense::Noun | Sense::Field(_)) => self.is_free(before),
                Kind::Word => {
                    !self.ends_clause(before) && !self.is_content(before) && !self.is(before, "just|only|mind|care")
                        || self.is(before, "fan|interested")
                }
                _ => self.word(before) == "-",
            };
            if !goes_on {
                break;
            }
            from = before;
        }
        let verdict = self.phrase_at(at + 1, "is out|are out|is a no|sucks|suck|is terrible|is awful|is junk");
        let verdict = verdict.or_else(|| Some(self.find(at + 1..at + REACH, "never again")?.end));
        verdict.map_or(Attitude::Wanted, |end| (self.take(at..end), Attitude::Unwanted).1)
    }

    pub(super) fn read_terms(&mut self, edit: &mut Edit) {
        let is_added = self.has(ADDITIONS) && !self.has("either|switch|change to|instead|only") || self.is(0, "or");
        // Whoever turns to another brand no longer wants the model that they named before.
        if self.bears_on_name {
            edit.filter.criteria.shift_remove(NAME);
        }
        for at in self.all() {
            let Some((index, term)) = self.term_at(at).filter(|_| self.is_free(at)) else { continue };
            let (field, attitude) = (self.facet(index), self.attitude(at));
            let (terms, end) = self.with_its_parts(at, index, term);
            let (mut any, mut none) = match edit.filter.criteria.get(&field.name).cloned() {
                Some(Criterion::Text { any, none }) => (any, none),
                _ => Default::default(),
            };
            let is_other = |it: &String| terms.iter().all(|term| searchable(it) != searchable(term));
            let (was_wanted, was_excluded) = (!any.iter().all(is_other), !none.iter().all(is_other));
            [&mut any, &mut none].into_iter().for_each(|terms| terms.retain(is_other));
            match attitude {
                // "Dell is fine after all" only lifts the exclusion.
                Attitude::Wanted
                    if was_excluded
                        && any.is_empty()
                        && self.has("fine|ok|okay|alright|back|after all|allow|include|too") => {}
                Attitude::Wanted if is_added || edit.has_touched(field) && self.wants_another(at, index) => {
                    any.extend(terms)
                }
                Attitude::Wanted => any = terms,
                Attitude::Unwanted if was_wanted && self.has("drop|remove|forget|scrap|lose|take out|take off") => {}
                Attitude::Unwanted => none.extend(terms),
                Attitude::Needless => {}
            }
            edit.set(field, Some(Criterion::Text { any, none }));
            self.take(at..end);
            self.all()
                .filter(|it| self.field_at(*it) == Some(index))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| self.take(it..it + 1));
        }
    }

    /// "Hoodie with pocket" is one thing, and "hoodie with pocket or zip" two. Also gives where they end.
    fn with_its_parts(&self, at: usize, field: usize, head: String) -> (Vec<String>, usize) {
        let part = |at: usize| match self.kind(at) {
            Kind::Term(of) if *of == field => Some((self.typed(at..at + 1), at + 1)),
            _ => None,
        };
        let after = |at: usize, links: &str| {
            let next = self.phrase_at(at, links)?;
            part(next + usize::from(self.is(next, "a|an|the")))
        };
        // "Dell HP Lenovo" lists brands, but two words of names describe one thing.
        let beside = |at: usize| part(at).filter(|_| field == NAME_FIELD);
        let (mut whole, mut end, mut has_with) = (head, at + 1, false);
        let mut before_last = String::new();
        while let Some((words, next)) = beside(end)
            .or_else(|| after(end, "with|in|for|that has|which has|having").inspect(|_| has_with = true))
            .or_else(|| after(end, "and").filter(|_| has_with))
        {
            before_last.clone_from(&whole);
            (whole, end) = (format!("{whole} {words}"), next);
        }
        let mut terms = vec![whole];
        while let Some((words, next)) = after(end, "or").filter(|_| has_with) {
            terms.push(format!("{before_last} {words}"));
            end = next;
        }
        (terms, end)
    }

    /// Whether an earlier term of the message for this field is wanted too.
    fn wants_another(&mut self, at: usize, field: usize) -> bool {
        (0..at).any(|earlier| {
            self.term_at(earlier).is_some_and(|it| it.0 == field) && self.attitude(earlier) == Attitude::Wanted
        })
    }
}
