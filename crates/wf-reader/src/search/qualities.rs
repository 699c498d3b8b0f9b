//! What a request asks for without a number: "cheap", "a bigger screen", "the lightest", "any brand".

use wf_lang::Type;
use wf_lang::catalogue::{Criterion, Lean};

use super::edit::Edit;
use super::english::{Degree, INDIFFERENCE, NEEDLESS, REMOVALS, grade};
use super::glossary::Sense;
use super::references::Shown;
use super::sentence::{Kind, Sentence};
use super::terms::Attitude;

/// Between a field and the word that grades it.
const INTENSIFIERS: &str = "of|a|an|the|amount|really|very|pretty|fairly|super|lasting|-|possible|is|be|should|must|that|lasts|last|to|has|needs|with|for";
const LIMITS: &str =
    "limit|limits|filter|requirement|requirements|restriction|cap|preference|constraint|thing|minimum|maximum";

/// A side of a field, with the items that ask for it. A field that is not a number has no side.
#[derive(Clone)]
pub(super) struct Quality {
    pub(super) field: usize,
    pub(super) lean: Option<Lean>,
    pub(super) degree: Degree,
    pub(super) items: std::ops::Range<usize>,
}

fn lean_of(criterion: &Criterion) -> Option<Lean> {
    if let Criterion::Within(interval) = criterion { interval.lean() } else { None }
}

