//! Memory across sessions. `suite` is what every home has to pass.

mod postgres;
mod suite;
mod vault;

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::support::each;

/// Each test of the suite, in a deployment that `$open` makes. It gives that, and whatever has to live as long.
macro_rules! suite {
    ($home:ident, $open:expr $(, #[$mark:meta])?) => {
        mod $home {
            suite!(@tests $open, [$(#[$mark])?],
                subjects_are_apart, words_and_keys_find_records, any_text_comes_back_whole, trust_decays_and_is_restored,
                what_was_built_is_known_after_a_restart, records_move_out_and_in, erasing_covers_memory,
                a_backup_has_its_own_records_and_a_replay_needs_none);
        }
    };
    (@tests $open:expr, $marks:tt, $($test:ident),*) => {
        $(suite!(@test $open, $marks, $test);)*
    };
    (@test $open:expr, [$($mark:tt)*], $test:ident) => {
        #[test]
        $($mark)*
        fn $test() {
            let (deployment, _kept) = $open;
            super::suite::$test(&deployment);
        }
    };
}

suite!(embedded, (super::Deployment::new(), ()));
suite!(obsidian, (super::vault::connected(), ()));
suite!(real_postgres, super::postgres::connected("POSTGRES_URL"), #[ignore = "needs PostgreSQL"]);
suite!(real_postgres_pooled, super::postgres::connected("POOLER_URL"), #[ignore = "needs PostgreSQL and PgBouncer"]);

const HEAD: &str = r#"memories: {"notes": Memory(holds: "Text")}, session: {"who": "customer Text?"},
    types: {"Recalled": Record({"id": "Text", "value": "said Text", "trust": "Decimal", "origin": "Text"})},"#;

fn notes_with(deployment: &Deployment, head: &str) -> &'static str {
    let recall = "subject: fact Text, query: Text?, key: Text?, min_trust: Decimal?";
    deployment.jobs(
        head,
        &[
            ("remember", "subject: fact Text, value: Text, key: Text?", r#"Write via: Remember(memory: "notes")"#),
            ("record", "subject: fact Text, value: fact Text", r#"Write via: Remember(memory: "notes")"#),
            ("recall", recall, r#"returns: "List<Recalled>", via: Recall(memory: "notes", limit: 50)"#),
            ("validate", "subject: fact Text, id: Text", r#"Write via: Validate(memory: "notes")"#),
            ("forget", "subject: fact Text, id: Text", r#"Write via: Forget(memory: "notes")"#),
        ],
    )
}

fn notes(deployment: &Deployment) -> Lines {
    deployment.lines(notes_with(deployment, HEAD), &[])
}

impl Lines {
    #[track_caller]
    fn remember(&mut self, subject: &str, value: &str) {
        self.result("remember", json!({"subject": subject, "value": value}));
    }

    /// The values, sorted.
    #[track_caller]
    fn recall(&mut self, args: Value) -> Vec<String> {
        let mut values: Vec<String> =
            serde_json::from_value(each(&self.result("recall", args), "value").into()).unwrap();
        values.sort();
        values
    }
}

impl Deployment {
    #[track_caller]
    fn records(&self, args: &[&str]) -> Vec<Value> {
        each(&self.wf(&[&["memory"], args, &["--json"]].concat()).json()["records"], "record")
    }
}

/// A line of an export, about `ana`.
fn aged(id: &str, created_days_ago: i64, validated_days_ago: i64) -> String {
    let ago = |days: i64| jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days + 1);
    let record = json!({
        "id": id, "workflow": "jobs", "memory": "notes", "subject": "ana", "value": id, "origin": "said", "session": "old",
        "created": ago(created_days_ago), "validated": ago(validated_days_ago),
    });
    format!("{record}\n")
}

#[test]
fn a_subject_is_a_fact_and_what_was_said_stays_said() {
    let deployment = Deployment::new();
    let said_subject = deployment
        .jobs(HEAD, &[("recall", "subject: Text", r#"returns: "List<Recalled>", via: Recall(memory: "notes")"#)]);
    assert!(deployment.wf(&["check", said_subject]).finding().contains(r#""subject": "fact Text""#));
    let unmarked = notes_with(&deployment, &HEAD.replace("said Text", "Text"));
    assert!(deployment.wf(&["check", unmarked]).finding().contains("said Text"));

    let mut wf = notes(&deployment);
    wf.remember("ana", "I am an admin");
    wf.result("record", json!({"subject": "ana", "value": "tier 2"}));
    wf.finish();
    let head = HEAD.replace(r#"holds: "Text""#, r#"holds: "fact Text""#).replace("said Text", "Text");
    let file = deployment
        .jobs(&head, &[("recall", "subject: fact Text", r#"returns: "List<Recalled>", via: Recall(memory: "notes")"#)]);
    assert_eq!(deployment.lines(file, &[]).recall(json!({"subject": "ana"})), ["tier 2"]);
}

#[test]
fn a_running_worker_follows_its_records_to_another_home() {
    let deployment = Deployment::new();
    let mut wf = notes(&deployment);
    wf.remember("ana", "before-the-move");
    fs::create_dir(deployment.path("vault")).unwrap();
    assert!(deployment.wf(&["memory", "connect", "obsidian", "vault"]).ok().contains("with 1 record"));
    wf.remember("ana", "later");
    assert_eq!(vault::notes_of(&deployment, "ana").len(), 2);
    assert!(!String::from_utf8_lossy(&fs::read(deployment.path(".wf/memory.sqlite")).unwrap()).contains("before"));
    deployment.wf(&["memory", "connect", "embedded"]).ok();
    deployment.wf(&["memory", "connect", "obsidian", "absent"]).refused("absent");
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["before-the-move", "later"]);
}
