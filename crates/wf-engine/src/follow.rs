//! Taking recorded steps again, also those that an earlier release made.
//!
//! Where a fault has been fixed since, the engine does otherwise than such a record says. That is reported, and the
//! session is still brought to where its user was left: a read that is now made again gets its recorded result, and
//! an outcome that is no longer asked for is passed over.

use serde::Serialize;
use wf_lang::{Json, Name, Workflow};

use crate::session::Awaiting;
use crate::step::Engine;
use crate::task::{Presence, Task, Vars, Wait};
use crate::{
    Call, Cause, Divergence, Effect, Event, FORMAT_1_SEMANTICS, Kind, Operation, Outcome, Reading, Record, Rejection,
    Request, SEMANTICS, Session, Step, first_difference, step,
};

/// [`step`], or one of its forms that also shows what it did.
type Stepper<'a> = &'a mut dyn FnMut(&mut Session, &Event) -> Result<Vec<Effect>, Rejection>;

/// What users or tools saw of a step, and would now see.
#[derive(Debug)]
pub struct Difference {
    pub recorded: String,
    pub attempted: String,
}

/// Follows one session's steps, in order.
#[derive(Default)]
pub struct Follower {
    /// What an earlier release read, oldest first.
    reads: Vec<(Name, Json, Json)>,
    /// The call that the journal is waiting on.
    pending: Option<Call>,
}

fn shown(value: Option<impl Serialize>) -> String {
    value.and_then(|it| serde_json::to_string(&it).ok()).unwrap_or_else(|| "nothing more".into())
}

fn compare(Step(event, recorded): &Step, attempted: Result<Vec<Effect>, Rejection>) -> Result<(), Difference> {
    let attempted = attempted.map_err(|rejection| Difference {
        recorded: shown(Some(event)),
        attempted: format!("to refuse it: {}", Cause::from(rejection).without_found()),
    })?;
    match first_difference(recorded, &attempted) {
        Some([recorded, attempted]) => Err(Difference { recorded: shown(recorded), attempted: shown(attempted) }),
        None => Ok(()),
    }
}

fn is_same(one: &Call, other: &Call) -> bool {
    one.tool == other.tool && one.args == other.args
}

impl Follower {
    /// Takes a step that was recorded under these `semantics`. If they are an earlier release's, the session can go on
    /// even after a difference.
    pub fn take(
        &mut self,
        workflow: &Workflow,
        session: &mut Session,
        semantics: u32,
        recorded: &Step,
    ) -> Result<(), Difference> {
        self.take_with(workflow, session, semantics, recorded, &mut |session, event| step(workflow, session, event))
    }

    pub fn take_with(
        &mut self,
        workflow: &Workflow,
        session: &mut Session,
        semantics: u32,
        recorded: &Step,
        stepper: Stepper<'_>,
    ) -> Result<(), Difference> {
        if semantics > SEMANTICS {
            let (recorded, attempted) =
                (format!("semantics {semantics}, by a newer wf"), format!("semantics {SEMANTICS}"));
            return Err(Difference { recorded, attempted });
        }
        if semantics == SEMANTICS {
            return compare(recorded, stepper(session, &recorded.0));
        }
        let mut attempted = self.give(workflow, session, &recorded.0, stepper);
        if let Some(last) = recorded.1.last() {
            self.pending = if let Effect::Call(call) = last { Some(call.clone()) } else { None };
            self.catch_up(session, last, stepper);
            take_names(session, last);
            if let Ok(effects) = &mut attempted {
                rename(effects.last_mut(), last);
            }
            keep_unknown_writes(workflow, session, last);
        }
        if semantics == FORMAT_1_SEMANTICS {
            session.tasks.iter_mut().for_each(|task| task.answers.in_format_1 = Some(task.answers.latest.clone()));
        }
        compare(recorded, attempted)
    }

    /// Takes all the steps of the record at `position`, and gives the first difference in what users and tools saw.
    pub fn replay(
        &mut self,
        workflow: &Workflow,
        session: &mut Session,
        record: &Record,
        position: u64,
    ) -> Result<(), Divergence> {
        let mut first = None;
        for (step, recorded) in record.steps.iter().enumerate() {
            if let Err(Difference { recorded, attempted }) = self.take(workflow, session, record.semantics, recorded) {
                let (turn, is_old) = (session.turn, record.is_old());
                first.get_or_insert(Divergence { position, step, turn, recorded, attempted, is_old });
            }
        }
        first.map_or(Ok(()), Err)
    }

