//! Each session has a user and a back office, which act side by side. Each sends a thing again until it is answered.

use serde_json::{Value, json};
use wf_engine::{Kind, Standing};
use wf_runtime::{Authority, Code, Error, Input, Origin, Turn, Worker};

use crate::tools::{Write, write_of};
use crate::world::{Sim, World};

const ACTS: u32 = 7;

pub(crate) struct Person {
    session: String,
    is_user: bool,
    left: u32,
    /// Of [`World::sent`].
    unanswered: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Sent {
    pub(crate) session: String,
    pub(crate) is_user: bool,
    pub(crate) id: String,
    /// It was sent to a journal that a restore has replaced since.
    pub(crate) is_forgotten: bool,
    /// For a verdict of "not done": the write, and when the operator last looked for it.
    pub(crate) missing: Option<(Write, i64)>,
    way: Way,
    body: Value,
    /// `None` for an acknowledgement without a turn.
    pub(crate) answer: Option<Result<Option<Turn>, Error>>,
}

#[derive(Clone, Copy)]
enum Way {
    Send,
    Submit,
    Approve,
    Resolve,
    Restart,
}

impl Person {
    pub(crate) fn around(number: u64) -> [Self; 2] {
        [true, false].map(|is_user| Self { session: format!("s{number}"), is_user, left: ACTS, unanswered: None })
    }

    /// After a restore, to find the session where it was long ago.
    pub(crate) fn come_back(&mut self) {
        (self.left, self.unanswered) = (ACTS, None);
    }
}

impl World {
    fn user_input(&mut self, standing: &Standing) -> Value {
        let n = self.sent.len();
        match (self.roll(10), standing.expects.kind) {
            (0, _) => json!({"cancel": true}),
            (1, _) => json!({"fill": {"n": n}}),
            (2, _) => json!({"start": "nothing"}),
            (3, _) => json!({"confirm": true}),
            (_, Kind::Confirm) => json!({"confirm": true, "after": standing.turn}),
            (4, _) | (_, Kind::Request) => json!({"start": self.flow, "fill": {"n": n}}),
            _ => json!({"repair": "status"}),
        }
    }

    fn decide(&mut self, person: usize) -> usize {
        let (session, is_user) = (self.people[person].session.clone(), self.people[person].is_user);
        let standing = self.journal.records(&session).find_map(|it| it.standing().cloned()).unwrap_or_default();
        let input = if self.roll(3) == 0 { Way::Submit } else { Way::Send };
        let mut missing = None;
        let (way, mut body) = match standing.requests.first() {
            _ if is_user => (input, self.user_input(&standing)),
            _ if self.versions > 1 && self.roll(4) == 0 => (Way::Restart, json!({})),
            pending if self.flow == "bills" && self.roll(2) == 0 => {
                (input, json!({"repair": "status", "facts": {"frozen": pending.is_some() && self.roll(2) == 0}}))
            }
            Some(request) if request.kind == Kind::Approval => {
                (Way::Approve, json!({"request": request.id, "approve": self.roll(8) > 0}))
            }
            Some(request) => {
                let write = write_of(&request.tool, &request.args);
                let happened = self.has_landed(&write);
                missing = (!happened).then_some((write, self.now()));
                (Way::Resolve, json!({"request": request.id, "happened": happened}))
            }
            None => (input, json!({"signal": "packed", "payload": standing.slots.get("n").unwrap_or(&json!(0))})),
        };
        let id = format!("m{}", self.sent.len());
        body["id"] = json!(id);
        self.sent.push(Sent { session, is_user, id, is_forgotten: false, missing, way, body, answer: None });
        self.sent.len() - 1
    }

    /// An operator who got no answer looks again before insisting. False if the write has turned up meanwhile.
    fn stands_by(&mut self, index: usize) -> bool {
        let Sent { missing: Some((write, _)), session, id, .. } = self.sent[index].clone() else { return true };
        if self.journal.records(&session).any(|it| it.input.is_some_and(|stamp| stamp.id == id)) {
            return true;
        }
        if self.has_landed(&write) {
            self.sent[index].answer = Some(Err(Error::new(Code::WrongState, "the operator took it back")));
            return false;
        }
        self.sent[index].missing = Some((write, self.now()));
        true
    }
}

async fn send(worker: &Worker, Sent { session, way, body, is_user, .. }: &Sent) -> Result<Option<Turn>, Error> {
    let (body, origin) = (body.to_string().into_bytes(), Origin { backend: !is_user, in_step: false });
    match way {
        Way::Send => worker.send(session, Input::parse(&body)?, origin).await.map(Some),
        Way::Submit => worker.submit(session, Input::parse(&body)?, origin).await.map(|()| None),
        Way::Approve => worker.approve(session, Input::parse(&body)?, &Authority::full("lead")).await.map(Some),
        Way::Restart => worker.restart(session, Input::parse(&body)?, &Authority::full("lead")).await.map(Some),
        Way::Resolve => worker.resolve(session, Input::parse(&body)?, &Authority::full("lead")).await.map(Some),
    }
}

pub(crate) async fn act(sim: &Sim, worker: &Worker, person: usize) {
    while sim.world().people[person].left > 0 {
        let is_hasty = sim.world().roll(3) == 0 && sim.world().people[person].is_user;
        tokio::time::sleep(sim.up_to(if is_hasty { 10 } else { 2_000 })).await;
        let (index, sent) = {
            let mut world = sim.world();
            let index = world.people[person].unanswered.filter(|it| world.stands_by(*it));
            let index = index.unwrap_or_else(|| world.decide(person));
            world.people[person].unanswered = Some(index);
            (index, world.sent[index].clone())
        };
        let answer = send(worker, &sent).await;
        let mut world = sim.world();
        match (answer, sent.answer) {
            (Err(error), _) if error.code == Code::Unavailable => continue,
            (Err(error), _) if error.code.http_status() >= 500 || error.code == Code::IdConflict => panic!("{error}"),
            (answer, Some(earlier)) => {
                assert_eq!(answer, earlier, "{} was answered otherwise the second time", sent.id)
            }
            (answer, None) => world.sent[index].answer = Some(answer),
        }
        // Some send it once more, though it was taken.
        if world.roll(8) > 0 || world.sent[index].answer.as_ref().is_some_and(Result::is_err) {
            (world.people[person].unanswered, world.people[person].left) = (None, world.people[person].left - 1);
        }
    }
}
