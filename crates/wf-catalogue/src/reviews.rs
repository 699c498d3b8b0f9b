//! Choosing the sentences of an item's reviews that answer a question, by their words and by their meaning.
//!
//! Sentences are ranked by BM25 on the question's words and by the embedded model, and the two orders are fused by
//! reciprocal rank. Under `--model lexical`, BM25 ranks alone.

use rusqlite::Connection;
use serde_json::json;
use wf_lang::Json;
use wf_lang::catalogue::{Catalogue, Inquiry};
use wf_reader::Reader;
use wf_text::searchable;

use crate::Error;

const MAX_REVIEWS: u32 = 200;
const MAX_SENTENCES: usize = 1_000;
const MAX_QUOTE_CHARS: usize = 400;
/// The sentences that the embedded model reads; those that BM25 found come first.
const MAX_CANDIDATES: usize = 32;
const MAX_QUOTES: usize = 2;
/// A sentence that has none of the question's words must be this near in meaning.
const NEAR: f32 = 0.45;
/// The usual constant of reciprocal rank fusion.
const FUSION: f32 = 60.0;

#[derive(Clone)]
struct Passage {
    text: String,
    source: String,
}

pub(crate) struct Passages {
    /// `None` if nothing in particular was asked.
    question: Option<String>,
    candidates: Vec<Passage>,
    /// How many of them have a word of the question.
    matched: usize,
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = text.match_indices(['.', '!', '?']).map(|it| it.0 + 1);
    let ends =
        ends.filter(|end| text[*end..].strip_prefix(' ').is_some_and(|rest| !rest.starts_with(char::is_lowercase)));
    ends.chain([text.len()]).scan(0, |start, end| Some(text[std::mem::replace(start, end)..end].trim()))
}

fn quotable(text: &str) -> String {
    text.char_indices().nth(MAX_QUOTE_CHARS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// The best first.
fn bm25(passages: &[Passage], words: &[String]) -> Result<Vec<usize>, Error> {
    let index = Connection::open_in_memory()?;
    index.execute_batch(
        "create virtual table passages using fts5(text, content = '', tokenize = 'porter ascii'); begin",
    )?;
    let mut insert = index.prepare("insert into passages (rowid, text) values (?, ?)")?;
    (0_u32..).zip(passages).try_for_each(|(at, it)| insert.execute((at, searchable(&it.text))).map(drop))?;
    let query = format!("\"{}\"", words.join("\" OR \""));
    let mut select = index.prepare("select rowid from passages(?) order by rank, rowid")?;
    Ok(select.query_map([query], |row| row.get(0).map(|at: u32| at as usize))?.collect::<Result<_, _>>()?)
}

impl Passages {
    /// A review names its item by id or by name.
    pub(crate) fn find(
        reviews: &Connection,
        item: [&str; 2],
        catalogue: &Catalogue,
        inquiry: &Inquiry,
    ) -> Result<Self, Error> {
        let names =
            inquiry.fields.iter().filter_map(|it| catalogue.fields.get(&**it)).flat_map(|it| it.names().skip(1));
        let words: Vec<_> =
            names.chain(inquiry.topic.iter().map(String::as_str)).map(searchable).filter(|it| !it.is_empty()).collect();
        let mut select = reviews.prepare_cached(
            "select f_text, 'review ' || ifnull(f_id, 'on line ' || line) || ifnull(' by ' || f_author, '') || ifnull(', ' || f_date, '')
                || ifnull(', rated ' || f_rating, '') from items where f_product in (?, ?) order by rowid limit ?",
        )?;
        let mut all = Vec::new();
        for review in select.query_map((item[0], item[1], MAX_REVIEWS), |row| <(String, String)>::try_from(row))? {
            let (text, source) = review?;
            let parts: Vec<_> = if words.is_empty() { vec![&*text] } else { sentences(&text).collect() };
            all.extend(
                parts
                    .into_iter()
                    .map(|it| Passage { text: quotable(it), source: source.clone() })
                    .take(MAX_SENTENCES - all.len()),
            );
        }
        if words.is_empty() || all.is_empty() {
            return Ok(Self { question: None, matched: all.len(), candidates: all });
        }
        let found = bm25(&all, &words)?;
        let order = found.iter().copied().chain((0..all.len()).filter(|at| !found.contains(at)));
        let candidates = order.take(MAX_CANDIDATES).filter_map(|at| all.get(at).cloned()).collect();
        Ok(Self {
            question: Some(inquiry.text.clone().unwrap_or_else(|| words.join(" "))),
            candidates,
            matched: found.len(),
        })
    }

    /// Nothing, if no sentence is about what was asked.
    pub(crate) async fn quote(self, reader: &Reader) -> Json {
        let texts = || self.candidates.iter().map(|it| it.text.clone()).collect();
        let nearness = match &self.question {
            Some(question) => reader.relevance(question.clone(), texts()).await.unwrap_or_default(),
            None => vec![],
        };
        let fused = |at: usize| {
            let by_words = if at < self.matched { 1.0 / (FUSION + at as f32) } else { 0.0 };
            let place = nearness.get(at).map(|own| nearness.iter().filter(|it| *it > own).count());
            by_words + place.map_or(0.0, |place| 1.0 / (FUSION + place as f32))
        };
        let is_relevant =
            |at: &usize| *at < self.matched || self.matched == 0 && nearness.get(*at).is_some_and(|it| *it >= NEAR);
        let mut order: Vec<_> = (0..self.candidates.len()).filter(is_relevant).collect();
        order.sort_by(|a, b| fused(*b).total_cmp(&fused(*a)));
        order.dedup_by_key(|at| &self.candidates[*at].text);
        order
            .iter()
            .take(MAX_QUOTES)
            .map(|at| &self.candidates[*at])
            .map(|it| json!({"text": it.text, "source": it.source}))
            .collect()
    }
}
