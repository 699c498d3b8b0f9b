use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex::Regex;
use wf_lang::Type;

use super::{TODAY, locale, workflow};
use crate::parse::*;

const PATTERNS: [&str; 5] = ["#W[0-9]{7}", "[0-9]{1,5}", "[A-Z]{2}-[0-9]{4}", "[a-z]+_[a-z]+_[0-9]{4}", ".*"];
const ENDS: [&str; 8] = ["Int", "Decimal", "Money", "Date", "Time", "Duration", "Kilos", "Gigs"];
const PIECES: &str = "0 1 2 12 000 100 2026 1000001 79228162514264337593543950335 . , - - / : # @ _ ' \" ( ) $ € % ½ ² é \
    İ \n a an and half quarter of the one twenty hundred million point minus k m h p W us u s rs CAD TRY dollars \
    cents in days hour ago from today March third x.com past to to between under over or less than not no t up + < = \
    ^ e x th st thirds second trillionth last next this week month year Friday May within before kg lb ft \
    GB sq per but out following am pm at morning night noon o clock 30 59 EST";

/// Each type that is parsed, and the range of each.
fn types() -> Vec<Type> {
    let declarations = ENDS.iter().flat_map(|end| [format!("Alias({end:?})"), format!("Range({end:?})")]);
    let declarations = declarations.chain([r#"Decimal(unit: "m")"#.to_owned(), r#"Alias("DateTime")"#.to_owned()]);
    declarations.map(|it| workflow(&it, "").flows["f"].slots["s"].ty.clone()).chain([Type::Email]).collect()
}

fn finders() -> Vec<(IdFinder, Regex)> {
    let finder = |pattern| Some((IdFinder::new(pattern)?, Regex::new(&format!("^(?:{pattern})$")).ok()?));
    PATTERNS.map(|pattern| finder(pattern).expect("a valid pattern")).into()
}

fn run_all(text: &str, finders: &[(IdFinder, Regex)], types: &[Type], setting: Setting) {
    fn ranges<T>(found: Vec<Found<T>>) -> Vec<Range<usize>> {
        found.into_iter().map(|found| found.range).collect()
    }
    let of_type = |ty| values(text, ty, setting).into_iter().map(|find| find.range).collect();
    let mut all: Vec<Vec<Range<usize>>> = types.iter().map(of_type).chain([ranges(ordinals(text))]).collect();
    for (finder, pattern) in finders {
        let found = finder.find(text, text.len().is_multiple_of(2));
        assert!(found.iter().all(|id| pattern.is_match(&id.value)), "{found:?}");
        all.push(ranges(found));
    }
    for ranges in all {
        assert!(ranges.iter().all(|range| text.get(range.clone()).is_some_and(|span| !span.is_empty())), "{ranges:?}");
        assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start), "{ranges:?}");
    }
}

#[test]
fn ranges_are_valid_ordered_and_apart() {
    let piece = (proptest::sample::select(PIECES.split(' ').collect::<Vec<_>>()), " ?");
    let likely = proptest::collection::vec(piece.prop_map(|(piece, space)| format!("{piece}{space}")), 0..10);
    let texts = prop_oneof![4 => likely.prop_map(|pieces| pieces.concat()), 1 => any::<String>()];
    let (finders, types) = (finders(), types());
    let days = [(TODAY, ""), (TODAY, "de-DE"), (jiff::civil::Date::MAX, "en-US"), (jiff::civil::Date::MIN, "ja-JP")];
    let settings = proptest::sample::select(days.map(|(today, tag)| Setting { today, locale: locale(tag) }).to_vec());
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let config = Config { cases: config.cases * 4, ..config };
    let outcome = TestRunner::new(config).run(&(texts, settings), |(text, setting)| {
        run_all(&text, &finders, &types, setting);
        run_all(&clean(&text), &finders, &types, setting);
        Ok(())
    });
    outcome.unwrap();
}
