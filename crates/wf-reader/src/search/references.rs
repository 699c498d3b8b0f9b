//! Which items a message means: "the first one", "the cheaper of those two", "it", "the Dell".

use std::ops::Range;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Value;
use wf_lang::catalogue::{ID, Lean, NAME};

use super::english::{COMPARISONS, DISMISSALS, Degree, ORDINALS};
use super::glossary::Sense;
use super::qualities::Quality;
use super::sentence::{Kind, Sentence};
use wf_text::searchable;

/// What the conversation remembers. Each is an item as it was shown.
#[derive(Default)]
pub(super) struct Shown<'a> {
    pub(super) list: Vec<&'a Value>,
    /// The list before that one.
    pub(super) earlier: Vec<&'a Value>,
    /// What was last talked about.
    pub(super) focus: Vec<&'a Value>,
}

#[derive(Default)]
pub(super) struct Referred<'a> {
    pub(super) items: Vec<&'a Value>,
    /// Names that fit nothing that was shown.
    pub(super) names: Vec<String>,
    /// It points at something, though perhaps at nothing that there is: "the ninth one".
    pub(super) is_pointed: bool,
    /// It says only "it" or "those".
    pub(super) is_pronoun: bool,
}

pub(super) fn id(item: &Value) -> Option<String> {
    if let Value::Text(id) = item.field(ID)? { Some(id.to_string()) } else { None }
}

fn number(item: &Value, field: &str) -> Option<Decimal> {
    match item.field(field)? {
        Value::Int(number) => Some((*number).into()),
        Value::Decimal(number) | Value::Money(number) => Some(*number),
        _ => None,
    }
}

fn extreme<'a>(among: &[&'a Value], field: &str, lean: Lean) -> Option<(&'a Value, Decimal)> {
    let valued = among.iter().filter_map(|item| Some((*item, number(item, field)?)));
    valued.min_by_key(|it| if lean == Lean::Low { it.1 } else { -it.1 })
}

impl<'a> Shown<'a> {
    /// "Those".
    pub(super) fn several(&self) -> &[&'a Value] {
        if self.focus.len() > 1 { &self.focus } else { &self.list }
    }

    /// "It".
    pub(super) fn one(&self) -> Option<&'a Value> {
        [&self.focus, &self.list].into_iter().find(|it| !it.is_empty()).filter(|it| it.len() == 1).map(|it| it[0])
    }
}

