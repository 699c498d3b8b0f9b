use serde::Deserialize;

use super::{Table, Text};

#[derive(Debug, Deserialize)]
#[serde(rename = "edge", deny_unknown_fields)]
pub(crate) enum Edge {
    Go(Text),
    End { say: Option<Text>, outcome: Option<Text>, result: Option<Text>, show: Option<Text> },
    Handoff { say: Option<Text>, summary: Option<Text> },
}

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of state", deny_unknown_fields)]
#[expect(clippy::large_enum_variant, reason = "it mirrors the file, and lives only while loading")]
pub(crate) enum State {
    Ask {
        slot: Option<Text>,
        #[serde(default)]
        any: Vec<(Vec<Text>, Edge)>,
        say: Text,
        again: Option<Text>,
        why: Option<Text>,
        show: Option<Text>,
        from: Option<Text>,
        label: Option<Text>,
        key: Option<Text>,
        like: Option<Text>,
        unlisted: Option<Text>,
        known_by: Option<Text>,
        #[serde(default)]
        answers: Table<Text>,
        empty: Option<Edge>,
        base: Option<Text>,
        or_from: Option<Text>,
        declined: Option<Edge>,
        exhausted: Option<Edge>,
        next: Option<Edge>,
    },
    Listen {
        say: Option<Text>,
        show: Option<Text>,
        #[serde(default)]
        changed: Table<Edge>,
        pick: Option<Pick>,
        #[serde(default)]
        labels: Table<(Vec<Text>, Edge)>,
        exhausted: Option<Edge>,
    },
    Confirm {
        call: Text,
        say: Text,
        why: Option<Text>,
        show: Option<Text>,
        #[serde(default)]
        hidden: Vec<Text>,
        #[serde(default)]
        agree: Vec<Text>,
        #[serde(default)]
        answers: Table<Text>,
        declined: Option<Edge>,
        exhausted: Option<Edge>,
        next: Option<Edge>,
    },
    Approve {
        call: Text,
        role: Text,
        within: Option<Text>,
        say: Text,
        why: Option<Text>,
        show: Option<Text>,
        rejected: Option<Edge>,
        expired: Option<Edge>,
        next: Option<Edge>,
    },
    Wait {
        signal: Option<Text>,
        #[serde(rename = "where")]
        guard: Option<Text>,
        into: Option<Text>,
        within: Option<Text>,
        #[serde(rename = "for")]
        pause: Option<Text>,
        until: Option<Text>,
        say: Option<Text>,
        why: Option<Text>,
        show: Option<Text>,
        expired: Option<Edge>,
        next: Option<Edge>,
    },
    Call {
        tool: Text,
        #[serde(default)]
        args: Table<Text>,
        #[serde(default)]
        pass: Vec<Text>,
        each: Option<Text>,
        into: Option<Text>,
        #[serde(default)]
        amounts: Table<Text>,
        undo: Option<Undo>,
        refused: Option<Edge>,
        failed: Option<Edge>,
        next: Option<Edge>,
    },
    Do {
        tool: Text,
        #[serde(default)]
        args: Table<Text>,
        #[serde(default)]
        pass: Vec<Text>,
        each: Option<Text>,
        into: Option<Text>,
        #[serde(default)]
        amounts: Table<Text>,
        undo: Option<Undo>,
        confirm: Text,
        why: Option<Text>,
        show: Option<Text>,
        #[serde(default)]
        hidden: Vec<Text>,
        #[serde(default)]
        agree: Vec<Text>,
        #[serde(default)]
        answers: Table<Text>,
        approve: Option<Approval>,
        done: Option<Text>,
        declined: Option<Edge>,
        exhausted: Option<Edge>,
        refused: Option<Edge>,
        failed: Option<Edge>,
        next: Option<Edge>,
    },
    Branch {
        cases: Vec<(Text, Edge)>,
        otherwise: Option<Edge>,
    },
    Require {
        that: Text,
        otherwise: Option<Edge>,
        next: Option<Edge>,
    },
    Set {
        name: Text,
        to: Text,
        #[serde(rename = "type")]
        ty: Option<Text>,
        next: Option<Edge>,
    },
    Say {
        say: Text,
        show: Option<Text>,
        next: Option<Edge>,
    },
    Retry {
        say: Option<Text>,
        #[serde(default)]
        clear: Vec<Text>,
        counter: Option<Text>,
        guess: Option<bool>,
        times: Option<u32>,
        exhausted: Option<Edge>,
        next: Edge,
    },
    Extract {
        from: Text,
        slots: Vec<Text>,
        instructions: Option<Text>,
        failed: Option<Edge>,
        next: Option<Edge>,
    },
    Compose {
        instructions: Text,
        #[serde(default)]
        facts: Table<Text>,
        #[serde(default)]
        context: Table<Text>,
        template: Option<Text>,
        #[serde(rename = "type")]
        ty: Option<Text>,
        into: Option<Text>,
        grounded: Option<bool>,
        max: Option<usize>,
        next: Option<Edge>,
    },
    Run {
        flow: Text,
        #[serde(default)]
        args: Table<Text>,
        #[serde(default)]
        pass: Vec<Text>,
        into: Option<Text>,
        #[serde(default)]
        on: Table<Edge>,
        next: Option<Edge>,
    },
    Each {
        of: Text,
        flow: Text,
        #[serde(default)]
        args: Table<Text>,
        #[serde(default)]
        pass: Vec<Text>,
        into: Option<Text>,
        #[serde(default)]
        on: Table<Edge>,
        next: Option<Edge>,
    },
    Handoff {
        say: Option<Text>,
        summary: Option<Text>,
    },
    End {
        say: Option<Text>,
        outcome: Option<Text>,
        result: Option<Text>,
        show: Option<Text>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pick {
    pub slot: Text,
    pub from: Text,
    pub label: Option<Text>,
    pub key: Option<Text>,
    pub earlier: Option<Text>,
    pub next: Edge,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Undo {
    pub flow: Text,
    #[serde(default)]
    pub args: Table<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Approval {
    pub role: Text,
    pub when: Option<Text>,
    pub within: Option<Text>,
    pub say: Text,
    pub why: Option<Text>,
    pub show: Option<Text>,
    pub rejected: Option<Edge>,
    pub expired: Option<Edge>,
}
