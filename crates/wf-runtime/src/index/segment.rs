//! A segment's pages, written and read.
//!
//! Each begins with the segment's stamp. Its sessions are numbered in the order of their sequences, which one page
//! lists. On the others, each term is followed by the numbers of the sessions that have it.

use std::collections::HashMap;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use wf_store::Segment;

use super::terms::{PAGES, SEQUENCES, page_of};

/// As many as a search may have to read, because they do not fill a segment yet.
pub(super) const SESSIONS: usize = 512;
/// A draft with this many ends early.
const FULL_TERMS: usize = 100_000;

/// Tells a segment from one that has taken its place between the reads of two pages.
pub(super) type Stamp = [u8; 8];

#[derive(Default)]
pub(super) struct Draft {
    sequences: Vec<u64>,
    sessions_by_term: HashMap<Box<str>, Vec<u16>>,
}

impl Draft {
    pub(super) fn is_full(&self) -> bool {
        self.sequences.len() >= SESSIONS || self.sessions_by_term.len() >= FULL_TERMS
    }

    pub(super) fn begin_session(&mut self, sequence: u64) {
        self.sequences.push(sequence);
    }

    /// To the session that was begun last.
    pub(super) fn add(&mut self, term: &str) {
        let session = self.sequences.len() as u16 - 1;
        match self.sessions_by_term.get_mut(term) {
            Some(sessions) if sessions.last() == Some(&session) => {}
            Some(sessions) => sessions.push(session),
            None => _ = self.sessions_by_term.insert(term.into(), vec![session]),
        }
    }

    pub(super) fn finish(self, sequences: Range<u64>, stamp: Stamp) -> Segment {
        let mut pages = vec![stamp.to_vec(); PAGES.into()];
        pages[usize::from(SEQUENCES)].extend(self.sequences.iter().flat_map(|it| it.to_le_bytes()));
        let mut terms: Vec<_> = self.sessions_by_term.into_iter().collect();
        // Neighbours then begin alike, which compresses well.
        terms.sort_unstable();
        for (term, sessions) in terms {
            let page = &mut pages[usize::from(page_of(&term))];
            let runs: Vec<_> = sessions.chunk_by(|one, next| one + 1 == *next).collect();
            page.extend(term.bytes().chain([END_OF_TERM]).chain((runs.len() as u16).to_le_bytes()));
            page.extend(runs.iter().flat_map(|run| [run[0], run.len() as u16]).flat_map(u16::to_le_bytes));
        }
        Segment { sequences, pages }
    }
}

/// In no UTF-8 text.
const END_OF_TERM: u8 = 0xff;

#[derive(Clone, Copy)]
pub(super) struct Page<'a> {
    pub(super) stamp: Stamp,
    rest: &'a [u8],
}

impl<'a> Page<'a> {
    pub(super) fn of(bytes: &'a [u8]) -> Option<Self> {
        bytes.split_first_chunk().map(|(stamp, rest)| Self { stamp: *stamp, rest })
    }

    /// Each with its runs of sessions: the first of a run, and how many it has.
    pub(super) fn terms(self) -> impl Iterator<Item = (&'a [u8], &'a [[u8; 4]])> {
        let mut rest = self.rest;
        std::iter::from_fn(move || {
            let term = rest.split_off(..rest.iter().position(|it| *it == END_OF_TERM)?)?;
            let &[_, low, high] = rest.split_off(..3)? else { return None };
            Some((term, rest.split_off(..4 * usize::from(u16::from_le_bytes([low, high])))?.as_chunks().0))
        })
    }

    /// Those that have any term which `is_meant` accepts.
    pub(super) fn sessions(self, is_meant: impl Fn(&[u8]) -> bool) -> FixedBitSet {
        let mut sessions = FixedBitSet::with_capacity(SESSIONS);
        for &[a, b, c, d] in self.terms().filter(|it| is_meant(it.0)).flat_map(|it| it.1) {
            let [first, count] = [[a, b], [c, d]].map(|it| usize::from(u16::from_le_bytes(it)));
            sessions.insert_range(first.min(SESSIONS)..(first + count).min(SESSIONS));
        }
        sessions
    }

    /// Of the page [`SEQUENCES`].
    pub(super) fn sequences(self, sessions: &FixedBitSet) -> Vec<u64> {
        sessions.ones().filter_map(|it| self.rest.as_chunks().0.get(it).copied()).map(u64::from_le_bytes).collect()
    }
}
