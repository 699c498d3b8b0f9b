//! What a user's input does to a session, before the graph runs on.

mod admit;
mod answers;
mod asking;
mod held;
mod leaving;
mod repair;
mod rest;
mod routing;

use wf_lang::{Action, DONE_VIEW, Exit, Flow, Json, Phrase, Value};

use crate::session::{Handed, Prompt};
use crate::step::Engine;
use crate::stored::Stored;
use crate::task::{Key, Listened, Ruling, Wait};
use crate::{After, Command, Doubt, Effect, Fills, Query, Reading, Rejection, Repair, Typed};
pub(crate) use admit::unknown;
use admit::{Admitted, Sender, Target, Values};
pub(crate) use held::kind;
pub(crate) use rest::Rest;

/// A reading with more commands than this is cut.
const MAX_COMMANDS: usize = 64;

/// How much of an input the engine could use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grasp {
    Nothing,
    /// It tried to answer and failed, and has been told why.
    Missed,
    /// It was dealt with, and left the pending question as it was.
    Aside,
    /// It changed what is pending, so a yes beside it is not consent.
    Changed,
}

impl<'a> Engine<'a> {
    pub(crate) fn typed(&mut self, typed: &Typed) -> Result<(), Rejection> {
        if !typed.backend && !typed.facts.is_empty() {
            return Err(Rejection::Forbidden("only a backend may send `facts`".into()));
        }
        let sender = if typed.backend { Sender::Backend(&typed.facts) } else { Sender::User };
        let admitted =
            typed.commands.iter().map(|command| self.admit(command, sender)).collect::<Result<Vec<_>, _>>()?;
        let starting =
            admitted.iter().find_map(|it| if let Admitted::Start(start) = it { Some(start.flow) } else { None });
        self.begin_with_facts(&typed.facts, starting)?;
        let only_sets_language = typed.language.is_some() && admitted.is_empty() && typed.confirm.is_none();
        self.respond(
            admitted,
            typed.confirm,
            typed.after,
            if typed.facts.is_empty() && !only_sets_language { Grasp::Nothing } else { Grasp::Aside },
        );
        Ok(())
    }

    /// A yes beside a fact is safe: a task that read the old value runs again, and asks again if an argument changes.
    pub(crate) fn begin_with_facts(&mut self, facts: &Fills, starting: Option<&Flow>) -> Result<(), Rejection> {
        let values = self.admit_facts(facts, starting)?;
        self.begin_turn();
        for (name, value) in values {
            let is_fixed = self.workflow.session.get(&name).is_some_and(|it| it.fixed);
            self.set_value(&name, Some(Stored { is_fixed, ..Stored::new(value, true) }), 0);
        }
        Ok(())
    }

    pub(crate) fn reading(&mut self, reading: &Reading, text: &str, after: Option<After>) {
        self.session.current.awaiting = None;
        if self.takes_way_out(reading) {
            return;
        }
        self.note_given(&reading.commands);
        let Some(rest) = self.rest_of(reading, text) else { return self.hear(reading, text, after, Grasp::Nothing) };
        let acknowledgement = reading.commands.iter().filter(|it| matches!(it, Command::Text(_))).cloned().collect();
        self.hear(&Reading { commands: acknowledgement, ..reading.clone() }, text, after, Grasp::Nothing);
        self.session.current.rest = Some(rest);
    }

    fn hear(&mut self, reading: &Reading, text: &str, after: Option<After>, grasp: Grasp) {
        let mut admitted = self.admit_reading(reading, &self.users_words(text));
        let is_text = |it: &mut Admitted<'_>| matches!(it, Admitted::Other(Command::Text(_)));
        let first = admitted.extract_if(.., is_text).collect::<Vec<_>>().into_iter().next();
        if let Some(Admitted::Other(Command::Text(sentence))) = first
            && self.session.person.is_none()
        {
            self.say(sentence);
        }
        let (hearing, said) =
            (self.hearing(&admitted, text), self.session.proposal.as_ref().and_then(|it| it.said.clone()));
        self.respond(admitted, reading.agreement, after, grasp);
        self.keep_heard(hearing, said);
    }

