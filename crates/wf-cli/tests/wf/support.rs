//! One-shot commands, workflows to run, and inputs that many tests send.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};

/// Polls until `probe` gives something. The limit is only so that a hang fails the test.
#[track_caller]
pub(crate) fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until the wall clock is past a time in Unix milliseconds.
pub(crate) fn outlive(time: i64) {
    eventually(|| (jiff::Timestamp::now().as_millisecond() > time).then_some(()));
}

/// A command that has exited.
#[derive(Debug)]
pub(crate) struct Exit {
    pub(crate) code: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Exit {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// It exited with 1. Gives what it printed.
    #[track_caller]
    pub(crate) fn finding(self) -> String {
        assert_eq!(self.code, Some(1), "{self:?}");
        self.out
    }

    /// It could not run, and said why.
    #[track_caller]
    pub(crate) fn refused(self, cause: &str) {
        assert!(self.code == Some(2) && self.err.contains(cause) && self.out.is_empty(), "not `{cause}`: {self:?}");
    }
}

impl Deployment {
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn wf(&self, args: &[&str]) -> Exit {
        Exit::of(self.command().args(args))
    }

    pub(crate) fn show(&self, session: &str) -> Value {
        self.wf(&["show", session, "--json"]).json()
    }

    /// In the order of their names.
    pub(crate) fn sessions(&self, args: &[&str]) -> Vec<String> {
        let list = self.wf(&[&["sessions", "--json", "--limit", "1000"], args].concat()).json();
        let mut names: Vec<_> =
            each(&list["sessions"], "session").iter().map(|it| it.as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    /// The session's latest turn, once it has this status.
    #[track_caller]
    pub(crate) fn settled(&self, session: &str, status: &str) -> Value {
        let history = eventually(|| Some(self.show(session)).filter(|it| it["status"] == status));
        history["turns"].as_array().unwrap().last().unwrap().clone()
    }

    pub(crate) fn write(&self, name: &'static str, text: &str) -> &'static str {
        fs::write(self.path(name), text).unwrap();
        name
    }

    /// A copy of the refund workflow, with some of its main file's text replaced.
    pub(crate) fn edited_refund(&self, edits: &[(&str, &str)]) -> &'static str {
        fs::create_dir_all(self.path("refund")).unwrap();
        for entry in fs::read_dir(repository("workflows/refund")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), self.path("refund").join(entry.file_name())).unwrap();
        }
        self.write("refund.ron", &edited(refund(), edits))
    }

    /// A workflow that asks for an amount, confirms it and calls `pay`, a write with these further settings.
    pub(crate) fn payment(&self, settings: &str) -> &'static str {
        self.write("pay.ron", &PAYMENT.replace("SETTINGS", settings))
    }

    /// The first column of a query on a database in the data folder.
    pub(crate) fn column(&self, database: &str, sql: &str) -> Vec<String> {
        let connection = rusqlite::Connection::open(self.path(".wf").join(database)).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// The order and amount of each row of the shop's `refunds`.
    pub(crate) fn refunds(&self) -> Vec<String> {
        self.column("refund.store.sqlite", "select order_id || ' ' || amount from refunds order by id")
    }
}

pub(crate) fn edited(file: impl AsRef<Path>, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(fs::read_to_string(file).unwrap(), |text, (from, to)| {
        assert!(text.contains(from), "the workflow has no `{from}`");
        text.replace(from, to)
    })
}

/// One field of each element of a list.
#[track_caller]
pub(crate) fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|it| it[field].clone()).collect()
}

const PAYMENT: &str = r#"Workflow(
    format: 1, name: "pay", currency: "USD",
    types: {"Receipt": Record({"id": "Text"})},
    tools: {"pay": Write(args: {"amount": "Money"}, returns: "Receipt", SETTINGS)},
    flows: {"pay": Flow(
        about: "pay a bill", examples: ["pay my bill"], slots: {"amount": "Money"},
        states: {
            "ask": Ask(slot: "amount", say: "How much?"),
            "confirm": Confirm(call: "pay", say: "Pay {{ amount }}?"),
            "pay": Call(
                tool: "pay", args: {"amount": "amount"}, into: "receipt",
                refused: End(outcome: "refused", say: "REFUSED"), failed: End(outcome: "failed", say: "FAILED"),
            ),
            "done": End(say: "PAID {{ receipt.id }}"),
        },
    )},
)"#;

pub(crate) fn refund() -> &'static str {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../workflows/refund.ron")
}

/// Leads to the question whether to refund $49.90.
pub(crate) fn small_refund(session: &str) -> Value {
    let fill = json!({"order_id": "W1000001", "email": "ana@example.com", "reason": "damaged"});
    json!({"session": session, "start": "refund", "fill": fill})
}

/// Leads to the question whether to refund $649.00, which needs a supervisor too.
pub(crate) fn large_refund(session: &str) -> Value {
    let fill = json!({"order_id": "W1000005", "email": "ben@example.com", "reason": "damaged"});
    json!({"session": session, "start": "refund", "fill": fill})
}

pub(crate) fn payment(session: &str) -> Value {
    json!({"session": session, "start": "pay", "fill": {"amount": "20.00"}})
}

pub(crate) fn yes(session: &str) -> Value {
    json!({"session": session, "confirm": true})
}

pub(crate) fn with(mut input: Value, key: &str, value: impl Into<Value>) -> Value {
    input[key] = value.into();
    input
}

/// The outcome of the flow that ended in this turn, or else the state where the session waits.
#[track_caller]
pub(crate) fn reached(turn: &Value) -> &str {
    turn["ended"][0]["outcome"].as_str().or(turn["state"].as_str()).unwrap_or_else(|| panic!("{turn}"))
}
