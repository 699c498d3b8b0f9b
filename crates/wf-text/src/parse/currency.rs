//! Reads the currency marks that stand next to a number.

use super::currency_names::{
    CODES_THAT_ARE_WORDS, DOLLARS, OTHER, PESOS, RUPEES, TWO_WORD_COUNTRIES, code, country, doubtful_name, initials,
    name, sign,
};
use super::numeral;
use super::tokens::{Tokens, back, is_common};

/// How surely a mark makes its number money.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// "$", "USD", "kr": on either side of the number.
    Sign,
    /// "dollars": after it.
    Name,
    /// "cents": a hundredth.
    Minor,
    /// "Canadian": says which currency, but not that there is one.
    Country,
    /// "TRY", "won": also an ordinary word.
    Doubtful,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub kind: Kind,
    /// Lists of the codes that it may stand for.
    codes: [&'static str; 2],
}

impl Mark {
    fn new(kind: Kind, codes: &'static str) -> Mark {
        Mark { kind, codes: [codes, ""] }
    }

    pub(super) fn allows(&self, code: &str) -> bool {
        code.len() == 3 && self.codes().any(|other| other.eq_ignore_ascii_case(code))
    }

    pub(super) fn codes(&self) -> impl Iterator<Item = &'static str> {
        self.codes.into_iter().flat_map(str::split_ascii_whitespace)
    }

    pub(super) fn is_firm(&self) -> bool {
        matches!(self.kind, Kind::Sign | Kind::Name | Kind::Minor)
    }
}

pub(super) fn is_sign(t: &Tokens, at: usize) -> bool {
    mark(t, at).is_some_and(|mark| mark.kind == Kind::Sign)
}

pub(super) fn is_mark(t: &Tokens, at: usize) -> bool {
    mark(t, at).is_some_and(|mark| mark.is_firm())
}

/// What the token says about currency on its own.
pub(super) fn mark(t: &Tokens, at: usize) -> Option<Mark> {
    let word = t.get(at);
    match word {
        "$" => return Some(Mark { kind: Kind::Sign, codes: [DOLLARS, PESOS] }),
        "¢" | "cent" | "cents" => return Some(Mark { kind: Kind::Minor, codes: [DOLLARS, "EUR ZAR KES LKR"] }),
        "pence" | "penny" | "pennies" => return Some(Mark::new(Kind::Minor, "GBP")),
        "centavo" | "centavos" => return Some(Mark { kind: Kind::Minor, codes: [PESOS, "BRL"] }),
        "paise" | "paisa" => return Some(Mark::new(Kind::Minor, RUPEES)),
        "us" if t.is_capitals(at) => return Some(Mark::new(Kind::Country, "USD")),
        _ => {}
    }
    if let Some(code) = code(word) {
        return Some(Mark::new(if CODES_THAT_ARE_WORDS.contains(code) { Kind::Doubtful } else { Kind::Sign }, code));
    }
    let singular = word.strip_suffix('s').unwrap_or(word);
    (sign(word).map(|codes| Mark::new(Kind::Sign, codes)))
        .or_else(|| name(word).or_else(|| name(singular)).map(|codes| Mark::new(Kind::Name, codes)))
        .or_else(|| country(word).map(|codes| Mark::new(Kind::Country, codes)))
        .or_else(|| doubtful_name(word).map(|codes| Mark::new(Kind::Doubtful, codes)))
}

/// The marks that end just before token `at`, and where they start. Tokens before `floor` belong to another number.
pub(super) fn before(t: &Tokens, at: usize, floor: usize) -> (Vec<Mark>, usize) {
    let mark = |at: usize| mark(t, at).filter(|_| at >= floor);
    // "Rs. 500" and "$A20".
    let dotted = t.get(back(at, 1)) == "." && matches!(t.get(back(at, 2)), "rs" | "kr" | "rp" | "fr");
    let lettered = t.get(back(at, 2)) == "$" && t.glued(at - 1) && t.is_word(at - 1) && at - 2 >= floor;
    let mut start = back(at, if dotted || lettered { 2 } else { 1 });
    let mut marks = match mark(start) {
        Some(mark) if mark.kind == Kind::Sign => vec![mark],
        Some(mark) if mark.kind == Kind::Doubtful && is_code_in_capitals(t, start) && !t.glued(at) => vec![mark],
        _ => return (Vec::new(), at),
    };
    if lettered {
        marks.push(Mark::new(Kind::Country, initials(t.get(at - 1))));
    }
    let word = back(start, 1);
    if start >= floor + 4 && t.phrase(start - 4, &["u", ".", "s", "."]).is_some() {
        marks.push(Mark::new(Kind::Country, "USD"));
        start -= 4;
    } else if word >= floor && t.is_word(word) && !t.is_clitic(word) && !t.is_word(start) {
        let letters = t.get(word);
        let glued = t.glued(start) && letters.len() <= 3 && (!is_common(letters) || initials(letters) != OTHER);
        let spaced = initials(letters) != OTHER && !is_common(letters) && t.typed(word) != "s";
        let named = mark(word).filter(|mark| mark.kind != Kind::Doubtful && mark.kind != Kind::Minor);
        let initials = (t.get(start) == "$" && (glued || spaced)).then(|| Mark::new(Kind::Country, initials(letters)));
        if let Some(mark) = named.or(initials) {
            marks.push(mark);
            start = word;
        }
    }
    (marks, start)
}

