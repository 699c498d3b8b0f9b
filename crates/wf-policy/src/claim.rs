//! Conditions and the values that they speak of. Each "not" stands on a single test, so that none has a scope to misread.

use std::rc::Rc;

use wf_lang::{Name, StateId, Value};

/// One run of a flow, by the states that led to it. Rules have frames too, for what they are `given`.
pub(crate) type Frame = usize;

/// Something whose value can change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Var {
    Local(Frame, Name),
    Session(Name),
    /// The date, the time, or a list of earlier calls.
    Moving,
    /// What `of` was when it went into `holder`. Only explanations speak of it.
    Earlier {
        of: Rc<Var>,
        holder: Rc<Var>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Value(Value),
    /// With what it is called: "the order".
    Var(Var, Name),
    /// Words that need no explanation: "that item".
    Words(Name),
    Field(Rc<Term>, Name),
    Record(Rc<[(Name, Term)]>),
    List(Rc<[Term]>),
    /// Words with `{0}`, `{1}`… for its parts.
    Phrase(&'static str, Rc<[Term]>),
    /// A condition as a part of a phrase.
    Clause(Claim),
    /// A condition as a value.
    Truth(Claim),
    /// The value of the first case that holds, or else the last term.
    Cases(Rc<[(Claim, Term)]>, Rc<Term>),
    /// A use of a table or a function: what it is called, and its meaning.
    Defined(Name, Rc<Term>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Claim {
    /// With whether it holds.
    Test(Rc<Test>, bool),
    All(Rc<[Claim]>),
    Any(Rc<[Claim]>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    /// The words for when it holds and for when it does not, as in a [`Term::Phrase`].
    Relation([&'static str; 2], Vec<Term>),
    /// `body` holds of so many elements of `list`.
    Each { how_many: HowMany, element: Name, list: Term, body: Claim },
    /// Consent to a call, whose arguments read `reads`.
    Agreed { call: (Frame, StateId), party: String, words: String, reads: Vec<Var> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HowMany {
    All,
    Some,
    AtMost(i64),
}

/// A term or a test, while going through a larger one.
enum Part<'a> {
    Term(&'a Term),
    Claim(&'a Claim),
}

impl<'a> Part<'a> {
    /// It and all that is in it.
    fn walk(self) -> impl Iterator<Item = Part<'a>> {
        let mut open = vec![self];
        std::iter::from_fn(move || {
            let part = open.pop()?;
            match part {
                Part::Term(Term::Value(_) | Term::Var(..) | Term::Words(_)) => {}
                Part::Term(Term::Field(inner, _) | Term::Defined(_, inner)) => open.push(Part::Term(inner)),
                Part::Term(Term::Record(fields)) => open.extend(fields.iter().map(|it| Part::Term(&it.1))),
                Part::Term(Term::List(parts) | Term::Phrase(_, parts)) => open.extend(parts.iter().map(Part::Term)),
                Part::Term(Term::Clause(claim) | Term::Truth(claim)) => open.push(Part::Claim(claim)),
                Part::Term(Term::Cases(cases, otherwise)) => {
                    open.extend(cases.iter().flat_map(|(claim, term)| [Part::Claim(claim), Part::Term(term)]));
                    open.push(Part::Term(otherwise));
                }
                Part::Claim(Claim::All(parts) | Claim::Any(parts)) => open.extend(parts.iter().map(Part::Claim)),
                Part::Claim(Claim::Test(test, _)) => match &**test {
                    Test::Relation(_, parts) => open.extend(parts.iter().map(Part::Term)),
                    Test::Each { list, body, .. } => open.extend([Part::Term(list), Part::Claim(body)]),
                    Test::Agreed { .. } => {}
                },
            }
            Some(part)
        })
    }

    fn reads(self, is_it: &dyn Fn(&Var) -> bool) -> bool {
        self.walk().any(|part| match part {
            Part::Term(Term::Var(var, _)) => is_it(var),
            Part::Claim(Claim::Test(test, _)) => {
                matches!(&**test, Test::Agreed { reads, .. } if reads.iter().any(is_it))
            }
            _ => false,
        })
    }
}

impl Term {
    pub(crate) fn phrase<const N: usize>(words: &'static str, parts: [Term; N]) -> Self {
        Self::Phrase(words, parts.into())
    }

    pub(crate) fn words(words: impl AsRef<str>) -> Self {
        Self::Words(words.as_ref().into())
    }

    pub(crate) fn reads(&self, is_it: &dyn Fn(&Var) -> bool) -> bool {
        Part::Term(self).reads(is_it)
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = &Var> {
        Part::Term(self)
            .walk()
            .filter_map(|part| if let Part::Term(Term::Var(var, _)) = part { Some(var) } else { None })
    }

    pub(crate) fn is_larger_than(&self, parts: usize) -> bool {
        Part::Term(self).walk().nth(parts).is_some()
    }
}

impl Claim {
    pub(crate) fn constant(holds: bool) -> Self {
        if holds { Self::All([].into()) } else { Self::Any([].into()) }
    }

    pub(crate) fn relation<const N: usize>(words: [&'static str; 2], parts: [Term; N]) -> Self {
        Self::Test(Test::Relation(words, parts.into()).into(), true)
    }

    pub(crate) fn negated(&self) -> Self {
        match self {
            Self::Test(test, holds) => Self::Test(test.clone(), !holds),
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
        }
    }

    /// What all has to hold for it to.
    pub(crate) fn conjuncts(&self) -> &[Claim] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub(crate) fn alternatives(&self) -> &[Claim] {
        if let Self::Any(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub(crate) fn all(claims: impl IntoIterator<Item = Claim>) -> Self {
        let parts = distinct(claims, Self::conjuncts);
        match &parts[..] {
            [only] => only.clone(),
            _ if parts.contains(&Self::constant(false)) => Self::constant(false),
            _ => Self::All(parts.into()),
        }
    }

    pub(crate) fn any(claims: impl IntoIterator<Item = Claim>) -> Self {
        let parts = distinct(claims, Self::alternatives);
        match &parts[..] {
            [only] => only.clone(),
            _ if parts.contains(&Self::constant(true)) => Self::constant(true),
            _ => Self::Any(parts.into()),
        }
    }

    /// As [`Self::any`], in fewer words: "small, or large and approved" is "small, or approved".
    pub(crate) fn any_shortened(claims: impl IntoIterator<Item = Claim>) -> Self {
        let mut whole = Self::any(claims);
        while let Self::Any(parts) = &whole {
            let implies = |one: &Claim, other: &Claim| other.conjuncts().iter().all(|it| one.conjuncts().contains(it));
            // Of two that say the same in another order, the first stays.
            let is_covered = |at: usize, part: &Claim| {
                let covers = |(other_at, other)| implies(part, other) && (other_at < at || !implies(other, part));
                parts.iter().enumerate().any(covers)
            };
            // Where something is an alternative by itself, the others need not say that it fails.
            let is_needless = |it: &&Claim| parts.contains(&it.negated());
            let trimmed = |part: &Claim| Self::all(part.conjuncts().iter().filter(|it| !is_needless(it)).cloned());
            let kept = parts.iter().enumerate().filter(|(at, part)| !is_covered(*at, part));
            let shorter = Self::any(kept.map(|(_, part)| trimmed(part)));
            if shorter == whole {
                break;
            }
            whole = shorter;
        }
        whole
    }

    /// What is still known to hold if nothing is known of some of its tests.
    pub(crate) fn without(&self, is_lost: &dyn Fn(&Claim) -> bool) -> Self {
        match self {
            Self::Test(..) if is_lost(self) => Self::constant(true),
            Self::Test(..) => self.clone(),
            Self::All(parts) => Self::all(parts.iter().map(|it| it.without(is_lost))),
            Self::Any(parts) => {
                let left: Rc<[Claim]> = parts.iter().map(|it| it.without(is_lost)).collect();
                if left == *parts { self.clone() } else { Self::any_shortened(left.iter().cloned()) }
            }
        }
    }

    pub(crate) fn reads(&self, is_it: &dyn Fn(&Var) -> bool) -> bool {
        Part::Claim(self).reads(is_it)
    }

    pub(crate) fn is_larger_than(&self, parts: usize) -> bool {
        Part::Claim(self).walk().nth(parts).is_some()
    }

    /// The call and the party, if it is a consent.
    pub(crate) fn consent(&self) -> Option<((Frame, StateId), &str)> {
        let Self::Test(test, _) = self else { return None };
        if let Test::Agreed { call, party, .. } = &**test { Some((*call, party)) } else { None }
    }
}

fn distinct(claims: impl IntoIterator<Item = Claim>, parts_of: fn(&Claim) -> &[Claim]) -> Vec<Claim> {
    let mut all = Vec::new();
    for claim in claims {
        for part in parts_of(&claim) {
            if !all.contains(part) {
                all.push(part.clone());
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

    use super::*;

    #[derive(Clone, Debug)]
    enum Formula {
        Bit(i64),
        Not(Box<Formula>),
        All(Vec<Formula>),
        Any(Vec<Formula>),
    }

    fn bit(number: i64) -> Claim {
        Claim::relation(["set", "clear"], [Term::Value(Value::Int(number))])
    }

    impl Formula {
        fn holds(&self, bits: i64) -> bool {
            match self {
                Self::Bit(number) => bits >> number & 1 == 1,
                Self::Not(inner) => !inner.holds(bits),
                Self::All(parts) => parts.iter().all(|it| it.holds(bits)),
                Self::Any(parts) => parts.iter().any(|it| it.holds(bits)),
            }
        }

        fn claim(&self) -> Claim {
            match self {
                Self::Bit(number) => bit(*number),
                Self::Not(inner) => inner.claim().negated(),
                Self::All(parts) => Claim::all(parts.iter().map(Self::claim)),
                Self::Any(parts) => Claim::any_shortened(parts.iter().map(Self::claim)),
            }
        }
    }

    fn holds(claim: &Claim, bits: i64) -> bool {
        match claim {
            Claim::All(parts) => parts.iter().all(|it| holds(it, bits)),
            Claim::Any(parts) => parts.iter().any(|it| holds(it, bits)),
            test => {
                (0..4).any(|number| *test == if bits >> number & 1 == 1 { bit(number) } else { bit(number).negated() })
            }
        }
    }

    #[test]
    fn shortening_keeps_the_meaning_and_forgetting_only_weakens_it() {
        let formulas = (0..4i64).prop_map(Formula::Bit).prop_recursive(5, 40, 4, |inner| {
            let parts = prop::collection::vec(inner.clone(), 0..4);
            let not = inner.prop_map(|it| Formula::Not(it.into()));
            prop_oneof![not, parts.clone().prop_map(Formula::All), parts.prop_map(Formula::Any)]
        });
        let config = Config { cases: 2000, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let result = runner.run(&formulas, |formula| {
            let claim = formula.claim();
            let left = claim.without(&|it| *it == bit(0) || *it == bit(0).negated());
            for bits in 0..16 {
                prop_assert_eq!(holds(&claim, bits), formula.holds(bits));
                prop_assert!(!formula.holds(bits) || holds(&left, bits) && holds(&left, bits ^ 1));
            }
            Ok(())
        });
        result.unwrap();
    }
}
