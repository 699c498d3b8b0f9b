//! Workflows in which each tool has a flow that only calls it, and the processes that tools leave.

use std::fmt::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::support::{Exit, eventually};

/// A tool's name, its `args` as `name: Type` with commas between, and the rest of its declaration.
pub(crate) type Job<'a> = (&'a str, &'a str, &'a str);

impl Deployment {
    /// `head` is further fields of the workflow. A declaration that begins with `Write` makes a write that needs no consent.
    pub(crate) fn jobs(&self, head: &str, jobs: &[Job<'_>]) -> &'static str {
        let (mut tools, mut flows) = (String::new(), String::new());
        for (name, args, rest) in jobs {
            let pairs: Vec<_> = args.split(", ").filter_map(|it| it.split_once(": ")).collect();
            let table = |of: fn(&(&str, &str)) -> String| pairs.iter().map(|it| of(it) + ",").collect::<String>();
            let (types, values) =
                (table(|it| format!("{:?}: {:?}", it.0, it.1)), table(|it| format!("{0:?}: {0:?}", it.0)));
            let (kind, rest) =
                rest.strip_prefix("Write").map_or(("Read(", *rest), |it| ("Write(consent: [Nobody],", it));
            writeln!(tools, "{name:?}: {kind} args: {{{types}}}, {rest}),").unwrap();
            let call = format!("Call(tool: {name:?}, args: {{{values}}}, refused: End(), failed: End())");
            writeln!(flows, "{name:?}: Flow(params: {{{types}}}, states: {{\"call\": {call}}}),").unwrap();
        }
        let text = format!("Workflow(format: 1, name: \"jobs\", {head}\ntools: {{\n{tools}}}, flows: {{\n{flows}}})");
        self.write("jobs.ron", &text)
    }

    pub(crate) fn lines_with(&self, file: &str, variables: &[(&str, &str)]) -> Lines {
        Lines::spawn(self.command().args(["run", file, "--json"]).envs(variables.iter().copied()))
    }
}

pub(crate) fn job(session: &str, tool: &str, args: Value) -> Value {
    json!({"session": session, "start": tool, "facts": args})
}

impl Lines {
    /// Gives the call as the turn lists it. An unknown outcome holds a session up, so each call has its own.
    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, args: Value) -> Value {
        static SESSIONS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let session = format!("s{}", SESSIONS.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        let turn = self.send(job(&session, tool, args));
        assert!(turn["calls"][0].is_object(), "{turn}");
        turn["calls"][0].clone()
    }

    #[track_caller]
    pub(crate) fn result(&mut self, tool: &str, args: Value) -> Value {
        let call = self.call(tool, args);
        assert_eq!(call["outcome"], "ok", "{call}");
        call["result"].clone()
    }
}

/// The call has this outcome, for a cause that holds this text.
#[track_caller]
pub(crate) fn came_to(call: &Value, outcome: &str, cause: &str) {
    assert!(call["outcome"] == outcome && call["error"].as_str().unwrap_or_default().contains(cause), "{call}");
}

impl Deployment {
    /// The process ids that tools have added to the file `pids`, once there are this many.
    #[track_caller]
    pub(crate) fn pids(&self, count: usize) -> Vec<String> {
        let read = || std::fs::read_to_string(self.path("pids")).unwrap_or_default();
        eventually(|| Some(read().lines().map(str::to_owned).collect::<Vec<_>>()).filter(|it| it.len() >= count))
    }
}

/// One that only waits to be reaped has ended: a container's first process may never do that.
#[track_caller]
pub(crate) fn all_end(pids: &[String]) {
    let state = |pid: &String| Exit::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).out;
    eventually(|| pids.iter().map(state).all(|it| it.trim().is_empty() || it.trim().starts_with('Z')).then_some(()));
}
