//! The words that make a value the end of a range.

use crate::parse::tokens::{Tokens, back};

/// How far before a comparison a negation is looked for, in tokens.
const NEGATION_REACH: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cue {
    Below,
    AtMost,
    Above,
    AtLeast,
    Exactly,
}

impl Cue {
    pub(super) fn or_equal(self) -> Cue {
        match self {
            Cue::Below => Cue::AtMost,
            Cue::Above => Cue::AtLeast,
            other => other,
        }
    }
}

/// The comparison that leads to a value, and the index after it.
pub(super) fn leading(t: &Tokens, at: usize, is_date: bool) -> Option<(Cue, usize)> {
    // "Equal to or less than", "on or before".
    let equal = [&["equal", "to", "or"][..], &["equal", "or"], &["at", "or"], &["on", "or"]];
    if let Some(next) = equal.iter().find_map(|words| t.phrase(at, words)) {
        return simple(t, next, is_date).map(|(cue, end)| (cue.or_equal(), end));
    }
    let (cue, end) = simple(t, at, is_date)?;
    Some(or_equal(t, end).map_or((cue, end), |end| (cue.or_equal(), end)))
}

/// The index after "or equal to", or after the "=" of "<=".
pub(super) fn or_equal(t: &Tokens, at: usize) -> Option<usize> {
    let words = t.phrase(at, &["or", "equal"]).or_else(|| t.phrase(at, &["or", "equals"]));
    words.map(|end| t.skip(end, &["to", "than"])).or_else(|| t.phrase(at, &["="]))
}

fn simple(t: &Tokens, at: usize, is_date: bool) -> Option<(Cue, usize)> {
    let (word, next) = (t.get(at), t.get(at + 1));
    if let Some(cue) = comparative(word, is_date).filter(|_| next == "than" || next == "or") {
        // "Less or equal than".
        return (next == "than" || or_equal(t, at + 1).is_some()).then(|| (cue, t.skip(at + 1, &["than"])));
    }
    let (cue, length) = match (word, next) {
        ("=", "<") => (Cue::AtMost, 2),
        ("=", ">") => (Cue::AtLeast, 2),
        ("<", _) => (Cue::Below, 1),
        (">", _) => (Cue::Above, 1),
        ("≤", _) => (Cue::AtMost, 1),
        ("≥", _) => (Cue::AtLeast, 1),
        ("up", "to" | "until") => (Cue::AtMost, 2),
        ("starting", "at" | "from" | "on") => (Cue::AtLeast, 2),
        ("from" | "starting", _) => (Cue::AtLeast, 1),
        _ if is_date => match (word, next) {
            ("before", _) => (Cue::Below, 1),
            ("prior", "to") => (Cue::Below, 2),
            ("after", _) => (Cue::Above, 1),
            ("by" | "until" | "till" | "til" | "through", _) => (Cue::AtMost, 1),
            ("since", _) => (Cue::AtLeast, 1),
            _ => return None,
        },
        ("more" | "less", _) if t.get(at + 2) == "than" && matches!(next, "expensive" | "costly") => {
            (comparative(word, false)?, 3)
        }
        ("under" | "below" | "beneath", _) => (Cue::Below, 1),
        ("over" | "above" | "beyond" | "exceed" | "exceeds" | "exceeding" | "surpass" | "surpassing", _) => {
            (Cue::Above, 1)
        }
        ("in", "excess") => (Cue::Above, 2),
        ("at", "most") => (Cue::AtMost, 2),
        ("max" | "maximum" | "within" | "upto" | "budget", _) => (Cue::AtMost, 1),
        ("at", "least") | ("upwards", "of") => (Cue::AtLeast, 2),
        ("min" | "minimum" | "atleast", _) => (Cue::AtLeast, 1),
        ("exactly" | "precisely" | "=", _) => (Cue::Exactly, 1),
        ("equal" | "equals" | "equaling", _) => (Cue::Exactly, 1 + usize::from(next == "to")),
        _ => return None,
    };
    Some((cue, at + length))
}

fn comparative(word: &str, is_date: bool) -> Option<Cue> {
    match (word, is_date) {
        ("earlier" | "sooner", true) => Some(Cue::Below),
        ("later", true) => Some(Cue::Above),
        ("less" | "fewer" | "lower" | "smaller" | "cheaper" | "lighter" | "shorter" | "younger", false) => {
            Some(Cue::Below)
        }
        ("more" | "greater" | "higher" | "larger" | "bigger" | "heavier" | "longer" | "taller" | "older", false) => {
            Some(Cue::Above)
        }
        _ => None,
    }
}

