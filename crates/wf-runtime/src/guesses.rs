//! Wrong guesses at one subject, counted over all sessions and workers.
//!
//! Each subject has a token bucket in the journal. Only a wrong guess takes a token, so a right one costs no commit.
//! A gate keeps the guesses that are under way from outnumbering the tokens.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wf_engine::{Event, Guess, Step, step_guessing};
use wf_lang::Rate;
use wf_store::{Charge, StoreError};

use crate::journal::Journal;
use crate::live::Live;
use crate::rates::{charge, interval_micros, now_micros};
use crate::{Error, lock};

/// How long a guess waits for those before it.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Guesses {
    journal: Arc<Journal>,
    gates: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Guesses {
    pub(crate) fn new(journal: Arc<Journal>) -> Self {
        Self { journal, gates: Mutex::default() }
    }

    fn gate(&self, subject: &str, rate: Rate) -> Arc<Semaphore> {
        let (mut gates, name) = (lock(&self.gates), format!("{subject}/{}", rate.calls));
        if let Some(gate) = gates.get(&name).and_then(Weak::upgrade) {
            return gate;
        }
        if gates.len() == gates.capacity() {
            gates.retain(|_, gate| gate.strong_count() > 0);
        }
        let gate = Arc::new(Semaphore::new(rate.calls as usize));
        gates.insert(name, Arc::downgrade(&gate));
        gate
    }
}

/// By subject, the guesses of a turn that have been let through and not yet judged.
pub(crate) type Passes = BTreeMap<String, OwnedSemaphorePermit>;

fn meter(subject: &str) -> String {
    format!("guesses/{subject}")
}

impl Guesses {
    /// Steps a session whose workflow tests guesses. A guess that is one too many is not tested.
    pub(crate) async fn step(&self, live: &mut Live, passes: &mut Passes, event: Event) -> Result<Vec<Step>, Error> {
        let (before, rate, mut steps) = (live.session.clone(), live.workflow.limits.guesses, Vec::new());
        let (mut effects, mut guesses) = step_guessing(&live.workflow, &mut live.session, &event)?;
        if let Some(subject) = self.first_refused(&guesses, rate, passes).await? {
            live.session = before;
            steps.push(live.step(Event::Slowed { subject })?);
            (effects, guesses) = step_guessing(&live.workflow, &mut live.session, &event)?;
        }
        for guess in &guesses {
            if let Guess::Wrong(subject) = guess {
                self.take_token(subject, rate).await?;
            }
        }
        // Only now: a guess can pass one test and fail the next.
        for guess in &guesses {
            if let Guess::Right(subject) | Guess::Wrong(subject) = guess {
                passes.remove(subject);
            }
        }
        steps.push(Step(event, effects));
        Ok(steps)
    }

    async fn first_refused(&self, guesses: &[Guess], rate: Rate, passes: &mut Passes) -> Result<Option<String>, Error> {
        for guess in guesses {
            if let Guess::Made(subject) = guess
                && !passes.contains_key(subject)
            {
                let pass = tokio::time::timeout(PATIENCE, self.pass(subject, rate)).await.unwrap_or(Ok(None))?;
                let Some(pass) = pass else { return Ok(Some(subject.clone())) };
                passes.insert(subject.clone(), pass);
            }
        }
        Ok(None)
    }

    /// While the bucket is full, as many guesses as it has tokens go side by side. After that they go one at a time.
    async fn pass(&self, subject: &str, rate: Rate) -> Result<Option<OwnedSemaphorePermit>, Error> {
        let gate = self.gate(subject, rate);
        let shared = gate.clone().acquire_owned().await.map_err(Error::internal)?;
        if self.tokens_taken(subject, rate).await? == 0 {
            return Ok(Some(shared));
        }
        drop(shared);
        let alone = gate.acquire_many_owned(rate.calls).await.map_err(Error::internal)?;
        Ok((self.tokens_taken(subject, rate).await? < u64::from(rate.calls)).then_some(alone))
    }

    async fn tokens_taken(&self, subject: &str, rate: Rate) -> Result<u64, Error> {
        match self.journal.store.meter(&meter(subject)).await {
            Ok([full_at, ..]) => Ok(full_at.saturating_sub(now_micros(&self.journal)).div_ceil(interval_micros(rate))),
            // Nobody knows what is left, so nothing is.
            Err(StoreError::DamagedFile { .. }) => Ok(u64::MAX),
            Err(error) => Err(error.into()),
        }
    }

    async fn take_token(&self, subject: &str, rate: Rate) -> Result<(), Error> {
        // The guess has been tested, so it counts even if other workers have emptied the bucket meanwhile.
        let charge = Charge { limits: None, ..charge(meter(subject), rate, now_micros(&self.journal)) };
        match self.journal.store.charge(charge).await {
            Ok(()) | Err(StoreError::DamagedFile { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