    fn give(
        &mut self,
        workflow: &Workflow,
        session: &mut Session,
        event: &Event,
        stepper: Stepper<'_>,
    ) -> Result<Vec<Effect>, Rejection> {
        if let (Event::Outcome(outcome), Some(pending)) = (event, &self.pending) {
            if let (Outcome::Ok(result), None) = (outcome, &pending.key) {
                self.reads.push((pending.tool.clone(), pending.args.clone(), result.clone()));
            }
            if !session.in_flight().is_some_and(|call| is_same(call, pending)) {
                return Err(Rejection::OutOfTurn);
            }
        }
        let attempted = stepper(session, event);
        let moves = matches!(event, Event::Adopt | Event::Operation { operation: Operation::Restart, .. });
        if moves && attempted.is_err() {
            // The tasks are another version's, and cannot stay.
            session.tasks.clear();
            Engine::new(workflow, session).adopt();
        }
        attempted
    }

    /// Answers what the engine asks and the journal does not.
    fn catch_up(&self, session: &mut Session, last: &Effect, stepper: Stepper<'_>) {
        let has_ended = matches!(last, Effect::Reply(_));
        let is_recorded = |call: &Call| self.pending.as_ref().is_some_and(|it| is_same(it, call));
        while session.is_mid_turn() && !session.in_flight().is_some_and(is_recorded) {
            let read = session
                .in_flight()
                .and_then(|call| self.reads.iter().rfind(|(tool, args, _)| *tool == call.tool && *args == call.args));
            let event = match (read, session.in_flight()) {
                (Some((.., result)), _) => Event::Outcome(Outcome::Ok(result.clone())),
                // The journal may yet get there.
                _ if !has_ended => return,
                (None, Some(_)) => Event::Outcome(Outcome::Failed("an earlier release did not make this call".into())),
                (None, None) => Event::Reading(Reading::default()),
            };
            if stepper(session, &event).is_err() {
                return;
            }
        }
    }
}

fn is_about(one: &Request, other: &Request) -> bool {
    (one.kind, &one.tool, &one.args, &one.role) == (other.kind, &other.tool, &other.args, &other.role)
}

/// Tools, operators and clients know the keys, requests and turn by what the journal calls them.
fn take_names(session: &mut Session, last: &Effect) {
    let ordinal = |name: &str| name.rsplit(['-', 'r']).next().and_then(|it| it.parse().ok()).unwrap_or(0);
    match last {
        Effect::Call(call) => {
            session.ids.writes = session.ids.writes.max(call.key.as_deref().map_or(0, ordinal));
            if let Some(Awaiting::Outcome(flight)) = &mut session.current.awaiting
                && is_same(&flight.call, call)
            {
                flight.call.key.clone_from(&call.key);
            }
        }
        Effect::Reply(standing) => {
            session.turn = standing.turn;
            let mut left: Vec<&Request> = standing.requests.iter().collect();
            session.ids.requests = left.iter().map(|it| ordinal(&it.id)).fold(session.ids.requests, u64::max);
            for task in session.tasks.iter_mut().rev() {
                let at = task.request().and_then(|own| left.iter().position(|it| is_about(it, &own)));
                if let (Some(at), Some(Wait::Approval { request, .. } | Wait::Unknown { request, .. })) =
                    (at, &mut task.wait)
                {
                    request.clone_from(&left.remove(at).id);
                }
            }
        }
        _ => {}
    }
}

/// Another key for the same write is no difference.
fn rename(attempted: Option<&mut Effect>, recorded: &Effect) {
    if let (Some(Effect::Call(attempted)), Effect::Call(recorded)) = (attempted, recorded)
        && attempted.key.is_some()
    {
        attempted.key.clone_from(&recorded.key);
    }
}

/// A write that this release would not have sent was sent all the same. If its outcome is open, an operator has to see it.
fn keep_unknown_writes(workflow: &Workflow, session: &mut Session, last: &Effect) {
    let open: Vec<(String, Call)> = match last {
        Effect::Call(call) if !session.is_mid_turn() => {
            call.key.iter().map(|key| (key.clone(), call.clone())).collect()
        }
        Effect::Reply(standing) => {
            let call =
                |it: &Request| Call { tool: it.tool.clone(), args: it.args.clone(), key: it.key.clone(), retries: 0 };
            standing
                .requests
                .iter()
                .filter(|it| it.kind == Kind::Operator)
                .map(|it| (it.id.clone(), call(it)))
                .collect()
        }
        _ => return,
    };
    session.tasks.retain(|task| match &task.wait {
        Some(Wait::Unknown { request, .. }) => open.iter().any(|(id, _)| id == request),
        _ => true,
    });
    let known = session.requests();
    for (request, call) in open.into_iter().filter(|(id, _)| known.iter().all(|known| known.id != *id)) {
        let Some(flow) = workflow.flows.values().next() else { return };
        let mut task = Task::new(flow, Vars::new(), session.today);
        (task.wait, task.attention.presence) = (Some(Wait::Unknown { request, call }), Presence::Abandoned);
        session.tasks.push(task);
    }
}
