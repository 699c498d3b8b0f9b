//! A script that has been read. It knows no workflow yet, so its names are unchecked and its values have no types.

use std::sync::Arc;

use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};
use wf_engine::{After, Command, Event, Kind, Outcome};
use wf_lang::{Json, Name, Period};

#[derive(Debug)]
pub struct Script {
    pub(crate) tests: Vec<Test>,
}

#[derive(Debug)]
pub struct Test {
    pub(crate) name: String,
    pub(crate) line: usize,
    pub(crate) shared: Arc<Shared>,
    pub(crate) is_rules_only: bool,
    pub(crate) exchanges: Vec<Exchange>,
}

impl Script {
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }
}

impl Test {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn line(&self) -> usize {
        self.line
    }
}

/// What stands above a file's first test.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub(crate) file: String,
    pub(crate) date: Option<DateTime>,
    pub(crate) stubs: Vec<Stub>,
}

/// Something that happens, and what has to come of it.
#[derive(Debug)]
pub(crate) struct Exchange {
    /// Those written since the exchange before.
    pub(crate) stubs: Vec<Stub>,
    pub(crate) line: usize,
    /// The lines that make the input, for the transcript.
    pub(crate) source: Vec<String>,
    pub(crate) input: Input,
    pub(crate) readings: Vec<Vec<Part>>,
    pub(crate) meanwhile: Vec<Meanwhile>,
    /// The turn is left unfinished after this many readings and outcomes.
    pub(crate) interrupted_after: Option<usize>,
    pub(crate) checks: Vec<Check>,
}

#[derive(Debug)]
pub(crate) enum Input {
    Message(String, Vec<Part>),
    Typed(Vec<Part>),
    Operator(Decision, Option<Which>),
    Signal(Name, Option<Written>),
    Date(DateTime),
    /// Milliseconds.
    Wait(i64),
    Event(Event),
}

#[derive(Debug)]
pub(crate) enum Decision {
    Approval { role: String, approve: bool },
    Done(Written),
    NotDone,
}

/// One of several pending requests.
#[derive(Debug)]
pub(crate) enum Which {
    /// Counted from 1 in the session.
    Number(u64),
    About(CallPattern),
}

/// A piece of a typed input or of a reading.
#[derive(Debug)]
pub(crate) enum Part {
    Start {
        flow: Name,
        fill: Fields,
        another: bool,
    },
    Fill(Fields),
    Command(Command),
    Confirm(bool),
    Facts(Fields),
    After(After),
    FromBackend,
    Language(wf_lang::Language),
    /// In a reading: no LLM could be asked.
    Spent(Period),
}

/// The clock moves within a turn, after this many readings and outcomes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Meanwhile {
    pub(crate) after: usize,
    pub(crate) clock: (i64, Date),
}

#[derive(Debug)]
pub(crate) struct Stub {
    pub(crate) line: usize,
    pub(crate) call: CallPattern,
    /// With their lines.
    pub(crate) answers: Vec<(usize, Answer)>,
}

#[derive(Debug)]
pub(crate) enum Answer {
    Returns(Written),
    IllTyped(Written),
    Other(Outcome),
}

/// A tool, and some of its arguments.
#[derive(Debug)]
pub(crate) struct CallPattern {
    pub(crate) tool: String,
    pub(crate) args: Fields,
}

#[derive(Debug)]
pub(crate) struct Check {
    pub(crate) line: usize,
    pub(crate) source: String,
    pub(crate) expectation: Expectation,
}

#[derive(Debug)]
pub(crate) enum Expectation {
    Says(String),
    SaysNothing,
    Mentions(String),
    DoesNotMention(String, Extent),
    Shows(Written),
    /// `flow.state`, or [`NOWHERE`].
    At(String),
    Expects(Kind, Option<String>),
    Offers(String),
    Slots(Fields),
    Called(CallPattern),
    NotCalled(CallPattern, Extent),
    Ended {
        flow: String,
        outcome: Option<String>,
    },
    Result(Written),
    /// With part of the summary.
    HandedOff(String),
    Denied {
        target: String,
        ground: Option<String>,
    },
    Fault(String),
    InputRefused(String),
}

impl Expectation {
    pub(crate) fn is_about_whole_test(&self) -> bool {
        matches!(self, Self::NotCalled(_, Extent::Test) | Self::DoesNotMention(_, Extent::Test))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Exchange,
    Test,
}

/// Where a session is between tasks.
pub(crate) const NOWHERE: &str = "nowhere";
/// In place of a role, it stands for any.
pub(crate) const OPERATOR: &str = "operator";
pub(crate) const RULES_ONLY: &str = "only the rules are on trial";

#[derive(Debug)]
pub(crate) enum Given {
    /// Without quotes, so its type says what it means.
    Bare(String),
    Json(Json),
}

pub(crate) type Fields = Vec<(Name, Given)>;

#[derive(Debug)]
pub(crate) enum Written {
    One(Given),
    Fields(Fields),
}
