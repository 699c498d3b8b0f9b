//! `wf eval`.

use std::fs::{self, File};
use std::io::Read;

use nix::pty::{Winsize, openpty};
use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::support::{Exit, refund};

/// Three right, one asked about, one ignored and two wrong; then one rejected and one not.
const MIXED: &str = "text,label
I want a refund,refund
could you track my package today,order_status
how long do refunds take?,refund_time
W1000001,refund
asdf qwer,refund
cancel my order,refund
please cancel the order,refund
tell me a joke,
where is my order,
";

fn eval(content: impl AsRef<[u8]>, options: &[&str]) -> Exit {
    let deployment = Deployment::new();
    fs::write(deployment.path("labelled"), content).unwrap();
    let exit = deployment.wf(&[&["eval", refund(), "labelled"], options].concat());
    assert!(!deployment.path(".wf").exists(), "it made a data folder");
    exit
}

fn counts(share: &Value) -> (u64, u64) {
    (share["count"].as_u64().unwrap(), share["of"].as_u64().unwrap())
}

#[test]
fn the_json_report_counts_each_kind_of_answer() {
    let report = eval(MIXED, &["--json"]).json();
    assert_eq!(counts(&report["accuracy"]), (4, 9));
    let inside = ["right", "abstained", "wrong", "offered"].map(|name| counts(&report["in_scope"][name]));
    assert_eq!(inside, [(3, 7), (2, 7), (2, 7), (1, 1)]);
    assert_eq!(counts(&report["out_of_scope"]["rejected"]), (1, 2));
    assert_eq!((&report["labels"][0]["label"], counts(&report["labels"][0]["recall"])), (&json!("refund"), (1, 5)));
    let answer = json!({"kind": "label", "value": "cancel_order"});
    let commonest = json!({"count": 2, "line": 7, "text": "cancel my order", "label": "refund", "answer": answer});
    assert_eq!(report["confusions"][0], commonest);
    assert_eq!(report["readers"], json!({"lexical": 3, "parsers": 6}));
    assert_eq!(report["usage"], json!({"calls": 0, "input_tokens": 0, "output_tokens": 0, "cost": "0"}));
    assert!(report["latency_ms"]["p99"].is_number() && report.get("mistakes").is_none(), "{report}");
}

#[test]
fn people_get_the_same_figures_and_on_request_every_mistake() {
    let exit = eval(MIXED, &["--mistakes"]);
    assert_eq!(exit.err, "", "there is no progress bar in a pipe");
    let out = exit.ok();
    for expected in [
        "44.4%  4 of 9",
        "20.0%  1 of 5  refund",
        "2  refund -> cancel_order, line 7: cancel my order",
        "refund -> (nothing), line 6: asdf qwer",
        "(out of scope) -> order_status, line 10: where is my order",
        "none: no LLM was called",
    ] {
        assert!(out.contains(expected), "no `{expected}` in\n{out}");
    }
    assert!(!eval(MIXED, &[]).ok().contains("asdf"));
}

#[test]
fn it_answers_as_a_worker_does() {
    let (deployment, file) = (Deployment::new(), repository("workflows/refund/labelled.jsonl"));
    let report = deployment.wf(&["eval", refund(), file.to_str().unwrap(), "--json", "--mistakes"]).json();
    let mut worker = deployment.lines(refund(), &[]);
    let flows = [json!("refund"), json!("order_status"), json!("cancel_order")];
    for (line, case) in (1..).zip(fs::read_to_string(file).unwrap().lines()) {
        let case: Value = serde_json::from_str(case).unwrap();
        let mistake = report["mistakes"].as_array().unwrap().iter().find(|it| it["line"] == line);
        let answer = mistake.map_or(&case["label"], |it| &it["answer"]["value"]);
        let turn = worker.send(json!({"session": format!("s{line}"), "text": case["text"]}));
        assert_eq!(&turn["flow"], if flows.contains(answer) { answer } else { &Value::Null }, "{case}");
    }
}