impl Sentence<'_> {
    pub(super) fn quality(&self, at: usize) -> Option<Quality> {
        let (field, lean, degree) = match self.kind(at) {
            Kind::Known(Sense::Field(field)) => return self.graded(*field, at),
            Kind::Known(Sense::Adjective(field, lean, degree)) => (*field, Some(*lean), *degree),
            Kind::Known(Sense::Vague(meanings)) => {
                meanings.first().map(|(field, it)| (*field, lean_of(it), Degree::Plain))?
            }
            Kind::Known(Sense::Ranking(name)) => match self.catalogue.rankings.get(name)?.weights.as_slice() {
                [(field, weight)] => {
                    let lean = if weight.is_sign_negative() { Lean::Low } else { Lean::High };
                    (self.catalogue.fields.get_index_of(field)?, Some(lean), Degree::Superlative)
                }
                _ => return None,
            },
            _ => return None,
        };
        let (before, opposite) = (at.wrapping_sub(1), lean.map(Lean::opposite));
        let is_negated = self.find(at.saturating_sub(5)..at, "not|nothing|isnt|dont|no").is_some();
        let (lean, degree, start) = match self.word(before) {
            _ if degree != Degree::Plain || lean.is_none() => (lean, degree, at),
            "more" => (lean, Degree::Comparative, before),
            "less" => (opposite, Degree::Comparative, before),
            "too" if !is_negated => (opposite, Degree::Comparative, before),
            "most" => (lean, Degree::Superlative, before),
            "least" => (opposite, Degree::Superlative, before),
            "as" if self.phrase_at(at + 1, "as possible").is_some() => (lean, Degree::Superlative, before),
            _ => (lean, degree, at),
        };
        Some(Quality { field, lean, degree, items: start..at + 1 })
    }

    /// "Lots of RAM", "a battery that is good".
    fn graded(&self, field: usize, at: usize) -> Option<Quality> {
        let facet = self.facet(field);
        let beyond = |places: &mut dyn Iterator<Item = usize>| {
            places.take(4).find(|at| !self.is(*at, INTENSIFIERS)).filter(|at| self.is_free(*at))
        };
        let before = beyond(&mut (0..at).rev()).filter(|place| grade(self.word(*place)).is_some());
        let after = beyond(&mut (at + 1..))
            .filter(|place| self.ends_clause(place + 1) || self.is(place + 1, "and|please|first"));
        let place = before.or(after)?;
        let (lean, degree) = grade(self.word(place))?;
        // A good screen is not a size.
        let lean = lean.or(facet.prefer).filter(|_| facet.bounds().is_some());
        (lean.is_some() || facet.bounds().is_none()).then(|| Quality {
            field,
            lean,
            degree,
            items: place.min(at)..place.max(at) + 1,
        })
    }

    /// The first vague word of the field that points this way.
    fn meaning(&self, field: usize, lean: Option<Lean>) -> Option<Criterion> {
        self.facet(field).words.iter().map(|it| &it.1).find(|it| lean_of(it) == lean).cloned()
    }

    pub(super) fn read_qualities(&mut self, edit: &mut Edit, shown: &Shown<'_>) {
        self.all().for_each(|at| self.read_removal(at, edit));
        // Fields first, so that the "best" of "best battery" is not taken for a ranking.
        let (fields, others): (Vec<_>, Vec<_>) = self.all().partition(|at| self.field_at(*at).is_some());
        for at in fields.into_iter().chain(others) {
            match (self.kind(at).clone(), self.quality(at)) {
                _ if !self.is_free(at) => {}
                (Kind::Known(Sense::Ranking(name)), _) => {
                    edit.rank(name);
                    self.take(at..at + 1);
                }
                (_, Some(quality)) => self.read_quality(at, quality, edit, shown),
                (Kind::Known(Sense::Field(field)), None) => self.read_bare_field(at, field, edit),
                _ => {}
            }
        }
    }

    /// "Any brand", "forget the budget", "weight doesn't matter".
    fn read_removal(&mut self, at: usize, edit: &mut Edit) {
        let Some(index) = self.field_at(at).or(self.quality(at).map(|it| it.field)).filter(|_| self.is_free(at)) else {
            return;
        };
        let (field, clause) = (self.facet(index), self.clause(at));
        let is_between = |at: &usize| {
            self.is(*at, "the|my|that|about|of|on|with|what|which|and|or|long|big|much|how")
                || self.field_at(*at).is_some()
        };
        let start = (clause.start..at).rev().take_while(is_between).last().unwrap_or(at);
        // "No budget" lifts a limit. "No HDD" asks for something, though the word is one for storage.
        let is_unlimited = self.is(start.wrapping_sub(1), "no|without")
            && (field.is_money() || self.phrase_at(at + 1, LIMITS).is_some());
        let before = self
            .phrase_before(start, REMOVALS)
            .or(self.phrase_before(start, "no limit|no cap|no max|no minimum"))
            .or(self.phrase_before(start, NEEDLESS).filter(|_| self.field_at(at).is_some()))
            .or(is_unlimited.then(|| start - 1));
        // "Any cheap ones?" asks for them.
        let before = before.filter(|start| {
            self.field_at(at).is_some() && self.quality(at).is_none() || !self.is(*start, "any|all|whatever|no|without")
        });
        let after = self.find(at + 1..clause.end.min(at + 5), INDIFFERENCE);
        if before.is_some() || after.is_some() {
            (!edit.has_touched(field)).then(|| edit.set(field, None));
            let end = self.phrase_at(at + 1, LIMITS).unwrap_or(at + 1);
            self.take(before.unwrap_or(at)..after.map_or(end, |it| it.end));
        }
    }

    fn read_quality(&mut self, at: usize, quality: Quality, edit: &mut Edit, shown: &Shown<'_>) {
        let (Quality { field: index, lean, degree, items }, facet) = (quality.clone(), self.facet(quality.field));
        let plain = |this: &Self, lean| this.meaning(index, lean).map(|it| vec![(index, it)]);
        let meanings = match (degree, lean, self.attitude(items.start)) {
            (_, _, Attitude::Needless) => return (edit.set(facet, None), self.take(items)).1,
            (Degree::Superlative, Some(lean), Attitude::Wanted) => {
                return (edit.rank(lean.ranking(&facet.name)), self.take(items)).1;
            }
            (Degree::Comparative, Some(lean), Attitude::Wanted) if !edit.has_touched(facet) => {
                let limit = || edit.interval(facet).and_then(|it| it.ends().into_iter().flatten().next());
                match self.benchmark(&quality, shown).or_else(limit) {
                    Some(value) => {
                        return (edit.go_beyond(facet, lean, value), self.take(items)).1;
                    }
                    None => plain(self, Some(lean)),
                }
            }
            (_, None, Attitude::Unwanted) => {
                let own = if let Kind::Known(Sense::Vague(meanings)) = self.kind(at) {
                    Some(meanings.clone())
                } else {
                    plain(self, None)
                };
                own.map(|all| all.into_iter().map(|(field, it)| (field, opposite(it))).collect())
            }
            (_, Some(lean), Attitude::Unwanted) => plain(self, Some(lean.opposite())),
            _ if let Kind::Known(Sense::Vague(meanings)) = self.kind(at) => Some(meanings.clone()),
            _ => plain(self, lean),
        };
        if meanings.is_some() || edit.has_touched(facet) {
            meanings.iter().flatten().for_each(|(field, meaning)| edit.mean(self.facet(*field), meaning));
            self.take(items);
        }
    }

    /// "Furnished", "no pets", "with a graphics card", "sorted by price".
    fn read_bare_field(&mut self, at: usize, index: usize, edit: &mut Edit) {
        let field = self.facet(index);
        if field.bounds().is_some() && self.is(at.wrapping_sub(1), "by") {
            let stated = [
                ("low to high|ascending|lowest first", Lean::Low),
                ("high to low|descending|highest first", Lean::High),
            ];
            let stated = stated.into_iter().find_map(|(words, lean)| Some((self.find(self.all(), words)?, lean)));
            stated.iter().for_each(|it| self.take(it.0.clone()));
            edit.rank(stated.map(|it| it.1).or(field.prefer).unwrap_or(Lean::High).ranking(&field.name));
        } else if field.bounds().is_some() && self.is(at.wrapping_sub(1), "no|not|without") {
            return;
        } else if !edit.has_touched(field) {
            let meaning = if field.ty == Type::Bool { Some(Criterion::Is(true)) } else { self.meaning(index, None) };
            let Some(meaning) = meaning.filter(|_| field.bounds().is_none()) else { return };
            match self.attitude(at) {
                Attitude::Wanted => edit.mean(field, &meaning),
                Attitude::Unwanted => edit.set(field, Some(opposite(meaning))),
                Attitude::Needless => edit.set(field, None),
            }
        }
        self.take(at..at + 1);
    }
}

fn opposite(criterion: Criterion) -> Criterion {
    match criterion {
        Criterion::Text { any, none } => Criterion::Text { any: none, none: any },
        Criterion::Is(wanted) => Criterion::Is(!wanted),
        within @ Criterion::Within(_) => within,
    }
}
