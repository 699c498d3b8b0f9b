//! Files as people save them, and files that are wrong.

use proptest::prelude::*;
use wf_engine::Reading;
use wf_test::script::{MAX_SCRIPT_BYTES, Script};

use crate::support::{LARGE_REFUND, REFUND, load, passes, play, runner};

fn errors(text: impl AsRef<[u8]>) -> Vec<(usize, String)> {
    Script::parse("a", text.as_ref()).unwrap_err().errors.into_iter().map(|it| (it.line, it.message)).collect()
}

fn sample() -> String {
    format!(
        "{LARGE_REFUND}user: yes\nread as: confirm yes\nwf mentions: I'll tell you\n\
         tool: issue_refund\nreturns: {{\n\"refund_id\": \"R 2\"\n}}\nwait: 1 day\nsupervisor approves\n\
         called: issue_refund with reason = \"damaged\",\namount = 649\nwf mentions: R 2\n"
    )
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let (workflow, clean) = (load(REFUND), sample());
    let each_line = |change: fn(&str) -> String| clean.lines().map(|it| change(it) + "\n").collect::<String>();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "\u{a0}"),
        clean.replace('"', "”").replace('\'', "’"),
        each_line(|line| format!("\t{line} \u{200b} ")),
        each_line(|line| {
            line.split_once(':')
                .filter(|_| !line.starts_with('"'))
                .map_or(line.into(), |it| format!("{} :{}", it.0.to_uppercase(), it.1))
        }),
    ];
    let steps = passes(&workflow, &clean).steps;
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        let played = play(&workflow, &bytes);
        assert!(played.failure.is_none() && played.steps == steps, "{:?}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn every_mistake_is_reported_at_once() {
    let mistakes = [
        ("usr: hello", "did you mean `user`?"),
        ("user hello", "did you mean `user:`?"),
        ("wait: 3 months", "such as `3d`"),
        ("wait: 99999999999999999999d", "too long"),
        ("date: 01/02/2026", "year-month-day"),
        ("date: 2026-01-02 10:00+02", "year-month-day"),
        ("fill: a = 1 b = 2", "lacks a comma"),
        ("fill: a = 1, a = 2", "twice"),
        ("fill: {\"a\": [1,", "never closed"),
        ("fill: a = \"x\", b = “y”", "curly quotes"),
        ("repair: dance", "expected one of"),
        ("supervisor approves: gladly", "stands alone"),
        ("wf: ", "has to follow"),
        ("wf mentions: \" \"", "empty text"),
        ("wf: too early", "put an input first"),
        ("returns: 1", "below a `tool:`"),
        ("tool: find_order", "needs `returns:`"),
        ("read as: nothing", "below an input"),
    ];
    let text: String = mistakes.iter().enumerate().map(|(index, it)| format!("test: {index}\n{}\n", it.0)).collect();
    let found = errors(text);
    assert_eq!(found.len(), mistakes.len(), "{found:#?}");
    for (index, ((line, message), (_, cause))) in found.iter().zip(mistakes).enumerate() {
        assert!(*line == 2 * index + 2 && message.contains(cause), "not `{cause}`: {line}: {message}");
    }
}

#[test]
fn a_file_that_is_wrong_as_a_whole_says_so() {
    let cases: [(Vec<u8>, &str); 10] = [
        (b"test: a\nuser: caf\xe9".into(), "not UTF-8"),
        (b"t\0e\0s\0t\0".into(), "not UTF-8"),
        (b"# only a comment".into(), "has no test"),
        (b"test: a\ntest: a".into(), "same name"),
        (b"test: a\ncancel\ntool: x\nfails".into(), "no input follows"),
        (b"test: a\nonly the rules are on trial\ncancel\nat: nowhere".into(), "nothing else is checked"),
        (format!("test: a\nfill: a = {}", "[".repeat(100_000)).into(), "nested more than"),
        ((0..1_001).map(|it| format!("test: {it}\n")).collect::<String>().into(), "at most 1000 tests"),
        (format!("test: a\ncancel{}", "\nnever called: x".repeat(101)).into(), "at most 100 lines"),
        (vec![b'#'; MAX_SCRIPT_BYTES + 1], "larger than 4 MiB"),
    ];
    for (bytes, cause) in cases {
        let found = errors(bytes);
        assert!(found.len() == 1 && found[0].1.contains(cause), "not `{cause}`: {found:?}");
    }
}

#[test]
fn a_mangled_script_gets_a_verdict_with_a_line() {
    let (workflow, clean) = (load(REFUND), sample().chars().collect::<Vec<_>>());
    let edits = prop::collection::vec((0..clean.len(), "[\n\":,;={}\\[\\]\\\\ é“9-]{0,3}"), 1..4);
    let result = runner(1_000).run(&edits, |edits| {
        let piece =
            |(at, c): (usize, &char)| edits.iter().find(|it| it.0 == at).map_or(c.to_string(), |it| it.1.clone());
        let text: String = clean.iter().enumerate().map(piece).collect();
        let line = match Script::parse("a", text.as_bytes()) {
            Ok(script) => script.tests()[0]
                .play(&workflow, &mut |_| Reading::default(), |_, _, it| it, &mut vec![])
                .failure
                .map(|it| it.line),
            Err(found) => Some(found.errors[0].line),
        };
        prop_assert!(line.is_none_or(|line| (1..=text.lines().count()).contains(&line)), "{}", text);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