#[test]
fn an_accuracy_below_the_minimum_is_a_finding() {
    let half = "text,label\nI want a refund,refund\nI want a refund,\n";
    for (least, code) in [("50%", 0), ("0.5", 0), ("50", 0), ("50.1%", 1), ("0.51", 1), ("1", 1)] {
        let exit = eval(half, &["--json", "--min-accuracy", least]);
        let report: Value = serde_json::from_str(&exit.out).unwrap();
        assert_eq!((exit.code, &report["ok"]), (Some(code), &json!(code == 0)), "{least}");
    }
    for least in ["101", "NaN", "most"] {
        eval(half, &["--min-accuracy", least]).refused("90% or 0.9");
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let clean = "text,label\n\"café, \"\"now\"\"\nplease\",refund\ncancel my order,\n";
    let utf16 = format!("\u{feff}{}", clean.replace(",r", "\tr").replace(",l", "\tl").replace(",\n", "\t\n"));
    let first = r#"{"text": "café, \"now\"\nplease", "label": "refund"}"#;
    let files: [(Vec<u8>, [u64; 2]); 8] = [
        (clean.into(), [2, 4]),
        (format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), [2, 4]),
        (clean.replace('\n', "\r").into(), [2, 4]),
        (utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(), [2, 4]),
        (
            "March, by text\n\nId; LABEL ;Text\n1;refund ;\"café, \"\"now\"\"\nplease\"\n;;\n\n2;NULL;cancel my order"
                .into(),
            [4, 8],
        ),
        (format!("{first}\n\n{{\"Text\": \"cancel my order\", \"id\": 2}}").into(), [1, 3]),
        (format!("{first}\r\n{{\"text\": \"cancel my order\", \"label\": \"\"}}\r\n").into(), [1, 2]),
        (format!("[\n{first},\n{{\n\"text\": \"cancel my order\",\n\"label\": null}}]").into(), [2, 3]),
    ];
    for (file, lines) in files {
        let report = eval(&file, &["--json", "--mistakes"]).json();
        let cases =
            report["mistakes"].as_array().unwrap().iter().map(|it| json!([it["line"], it["text"], it["label"]]));
        let expected = json!([[lines[0], "café, \"now\"\nplease", "refund"], [lines[1], "cancel my order", null]]);
        assert_eq!(cases.collect::<Value>(), expected, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_file_that_could_be_misread_is_refused_by_its_line() {
    let files: [(&[u8], &str); 16] = [
        (b"text,label\nhi,\nExported in March\n", "line 3: this last row may be a footer"),
        (b"PK\x03\x04\0", "line 1: there is a NUL byte"),
        (b"text,label\nhi,\nmoney back,refnud\n", "line 3: unknown label `refnud`: did you mean `refund`?"),
        (b"text,label\nhi,\ncaf\xe9,refund\n", "line 3: this is not UTF-8"),
        (b"text,label\nhi, money back,refund\n", "line 2: there are 3 cells"),
        (b"text,label\n\"hi,\nmoney back,refund\n", "line 2: a quote opens here"),
        (b"text,label\nhi,\nmoney back;refund\n", "line 3: this row has a label"),
        (b"text,label\n,refund\n", "line 2: the text is empty"),
        (b"text,label,Label\nhi,,\n", "line 1: `text` or `label` names two columns"),
        (b"\nmoney back,refund\n", "line 2: expected a header"),
        (b"text,label\n", "it has no texts"),
        (b"", "it has no texts"),
        (b"{\"text\": \"hi\"}\n{\"text\": \"hi\"\n{\"text\": \"hi\"}", "line 2: this is not valid JSON"),
        (b"{\"text\": \"hi\", \"intent\": \"refund\"}", "line 1: there is no `label`, but `intent` holds one"),
        (b"{\"text\": \"hi\", \"label\": [\"refund\"]}", "line 1: `label` must be one string"),
        (b"[\n\"hi\"]", "line 2: expected an object"),
    ];
    for (file, cause) in files {
        eval(file, &[]).refused(&format!("labelled: {cause}"));
    }
    Deployment::new().wf(&["eval", refund(), "absent.csv"]).refused("cannot read absent.csv");
}

#[test]
fn a_file_beyond_the_limits_is_refused() {
    eval(vec![b'a'; (32 << 20) + 1], &[]).refused("over 32 MiB");
    eval(format!("text,label\n{}", "hi,\n".repeat(100_001)), &[]).refused("line 100002: there are over 100000 texts");
    eval(format!("text,label\n{},", "a".repeat(65_537)), &[]).refused("line 2: the text is over 65536 bytes");
}

#[test]
fn texts_reach_the_terminal_as_text() {
    let file = json!({"text": "\u{1b}[2Jasdf\naccuracy \u{202e}", "label": "refund"}).to_string();
    assert!(eval(&file, &["--mistakes"]).ok().contains(r"\u{1b}[2Jasdf\naccuracy \u{202e}"));
    assert!(eval(&file, &["--mistakes", "--json"]).ok().contains(r"\u001b[2Jasdf\naccuracy \u202e"));
    eval("text,label\nhi,\u{1b}[2J", &[]).refused(r"`\u{1b}[2J`");
}

#[test]
fn a_terminal_shows_progress() {
    let deployment = Deployment::new();
    let pty = openpty(&Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
    let screen = std::thread::spawn(move || {
        let mut screen = Vec::new();
        // Linux ends a terminal with an error, and what was read by then is kept.
        let _ = File::from(pty.master).read_to_end(&mut screen);
        String::from_utf8(screen).unwrap()
    });
    let args = ["eval", refund(), deployment.write("mixed.csv", MIXED), "--json"];
    let report = Exit::of(deployment.command().args(args).env("TERM", "xterm").stderr(pty.slave)).json();
    assert_eq!(counts(&report["accuracy"]), (4, 9));
    assert!(screen.join().unwrap().contains("/9 texts"));
}