impl Sentence<'_> {
    fn count_at(&self, at: usize) -> Option<usize> {
        let Kind::Figure(figure) = self.kind(at) else { return None };
        figure
            .bare
            .filter(|it| it.is_integer() && self.field_at(at + 1).is_none())?
            .to_usize()
            .filter(|it| (1..=50).contains(it))
    }

    /// The places, counted from 0, that the words at `at` point to in a list of this length, and the index after them.
    fn places(&self, at: usize, length: usize) -> Option<(Range<usize>, usize)> {
        let (before, count) = (at.wrapping_sub(1), self.count_at(at + 1));
        let is_pointing = self.is(before, "the|and|or|vs|,|that|compare|about|to|with")
            || self.is(at + 1, "one|two")
            || at == 0 && self.ends_clause(1);
        let is_idiom = self.is(at + 1, "hand|time|of|rated|end|gen|generation")
            && !self.is(at + 2, "those|them|these|the")
            || self.field_at(at + 1).is_some();
        let place = ORDINALS.iter().position(|words| self.is(at, words));
        let is_numbered = self.is(before, "#|number|option|no|item")
            || self.items.len() == 1
            || self.has(COMPARISONS) && !self.is(before, "those|these|the|all")
            || self.is(before, "about|on") && self.has("tell|details|more|specs");
        match (place, self.is(at, "last|latter|bottom|final")) {
            (None, false) => self.count_at(at).filter(|_| is_numbered).map(|number| (number - 1..number, at + 1)),
            _ if !is_pointing || is_idiom => None,
            (Some(0), _) if let Some(count) = count => Some((0..count.min(length), at + 2)),
            (_, true) if let Some(count) = count => Some((length.saturating_sub(count)..length, at + 2)),
            (Some(place), _) if let Some(end) = self.phrase_at(at + 1, "to last|last|from last|to the last") => {
                Some((length.checked_sub(place + 1).map_or(length..length + 1, |it| it..it + 1), end))
            }
            (Some(place), _) => Some((place..place + 1, at + 1)),
            (None, true) => Some((length.saturating_sub(1)..length.max(1), at + 1)),
        }
    }

    /// The shown items that have all the words of the term at `at`.
    fn described<'a>(&self, at: usize, field: usize, shown: &Shown<'a>) -> Vec<&'a Value> {
        let words = searchable(self.typed(at..at + 1));
        let fits = |item: &&&Value| {
            let own = if let Some(Value::Text(text)) = item.field(&self.facet(field).name) {
                searchable(text)
            } else {
                String::new()
            };
            words.split(' ').all(|word| own.split(' ').any(|it| it == word))
        };
        let found = [&shown.focus, &shown.list, &shown.earlier]
            .map(|items| items.iter().filter(fits).copied().collect::<Vec<_>>());
        found.into_iter().find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Finds what the items in `within` refer to, and marks them as understood. `is_asking` lets a bare name count.
    pub(super) fn references<'a>(&mut self, within: Range<usize>, shown: &Shown<'a>, is_asking: bool) -> Referred<'a> {
        let looks_back = self.find(self.all(), "previous list|previous page|previous results|earlier|from before|last list|last page|first list|first page|previous search");
        looks_back.iter().for_each(|words| self.take(words.clone()));
        let list = if looks_back.is_some() { &shown.earlier } else { &shown.list };
        let mut referred = Referred::default();
        for at in within.clone() {
            let is_the = self.is(at.wrapping_sub(1), "the|that") && !self.word(at + 1).ends_with('s');
            let (found, end): (Vec<&Value>, _) = match self.kind(at) {
                _ if !self.is_free(at) => continue,
                _ if let Some((places, end)) = self.places(at, list.len()).filter(|_| !list.is_empty()) => {
                    let among = if self.is(at, "former|latter") { shown.several() } else { list };
                    let places = if self.is(at, "latter") { among.len() - 1..among.len() } else { places };
                    (among.get(places).unwrap_or_default().to_vec(), end)
                }
                Kind::Term(field) if is_asking || is_the => {
                    let (found, is_name) = (self.described(at, *field, shown), &*self.facet(*field).name == NAME);
                    if found.len() != 1 && is_name && is_asking {
                        referred.names.push(self.typed(at..at + 1).to_owned());
                    } else if found.is_empty()
                        || !is_the && !is_name && !self.has(COMPARISONS)
                        || !is_asking && found.len() > 1
                    {
                        continue;
                    }
                    (if found.len() == 1 || !is_name { found } else { vec![] }, at + 1)
                }
                _ => continue,
            };
            referred.is_pointed = true;
            referred.items.extend(found.into_iter().filter(|it| !referred.items.contains(it)).collect::<Vec<_>>());
            self.take(at..end);
        }
        let pronoun = |list| self.find(within.clone(), list).is_some();
        let (is_singular, is_plural) =
            (pronoun("it|its|that one|this one|this|that"), pronoun("those|them|these|both|they|the two|theirs|their"));
        // "Compare it with the third".
        if is_singular
            && (!referred.is_pointed || referred.items.len() + referred.names.len() == 1 && self.has(COMPARISONS))
        {
            referred.items.splice(0..0, shown.one().filter(|it| !referred.items.contains(it)));
        } else if is_plural && !referred.is_pointed {
            referred.items = shown.several().to_vec();
        }
        referred.is_pronoun = !referred.is_pointed && (is_singular || is_plural);
        referred
    }

    /// "Not the first one": the items that are turned down.
    pub(super) fn dismissed<'a>(&mut self, shown: &Shown<'a>) -> Vec<&'a Value> {
        let is_next = |at: usize| self.is(at, "the|number|#") && !matches!(self.kind(at + 1), Kind::Term(_));
        let found = self.all().find_map(|at| Some(at..self.phrase_at(at, DISMISSALS).filter(|end| is_next(*end))?));
        let Some(words) = found else { return vec![] };
        let referred = self.references(words.end..self.clause(words.end).end, shown, false);
        if !referred.is_pointed {
            return vec![];
        }
        self.take(words);
        referred.items
    }

    /// "The Dell XPS 13", where the catalogue has none of those words.
    pub(super) fn strange_name(&mut self) -> Option<String> {
        let is_name = |run: &Range<usize>| {
            let mut letters = self.typed(run.clone()).chars();
            let is_capitalised =
                letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase);
            let is_numbered = run.len() > 1 && self.word(run.end - 1).contains(char::is_numeric);
            self.is(run.start.wrapping_sub(1), "the") && (is_capitalised || is_numbered)
        };
        let run = self.leftover_items().into_iter().find(is_name).filter(|_| !self.has("it|its|they|their"))?;
        self.take(run.clone());
        Some(wf_text::clip(self.typed(run), 120))
    }

    /// "The cheaper one", "which of the first two has more RAM": narrows `referred` to that one.
    pub(super) fn pick_extreme<'a>(&mut self, referred: &mut Referred<'a>, shown: &Shown<'a>) -> Option<Quality> {
        let is_graded = |it: &Quality| it.degree != Degree::Plain && self.is_free(it.items.start);
        let quality = self.all().filter_map(|at| self.quality(at)).find(is_graded)?;
        let (start, end) = (quality.items.start, quality.items.end);
        let is_one = self.is(end, "one|of|option") || quality.degree == Degree::Comparative && self.ends_clause(end);
        let is_the_one = self.is(start.wrapping_sub(1), "the") && is_one
            || self.find(0..start, "the one with|the one that").is_some();
        let is_of_all = self.has("you have|you got|youve got|you sell|in stock|overall")
            || matches!(self.kind(end), Kind::Known(Sense::Noun));
        // "Which is the cheapest?" asks of all that were found, unless some are being compared.
        let is_of_page = quality.degree == Degree::Comparative || shown.focus.len() > 1 || referred.items.len() > 1;
        let is_among = (is_the_one || self.has("which") && is_of_page) && !is_of_all
            || self.has("of those|of these|of them|of the two");
        let among = if referred.items.len() > 1 { &referred.items } else { shown.several() };
        let (item, _) =
            extreme(among, &self.facet(quality.field).name, quality.lean?).filter(|_| is_among && !self.has("than"))?;
        *referred = Referred { items: vec![item], is_pointed: true, ..Referred::default() };
        self.take(quality.items.clone());
        Some(quality)
    }

    /// What "cheaper" is cheaper than: the items that it names, the one in focus, or else all that were shown.
    pub(super) fn benchmark(&mut self, quality: &Quality, shown: &Shown<'_>) -> Option<Decimal> {
        let than = self.find(quality.items.end..self.items.len(), "than");
        // "The second one is too expensive" names it too.
        let within = than.map_or(self.all(), |it| it.end..self.clause(it.end).end);
        let named = self.references(within, shown, false).items;
        let among = [&named, &shown.focus, &shown.list].into_iter().find(|it| !it.is_empty())?;
        extreme(among, &self.facet(quality.field).name, quality.lean?).map(|it| it.1)
    }
}
