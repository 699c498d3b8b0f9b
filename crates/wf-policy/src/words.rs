//! Claims and terms in English. How "and" and "or" group is shown by nested lists, and within a line by brackets.

use indexmap::IndexMap;
use wf_lang::{Name, Value, Workflow};

use crate::claim::{Claim, HowMany, Term, Test, Var};

use crate::glossary::RETURNED;
use crate::markdown::Item;

use crate::meaning::ENTRY_FROM;
use crate::nouns;

const ALL_HOLD: &str = "all of these hold";
const ONE_HOLDS: &str = "at least one of these holds";

/// Remembers the names that it has used, so that each is explained, and no two values share one.
pub(crate) struct Words<'a> {
    pub(crate) workflow: &'a Workflow,
    /// Each [`Term::Var`] and [`Term::Defined`], with its noun before and after numbering.
    pub(crate) named: IndexMap<Term, (Name, String)>,
}

/// How much of a term's words could be taken to belong to what stands beside them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Extent {
    /// "the order’s total"
    Name,
    /// "the sum of the prices"
    Closed,
    /// "the price times 2"
    Operation,
    /// "each item for which …"
    Open,
}

fn extent(term: &Term) -> Extent {
    match term {
        Term::Value(Value::Record(_) | Value::List(_)) => Extent::Open,
        Term::Value(_) | Term::Var(..) | Term::Words(_) | Term::Defined(..) => Extent::Name,
        Term::Field(owner, _) if extent(owner) == Extent::Name => Extent::Name,
        Term::Field(..) | Term::List(_) => Extent::Closed,
        Term::Phrase(words, parts) if words.contains(',') || matches!(parts.last(), Some(Term::Clause(_))) => {
            Extent::Open
        }
        Term::Phrase(words, parts) if parts.len() == 1 && words.ends_with(" {0}") => Extent::Closed,
        Term::Phrase("{0} in {1}" | "each {0} in {1}" | RETURNED | ENTRY_FROM, _) => Extent::Closed,
        Term::Phrase(..) => Extent::Operation,
        Term::Record(_) | Term::Clause(_) | Term::Truth(_) | Term::Cases(..) => Extent::Open,
    }
}

/// In one pass, since a part may hold a `{0}` of the author's.
fn filled(words: &str, mut part: impl FnMut(usize, bool) -> String) -> String {
    let mut pieces = words.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let Some((number, after)) = pieces.next().and_then(|it| it.split_once('}')) {
        let is_last = after.is_empty() && words.ends_with(&format!("{{{number}}}"));
        text += &part(number.parse().unwrap_or_default(), is_last);
        text += after;
    }
    text
}

/// "a, b and c"
pub(crate) fn listed(parts: &[impl AsRef<str>], last: &str) -> String {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    match parts.split_last() {
        Some((end, others @ [_, ..])) => format!("{} {last} {end}", others.join(", ")),
        _ => parts.concat(),
    }
}

fn is_simple(claim: &Claim) -> bool {
    matches!(claim, Claim::Test(test, _) if !matches!(**test, Test::Each { .. }))
}

impl<'a> Words<'a> {
    pub(crate) fn new(workflow: &'a Workflow) -> Self {
        Self { workflow, named: IndexMap::new() }
    }

    fn name(&mut self, term: &Term, noun: Name) -> String {
        if let Some((_, known)) = self.named.get(term) {
            return known.clone();
        }
        let numbered = match self.named.values().filter(|it| it.0 == noun).count() {
            0 => noun.to_string(),
            earlier => format!("{noun} no. {}", earlier + 1),
        };
        self.named.insert(term.clone(), (noun, numbered.clone()));
        numbered
    }

    fn bracketed_from(&mut self, limit: Extent, term: &Term) -> String {
        let text = self.term(term);
        if extent(term) >= limit { format!("({text})") } else { text }
    }

    pub(crate) fn term(&mut self, term: &Term) -> String {
        match term {
            Term::Value(Value::None) => "nothing".into(),
            Term::Value(Value::Text(text)) if text.is_empty() => "an empty text".into(),
            Term::Value(Value::Text(text)) if **text == *" " => "a space".into(),
            Term::Value(Value::Text(text)) => format!("“{text}”"),
            Term::Value(value) => value.display(self.workflow.currency),
            Term::Words(words) | Term::Var(Var::Moving, words) => words.to_string(),
            Term::Var(_, noun) | Term::Defined(noun, _) => self.name(term, noun.clone()),
            Term::Field(owner, field) if extent(owner) == Extent::Name => {
                format!("{}’s {}", self.term(owner), nouns::of_field(field))
            }
            Term::Field(owner, field) => {
                format!("the {} of {}", nouns::of_field(field), self.bracketed_from(Extent::Operation, owner))
            }
            Term::Record(fields) => {
                let field = |(name, value): &(Name, Term)| {
                    format!("{} as {}", self.bracketed_from(Extent::Operation, value), nouns::quoted(name))
                };
                format!("a record with {}", listed(&fields.iter().map(field).collect::<Vec<_>>(), "and"))
            }
            Term::List(parts) if parts.is_empty() => "an empty list".into(),
            Term::List(parts) => {
                let parts: Vec<_> = parts.iter().map(|it| self.bracketed_from(Extent::Operation, it)).collect();
                if let [only] = &parts[..] {
                    format!("a list of just {only}")
                } else {
                    format!("({})", parts.join(", "))
                }
            }
            Term::Phrase(words, parts) => filled(words, |at, _| match parts.get(at) {
                Some(Term::Clause(each @ Claim::Test(..))) if !is_simple(each) => format!("({})", self.sentence(each)),
                Some(Term::Clause(claim)) => self.sentence(claim),
                // "The negative of a plus b" would be read as that of the sum.
                Some(part @ Term::Phrase(..)) if at == 0 && words.starts_with("{0} ") => {
                    self.bracketed_from(Extent::Closed, part)
                }
                Some(part) => self.bracketed_from(Extent::Operation, part),
                None => String::new(),
            }),
            Term::Clause(claim) => self.sentence(claim),
            Term::Truth(claim) => format!("whether {}", self.sentence(claim)),
            Term::Cases(cases, otherwise) => {
                let cases: Vec<_> = cases.iter().map(|it| self.case(it)).collect();
                format!("{}; otherwise {}", cases.join("; otherwise "), self.bracketed_from(Extent::Open, otherwise))
            }
        }
    }

