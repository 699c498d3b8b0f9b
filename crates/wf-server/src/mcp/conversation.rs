//! A session as one tool call drives it. Every input of the MCP server is sent from here.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wf_lang::{Json, Name};
use wf_runtime::{Code, Error, Input, Kind, Origin, Repair, Turn, Worker, random_id};

use super::consent::{Question, Unanswered};
use super::report::Report;
use super::tools::SESSION;

/// Begins the ids of the sessions and of the inputs that come from here.
const PREFIX: &str = "mcp-";
const HANDLE_BYTES: usize = 16;
/// The most turns that a result tells of.
const MAX_TURNS: u64 = 32;
/// Whatever its token, the caller is a user.
const USER: Origin = Origin { backend: false, in_step: false };
/// As an input's `after`, it says that no question has been seen. The engine then takes no yes from that input,
/// however its text is read.
const NOTHING_SEEN: u64 = 0;

/// What the calling model asks for.
pub(super) enum Wish {
    Send(Box<Input>),
    /// One of the flows or labels that the session offers.
    Choose(Name),
    /// Only to hear how things stand.
    Look,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Place {
    /// The secret by which the model knows the session. It is not stored, and opens no route of the HTTP API.
    handle: String,
    /// The first turn that the call's result tells of.
    from: u64,
}

pub(super) struct Conversation {
    worker: Worker,
    session: String,
    place: Place,
}

fn is_own(turn: &Turn) -> bool {
    turn.id.as_ref().is_some_and(|id| id.starts_with(PREFIX))
}

impl Conversation {
    pub(super) fn resume(worker: &Worker, place: Place) -> Self {
        let digest: String = Sha256::digest(&place.handle)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { worker: worker.clone(), session: format!("{PREFIX}{digest}"), place }
    }

    /// Carries out a wish, in a new session if there is no handle.
    pub(super) async fn enter(worker: &Worker, handle: Option<String>, wish: Wish) -> Result<Self, Error> {
        let is_new = handle.is_none();
        let mut this =
            Self::resume(worker, Place { handle: handle.map_or_else(|| random_id(HANDLE_BYTES), Ok)?, from: 0 });
        // This refuses a handle that a model has made up, as another model might have too.
        let turns = if is_new { Vec::new() } else { this.latest_turns(MAX_TURNS).await? };
        this.place.from = match wish {
            Wish::Look => turns.iter().rfind(|it| is_own(it)).map_or(0, |it| it.turn),
            Wish::Send(input) => this.send(*input, NOTHING_SEEN).await?.turn,
            Wish::Choose(name) => {
                let mut input = Input::default();
                match turns.last().map(|it| it.expects.kind) {
                    Some(Kind::Choice) => input.start = Some(name),
                    _ => input.label = Some(name),
                }
                this.send(input, NOTHING_SEEN).await?.turn
            }
        };
        Ok(this)
    }

    pub(super) fn handle(&self) -> &str {
        &self.place.handle
    }

    pub(super) fn place(&self) -> Place {
        self.place.clone()
    }

    async fn send(&self, mut input: Input, seen: u64) -> Result<Turn, Error> {
        (input.id, input.after) = (Some(format!("{PREFIX}{}", random_id(8)?)), Some(seen));
        self.worker.send(&self.session, input, USER).await.map(Turn::for_client)
    }

    async fn latest_turns(&self, count: u64) -> Result<Vec<Turn>, Error> {
        match self.worker.latest_turns(&self.session, count).await {
            Ok(turns) => Ok(turns.into_iter().map(Turn::for_client).collect()),
            Err(error) if error.code == Code::NotFound => Err(Error::new(
                Code::NotFound,
                format!("`{SESSION}` is not one that a result has given; leave it out to begin a new session"),
            )),
            Err(error) => Err(error),
        }
    }

    /// The pending confirmation in full, after whatever was said with it.
    pub(super) async fn question(&self) -> Result<Option<Question>, Error> {
        let mut turns = self.latest_turns(2).await?;
        let Some(latest) = turns.pop().filter(|it| it.expects.kind == Kind::Confirm) else { return Ok(None) };
        let (mut turn, mut texts) = (latest.turn, shown(&latest));
        // Only a question that is new is sure to have been put in full.
        if turns.last().is_some_and(|before| !matches!(before.expects.kind, Kind::Request | Kind::Slot)) {
            let mut input = Input::default();
            input.repair = Some(Repair::Repeat);
            let repeated = self.send(input, NOTHING_SEEN).await?;
            if repeated.expects.kind != Kind::Confirm {
                return Ok(None);
            }
            let question = shown(&repeated);
            texts.retain(|it| repeated.turn == turn + 1 && !question.contains(it));
            texts.extend(question);
            turn = repeated.turn;
        }
        Ok(Some(Question { turn, text: texts.join("\n\n") }))
    }

    /// Takes the human's answer to the question of a turn, unless the session has gone on since.
    pub(super) async fn answer(&self, turn: u64, agrees: bool) -> Result<(), Error> {
        if self.latest_turns(1).await?.last().is_some_and(|latest| latest.turn == turn) {
            let mut input = Input::default();
            input.confirm = Some(agrees);
            self.send(input, turn).await?;
        }
        Ok(())
    }

    pub(super) async fn report(&self, unanswered: Option<Unanswered>) -> Result<Json, Error> {
        let turns = self.latest_turns(MAX_TURNS).await?;
        let (before, own) = turns.split_at(turns.partition_point(|it| it.turn < self.place.from));
        let missed = before.rsplit(is_own).next().unwrap_or_default();
        Ok(Report::of(self.handle(), missed, own, unanswered).into_result(&self.session))
    }
}

fn shown(turn: &Turn) -> Vec<String> {
    turn.say.iter().cloned().chain(turn.data.iter().map(|data| format!("{data:#}"))).collect()
}
