//! The runner, with answers that are written down in the texts.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use proptest::prelude::*;
use rust_decimal::Decimal;
use wf_test::eval::{Answer, Choice, Labelled, Report, Share, Usage, run};

fn labels() -> Vec<String> {
    vec!["a".into(), "b".into()]
}

/// A text is `CHOICE GUESS CENTS`, with `-` for none.
fn scripted(text: &str) -> Result<Answer, String> {
    let [choice, guess, cents] = text.split(' ').collect::<Vec<_>>()[..] else { return Err(text.into()) };
    let each = |labels: &str| labels.chars().map(String::from).collect();
    let choice = match choice.strip_prefix('?') {
        Some(offer) => Choice::Clarify(each(offer)),
        None if choice == "-" => Choice::Nothing,
        None if choice.len() > 1 => Choice::Several(each(choice)),
        None => Choice::Label(choice.into()),
    };
    let cost = cents.parse().ok().map(|cents| Decimal::new(cents, 2));
    let usage = Usage { calls: 1, input_tokens: 10, output_tokens: 2, cost };
    Ok(Answer { choice, best_guess: (guess != "-").then(|| guess.into()), reader: "script".into(), usage })
}

async fn report(rows: &[&str]) -> Result<Report, String> {
    let labelled = Labelled::parse(format!("text,label\n{}", rows.join("\n")).as_bytes(), &labels()).unwrap();
    run(&labelled, async |text| scripted(text)).await
}

fn counts(share: Share) -> (usize, usize) {
    (share.count, share.of)
}

#[tokio::test]
async fn every_kind_of_answer_is_counted_where_it_belongs() {
    let in_scope = ["a b 1,a", "ab a 1,a", "?ab a 1,a", "?b b 1,a", "- b 1,b", "a a 1,b", "a a 1,b"];
    let report = report(&[&in_scope[..], &["- a 1,", "?a a 1,", "b b 1,"]].concat()).await.unwrap();
    let (inside, outside) = (&report.in_scope, &report.out_of_scope);
    assert_eq!(
        [report.accuracy, inside.right, inside.abstained, inside.wrong].map(counts),
        [(3, 10), (1, 7), (3, 7), (3, 7)]
    );
    assert_eq!([inside.offered, inside.forced.unwrap()].map(counts), [(1, 2), (4, 7)]);
    assert_eq!([outside.rejected, outside.clarified].map(counts), [(2, 3), (1, 2)]);
    let recalls: Vec<_> = report.labels.iter().map(|it| (it.label.as_str(), counts(it.recall))).collect();
    assert_eq!(recalls, [("b", (0, 3)), ("a", (1, 4))]);
    let confusions: Vec<_> = report.confusions.iter().map(|it| (it.count, it.example.line)).collect();
    assert_eq!(confusions, [(2, 7), (1, 3), (1, 11)]);
    assert_eq!(report.mistakes.iter().map(|it| it.line).collect::<Vec<_>>(), [3, 4, 5, 6, 7, 8, 11]);
    assert_eq!(report.usage, Usage { calls: 10, input_tokens: 100, output_tokens: 20, cost: Some(Decimal::new(1, 1)) });
}

#[tokio::test]
async fn what_is_not_known_is_not_reported_as_zero() {
    let report = report(&["a - 1,a", "- - -,a"]).await.unwrap();
    assert_eq!((report.usage.cost, report.in_scope.forced, report.out_of_scope.rejected.rate), (None, None, None));
}

#[tokio::test]
async fn a_failure_to_answer_ends_the_run() {
    assert_eq!(report(&["a a 1,a", "broken,a"]).await.unwrap_err(), "broken");
}

proptest! {
    #[test]
    fn any_file_is_refused_or_has_only_valid_cases(start in "(text,label\n|label;text\r|\\[|)", rest in r#"([ab,;"\n\r\té{}:\]\x{feff}]|"text"|"label"){0,40}"#) {
        for case in Labelled::parse(format!("{start}{rest}").as_bytes(), &labels()).iter().flat_map(Labelled::cases) {
            prop_assert!(!case.text.is_empty() && case.label.iter().all(|label| labels().contains(label)));
        }
    }
}
