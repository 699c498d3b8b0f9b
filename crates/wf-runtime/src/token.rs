//! Sessions with a token of their own, which a browser can hold. The journal keeps only its digest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wf_engine::{Fills, Repair, Turn};
use wf_lang::Name;

use crate::job::{Delivery, Job};
use crate::live::token_key;
use crate::worker::hex;
use crate::{Error, Input, Origin, Worker, random_id};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NewSession {
    /// Needed if the worker runs several.
    pub workflow: Option<Name>,
    /// Declared session values. Only a backend or an operator may send them.
    pub facts: Option<Fills>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Created {
    pub session: String,
    /// Good for this session alone. It cannot be had again.
    pub token: String,
    /// The greeting.
    pub turn: Turn,
}

fn digest(token: &str) -> String {
    hex(&Sha256::digest(token))
}

impl Worker {
    pub async fn create(&self, NewSession { workflow, facts }: NewSession, origin: Origin) -> Result<Created, Error> {
        let session = random_id(16)?;
        let token = format!("{session}.{}", random_id(24)?);
        let input = Input { workflow, facts, repair: Some(Repair::Greeting), ..Input::default() };
        input.check(&session, origin, self.shared.max_message_bytes)?;
        let job = Job::Create(Delivery { input, origin, receipt: None }, digest(&token));
        Ok(Created { turn: self.ask(&session, Ok(job)).await?, session, token })
    }

    /// The session that this is the token of, if any.
    pub async fn session_of<'a>(&self, token: &'a str) -> Result<Option<&'a str>, Error> {
        let Some((session, _)) = token.split_once('.') else { return Ok(None) };
        Ok(self.shared.journal.store.find_input(session, &token_key(&digest(token))).await?.map(|_| session))
    }
}
