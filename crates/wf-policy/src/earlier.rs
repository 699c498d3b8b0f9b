//! A value outlives those that went into it. Once one of them has changed, its name means something else to the reader,
//! who would take a test of the new value for a test of the old.

use indexmap::IndexMap;
use wf_lang::Name;

use crate::claim::{Claim, Term, Test, Var};

/// Of pairs of names. Beyond it, anything may have changed.
const MAX_INPUTS: usize = 2_000;

/// For each name, and each that went into it on some path: whether the second may have changed since.
/// It is `None` if track of them has been lost.
#[derive(Clone)]
pub(crate) struct Inputs(Option<IndexMap<(Var, Var), bool>>);

impl Default for Inputs {
    fn default() -> Self {
        Self(Some(IndexMap::new()))
    }
}

impl Inputs {
    pub(crate) const UNKNOWN: Self = Self(None);

    /// True if that is news.
    fn insert(&mut self, pair: (Var, Var), has_changed: bool) -> bool {
        let Some(pairs) = &mut self.0 else { return false };
        if pairs.get(&pair).is_some_and(|known| *known || !has_changed) {
            return false;
        }
        pairs.insert(pair, has_changed);
        if pairs.len() > MAX_INPUTS {
            *self = Self::UNKNOWN;
        }
        true
    }

    pub(crate) fn add(&mut self, holder: &Var, value: &Term) {
        for input in value.vars() {
            self.insert((holder.clone(), input.clone()), input == holder);
        }
    }

    pub(crate) fn clear(&mut self, holder: &Var) {
        self.0.iter_mut().for_each(|pairs| pairs.retain(|pair, _| pair.0 != *holder));
    }

    pub(crate) fn note_change(&mut self, is_changed: &dyn Fn(&Var) -> bool) {
        for ((_, input), has_changed) in self.0.iter_mut().flatten() {
            *has_changed |= is_changed(input);
        }
    }

    /// Takes in another path's. True if that adds something.
    pub(crate) fn merge(&mut self, other: &Self) -> bool {
        let Some(pairs) = &other.0 else { return self.0.take().is_some() };
        let mut has_grown = false;
        for (pair, has_changed) in pairs {
            has_grown |= self.insert(pair.clone(), *has_changed);
        }
        has_grown
    }

    /// `origin`, which `holder` was given, with a name of its own for each value in it that may have changed since.
    pub(crate) fn dated(&self, holder: &Var, origin: &Term) -> Term {
        in_term(origin, &|var, noun| {
            let pair = (holder.clone(), var.clone());
            if self.0.as_ref().is_some_and(|pairs| pairs.get(&pair) != Some(&true)) {
                return Term::Var(pair.1, noun.clone());
            }
            match (var, &**noun) {
                (Var::Moving, "today") => Term::words("the date of an earlier step"),
                (Var::Moving, "now") => Term::words("the time of an earlier step"),
                (Var::Moving, _) => Term::words(format!("{noun} (as of an earlier step)")),
                _ => Term::Var(
                    Var::Earlier { of: pair.1.into(), holder: pair.0.into() },
                    noun.replacen("the ", "the earlier ", 1).into(),
                ),
            }
        })
    }
}

/// What takes the place of a name.
type Replace<'a> = &'a dyn Fn(&Var, &Name) -> Term;

fn in_term(term: &Term, replace: Replace<'_>) -> Term {
    let inner = |it: &Term| in_term(it, replace);
    match term {
        Term::Value(_) | Term::Words(_) => term.clone(),
        Term::Var(var, noun) => replace(var, noun),
        Term::Field(owner, field) => Term::Field(inner(owner).into(), field.clone()),
        Term::Record(fields) => Term::Record(fields.iter().map(|(name, it)| (name.clone(), inner(it))).collect()),
        Term::List(parts) => Term::List(parts.iter().map(inner).collect()),
        Term::Phrase(words, parts) => Term::Phrase(words, parts.iter().map(inner).collect()),
        Term::Clause(claim) => Term::Clause(in_claim(claim, replace)),
        Term::Truth(claim) => Term::Truth(in_claim(claim, replace)),
        Term::Cases(cases, otherwise) => Term::Cases(
            cases.iter().map(|(claim, it)| (in_claim(claim, replace), inner(it))).collect(),
            inner(otherwise).into(),
        ),
        Term::Defined(name, meaning) => Term::Defined(name.clone(), inner(meaning).into()),
    }
}

fn in_claim(claim: &Claim, replace: Replace<'_>) -> Claim {
    let (test, holds) = match claim {
        Claim::All(parts) => return Claim::All(parts.iter().map(|it| in_claim(it, replace)).collect()),
        Claim::Any(parts) => return Claim::Any(parts.iter().map(|it| in_claim(it, replace)).collect()),
        Claim::Test(test, holds) => (test, *holds),
    };
    let test = match &**test {
        Test::Relation(words, parts) => Test::Relation(*words, parts.iter().map(|it| in_term(it, replace)).collect()),
        Test::Each { how_many, element, list, body } => Test::Each {
            how_many: *how_many,
            element: element.clone(),
            list: in_term(list, replace),
            body: in_claim(body, replace),
        },
        Test::Agreed { .. } => return claim.clone(),
    };
    Claim::Test(test.into(), holds)
}
