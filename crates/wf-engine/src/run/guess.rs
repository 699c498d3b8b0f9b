//! Guesses at a secret. The session counts its own wrong ones, and tells its driver of each, which counts over all sessions.

use serde::{Deserialize, Serialize};
use wf_lang::{Action, Exit, Flow, GuessTest, Name, Phrase, Scope, StateId, Subject, Value};

use super::batch::identity;
use super::{Cause, Fault};
use crate::digest::digest;
use crate::session::Handed;
use crate::step::Engine;
use crate::task::remember;
use crate::{Ground, Session};

/// How many wrong guesses a person allows a session, whatever other sessions have tried.
const SPARE_GUESSES: u32 = 3;

/// What a step did with a guess. The text is a digest of what is being guessed at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guess {
    /// It is about to be tested. A driver that will not have that takes the step again, after [`Event::Slowed`](crate::Event::Slowed).
    Made(String),
    Right(String),
    Wrong(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Guessing {
    /// Those that led to a `Retry`, and have not been put right.
    wrong: Vec<Miss>,
    /// Digests of right ones. To give one again tells nothing new.
    right: Vec<String>,
    spare: u32,
    /// The subject of which the next guess is not to be tested.
    pub(crate) slowed: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Miss {
    flow: Name,
    test: StateId,
    retry: StateId,
    subjects: Vec<String>,
    /// Unix milliseconds.
    until: i64,
}

impl Guessing {
    pub(crate) fn allow_new_tries(&mut self) {
        self.wrong.clear();
        self.spare = SPARE_GUESSES;
    }
}

impl Session {
    /// How many wrong guesses count against this `Retry`, in whichever task they were made.
    pub(super) fn misses_at(&self, flow: &Flow, retry: StateId) -> u32 {
        let counts = |it: &&Miss| it.flow == flow.name && it.retry == retry && it.until > self.now;
        self.counts.guessing.wrong.iter().filter(counts).count() as u32
    }
}

impl Engine<'_> {
    /// Whether a count that the flow shares is spent. Running it would give one more try than the count allows.
    pub(crate) fn is_barred(&self, flow: &str) -> bool {
        let is_spent = |flow: &Flow| {
            flow.states().any(|(id, state)| {
                let Action::Retry(retry) = &state.action else { return false };
                match &retry.counter {
                    Some(name) => self.session.counts.counters.get(name).is_some_and(|count| *count > retry.times),
                    None => self.session.misses_at(flow, id) > retry.times,
                }
            })
        };
        let has_any = !self.session.counts.counters.is_empty() || !self.session.counts.guessing.wrong.is_empty();
        has_any && self.workflow.family(flow).any(is_spent)
    }

    fn subjects(&self, test: &GuessTest) -> Vec<String> {
        // Whoever keeps the secret may well take "ANA " for "ana".
        let plain = |value: Value| -> String {
            let text = identity(&value).display(self.workflow.currency).to_lowercase();
            text.chars().filter(|it| it.is_alphanumeric()).collect()
        };
        let named = |subject: &Subject| {
            let parts = subject.parts.iter().map(|it| it.eval(&self.view()).ok().map(plain));
            let parts = parts.collect::<Option<Vec<_>>>().filter(|all| all.iter().any(|it| !it.is_empty()))?;
            Some(digest(&(&self.workflow.name, &subject.keeper, parts)))
        };
        let mut subjects: Vec<String> = test.subjects.iter().filter_map(named).collect();
        // Drivers lock them in this order.
        subjects.sort();
        subjects.dedup();
        subjects
    }

    fn guess_digest(&self, flow: &Flow, test: &GuessTest, subjects: &[String]) -> String {
        let values: Vec<_> = test.slots.iter().map(|slot| self.view().get(slot)).collect();
        digest(&(&flow.name, test.state, subjects, values))
    }

    /// Notes the guesses that the running state is about to test. True if it may not, and a person has taken over.
    pub(super) fn is_slowed(&mut self) -> Result<bool, Fault> {
        let (flow, frame) = (self.flow()?, self.frame()?);
        if frame.progress.is_some() || self.session.counts.guessing.spare > 0 {
            return Ok(false);
        }
        let here = frame.state;
        for test in flow.guesses.iter().filter(|it| it.is_made_at(here)) {
            let subjects = self.subjects(test);
            if self.session.counts.guessing.right.contains(&self.guess_digest(flow, test, &subjects)) {
                continue;
            }
            if self.session.counts.guessing.slowed.take_if(|it| subjects.contains(it)).is_some() {
                self.deny(&format!("{}.{}", flow.name, self.state()?.name).into(), Ground::Guesses);
                self.hand_off(Handed::Loosely, Some(Phrase::Slowed), Cause::Slowed);
                return Ok(true);
            }
            self.guesses.extend(subjects.into_iter().map(Guess::Made));
        }
        Ok(false)
    }

    /// Notes what leaving the running state by this edge tells of a guess.
    pub(super) fn judge_guess(&mut self, exit: Exit) -> Result<(), Fault> {
        let (flow, here) = (self.flow()?, self.frame()?.state);
        let tests = || flow.guesses.iter().filter(|it| it.state == here);
        if let Some(failed) = tests().find(|it| it.wrong.contains(&exit)) {
            self.note_wrong(flow, failed);
        } else if exit != Exit::Failed {
            tests().for_each(|passed| self.note_right(flow, passed));
        }
        Ok(())
    }

    fn note_wrong(&mut self, flow: &Flow, test: &GuessTest) {
        let (subjects, now) = (self.subjects(test), self.session.now);
        let until = now.saturating_add(self.workflow.limits.guesses.seconds * 1000);
        self.guesses.extend(subjects.iter().cloned().map(Guess::Wrong));
        let guessing = &mut self.session.counts.guessing;
        guessing.spare = guessing.spare.saturating_sub(1);
        guessing.wrong.retain(|it| it.until > now);
        if let Some(retry) = test.retry {
            guessing.wrong.push(Miss { flow: flow.name.clone(), test: test.state, retry, subjects, until });
        }
    }

    fn note_right(&mut self, flow: &Flow, test: &GuessTest) {
        let subjects = self.subjects(test);
        let guess = self.guess_digest(flow, test, &subjects);
        let guessing = &mut self.session.counts.guessing;
        // Knowing one's own PIN does not make up for tries at somebody else's.
        let is_put_right = |miss: &Miss| {
            let is_same = miss.subjects == subjects || miss.subjects.iter().any(|it| subjects.contains(it));
            miss.flow == flow.name && miss.test == test.state && is_same
        };
        guessing.wrong.retain(|it| !is_put_right(it));
        if !subjects.is_empty() && !guessing.right.contains(&guess) {
            remember(&mut guessing.right, guess);
        }
        self.guesses.extend(subjects.into_iter().map(Guess::Right));
    }
}