    /// All that free text in a value may come from: this, the user's earlier messages, and their answers to open tasks.
    fn users_words(&self, text: &str) -> String {
        let earlier = self.session.past.transcript.lines().filter(|it| it.is_users).map(|it| &*it.text);
        let tasks = self.session.tasks.iter().flat_map(|task| task.answers.latest.values());
        let answers = tasks.chain(self.session.past.finished.iter().flat_map(|finished| finished.answers.values()));
        earlier.chain(answers.filter_map(Json::as_str)).chain([text]).collect::<Vec<_>>().join("\n")
    }

    /// What a reading gives for the slots of the running `Extract`, by slot or field.
    pub(crate) fn admit_extracted(&mut self, reading: &Reading, text: &str) -> Fills {
        let Ok(Action::Extract(extract)) = self.state().map(|it| &it.action) else { return Fills::new() };
        let fills = self.admit_reading(reading, text).into_iter().filter_map(|command| match command {
            Admitted::Fill(Target::Running, _, values) => Some(values),
            _ => None,
        });
        let frame = self.session.tasks.last().and_then(|task| task.position.frames.last());
        let wanted = |(key, value): (Key, Option<_>)| {
            let is_wanted = frame?.path.owns(&key) && extract.fills(key.name());
            is_wanted.then_some((key.name().into(), value?))
        };
        fills.flatten().filter_map(wanted).collect()
    }

