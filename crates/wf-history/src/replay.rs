//! Running recorded sessions through the engine again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Divergence, Follower, Session};
use wf_lang::{Name, Workflow};

use crate::mask::Secrets;
use crate::{Exchange, NoSuchTurn, Recording, Sight, WhatIf};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replay {
    pub session: Name,
    pub matches: bool,
    /// The turn whose checkpoint it started from; null if from the start.
    pub checkpoint: Option<u64>,
    /// The turns that came out as recorded.
    pub turns: Vec<Exchange>,
    pub divergence: Option<Divergence>,
}

/// What came of replaying any number of sessions, each on its own versions or all against one workflow.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Survey {
    /// None differs, and all could be replayed.
    pub matches: bool,
    /// The version that they were run against.
    pub against: Option<Name>,
    /// How many went as recorded.
    pub same: u64,
    /// How many belong to another workflow, or are forks.
    pub skipped: u64,
    pub different: Vec<WhatIf>,
    /// Those that are damaged, or do not replay on their own versions.
    pub unreadable: Vec<Unreadable>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unreadable {
    /// Null for a line of an export that names none.
    pub session: Option<Name>,
    pub cause: String,
}

fn masked(mut divergence: Divergence, secrets: &Secrets) -> Divergence {
    secrets.divergent(&mut divergence.recorded);
    secrets.divergent(&mut divergence.attempted);
    divergence
}

impl Recording {
    /// With `from`, it starts at the last checkpoint before that turn.
    pub fn replay(self, from: Option<u64>, sight: Sight) -> Result<Replay, NoSuchTurn> {
        let from = from.unwrap_or(1);
        self.check_turn(from)?;
        let checkpoints = self.records.iter().enumerate().filter_map(|(at, it)| Some((at + 1, it.1.cached()?)));
        let (start, session) = checkpoints
            .rev()
            .find(|(_, it)| it.turn() < from)
            .map_or((0, Session::default()), |(at, it)| (at, it.clone()));
        let (checkpoint, secrets) = (Some(session.turn()).filter(|turn| *turn > 0), self.secrets(sight, None));
        let divergence = self.run_from(start, session).err().map(|it| masked(it, &secrets));
        let mut shown = self.masked_by(&secrets);
        divergence.iter().for_each(|it| shown.records.truncate(it.position as usize));
        let mut turns = shown.exchanges();
        turns.retain(|it| it.turn.turn >= from);
        Ok(Replay { session: shown.session, matches: divergence.is_none(), checkpoint, turns, divergence })
    }

    fn verified(self) -> Result<Self, Unreadable> {
        let Err(divergence) = self.run_from(0, Session::default()) else { return Ok(self) };
        let cause = masked(divergence, &self.secrets(Sight::Masked, None)).to_string();
        Err(Unreadable { session: Some(self.session), cause })
    }

    fn is_a_run_of(&self, workflow: &Workflow) -> bool {
        self.records.last().is_some_and(|(_, it)| it.workflow == workflow.name && it.ancestors.is_empty())
    }

    fn run_from(&self, start: usize, mut session: Session) -> Result<(), Divergence> {
        let (mut records, mut follower) = ((0..).zip(&self.records).skip(start), Follower::default());
        records.try_for_each(|(position, (workflow, record))| follower.replay(workflow, &mut session, record, position))
    }
}

impl Survey {
    pub fn new(against: Option<&Workflow>) -> Self {
        Self { matches: true, against: against.map(|it| it.hash.clone()), ..Self::default() }
    }

    /// `against` is the workflow that the survey was made with.
    pub fn add(&mut self, recording: Result<Recording, Unreadable>, against: Option<&Workflow>) {
        match (recording.and_then(Recording::verified), against) {
            (Err(unreadable), _) => self.unreadable.push(unreadable),
            (Ok(_), None) => self.same += 1,
            (Ok(recording), Some(workflow)) if !recording.is_a_run_of(workflow) => self.skipped += 1,
            (Ok(recording), Some(workflow)) => match recording.what_if(workflow) {
                Some(what_if) => self.different.push(what_if),
                None => self.same += 1,
            },
        }
        self.matches = self.different.is_empty() && self.unreadable.is_empty();
    }

    /// Takes in a survey of further sessions.
    pub fn append(&mut self, mut later: Self) {
        self.matches &= later.matches;
        (self.same, self.skipped) = (self.same + later.same, self.skipped + later.skipped);
        self.different.append(&mut later.different);
        self.unreadable.append(&mut later.unreadable);
    }
}
