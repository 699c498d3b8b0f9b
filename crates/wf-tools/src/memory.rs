//! The tools that remember, recall, validate and forget. Each call is within one subject's records of one memory.

use jiff::Timestamp;
use serde_json::json;
use wf_engine::{Call, Outcome};
use wf_lang::{Decimal, Json, Memory, MemoryAct, Name, Tool, Workflow};
use wf_memory::{Error, Home, Origin, Query, Record, id_of};

use crate::Occasion;

pub(crate) struct Recollection<'a> {
    pub(crate) home: Home,
    pub(crate) workflow: &'a Workflow,
    pub(crate) name: &'a Name,
    pub(crate) memory: &'a Memory,
    pub(crate) tool: &'a Tool,
    pub(crate) call: &'a Call,
    pub(crate) occasion: Occasion<'a>,
}

impl Recollection<'_> {
    fn argument(&self, name: &str) -> Option<String> {
        let value = Some(&self.call.args[name]).filter(|it| !it.is_null())?;
        Some(crate::answer::text_of(value))
    }

    fn query(&self) -> Query {
        let mut query = Query::default();
        (query.workflow, query.memory) = (Some(self.workflow.name.to_string()), Some(self.name.to_string()));
        query.subject = Some(self.argument("subject").unwrap_or_default());
        (query.id, query.key, query.text) = (self.argument("id"), self.argument("key"), self.argument("query"));
        query
    }

    pub(crate) async fn carry_out(&self, act: MemoryAct) -> Outcome {
        let done = match act {
            MemoryAct::Remember => self.remember().await,
            MemoryAct::Recall { limit } => self.recall(limit).await,
            MemoryAct::Validate | MemoryAct::Forget => self.revise(act).await,
        };
        done.unwrap_or_else(|error| Outcome::Failed(format!("memory is down: {error}")))
    }

    async fn remember(&self) -> Result<Outcome, Error> {
        let (subject, key, now) =
            (self.argument("subject").unwrap_or_default(), self.argument("key"), self.occasion.now);
        // Another attempt makes the same id, and so no second record.
        let id = match &key {
            Some(key) => id_of(&[&self.workflow.name, self.name, &subject, key]),
            None => id_of(&[self.call.key.as_deref().unwrap_or_default()]),
        };
        let origin = if self.tool.params.get("value").is_some_and(|it| it.fact) { Origin::Fact } else { Origin::Said };
        let (workflow, memory, session) =
            (self.workflow.name.clone(), self.name.clone(), self.occasion.session.clone());
        let value = self.call.args["value"].clone();
        let mut record =
            Record { id, workflow, memory, subject, key, value, origin, session, created: now, validated: now };
        if let Err(cause) = record.check() {
            return Ok(Outcome::Refused(cause));
        }
        // An imported record may have this key under another id. The read also finds a home that is down, before a
        // write that would then be ambiguous.
        let earlier = self.home.page(&self.query(), None, 1).await?.pop().filter(|_| record.key.is_some());
        record.id = earlier.map_or(record.id, |it| it.id);
        Ok(written(self.home.put(vec![record]).await))
    }

    async fn recall(&self, limit: u32) -> Result<Outcome, Error> {
        let (Memory { holds, decay, .. }, now, mut query) = (self.memory, self.occasion.now, self.query());
        let least = self.argument("min_trust").and_then(|it| it.parse().ok()).unwrap_or(Decimal::ZERO);
        query.narrow_to_trust(least, *decay, now);
        let date = |time: Timestamp| self.workflow.time_zone.to_datetime(time).date().to_string();
        let recalled = |record: &Record| {
            let trust = Some(record.trust(*decay, now)).filter(|it| *it >= least)?;
            // A later version cannot make a fact of what was said.
            let value = holds.ty.decode(&record.value).ok().filter(|_| record.origin == Origin::Fact || !holds.fact);
            value
                .is_none()
                .then(|| tracing::warn!(id = record.id, "a record is not what `{}` holds, and is left out", self.name));
            Some(json!({
                "id": record.id, "value": value?.to_json(), "trust": trust.to_string(), "origin": record.origin,
                "created": date(record.created), "validated": date(record.validated),
            }))
        };
        Ok(Outcome::Ok(self.home.find(&query, limit as usize, recalled).await?.into()))
    }

    async fn revise(&self, act: MemoryAct) -> Result<Outcome, Error> {
        let unknown = || Outcome::Refused("this subject has no such record".into());
        Ok(match (self.home.page(&self.query(), None, 1).await?.pop(), act) {
            // An earlier attempt may have done it.
            (None, MemoryAct::Forget) => Outcome::Ok(Json::Null),
            (None, _) => unknown(),
            (Some(record), MemoryAct::Forget) => written(self.home.forget(vec![record.id]).await),
            (Some(record), _) => match self.home.validate(&record.id, self.occasion.now).await {
                Ok(false) => unknown(),
                validated => written(validated.map(drop)),
            },
        })
    }
}

fn written(result: Result<(), Error>) -> Outcome {
    result.map_or_else(|error| Outcome::Lost(format!("memory failed: {error}")), |()| Outcome::Ok(Json::Null))
}