    pub(crate) fn case(&mut self, (claim, value): &(Claim, Term)) -> String {
        format!("{} if {}", self.bracketed_from(Extent::Open, value), self.sentence(claim))
    }

    /// What comes before the condition on each element, and that condition.
    fn each(&mut self, test: &Test, holds: bool) -> Option<(String, Claim)> {
        let Test::Each { how_many, element, list, body } = test else { return None };
        let list = self.bracketed_from(Extent::Operation, list);
        let elements = |count: i64| {
            if count == 1 { format!("one {element}") } else { format!("{count} {}", nouns::plural(element)) }
        };
        let (quantity, body) = match (*how_many, holds) {
            (HowMany::All, true) => (format!("every {element}"), body.clone()),
            (HowMany::All, false) => (format!("at least one {element}"), body.negated()),
            (HowMany::Some, true) => (format!("at least one {element}"), body.clone()),
            (HowMany::Some, false) => (format!("every {element}"), body.negated()),
            (HowMany::AtMost(count), true) => (format!("at most {}", elements(count)), body.clone()),
            (HowMany::AtMost(count), false) => (format!("more than {}", elements(count)), body.clone()),
        };
        Some((format!("for {quantity} in {list}"), body))
    }

    /// `ends_line` if nothing can follow, so that its last part needs no brackets.
    fn test(&mut self, test: &Test, holds: bool, ends_line: bool) -> String {
        match test {
            Test::Relation(words, parts) => filled(words[usize::from(!holds)], |at, is_last| match parts.get(at) {
                Some(part) if is_last && ends_line => self.term(part),
                Some(part) => self.bracketed_from(Extent::Open, part),
                None => String::new(),
            }),
            Test::Agreed { party, words, .. } => format!("{party} {words}"),
            Test::Each { .. } => self
                .each(test, holds)
                .map(|(lead, body)| format!("{lead}: {}", self.sentence(&body)))
                .unwrap_or_default(),
        }
    }

    /// On one line.
    pub(crate) fn sentence(&mut self, claim: &Claim) -> String {
        let mut joined = |parts: &[Claim], between: &str| {
            let part = |it| if is_simple(it) { self.sentence(it) } else { format!("({})", self.sentence(it)) };
            parts.iter().map(part).collect::<Vec<_>>().join(between)
        };
        match claim {
            Claim::All(parts) if parts.is_empty() => "this is always so".into(),
            Claim::Any(parts) if parts.is_empty() => "this is never so".into(),
            Claim::All(parts) => joined(parts, ", and "),
            Claim::Any(parts) => joined(parts, ", or "),
            Claim::Test(test, holds) => self.test(test, *holds, false),
        }
    }

    fn group(&mut self, lead: &str, parts: &[Claim]) -> Item {
        Item::group(lead, parts.iter().map(|it| self.item(it)).collect())
    }

    pub(crate) fn item(&mut self, claim: &Claim) -> Item {
        match claim {
            Claim::All(parts) | Claim::Any(parts) if parts.is_empty() => Item::sentence(&self.sentence(claim)),
            Claim::All(parts) => self.group(ALL_HOLD, parts),
            Claim::Any(parts) => self.group(ONE_HOLDS, parts),
            Claim::Test(test, holds) => match self.each(test, *holds) {
                Some((lead, body)) if is_simple(&body) => Item::sentence(&format!("{lead}: {}", self.sentence(&body))),
                Some((lead, Claim::All(parts))) if !parts.is_empty() => {
                    self.group(&format!("{lead}, {ALL_HOLD}"), &parts)
                }
                Some((lead, Claim::Any(parts))) if !parts.is_empty() => {
                    self.group(&format!("{lead}, {ONE_HOLDS}"), &parts)
                }
                Some((lead, body)) => Item::group(&lead, vec![self.item(&body)]),
                None => Item::sentence(&self.test(test, *holds, true)),
            },
        }
    }
}
