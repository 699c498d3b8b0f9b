//! Sessions with a token of their own, which a browser can hold. The journal keeps only its digest.
//!
//! A token is `SESSION.SECRET`. That of a session which was created with a key is `SESSION.SALT.SECRET`, where the
//! session and the secret are derived from the request, so that any worker can answer a resend from the journal.

use hmac::{Hmac, KeyInit, Mac};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use wf_engine::{Fills, Repair, Turn};
use wf_lang::{Json, Language, Name};
use wf_store::{Charge, StoreError, Totals};

use crate::input::check_id;
use crate::job::{Delivery, Job};
use crate::live::token_key;
use crate::random::hex;
use crate::{Code, Error, Input, Origin, Worker, random_id};

/// The meter that holds the journal's own random number.
const SEED: &str = "seed:session-keys";
/// Two of these add up to no more than every store can count.
const MAX_SEED: u64 = u64::MAX >> 2;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NewSession {
    /// Needed if the worker runs several.
    pub workflow: Option<Name>,
    /// Declared session values. Only a backend or an operator may send them.
    pub facts: Option<Fills>,
    /// A BCP 47 tag, such as `es` or `fr-CA`.
    pub language: Option<Language>,
}

/// Makes a resend of a [`NewSession`] harmless: it gets the same session back.
pub struct CreationKey {
    pub key: String,
    /// What tells its sender from all others, such as their token. It is not stored.
    pub sender: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Created {
    pub session: String,
    /// Good for this session alone. Only a resend with the same `Idempotency-Key` gets it again.
    pub token: String,
    /// The greeting.
    pub turn: Turn,
}

/// What the journal keeps of a token: its digest, after its salt if it has one.
fn trace(token: &str) -> String {
    let digest = hex(&Sha256::digest(token));
    match token.split('.').collect::<Vec<_>>()[..] {
        [_, salt, _] => format!("{salt}.{digest}"),
        _ => digest,
    }
}

fn sign(seed: Totals, bytes: usize, message: &Json) -> Result<String, Error> {
    let signer = Hmac::<Sha256>::new_from_slice(seed.map(u64::to_le_bytes).as_flattened()).map_err(Error::internal)?;
    Ok(hex(&signer.chain_update(message.to_string()).finalize().into_bytes()[..bytes]))
}

/// A request with a key, and what follows from it.
struct Keyed {
    seed: Totals,
    key: CreationKey,
    content: Json,
}

impl Keyed {
    fn derive(&self, bytes: usize, purpose: Json) -> Result<String, Error> {
        sign(self.seed, bytes, &json!([self.key.sender, self.key.key, purpose]))
    }

    fn session(&self) -> Result<String, Error> {
        self.derive(16, json!("session"))
    }

    /// The salt keeps an erased session's token from opening the next session that is created with its key.
    fn token(&self, salt: &str) -> Result<String, Error> {
        Ok(format!("{}.{salt}.{}", self.session()?, self.derive(24, json!(["token", salt, self.content]))?))
    }
}

impl Worker {
    pub async fn create(&self, new: NewSession, key: Option<CreationKey>, origin: Origin) -> Result<Created, Error> {
        let Some(key) = key else {
            return self.create_with_prefix("", new, origin).await;
        };
        check_id("`Idempotency-Key`", &key.key)?;
        let content = [json!(new.workflow), json!(new.facts.clone().unwrap_or_default())];
        let content = content.into_iter().chain(new.language.map(|it| json!(it))).collect();
        let keyed = Keyed { seed: self.seed().await?, key, content };
        match self.open(&keyed.session()?, keyed.token(&random_id(8)?)?, new, origin).await {
            Err(error) if error.code == Code::IdConflict => self.created_before(&keyed).await,
            created => created,
        }
    }

    /// Creates a session whose id begins with `prefix`, which has no dot. No other session with a token has such an id.
    pub async fn create_with_prefix(&self, prefix: &str, new: NewSession, origin: Origin) -> Result<Created, Error> {
        let session = format!("{prefix}{}", random_id(16)?);
        self.open(&session, format!("{session}.{}", random_id(24)?), new, origin).await
    }

    async fn open(&self, session: &str, token: String, new: NewSession, origin: Origin) -> Result<Created, Error> {
        let NewSession { workflow, facts, language } = new;
        let input = Input { workflow, facts, language, repair: Some(Repair::Greeting), ..Input::default() };
        input.check(session, origin, self.parts.max_message_bytes)?;
        let job = Job::Create(Delivery { input, origin, receipt: None }, trace(&token));
        Ok(Created { turn: self.ask(session, Ok(job)).await?, session: session.to_owned(), token })
    }

    /// The token depends on the request's content, so other content does not lead to the one that the session has.
    async fn created_before(&self, keyed: &Keyed) -> Result<Created, Error> {
        let session = keyed.session()?;
        let records = self.parts.journal.turn_from(&session, 0).await?;
        let kept = records.first().and_then(|it| it.token.as_deref()).unwrap_or_default();
        let token = keyed.token(kept.split_once('.').map_or("", |(salt, _)| salt))?;
        if trace(&token) != kept {
            return Err(Error::new(Code::IdConflict, "this `Idempotency-Key` was used for another request"));
        }
        Ok(Created { turn: Turn::of_records(session.as_str().into(), records.iter()), session, token })
    }

    /// Without it, a session's id would let its user test guesses at the sender's token.
    ///
    /// It is a meter whose first total may reach 1, so that of workers that race to set it only one does.
    async fn seed(&self) -> Result<Totals, Error> {
        let store = &self.parts.journal.store;
        if let seed @ [1, ..] = store.meter(SEED).await? {
            return Ok(seed);
        }
        let random = || getrandom::u64().map(|it| it & MAX_SEED).map_err(Error::internal);
        let (add, limits) = ([1, random()?, random()?], Some([1, MAX_SEED, MAX_SEED]));
        match store.charge(Charge { meter: SEED.into(), add, release: [0; 3], limits }).await {
            Ok(()) | Err(StoreError::OverLimit { .. }) => Ok(store.meter(SEED).await?),
            Err(error) => Err(error.into()),
        }
    }

    /// One that every worker on this journal would make for the message, and nobody else can.
    pub async fn signature(&self, message: &Json) -> Result<String, Error> {
        // In an object, so that it is never a part of a session's token.
        sign(self.seed().await?, 24, &json!({"signed": message}))
    }

    /// The session that this is the token of, if any.
    pub async fn session_of<'a>(&self, token: &'a str) -> Result<Option<&'a str>, Error> {
        let Some((session, _)) = token.split_once('.') else { return Ok(None) };
        Ok(self.parts.journal.find_input(session, &token_key(&trace(token))).await?.map(|_| session))
    }
}
