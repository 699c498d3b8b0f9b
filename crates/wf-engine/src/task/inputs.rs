//! The inputs since the barrier that the latest answers do not tell: those that sent the task round a loop or down
//! another edge. A rerun takes them again at the same states, each with the answers that stood at the time.

use serde::{Deserialize, Serialize};
use wf_lang::{Exit, Json, Name, StateId, Value};

use super::{ByKey, Key, Path, Task};

/// The inputs that a rerun takes again. Beyond this many, a task that goes back to its barrier says so, and asks its
/// questions again.
pub const MAX_ROUNDS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inputs {
    list: Vec<Input>,
    cursor: Cursor,
    /// What the user has just said to a `Listen`, which that has yet to take.
    pub(crate) listened: Option<Listened>,
    /// The answers from before that.
    before_listening: Option<ByKey>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cursor {
    #[default]
    AtEnd,
    /// A rerun is on its way to the input with this index.
    Before(usize),
    /// There were too many inputs to keep.
    Lost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Input {
    path: Path,
    state: StateId,
    act: Act,
    /// On the way to it.
    answers: ByKey,
    /// For a `Listen`: the same with the values that it then heard.
    heard: Option<ByKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Act {
    /// A `Retry` forgot these answers.
    Retried(Vec<Key>),
    /// This sub-flow ran once more, and forgot its answers.
    Reentered(Path),
    Listened(Listened),
    /// A no, a declined question or a spent re-ask took this edge. A no holds only for the arguments that it was about.
    Left(Exit, Vec<Value>),
}

/// What the user did at a `Listen` state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Listened {
    Filled(Vec<Name>),
    Label(Name),
}

impl Act {
    fn forgets(&self, key: &Key) -> bool {
        match self {
            Self::Retried(keys) => keys.contains(&key.whole()),
            Self::Reentered(path) => path.contains(key),
            Self::Listened(_) | Self::Left(..) => false,
        }
    }
}

impl Input {
    fn gave(&self, key: &Key) -> bool {
        let Act::Listened(Listened::Filled(slots)) = &self.act else { return false };
        slots.iter().any(|slot| self.path.key(slot) == key.whole())
    }
}

impl Inputs {
    /// The one that a rerun is on its way to.
    fn next(&self) -> Option<&Input> {
        if let Cursor::Before(at) = self.cursor { self.list.get(at) } else { None }
    }

    /// How many lie behind the task's position.
    pub(super) fn passed(&self) -> usize {
        if let Cursor::Before(at) = self.cursor { at } else { self.list.len() }
    }

    pub(super) fn drop_first(&mut self, count: usize) {
        self.list.drain(..count.min(self.list.len()));
    }

    /// Begins to take them all again. False if they were too many to keep.
    pub(super) fn begin_again(&mut self) -> bool {
        let are_kept = self.cursor != Cursor::Lost;
        self.cursor = if self.list.is_empty() { Cursor::AtEnd } else { Cursor::Before(0) };
        are_kept
    }

    pub(super) fn drop_listened(&mut self) {
        (self.listened, self.before_listening) = (None, None);
    }

    /// Replaces the answer `old` in the inputs that had it, from the last back to the one that gave or forgot it.
    pub(crate) fn correct(&mut self, key: &Key, old: Option<&Json>, new: Option<&Json>) {
        let correct = |answers: &mut ByKey| {
            answers.remove(key);
            answers.extend(new.map(|value| (key.clone(), value.clone())));
        };
        self.before_listening.iter_mut().for_each(correct);
        for input in self.list.iter_mut().rev() {
            if input.act.forgets(key) || input.heard.as_ref().unwrap_or(&input.answers).get(key) != old {
                return;
            }
            input.heard.iter_mut().for_each(correct);
            if input.gave(key) {
                return;
            }
            correct(&mut input.answers);
        }
    }
}

impl Task {
    /// The answers for the running state: the latest, or in a rerun those that stood at the time.
    pub(crate) fn given(&self) -> &ByKey {
        match self.since.inputs.next() {
            Some(Input { heard: Some(heard), .. }) if self.act_to_repeat().is_some() => heard,
            Some(input) => &input.answers,
            None => &self.answers.latest,
        }
    }

    /// Called before a value for a `Listen` replaces the slot's answer.
    pub(crate) fn note_listened(&mut self, slot: &Name) {
        let inputs = &mut self.since.inputs;
        inputs.before_listening.get_or_insert_with(|| self.answers.latest.clone());
        match &mut inputs.listened {
            Some(Listened::Filled(slots)) => slots.push(slot.clone()),
            other => *other = Some(Listened::Filled(vec![slot.clone()])),
        }
    }

    /// Whether a rerun has inputs left to take again.
    pub(crate) fn is_repeating(&self) -> bool {
        matches!(self.since.inputs.cursor, Cursor::Before(_))
    }

    /// The next of those, if it was given at the running state.
    pub(crate) fn act_to_repeat(&self) -> Option<&Act> {
        let (input, frame) = (self.since.inputs.next()?, self.position.frames.last()?);
        (input.path == frame.path && input.state == frame.state).then_some(&input.act)
    }

    /// Notes an input at the running state, before it changes any answer. True if a rerun only takes it again.
    pub(crate) fn note_input(&mut self, act: Act) -> bool {
        if self.act_to_repeat() == Some(&act) {
            let inputs = &mut self.since.inputs;
            let next = inputs.passed() + 1;
            inputs.cursor = if next < inputs.list.len() { Cursor::Before(next) } else { Cursor::AtEnd };
            return true;
        }
        self.stop_repeating();
        let (inputs, latest) = (&mut self.since.inputs, self.answers.latest.clone());
        let (answers, heard) = if let Act::Listened(_) = act
            && let Some(before) = inputs.before_listening.take()
        {
            (before, Some(latest))
        } else {
            (latest, None)
        };
        if inputs.cursor == Cursor::Lost || inputs.list.len() >= MAX_ROUNDS {
            (inputs.list, inputs.cursor) = (Vec::new(), Cursor::Lost);
        } else if let Some(frame) = self.position.frames.last() {
            inputs.list.push(Input { path: frame.path.clone(), state: frame.state, act, answers, heard });
        }
        false
    }

    /// The rerun has gone another way than the first run, so the remaining inputs no longer apply.
    pub(crate) fn stop_repeating(&mut self) {
        let inputs = &mut self.since.inputs;
        let Cursor::Before(at) = inputs.cursor else { return };
        inputs.cursor = Cursor::AtEnd;
        let Some(next) = inputs.list.drain(at.min(inputs.list.len())..).next() else { return };
        let (position, latest) = (&self.position, &mut self.answers.latest);
        // Where this run took what `Extract` found, the later answers were never given.
        let is_found = |key: &Key| position.frame_of(key).is_some_and(|frame| frame.found.contains_key(key.name()));
        latest.retain(|key, _| !(is_found(key) && position.depends_on(key)));
        latest.extend(next.answers.into_iter().filter(|(key, _)| position.depends_on(key)));
    }
}
