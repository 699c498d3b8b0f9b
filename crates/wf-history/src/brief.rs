//! What tells one session from another in a list: whose it is, what was said last, and how long it has waited.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Event, Kind, Operation};

use crate::mask::Secrets;
use crate::{Exchange, Recording, Sight, Speaker};

const MAX_CHARS: usize = 200;
const MAX_CUSTOMER_VALUES: usize = 3;
/// Of a long text, this many words are shown before the one that matches.
const WORDS_BEFORE: usize = 6;

/// Its texts are masked, and cut to 200 characters.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    /// The values that are marked `customer`, in lower case. None that is sensitive.
    pub customer: Vec<String>,
    /// The workflow has accepted them. Otherwise they are only what the user claims.
    pub customer_checked: bool,
    /// While the session is with a person, the workflow's own words do not count.
    pub last: Option<Said>,
    #[serde(flatten)]
    pub wait: Wait,
    /// Why it is with a person.
    pub handoff: Option<String>,
    /// In a search, the text that has the most of its words.
    pub matched: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Said {
    pub from: Speaker,
    pub text: String,
}

/// They sort in the order in which operators should take them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Wait {
    /// A person has replied, and the user has not written since.
    pub answered: bool,
    /// When the oldest request was made. With a person: the handoff, their latest reply, or the user's first message
    /// after that. Null if no operator is needed.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Who has replied last since the handoff.
    pub taken_by: Option<String>,
}

fn cut(text: &str) -> String {
    // The mark of the cut is a character too.
    wf_text::clip(text, MAX_CHARS - 1)
}

/// Phones type one apostrophe, and keyboards another.
pub fn folded(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// The turns since the handoff, with that one. None unless the session is with a person.
fn with_person(turns: &[Exchange]) -> &[Exchange] {
    let is_with_person = turns.last().is_some_and(|it| it.turn.expects.kind == Kind::Person);
    let handoff = turns.iter().rposition(|it| it.turn.handoff.is_some()).filter(|_| is_with_person);
    handoff.map_or(&[], |at| &turns[at..])
}

/// While the session is with a person: the summary that it was handed over with.
pub(crate) fn handoff(turns: &[Exchange]) -> Option<&str> {
    with_person(turns).first()?.turn.handoff.as_deref()
}

fn wait(turns: &[Exchange]) -> Wait {
    let mut wait = Wait::default();
    for Exchange { at, input, turn, .. } in with_person(turns) {
        match input {
            Some(Event::Operation { operation: Operation::Reply(_), by, .. }) => {
                wait = Wait { answered: true, since: *at, taken_by: Some(by.clone()) };
            }
            Some(Event::Message { .. }) if wait.answered => (wait.answered, wait.since) = (false, *at),
            _ if turn.handoff.is_some() => wait.since = *at,
            _ => {}
        }
    }
    let pending = turns.last().map_or(&[][..], |it| &it.turn.requests);
    let has_one = |it: &&Exchange| it.turn.requests.iter().any(|it| pending.iter().any(|own| own.id == it.id));
    match turns.iter().find(has_one) {
        Some(first) => Wait { answered: false, since: first.at, ..wait },
        None => wait,
    }
}

fn last_said(turns: &[Exchange]) -> Option<Said> {
    let is_with_person = !with_person(turns).is_empty();
    turns.iter().rev().find_map(|Exchange { input, turn, .. }| {
        let (from, text) = match (turn.say.last(), input) {
            (Some(text), _) if turn.from_person => (Speaker::Person, text),
            (Some(text), _) if !is_with_person => (Speaker::Wf, text),
            (_, Some(Event::Message { text, .. })) => (Speaker::User, text),
            _ => return None,
        };
        Some(Said { from, text: cut(text) })
    })
}

/// `phrases` are [`folded`]. Of texts that have as many, the longest shows most of what it was about.
fn best_match(texts: &BTreeSet<String>, phrases: &[String]) -> Option<String> {
    let hits = |text: &str| {
        let text = folded(text);
        phrases.iter().filter(|it| text.contains(*it)).count()
    };
    let best = texts.iter().filter(|it| hits(it) > 0).max_by_key(|it| (hits(it), it.len()))?;
    let words: Vec<&str> = best.split_whitespace().collect();
    let first = words.iter().position(|it| hits(it) > 0).unwrap_or(0).saturating_sub(WORDS_BEFORE);
    Some(cut(&format!("{}{}", if first > 0 { "…" } else { "" }, words[first..].join(" "))))
}

impl Recording {
    /// `phrases` are those of a search, [`folded`].
    pub fn brief(&self, phrases: &[String]) -> Brief {
        let secrets = self.secrets(Sight::Masked, None);
        let masked = self.clone().masked_by(&secrets);
        let mut turns = masked.exchanges_for_operators();
        // A turn that is under way does not tell where the session stands.
        turns.pop_if(|it| it.turn.slots.is_none());
        let (customer, customer_checked) = self.shown_customer(&secrets);
        Brief {
            customer,
            customer_checked,
            last: last_said(&turns),
            wait: wait(&turns),
            handoff: handoff(&turns).map(cut),
            matched: if phrases.is_empty() { None } else { best_match(&masked.texts_as_they_stand(), phrases) },
        }
    }

    /// It has nothing that could be sensitive, and so takes much less work than the [`brief`](Self::brief).
    pub fn wait(&self) -> Wait {
        wait(&self.exchanges())
    }

    /// With whether it was accepted.
    fn shown_customer(&self, secrets: &Secrets) -> (Vec<String>, bool) {
        let (names, customers) = (self.customer_names(), self.customers().unwrap_or_default());
        let hidden: BTreeSet<_> = names.iter().filter(|it| secrets.is_named(it)).collect();
        let accepted = customers.accepted(&hidden);
        let is_checked = !accepted.is_empty();
        // What was only claimed is not kept by name, so any of it may be a hidden name's.
        let values = if is_checked || !hidden.is_empty() { accepted } else { customers.seen().iter().collect() };
        let shown = |value: &String| {
            let mut value = value.clone();
            secrets.prose(&mut value);
            cut(&value)
        };
        (values.into_iter().take(MAX_CUSTOMER_VALUES).map(shown).collect(), is_checked)
    }
}
