use wf_history::{ExportReader, ExportWriter, Recording};

use crate::support::{REFUND, recorded, survey};

/// The lines: the header, the version, the sessions `a` and `b`, the end.
fn export() -> String {
    let mut out = Vec::new();
    let mut writer = ExportWriter::begin(&mut out);
    for id in ["a", "b"] {
        writer.session(&Recording { session: id.into(), ..recorded(REFUND) }, &mut out);
    }
    writer.end(Default::default(), &mut out);
    String::from_utf8(out).unwrap()
}

/// Each session's id, and each bad line.
fn read(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let mut reader = ExportReader::default();
    let mut found: Vec<_> = bytes.as_ref().chunks(1_000).flat_map(|piece| reader.feed(piece)).collect();
    found.extend(reader.finish());
    found.into_iter().map(|it| it.map_or_else(|bad| bad.to_string(), |it| it.session.to_string())).collect()
}

fn with_line(at: usize, edit: impl Fn(&str) -> String) -> String {
    export()
        .lines()
        .enumerate()
        .map(|(index, line)| if index == at { edit(line) } else { line.into() } + "\n")
        .collect()
}

#[test]
fn a_session_comes_back_whole_in_pieces_of_any_size_and_replays() {
    let (text, original) = (export(), recorded(REFUND));
    assert_eq!(text.lines().count(), 5);
    for size in [1, 7, text.len()] {
        let mut reader = ExportReader::default();
        let found: Vec<_> = text.as_bytes().chunks(size).flat_map(|it| reader.feed(it)).map(Result::unwrap).collect();
        assert!(reader.finish().is_empty() && found.len() == 2);
        assert!(found[1].records.iter().map(|it| &it.1).eq(original.records.iter().map(|it| &it.1)));
        assert_eq!(survey(&found[1], None)["same"], 1);
    }
}

#[test]
fn what_editors_and_shells_do_to_a_file_is_harmless() {
    assert_eq!(read(format!("\u{feff}{}", export().replace('\n', "\r\n\r\n").trim_end())), ["a", "b"]);
    assert_eq!(read(export().repeat(2)), ["a", "b", "a", "b"]);
}

#[test]
fn no_cut_goes_unnoticed() {
    let text = export();
    let ends = text.match_indices('\n').flat_map(|it| [it.0 - 1, it.0, it.0 + 1]).filter(|it| *it < text.len() - 1);
    for end in ends.skip(1) {
        assert!(read(&text[..end]).last().unwrap().ends_with("cut short: it has no `end` line"), "at {end}");
    }
    let cut_then_whole = with_line(4, |_| String::new()) + &text;
    assert_eq!(read(cut_then_whole), ["a", "b", "line 6: the export before this one is cut short", "a", "b"]);
}

#[test]
fn a_damaged_line_costs_only_what_depends_on_it() {
    let missing = "line 5: the export had 2 sessions, and 1 could be read";
    assert_eq!(
        read(with_line(2, |it| it[..20].into())),
        ["line 3: it is not a line of an export, at byte 20", "b", missing]
    );
    assert_eq!(read(with_line(2, |_| String::new())), ["b", missing]);
    assert_eq!(
        read(with_line(2, |_| r#"{"session":{"id":"a","records":[]}}"#.into())),
        ["line 3: it has no records", "b"]
    );
    let changed = read(with_line(1, |it| it.replace("<= 500", "<= 900")));
    assert!(changed[0].ends_with("has been changed") && changed[2].contains("no line above it"), "{changed:?}");
    let mut out = Vec::new();
    let mut writer = ExportWriter::begin(&mut out);
    writer.damaged("a".into(), "a bad checksum".into(), &mut out);
    writer.end(Default::default(), &mut out);
    assert_eq!(read(out), ["line 2: it was left out of the export: a bad checksum"]);
}

#[test]
fn what_is_no_export_is_refused_once() {
    let foreign = r#"line 1: an export begins with the line {"export":{"format":1}}"#;
    assert_eq!(read("{\"name\": \"Ana\"}\n".repeat(200)), [foreign]);
    assert_eq!(read("x".repeat(20_000)), [foreign]);
    assert_eq!(read(""), ["line 1: it is empty, and no export"]);
    let utf16: Vec<u8> = export().encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), ["line 1: it is not UTF-8 text; save it as UTF-8"]);
    let newer = read(with_line(0, |it| it.replace('1', "2")));
    assert_eq!(newer, ["line 1: the export has format 2, and this wf reads format 1: upgrade wf"]);
}
