//! What a session is indexed under: the words in its records, and tags for what no word tells.

use wf_engine::{Effect, Event, Step};
use wf_history::Recording;
use wf_lang::Workflow;

use crate::list::escaped;

/// The page with the tags that are few. Every search reads it.
pub(super) const TAGS: u8 = 0;
/// The page with the sessions' sequences, and no terms.
pub(super) const SEQUENCES: u8 = 1;
const TOOLS: u8 = 2;
const FIRST_OF_WORDS: u8 = 3;
pub(super) const PAGES: u8 = 64;

/// More of a word would hardly narrow a search, and ids are long.
const WORD_BYTES: usize = 12;
/// A word's page depends on this much of it, so a shorter beginning cannot be looked up.
pub(super) const FILING_BYTES: usize = 2;
const LEAST_DIGITS: usize = 3;

// No word begins with a control character.
/// It is too long or too damaged to index, and so may match anything.
pub(super) const UNKNOWN: &str = "\u{1}";
pub(super) const FORK: &str = "\u{2}";
/// It has stored or recalled something.
pub(super) const MEMORY: &str = "\u{3}";
/// Before the hour of its latest turn, counted from 1970.
pub(super) const HOUR: char = '\u{4}';
/// Before its workflow's name, and the names that were marked `customer` when it was indexed.
pub(super) const MARKS: char = '\u{5}';
const TOOL: char = '\u{6}';

pub(super) fn page_of(term: &str) -> u8 {
    match *term.as_bytes() {
        [first, ..] if first == TOOL as u8 => TOOLS,
        [first, ..] if first < b' ' => TAGS,
        ref word => {
            let mixed = word.iter().take(FILING_BYTES).fold(0, |sum, byte| sum * 37 + u32::from(*byte));
            FIRST_OF_WORDS + (mixed % u32::from(PAGES - FIRST_OF_WORDS)) as u8
        }
    }
}

pub(super) fn tool(name: &str) -> String {
    format!("{TOOL}{name}")
}

pub(super) fn hour(millis: i64) -> i64 {
    millis.div_euclid(3_600_000)
}

pub(super) fn marks(current: &Workflow) -> String {
    let names: Vec<&str> = current.personal.customer.iter().map(|it| &**it).collect();
    format!("{MARKS}{}\n{}", current.name, names.join(" "))
}

pub(super) fn clipped(word: &str) -> &str {
    &word[..word.floor_char_boundary(WORD_BYTES)]
}

/// These scripts put no spaces between words, so each of their letters counts as one.
fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// Each run of letters and digits in a text of JSON, in lower case.
pub(super) fn each_word(json: &str, mut take: impl FnMut(&str)) {
    let (mut word, mut letters) = (String::new(), json.chars());
    let mut end = |word: &mut String| {
        if !word.is_empty() {
            take(word);
            word.clear();
        }
    };
    while let Some(letter) = letters.next() {
        if letter.is_ascii_alphanumeric() {
            word.push(letter.to_ascii_lowercase());
        } else if letter.is_ascii() {
            end(&mut word);
            // JSON escapes only what is no letter.
            if letter == '\\' && letters.next() == Some('u') {
                letters.nth(3);
            }
        } else {
            for letter in letter.to_lowercase() {
                if stands_alone(letter) || !letter.is_alphanumeric() {
                    end(&mut word);
                }
                // A sigma's form depends on what follows it.
                word.extend(letter.is_alphanumeric().then_some(if letter == 'ς' { 'σ' } else { letter }));
                if stands_alone(letter) {
                    end(&mut word);
                }
            }
        }
    }
    end(&mut word);
}

/// Those of a text of JSON. People leave out the letters before a number, so `W2000025` is also `2000025`.
pub(super) fn each_term(json: &str, mut take: impl FnMut(&str)) {
    each_word(json, |word| {
        take(clipped(word));
        let digits = word.trim_start_matches(char::is_alphabetic);
        if (LEAST_DIGITS..word.len()).contains(&digits.len()) && digits.bytes().all(|it| it.is_ascii_digit()) {
            take(clipped(digits));
        }
    });
}

/// Those that are not simply words of its records.
pub(super) fn each_tag(recording: &Recording, mut take: impl FnMut(&str)) {
    let records = || recording.records.iter().map(|it| &it.1);
    for Step(event, effects) in records().flat_map(|it| &it.steps) {
        if let Event::Late { tool: name, .. } = event {
            take(&tool(name));
        }
        for effect in effects {
            match effect {
                Effect::Call(call) => take(&tool(&call.tool)),
                Effect::Denied(denial) => take(&tool(&denial.target)),
                Effect::Reply(standing) => standing.requests.iter().for_each(|it| take(&tool(&it.tool))),
                _ => {}
            }
        }
    }
    if records().any(|it| !it.ancestors.is_empty()) {
        take(FORK);
    }
    if !recording.memory_copies().is_empty() {
        take(MEMORY);
    }
    let clock = |step: &Step| if let Event::Clock(now, _) = step.0 { Some(now) } else { None };
    take(&format!("{HOUR}{}", hour(records().flat_map(|it| &it.steps).filter_map(clock).max().unwrap_or(0))));
    if let Some(workflow) = recording.current.as_ref().or(recording.records.last().map(|it| &it.0)) {
        take(&marks(workflow));
    }
    // A customer's value may have been computed, and then be in no record.
    for value in recording.customer_values() {
        each_term(&escaped(&value), &mut take);
    }
}