    fn admit_reading(&mut self, reading: &Reading, text: &str) -> Vec<Admitted<'a>> {
        let mut admitted = Vec::new();
        for command in reading.commands.iter().take(MAX_COMMANDS) {
            match self.admit(command, Sender::Reader(text)) {
                Ok(command) => admitted.push(command),
                Err(rejection) => {
                    let cause = crate::Cause::from(rejection).at("a command was dropped");
                    self.effects.push(Effect::Fault(cause.of_kind(crate::CauseKind::Dropped)));
                }
            }
        }
        admitted
    }

    fn respond(
        &mut self,
        mut commands: Vec<Admitted<'a>>,
        mut agreement: Option<bool>,
        after: Option<After>,
        mut grasp: Grasp,
    ) {
        self.session.current.was_agreement = agreement.is_some();
        let pending = self.session.tasks.last().and_then(|task| task.wait.as_ref());
        if let (Some(Wait::Confirm { since: Some(since), .. }), Some(After::Stated(seen))) = (pending, after) {
            self.session.current.has_missed_question |= seen < *since;
        }
        let is_drop = |it: &mut Admitted<'_>| matches!(it, Admitted::Drop(_));
        let places =
            commands.extract_if(.., is_drop).filter_map(|it| if let Admitted::Drop(at) = it { Some(at) } else { None });
        let places: Vec<usize> = places.collect();
        if !places.is_empty() {
            self.disown(places);
            grasp = grasp.max(Grasp::Aside);
        }
        if self.settle_offer(&mut commands, agreement) {
            (agreement, grasp) = (None, grasp.max(Grasp::Aside));
            if commands.is_empty() {
                return;
            }
        }
        let asks =
            |repair| commands.iter().any(|it| matches!(it, Admitted::Other(Command::Repair(it)) if *it == repair));
        let (cancels, cancels_all, wants_person) =
            (asks(Repair::Cancel), asks(Repair::CancelAll), asks(Repair::Person));
        let starts = commands.iter().any(|it| matches!(it, Admitted::Start(_)));
        let proposed = self.session.proposal.clone();
        let accepted = match proposed.as_ref().map(|proposal| proposal.flows.as_slice()) {
            Some([only]) if agreement == Some(true) && !starts => {
                self.admit_start(only, &Default::default(), false, Sender::User).ok().map(Admitted::Start)
            }
            _ => None,
        };
        match self.session.person {
            // "Cancel" is then meant for the person.
            Some(Handed::Attended) => return,
            Some(Handed::Loosely) if cancels || cancels_all => {
                self.session.person = None;
                if !starts {
                    return self.tell(Phrase::Ready, &[]);
                }
            }
            Some(_) => return self.tell(Phrase::WithPerson, &[]),
            None if wants_person => return self.ask_for_person(),
            None if cancels || cancels_all => self.cancel_asked(cancels_all, starts),
            None => {}
        }
        if cancels || cancels_all {
            // Whatever else was said was about the task that is gone.
            commands.retain(|it| {
                matches!(
                    it,
                    Admitted::Start(_)
                        | Admitted::Query(..)
                        | Admitted::Other(Command::Topic(_) | Command::TakenAs { .. })
                )
            });
            grasp = Grasp::Changed;
        } else {
            self.session.proposal = None;
            commands.extend(accepted);
        }
        grasp = grasp.max(self.carry_out(commands));
        if let Some(agreed) = agreement
            && !starts
            && matches!(grasp, Grasp::Nothing | Grasp::Aside)
        {
            grasp = match proposed {
                Some(proposal) if agreed => self.propose(proposal.flows.clone(), proposal.fill(), Grasp::Missed),
                Some(_) => self.idle_prompt(),
                None => self.agreement(agreed, after),
            };
        }
        self.count_miss(grasp);
    }

    fn carry_out(&mut self, mut commands: Vec<Admitted<'a>>) -> Grasp {
        let (mut grasp, mut starts, mut late, mut clarify) = (Grasp::Nothing, Vec::new(), Vec::new(), None);
        let wait = self.session.tasks.last().and_then(|task| task.wait.clone());
        let is_frozen = matches!(wait, Some(Wait::Unknown { .. }));
        let (mut skips, mut leaves, mut queries, mut again) = (false, false, Vec::new(), None);
        let mut unsure = Vec::new();
        // A correction moves the task away from its `Listen`, so what is for that goes first.
        let is_listened = |values: &Values| self.listened_for(values, wait.as_ref()).is_some();
        commands.sort_by_key(|it| !matches!(it, Admitted::Fill(_, _, values) if is_listened(values)));
        let wants_help = commands.iter().any(|it| matches!(it, Admitted::Other(Command::Repair(Repair::Help))));
        for command in commands {
            grasp = grasp.max(match command {
                Admitted::Start(start) if let Some(answer) = self.answer_in_place(&start.flow.name, wait.as_ref()) => {
                    self.say(answer);
                    // What this task will come to is only a part of the total.
                    if start.flow.shows.as_deref() == Some(DONE_VIEW) && !self.session.past.done.is_empty() {
                        self.tell_writes(&Query { view: DONE_VIEW.into(), ..Query::default() });
                    }
                    Grasp::Aside
                }
                Admitted::Start(start) if let Some(view) = start.flow.shows.clone() => {
                    if let Ok(Admitted::Query(query, loading)) =
                        self.admit_query(&Query { view, ..Query::default() }, Sender::User)
                    {
                        queries.push((query, loading));
                    }
                    Grasp::Nothing
                }
                Admitted::Query(query, loading) => {
                    queries.push((query, loading));
                    Grasp::Nothing
                }
                Admitted::Other(Command::TakenAs { words, value }) => {
                    self.tell(Phrase::TakenAs, &[Value::text(words), Value::text(value)]);
                    Grasp::Nothing
                }
                Admitted::Other(Command::Leave) => {
                    leaves = true;
                    Grasp::Nothing
                }
                Admitted::Other(Command::Topic(topic)) => self.answer_question(&topic),
                Admitted::Other(Command::Why(slot)) => self.explain(Some(&slot)),
                Admitted::Other(Command::Repair(Repair::Skip)) => {
                    skips = true;
                    Grasp::Nothing
                }
                // Both would list what is on offer.
                Admitted::Other(Command::Repair(Repair::Greeting)) if wants_help => Grasp::Nothing,
                Admitted::Other(Command::Repair(repair)) => self.small_talk(repair),
                // Asking again for what may already be done is how a customer gets refunded twice.
                Admitted::Start(_) | Admitted::Again(_) | Admitted::Clarify(..)
                    if self.session.has_unknown_outcome() =>
                {
                    self.tell(Phrase::UnknownOutcome, &[]);
                    Grasp::Aside
                }
                _ if is_frozen => Grasp::Aside,
                Admitted::Other(Command::Label(label)) => {
                    self.session
                        .tasks
                        .last_mut()
                        .into_iter()
                        .for_each(|task| _ = task.since.inputs.listened.get_or_insert(Listened::Label(label.clone())));
                    Grasp::Changed
                }
                Admitted::Fill(Target::Finished, slot, values) => {
                    late.push((slot, values));
                    Grasp::Nothing
                }
                Admitted::Fill(target, slot, values) => self.fill(target, slot, values, wait.as_ref()),
                Admitted::Doubt(Target::Running, slot, key, Doubt::Unsure(value)) => {
                    unsure.push((slot, key, value));
                    Grasp::Nothing
                }
                Admitted::Doubt(target, slot, key, why) => self.doubt(target, slot, &key, why),
                Admitted::Start(start) => {
                    starts.push(start);
                    Grasp::Nothing
                }
                Admitted::Clarify(flows, fill) => {
                    clarify = (!flows.is_empty()).then_some((flows, fill));
                    Grasp::Nothing
                }
                Admitted::Again(start) => {
                    again = Some(start);
                    Grasp::Nothing
                }
                Admitted::Drop(_) | Admitted::Other(_) => Grasp::Nothing,
            });
        }
        grasp = grasp.max(self.suggest(unsure));
        if leaves && !starts.is_empty() {
            self.walk_away();
        }
        grasp = match (clarify, again) {
            _ if !starts.is_empty() => grasp.max(self.start(starts, wait.as_ref())),
            _ if !late.is_empty() => grasp.max(self.correct_finished(late)),
            _ if grasp == Grasp::Changed || !queries.is_empty() => grasp,
            (Some((flows, fill)), _) => self.propose(flows, fill, Grasp::Missed),
            (None, Some(start)) if self.session.tasks.is_empty() => self.ask_if_again(start),
            _ if skips && grasp == Grasp::Nothing => self.skip(),
            _ => grasp,
        };
        // Last, so that they are answered first.
        if queries.is_empty() { grasp } else { grasp.max(self.ask_views(queries)) }
    }

    /// A yes or a no counts only as the answer to a question that the user had been shown.
    fn agreement(&mut self, agreed: bool, after: Option<After>) -> Grasp {
        let Some(task) = self.session.tasks.last_mut() else {
            self.tell(if agreed { Phrase::NothingToConfirm } else { Phrase::NothingToCancel }, &[]);
            return Grasp::Aside;
        };
        match (&task.wait, after) {
            (Some(Wait::Confirm { since: Some(since), follows_agreement, .. }), after) => {
                let was_seen = match after {
                    None => true,
                    // A turn from the future was not seen by anybody.
                    Some(After::Stated(turn)) => (*since..self.session.turn).contains(&turn),
                    Some(After::Stamped(turn)) => turn >= *since && !follows_agreement,
                };
                if was_seen {
                    task.decide(if agreed { Ruling::Yes } else { Ruling::No });
                    return Grasp::Changed;
                }
            }
            (Some(Wait::Answer(_) | Wait::Listen), _) => self.tell(Phrase::NothingToConfirm, &[]),
            _ => {}
        }
        Grasp::Aside
    }

    /// Re-asks are bounded. Only an input that tried to answer, or meant nothing, uses one up.
    fn count_miss(&mut self, grasp: Grasp) {
        if grasp >= Grasp::Aside {
            if grasp == Grasp::Changed {
                self.session.counts.misses = 0;
            }
            return;
        }
        // A task that was just taken back has not put the question at which it stands.
        let is_asking = self.session.tasks.last().is_some_and(|task| task.wait.is_some());
        let way_out = self.state().ok().and_then(|state| match &state.action {
            _ if !is_asking => None,
            Action::Ask(_) | Action::Listen(_) | Action::Extract(_) => Some(Phrase::NotUnderstood),
            Action::Confirm(_) => Some(Phrase::YesOrNo),
            _ => None,
        });
        let misses = match (self.session.tasks.last_mut(), way_out) {
            (Some(task), Some(_)) => &mut task.attention.misses,
            // Waiting for somebody else asks nothing of the user.
            (Some(_), None) => return,
            (None, _) => &mut self.session.counts.misses,
        };
        *misses = misses.saturating_add(1);
        let is_exhausted = *misses > self.workflow.limits.reasks;
        self.note_miss();
        if is_exhausted {
            (self.session.proposal, self.session.counts.misses) = (None, 0);
            self.effects.retain(|effect| !matches!(effect, Effect::Say(_)));
            match way_out.map(|_| self.leave(Exit::Exhausted)) {
                Some(Ok(())) => {}
                _ => self.fall_back(None),
            }
            return;
        }
        self.session.current.prompt = Prompt::Again;
        match way_out {
            _ if grasp == Grasp::Missed => {}
            Some(phrase) => self.tell(phrase, &[]),
            None => self.tell(Phrase::Unclear, &[self.tasks_on_offer()]),
        }
    }
}