/// The marks that follow a number which ends before token `at`, and where they end.
pub(super) fn after(t: &Tokens, at: usize, mut marked: bool) -> (Vec<Mark>, usize) {
    match t.get(at) {
        "p" if t.glued(at) && t.get(at + 2) != "m" => return (vec![Mark::new(Kind::Minor, "GBP")], at + 1),
        "c" if t.glued(at) && !t.is_capitals(at) => return (vec![Mark::new(Kind::Minor, DOLLARS)], at + 1),
        _ => {}
    }
    let (mut marks, mut end) = (Vec::new(), at);
    while marks.len() < 4 {
        let mut start = t.skip(t.skip_hyphen(end), &["("]);
        start = t.phrase(start, &["worth", "of"]).unwrap_or_else(|| t.skip(start, &["in"]));
        let Some((mark, next)) = following(t, start, marked) else { break };
        // "In US stores" says nothing about money.
        if t.get(back(start, 1)) == "in" && !mark.is_firm() && t.is_word(next) && !is_mark(t, next) {
            let money = matches!(t.get(next), "money" | "currency" | "funds") || is_common(t.get(next));
            if !money {
                break;
            }
        }
        marked |= mark.is_firm();
        marks.push(mark);
        end = if t.get(end) == "(" { t.skip(next, &[")"]) } else { next };
    }
    (marks, end)
}

fn following(t: &Tokens, at: usize, marked: bool) -> Option<(Mark, usize)> {
    if let Some(end) = t.phrase(at, &["u", ".", "s"]) {
        return Some((Mark::new(Kind::Country, "USD"), t.skip(end, &["."])));
    }
    let word = t.get(at);
    let dollars_next = (t.get(at + 1) == "$" && !t.is_digits(at + 2)) || t.get(at + 1).starts_with("dollar");
    if dollars_next && initials(word) != OTHER {
        return Some((Mark::new(Kind::Country, initials(word)), at + 1));
    }
    if let Some((_, code)) = TWO_WORD_COUNTRIES.iter().find(|(words, _)| t.phrase(at, words).is_some()) {
        return Some((Mark::new(Kind::Country, code), at + 2));
    }
    match mark(t, at) {
        Some(mark) if mark.kind == Kind::Doubtful => {
            // "500 won, please" and "50 TRY today", but not "50 won't do", "50 all in" or "a $500 AMD laptop".
            let ends = !t.is_alphanumeric(at + 1) && t.get(at + 1) != "'";
            let pauses = is_common(t.get(at + 1));
            let meant = if is_code_in_capitals(t, at) { pauses || !marked } else { pauses && !marked && word != "all" };
            (ends || meant).then_some((mark, at + 1))
        }
        // In "2 $50 cards" the sign belongs to the next number.
        Some(mark) if mark.kind == Kind::Sign && t.glued(at + 1) && starts_amount(t, at + 1) && !t.glued(at) => None,
        Some(mark)
            if mark.kind != Kind::Name && t.get(at + 1) == "$" && starts_amount(t, at + 2) && t.glued(at + 1) =>
        {
            None
        }
        Some(mark) => Some((mark, at + 1)),
        // "20 Fijian dollars": an unknown word before a currency may well name another one.
        None if !marked => {
            let plain = |at| t.is_word(at) && !is_common(t.get(at)) && numeral::read(t, at).is_none();
            let is_name = |at| mark(t, at).is_some_and(|mark| matches!(mark.kind, Kind::Name | Kind::Minor));
            let name = (at..at + 3).take_while(|at| plain(*at)).map(|at| at + 1).find(|at| is_name(*at));
            let name = name.or((plain(at) && dollars_next && t.glued(at + 1)).then_some(at + 1))?;
            let harmless =
                matches!(word, "more" | "extra" | "whole" | "additional" | "damn" | "fewer" | "less" | "odd");
            if harmless && name == at + 1 {
                following(t, name, marked)
            } else {
                Some((Mark::new(Kind::Country, OTHER), name))
            }
        }
        None => None,
    }
}

fn starts_amount(t: &Tokens, at: usize) -> bool {
    t.is_digits(at) || (matches!(t.get(at), "." | "-") && t.glued(at + 1) && t.is_digits(at + 1))
}

fn is_code_in_capitals(t: &Tokens, at: usize) -> bool {
    t.is_capitals(at) && code(t.get(at)).is_some()
}
