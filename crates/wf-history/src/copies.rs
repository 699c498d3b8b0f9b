//! What a session has stored in memory or recalled from it. Its journal holds a copy of each.

use std::collections::BTreeSet;

use wf_engine::{Effect, Event, Outcome, Step};
use wf_lang::{Json, MemoryAct, Name, Via};

use crate::Recording;
use crate::personal::leaves;

#[derive(Clone, Debug)]
pub struct MemoryCopy {
    pub workflow: Name,
    pub memory: Name,
    pub subject: String,
    pub value: Json,
    pub is_recalled: bool,
}

/// Whether all that is in `part` is in `whole`. A recall may declare only some of a record's fields.
fn is_part_of(part: &Json, whole: &Json) -> bool {
    match (part, whole) {
        (Json::Object(some), Json::Object(all)) => {
            some.iter().all(|(name, it)| is_part_of(it, all.get(name).unwrap_or(&Json::Null)))
        }
        (Json::Array(some), Json::Array(all)) => {
            some.len() == all.len() && some.iter().zip(all).all(|(part, whole)| is_part_of(part, whole))
        }
        _ => part.is_null() || part == whole,
    }
}

impl MemoryCopy {
    pub fn is_of(&self, original: &MemoryCopy) -> bool {
        (&self.workflow, &self.memory, &self.subject) == (&original.workflow, &original.memory, &original.subject)
            && is_part_of(&self.value, &original.value)
    }

    /// Whether `value` has all of this one in it, as when a session stores again what it has recalled.
    pub fn is_repeated_in(&self, value: &Json) -> bool {
        let [own, other] = [&self.value, value].map(|it| {
            let mut found = BTreeSet::new();
            leaves(it, &mut found);
            found
        });
        !own.is_empty() && own.iter().all(|part| other.iter().any(|it| it.contains(part)))
    }
}

impl Recording {
    pub fn memory_copies(&self) -> Vec<MemoryCopy> {
        let (mut copies, mut recall) = (Vec::new(), None::<MemoryCopy>);
        for (workflow, record) in &self.records {
            for Step(event, effects) in &record.steps {
                if let Event::Outcome(outcome) = event
                    && let (Some(recall), Outcome::Ok(Json::Array(records))) = (recall.take(), outcome)
                {
                    let values = records.iter().map(|it| &it["value"]).filter(|it| !it.is_null());
                    copies.extend(values.map(|it| MemoryCopy { value: it.clone(), ..recall.clone() }));
                }
                let Some(Effect::Call(call)) = effects.last() else { continue };
                let via = workflow.tools.get(&call.tool).and_then(|it| it.via.as_ref());
                let Some(Via::Memory { memory, act }) = via else { continue };
                let subject = &call.args["subject"];
                let copy = MemoryCopy {
                    workflow: workflow.name.clone(),
                    memory: memory.clone(),
                    subject: subject.as_str().map_or_else(|| subject.to_string(), str::to_owned),
                    value: call.args["value"].clone(),
                    is_recalled: *act != MemoryAct::Remember,
                };
                match act {
                    MemoryAct::Remember => copies.push(copy),
                    MemoryAct::Recall { .. } => recall = Some(copy),
                    MemoryAct::Validate | MemoryAct::Forget => {}
                }
            }
        }
        copies
    }
}
