//! The measure. A case is a whole sentence, read as the answer to a question for the slot.
//!
//! It is wrong if any value found is not among the labelled ones, right if all of those are found and nothing else,
//! and none otherwise. Sentences with no labelled value are counted apart, so that they cannot pad the share of right.

use serde::Serialize;

pub(crate) struct Case {
    pub text: String,
    /// Each labelled value, with its alternatives: the labels give both years of a date that names none.
    pub gold: Vec<Vec<String>>,
    pub found: Vec<Taken>,
}

/// A value that the parsers give.
pub(crate) struct Taken {
    pub value: String,
    /// It would be taken even if its slot was not asked for.
    pub is_distinctive: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct Score {
    cases: usize,
    right: usize,
    none: usize,
    wrong: usize,
    /// Of the wrong, those with one value alone. With several, wf asks which is meant and fills nothing.
    wrong_alone: usize,
    valueless: Valueless,
    out_of_scope: usize,
}

#[derive(Default, Serialize)]
struct Valueless {
    cases: usize,
    wrong_if_asked: usize,
    wrong_unasked: usize,
}

impl Score {
    /// Counts a case, and describes it if it is not right.
    pub(crate) fn add(&mut self, case: Option<Case>) -> Option<String> {
        let Some(Case { text, gold, found }) = case else {
            self.out_of_scope += 1;
            return None;
        };
        let values: Vec<&String> = found.iter().map(|it| &it.value).collect();
        let is_wrong = values.iter().any(|value| !gold.iter().flatten().any(|it| it == *value));
        let is_complete = gold.iter().all(|alternatives| alternatives.iter().any(|it| values.contains(&it)));
        if gold.is_empty() {
            self.valueless.cases += 1;
            self.valueless.wrong_if_asked += usize::from(is_wrong);
            self.valueless.wrong_unasked += usize::from(found.iter().any(|it| it.is_distinctive));
        } else {
            self.cases += 1;
            self.wrong += usize::from(is_wrong);
            self.wrong_alone += usize::from(is_wrong && values.iter().all(|value| Some(value) == values.first()));
            self.none += usize::from(!is_wrong && !is_complete);
            self.right += usize::from(!is_wrong && is_complete);
        }
        let verdict = if is_wrong { "wrong" } else { "none" };
        (is_wrong || !is_complete).then(|| format!("{verdict}: {text:?}: labelled {gold:?}, found {values:?}"))
    }
}

/// Whole numbers are compared exactly, and others to nine digits, because the labels are binary floats.
pub(crate) fn number(text: &str) -> String {
    match text.parse::<f64>() {
        Ok(value) if value.fract() == 0.0 => format!("{value}"),
        Ok(value) => format!("{value:.8e}"),
        Err(_) => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_too_many_is_wrong_and_one_too_few_is_none() {
        let mut score = Score::default();
        let cases: [(&[&str], &[&str]); 6] =
            [(&["1"], &["1"]), (&["1"], &["1", "2"]), (&["1", "2"], &["1"]), (&["1"], &[]), (&[], &["1"]), (&[], &[])];
        for (gold, found) in cases {
            score.add(Some(Case {
                text: String::new(),
                gold: gold.iter().map(|it| vec![it.to_string()]).collect(),
                found: found.iter().map(|it| Taken { value: it.to_string(), is_distinctive: false }).collect(),
            }));
        }
        assert_eq!((score.cases, score.right, score.none, score.wrong), (4, 1, 2, 1));
        assert_eq!(score.wrong_alone, 0);
        assert_eq!((score.valueless.cases, score.valueless.wrong_if_asked), (2, 1));
    }
}
