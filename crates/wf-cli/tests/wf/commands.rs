//! Tools that are programs.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::jobs::{all_end, came_to, job};

/// `read` and `write` run this script, and `echo` answers with its arguments.
fn running(deployment: &Deployment, script: &str, timeout: &str) -> Lines {
    deployment.write("tool.sh", script);
    let tool = format!(
        r#"returns: "Text", attempts: 1, timeout: {timeout:?},
           via: Command(run: ["sh", "tool.sh", "$HOME; a b"], env: {{"GIVEN": "${{OUTER}}"}})"#
    );
    let echo = ("echo", "text: Text", r#"returns: "Map<Text>", timeout: "1m", via: Command(run: ["cat"])"#);
    let file = deployment.jobs("", &[("read", "", &tool), ("write", "", &format!("Write {tool}")), echo]);
    deployment.lines_with(file, &[("OUTER", "handed"), ("SECRET", "kept")])
}

#[test]
fn a_program_gets_json_its_words_and_only_its_own_variables() {
    let deployment = Deployment::new();
    let mut wf = running(&deployment, r#"echo "\"$1|$GIVEN|$OUTER$SECRET$HOME$WF_MODEL|$WF_IDEMPOTENCY_KEY\"""#, "1m");
    assert_eq!(wf.result("read", json!({})), "$HOME; a b|handed||");
    let written = wf.call("write", json!({}));
    assert_eq!(written["result"], format!("$HOME; a b|handed||{}", written["key"].as_str().unwrap()));
    let args = json!({"text": "$(touch ran); `touch ran` \"é\"\n".repeat(1_500)});
    assert_eq!(wf.result("echo", args.clone()), args);
    assert!(!deployment.path("ran").exists());
}

#[test]
fn the_exit_code_tells_whether_a_write_may_have_happened() {
    for (script, outcome, cause) in [
        ("echo no such order >&2; exit 65", "refused", "no such order"),
        ("exit 75", "failed", "could not do it now"),
        ("echo Traceback >&2; echo KeyError >&2; exit 1", "unknown", "exited with 1: KeyError"),
        ("kill -9 $$", "unknown", "killed"),
        ("echo hello", "unknown", "not JSON"),
        ("echo 7.5", "unknown", "wrong type"),
    ] {
        let deployment = Deployment::new();
        came_to(&running(&deployment, script, "1m").call("write", json!({})), outcome, cause);
    }
}

#[test]
fn one_that_hangs_dies_or_floods_fails_that_call_and_leaves_no_process() {
    for (script, timeout, cause) in [
        ("trap '' TERM; sleep 600", "3s", "no answer within 3 s"),
        ("kill -SEGV $$", "1m", "killed"),
        ("yes", "1m", "more than 4 MiB"),
        ("yes >&2", "1m", "more than 4 MiB"),
    ] {
        let deployment = Deployment::new();
        let mut wf = running(&deployment, &format!("sleep 600 & echo $! >>pids; echo $$ >>pids; {script}"), timeout);
        came_to(&wf.call("read", json!({})), "failed", cause);
        all_end(&deployment.pids(2));
        assert_eq!(wf.result("echo", json!({"text": "on"}))["text"], "on");
    }
}

#[test]
fn what_a_program_leaves_running_ends_with_it() {
    let deployment = Deployment::new();
    let mut wf = running(&deployment, r#"sleep 600 & echo $! >>pids; echo '"done"'"#, "1m");
    assert_eq!(wf.result("read", json!({})), "done");
    all_end(&deployment.pids(1));
}

#[test]
fn a_killed_worker_takes_its_programs_along() {
    let deployment = Deployment::new();
    let mut wf = running(&deployment, "sleep 600 & echo $! >>pids; echo $$ >>pids; wait", "1h");
    wf.write(job("s", "read", Value::Object(Default::default())).to_string());
    let pids = deployment.pids(2);
    assert_eq!(wf.result("echo", json!({"text": "meanwhile"}))["text"], "meanwhile");
    drop(wf);
    all_end(&pids);
}

#[test]
fn a_program_that_is_missing_stops_the_start() {
    let deployment = Deployment::new();
    let file = deployment.jobs("", &[("read", "", r#"returns: "Text", via: Command(run: ["./absent"])"#)]);
    deployment.wf(&["run", file, "--json"]).refused("no program `./absent`");
    let file = deployment.jobs("", &[("read", "", r#"returns: "Text", via: Command(run: ["sh tool.sh"])"#)]);
    assert!(deployment.wf(&["check", file]).finding().contains("no shell splits this"));
}
