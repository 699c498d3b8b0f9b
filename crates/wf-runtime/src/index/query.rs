//! What to look for, in a segment or in a session that no segment has.

use std::collections::HashSet;

use wf_store::Record;

use super::segment::Page;
use super::terms::{
    self, FILING_BYTES, FORK, HOUR, MARKS, MEMORY, TAGS, UNKNOWN, clipped, each_term, each_word, page_of,
};
use crate::Error;
use crate::list::escaped;
use crate::parts::Parts;

/// Further words would narrow a search little, and each is a page of every segment.
const MAX_WORDS: usize = 4;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Probe {
    Term(String),
    Beginning(String),
    /// A turn in this hour, or a later one.
    ActiveSince(i64),
}

impl Probe {
    /// `None` if its terms can be on any.
    pub(super) fn page(&self) -> Option<u8> {
        match self {
            Self::Beginning(word) if word.len() < FILING_BYTES => None,
            Self::Term(term) | Self::Beginning(term) => Some(page_of(term)),
            Self::ActiveSince(_) => Some(TAGS),
        }
    }

    pub(super) fn accepts(&self, term: &[u8]) -> bool {
        match self {
            Self::Term(own) => term == own.as_bytes(),
            Self::Beginning(own) => term.starts_with(own.as_bytes()),
            Self::ActiveSince(since) => {
                let hour = term.strip_prefix(&[HOUR as u8]).and_then(|it| str::from_utf8(it).ok()?.parse::<i64>().ok());
                hour.is_some_and(|it| it >= *since)
            }
        }
    }
}

/// The default finds every session.
#[derive(Default)]
pub(crate) struct Query {
    /// Each has to accept one of a session's terms. The likeliest to be rare comes first.
    pub(super) probes: Vec<Probe>,
    /// The tags that make a session a candidate, whatever else it has.
    doubts: HashSet<Vec<u8>>,
    sieve: Sieve,
}

/// How a session's stored records can show that it does not match.
#[derive(Default)]
enum Sieve {
    #[default]
    None,
    /// They lack this text.
    Text(String),
    /// They lack one of these words.
    Words(Vec<Probe>),
}

/// The last word of a phrase may go on.
fn words(phrases: &[String]) -> Vec<Probe> {
    let mut probes = Vec::new();
    for phrase in phrases {
        let mut words = Vec::new();
        each_word(&escaped(phrase), |word| words.push(clipped(word).to_owned()));
        probes.extend(words.pop().map(Probe::Beginning));
        probes.extend(words.into_iter().map(Probe::Term));
    }
    probes
}

impl Query {
    fn of(probes: Vec<Probe>, sieve: Sieve) -> Self {
        Self { probes, doubts: [UNKNOWN.into()].into(), sieve }
    }

    pub(crate) fn phrases(phrases: &[String]) -> Self {
        let (all, mut probes) = (words(phrases), words(phrases));
        probes.retain(|it| it.page().is_some());
        probes.sort_by_key(|it| match it {
            Probe::Term(word) | Probe::Beginning(word) => (!word.contains(|it: char| it.is_ascii_digit()), !word.len()),
            Probe::ActiveSince(_) => (true, 0),
        });
        probes.truncate(MAX_WORDS);
        Self::of(probes, if all.is_empty() { Sieve::None } else { Sieve::Words(all) })
    }

    pub(crate) fn forks() -> Self {
        Self::of(vec![Probe::Term(FORK.into())], Sieve::Text("\"ancestors\":[\"".into()))
    }

    pub(crate) fn users_of_memory() -> Self {
        Self::of(vec![Probe::Term(MEMORY.into())], Sieve::Text("\"subject\"".into()))
    }

    /// `since` is in Unix milliseconds.
    pub(crate) fn deeds(tool: Option<&str>, since: Option<i64>) -> Self {
        let named = tool.map(|it| Probe::Term(terms::tool(it)));
        let probes = named.into_iter().chain(since.map(|it| Probe::ActiveSince(terms::hour(it)))).collect();
        Self::of(probes, tool.map_or(Sieve::None, |it| Sieve::Text(format!("\"{}\"", escaped(it)))))
    }

    /// Also whether any indexed session's workflow marks a name as the customer's; `None` if there is no such session.
    pub(crate) async fn customer(parts: &Parts, value: &str) -> Result<(Self, Option<bool>), Error> {
        let mut query = Self { sieve: Sieve::None, ..Self::phrases(&[value.to_owned()]) };
        let (pages, mut is_marked) = (parts.journal.store.segments(TAGS, u64::MAX, usize::MAX).await?, None);
        let tags = pages.iter().filter_map(|it| Page::of(&it.1)).flat_map(Page::terms).map(|it| it.0);
        for tag in tags.filter(|it| it.first() == Some(&(MARKS as u8))).collect::<HashSet<_>>() {
            let text = String::from_utf8_lossy(&tag[1..]);
            let (workflow, names) = text.rsplit_once('\n').unwrap_or_default();
            is_marked = is_marked.max(Some(!names.is_empty()));
            // A mark counts for older sessions too, and the index knows nothing of those that were added since.
            if parts.versions.current(workflow).await?.is_some_and(|it| terms::marks(&it).as_bytes() != tag) {
                query.doubts.insert(tag.into());
            }
        }
        Ok((query, is_marked))
    }

    pub(super) fn is_in_doubt(&self, tag: &[u8]) -> bool {
        self.doubts.contains(tag)
    }

    pub(super) fn has_sieve(&self) -> bool {
        !matches!(self.sieve, Sieve::None)
    }

    /// By all of a session's records, without decoding them.
    pub(crate) fn may_match(&self, session: &str, records: &[Record]) -> bool {
        let payloads = || records.iter().map(|it| String::from_utf8_lossy(&it.payload));
        match &self.sieve {
            Sieve::None => true,
            Sieve::Text(text) => payloads().any(|it| it.contains(text)),
            Sieve::Words(words) => {
                let mut missing: Vec<&Probe> = words.iter().collect();
                for text in [escaped(session).into()].into_iter().chain(payloads()) {
                    each_term(&text, |term| missing.retain(|it| !it.accepts(term.as_bytes())));
                }
                missing.is_empty()
            }
        }
    }
}