/// The comparison that follows a value, as in "500 or less" and "16+", and the index after it.
pub(super) fn trailing(t: &Tokens, at: usize, is_date: bool) -> Option<(Cue, usize)> {
    let (cue, end) = match (t.get(at), t.get(at + 1)) {
        ("or" | "and" | "&", word) => {
            let cue = match (word, is_date) {
                ("up" | "upwards" | "onwards" | "beyond", _) | ("over" | "above", false) | ("after", true) => {
                    Cue::Above
                }
                ("under" | "below" | "down", false) | ("before", true) => Cue::Below,
                _ => comparative(word, is_date)?,
            };
            (cue.or_equal(), at + 2)
        }
        ("at", _) => {
            let word = t.skip(t.skip(at + 1, &["the"]), &["very"]);
            match t.get(word) {
                "most" | "latest" | "max" | "maximum" => (Cue::AtMost, word + 1),
                "least" | "earliest" | "minimum" => (Cue::AtLeast, word + 1),
                _ => return None,
            }
        }
        ("max" | "maximum" | "tops", _) if !is_date => (Cue::AtMost, at + 1),
        ("minimum" | "min" | "plus" | "+", _) if !is_date && !t.is_counted(at + 1) => (Cue::AtLeast, at + 1),
        ("+", _) if t.glued(at) && !is_date => (Cue::AtLeast, at + 1),
        ("onwards" | "onward" | "upwards", _) => (Cue::AtLeast, at + 1),
        _ => return None,
    };
    (t.get(end) != "than" && t.phrase(at + 1, &["up", "to"]).is_none()).then_some((cue, end))
}

/// A negation in the clause before a comparison.
pub(super) struct Negation {
    pub start: usize,
    /// It is surely the comparison that it negates: "don't want to pay over 50", but not "not sure maybe over 50".
    pub is_direct: bool,
}

/// Tokens before `floor` belong to another range.
pub(super) fn negation(t: &Tokens, cue: usize, floor: usize) -> Option<Negation> {
    let mut is_direct = true;
    for at in (cue.saturating_sub(NEGATION_REACH).max(floor)..cue).rev() {
        match t.get(at) {
            "t" if t.is_clitic(at) => return Some(Negation { start: back(at, 2), is_direct }),
            // "No under 50" may be a correction that lacks its comma.
            "no" => {
                let is_comparative = matches!(t.get(cue + 1), "than" | "expensive");
                return Some(Negation { start: at, is_direct: at + 1 == cue && is_comparative });
            }
            "not" | "never" | "nothing" | "none" | "nor" | "neither" | "without" | "cannot" | "cant" | "dont"
            | "wont" | "doesnt" | "shouldnt" | "mustnt" | "isnt" | "avoid" | "except" | "excluding" => {
                return Some(Negation { start: at, is_direct });
            }
            "," | "." | ";" | "!" | "?" | "\n" | "and" | "but" | "so" => return None,
            word => is_direct &= passes_negation_on(word),
        }
    }
    None
}

/// Whether the clause goes on to turn the range down: "over 500 is too much".
pub(super) fn is_turned_down(t: &Tokens, end: usize) -> bool {
    let is_verdict = matches!(t.get(end), "is" | "would" | "will" | "does" | "'") || t.get(end + 1) == "'";
    let clause = (end..end + 5).take_while(|at| t.is_alphanumeric(*at) || t.get(*at) == "'");
    is_verdict && clause.into_iter().any(|at| matches!(t.get(at), "too" | "out" | "not" | "no" | "t" | "never"))
}

#[rustfmt::skip]
fn passes_negation_on(word: &str) -> bool {
    matches!(
        word,
        "a" | "afford" | "any" | "anything" | "arrive" | "be" | "cent" | "come" | "cost" | "costing" | "costs" | "for"
        | "go" | "going" | "have" | "is" | "it" | "like" | "much" | "need" | "one" | "pay" | "paying" | "penny"
        | "really" | "spend" | "spending" | "take" | "that" | "to" | "wait" | "wanna" | "want" | "weigh" | "willing"
    )
}
