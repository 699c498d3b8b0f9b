//! Checking commands against the menu, before anything changes. Nothing that a reader claims is trusted.

use jiff::civil::Date;
use wf_lang::{Action, Caller, Flow, Json, Name, RecordKind, Slot, Type, Value, suggest};

use crate::session::Proposal;
use crate::step::Engine;
use crate::task::{Goal, Key, Offered, Task, Vars};
use crate::{Command, Doubt, Fills, Query, Rejection};

/// `None` takes an answer back.
pub(super) type Values = Vec<(Key, Option<Json>)>;

/// Who a command comes from.
#[derive(Clone, Copy)]
pub(super) enum Sender<'a> {
    /// A reader, with the text that it read.
    Reader(&'a str),
    User,
    /// With its facts.
    Backend(&'a Fills),
}

/// A command whose names resolve and whose values have their types.
pub(super) enum Admitted<'a> {
    Start(Start<'a>),
    Fill(Target, &'a Slot, Values),
    Doubt(Target, &'a Slot, Key, Doubt),
    Clarify(Vec<Name>, Fills),
    Again(Start<'a>),
    /// With what loads its view, unless that is built in.
    Query(Query, Option<Start<'a>>),
    /// A task's place from the bottom.
    Drop(usize),
    Other(Command),
}

pub(super) struct Start<'a> {
    pub(super) flow: &'a Flow,
    pub(super) fill: Fills,
    pub(super) params: Vars,
    pub(super) undoes: Option<u64>,
    pub(super) another: bool,
    pub(super) later: bool,
    is_backends: bool,
    pub(super) words: Option<String>,
    /// The records that are given anew, and take nothing from a `base`.
    pub(super) renewed: Vec<Name>,
}

impl<'a> Start<'a> {
    fn of(flow: &'a Flow) -> Self {
        let (fill, params, undoes, another, later, is_backends, words, renewed) = Default::default();
        Self { flow, fill, params, undoes, another, later, is_backends, words, renewed }
    }

    pub(super) fn into_task(self, today: Date) -> Task {
        let mut task = Task::new(self.flow, self.params, today);
        for (name, value) in self.fill {
            if self.flow.slots.contains_key(&name) {
                task.answers.latest.insert(Key::written(&name), value);
            } else {
                task.answers.early.insert(name, value);
            }
        }
        task.origin.goal = self.undoes.map_or(Goal::Request, Goal::Undo);
        (task.origin.words, task.origin.is_backends) = (self.words, self.is_backends);
        task.answers.reopened.extend(self.renewed.iter().map(Key::written));
        task
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Running,
    Early,
    /// The task that ended last, or one that is not started.
    Finished,
}

pub(crate) fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let name: String = name.chars().take(80).collect();
    suggest(&name, known).map_or(format!("unknown {what} `{name}`"), |help| format!("unknown {what} `{name}`: {help}"))
}

fn invalid(name: &str, cause: impl std::fmt::Display) -> Rejection {
    Rejection::InvalidValue(format!("`{name}`: {cause}"))
}

impl<'a> Engine<'a> {
    pub(super) fn admit(&self, command: &Command, sender: Sender<'_>) -> Result<Admitted<'a>, Rejection> {
        match command {
            Command::Start { flow, fill, another, later, words } => {
                let start = self.admit_start(flow, fill, *another, sender)?;
                let words = words.clone().filter(|it| matches!(sender, Sender::Reader(text) if text.contains(it)));
                Ok(Admitted::Start(Start { later: *later, words, ..start }))
            }
            Command::Again { flow, fill } => self.admit_start(flow, fill, false, sender).map(Admitted::Again),
            Command::Query(query) => self.admit_query(query, sender),
            Command::Drop(behind) => match self.session.tasks.len().checked_sub(behind.saturating_add(1)) {
                Some(place) if *behind > 0 => Ok(Admitted::Drop(place)),
                _ => Err(Rejection::InvalidValue(format!("no task waits at the place {behind}"))),
            },
            Command::Fill { slot: name, value } => {
                let (target, key, slot, offered) = self.find_slot(name)?;
                let value = offered.map_or_else(|| value.clone(), |it| it.with_sure(value));
                let values = values(&key, slot, offered, &value, sender)?;
                Ok(Admitted::Fill(target, slot, values))
            }
            Command::Doubt { slot: name, why } => {
                let elsewhere = |error| {
                    let slot = self.workflow.flows.values().find_map(|flow| flow.slots.get(name)).ok_or(error)?;
                    Ok((Target::Finished, Key::written(name), slot, None))
                };
                let (target, key, slot, _) = self.find_slot(name).or_else(elsewhere)?;
                Ok(Admitted::Doubt(target, slot, key, why.clone()))
            }
            Command::Clarify { flows, fill } => {
                let starts = flows.iter().take(4).map(|flow| {
                    let slots =
                        self.workflow.flows.get(flow).map(|flow| self.workflow.slots_of(flow)).unwrap_or_default();
                    let own = fill.iter().filter(|(name, _)| slots.iter().any(|(own, _)| own == name));
                    self.admit_start(
                        flow,
                        &own.map(|(name, value)| (name.clone(), value.clone())).collect(),
                        false,
                        sender,
                    )
                });
                let starts = starts.collect::<Result<Vec<_>, _>>()?;
                Ok(Admitted::Clarify(
                    starts.iter().map(|it| it.flow.name.clone()).collect(),
                    starts.into_iter().flat_map(|it| it.fill).collect(),
                ))
            }
            Command::Label(name) => {
                let labels = if let Ok(Action::Listen(listen)) = self.state().map(|it| &it.action) {
                    listen.labels.as_slice()
                } else {
                    &[]
                };
                match labels.iter().any(|label| label.name == *name) {
                    true => Ok(Admitted::Other(command.clone())),
                    false => Err(Rejection::InvalidValue(unknown("label", name, labels.iter().map(|it| &it.name)))),
                }
            }
            Command::Topic(name) if !self.workflow.topics.contains_key(name) => {
                Err(Rejection::InvalidValue(unknown("topic", name, self.workflow.topics.keys())))
            }
            Command::Why(slot) => self.find_slot(slot).map(|_| Admitted::Other(command.clone())),
            Command::Text(_) if !self.workflow.models.acknowledges || !matches!(sender, Sender::Reader(_)) => {
                Err(Rejection::InvalidValue("no text is being composed".into()))
            }
            Command::Topic(_) | Command::Repair(_) | Command::Text(_) | Command::Leave | Command::TakenAs { .. } => {
                Ok(Admitted::Other(command.clone()))
            }
        }
    }

    pub(super) fn admit_start(
        &self,
        name: &str,
        given: &Fills,
        another: bool,
        sender: Sender<'_>,
    ) -> Result<Start<'a>, Rejection> {
        let facts = if let Sender::Backend(facts) = sender { Some(facts) } else { None };
        let may_start = |flow: &&Flow| {
            flow.callers.contains(&Caller::User) || facts.is_some() && flow.callers.contains(&Caller::Backend)
        };
        let flows = &self.workflow.flows;
        let flow = flows.get(name).ok_or_else(|| {
            Rejection::UnknownFlow(unknown("flow", name, flows.values().filter(may_start).map(|it| &it.name)))
        })?;
        let proposal = self.session.proposal.as_ref().filter(|it| it.flows.contains(&flow.name));
        let undo = proposal.and_then(|it| it.undo().cloned());
        if undo.is_none() && !may_start(&flow) {
            return Err(Rejection::Forbidden(format!("this sender may not start `{name}`")));
        }
        let slots = self.workflow.slots_of(flow);
        // An email in an unclear message serves whichever request follows it.
        let kept = self
            .session
            .proposal
            .iter()
            .flat_map(Proposal::fill)
            .filter(|(name, _)| slots.iter().any(|(own, _)| *own == name));
        let mut start = Start {
            fill: kept.collect(),
            undoes: undo.as_ref().map(|it| it.write),
            params: undo.map(|it| it.params).unwrap_or_default(),
            another,
            is_backends: facts.is_some(),
            ..Start::of(flow)
        };
        self.add_values(&mut start, given, sender)?;
        Ok(start)
    }

    /// A task of this flow, whoever may start it.
    pub(super) fn admit_values(
        &self,
        flow: &'a Flow,
        given: &Fills,
        sender: Sender<'_>,
    ) -> Result<Start<'a>, Rejection> {
        let mut start = Start::of(flow);
        self.add_values(&mut start, given, sender)?;
        Ok(start)
    }

    fn add_values(&self, start: &mut Start<'a>, given: &Fills, sender: Sender<'_>) -> Result<(), Rejection> {
        let (flow, slots) = (start.flow, self.workflow.slots_of(start.flow));
        let facts = if let Sender::Backend(facts) = sender { Some(facts) } else { None };
        for (name, value) in given {
            // An undo flow gets its parameters from the write alone.
            let param = if start.undoes.is_none() { flow.params.get(name) } else { None };
            match (param, slots.iter().find(|(own, _)| *own == name)) {
                (Some(param), _) if param.fact => {
                    return Err(Rejection::Forbidden(format!("`{name}` is a fact, so it goes in `facts`")));
                }
                (Some(param), _) => _ = start.params.insert(name.clone(), decode(name, &param.ty, value, sender)?),
                (None, Some((_, slot))) if value.is_null() && slot.has_fields() => start.renewed.push(name.clone()),
                (None, Some((_, slot))) => {
                    start.fill.extend(
                        values(&Key::written(name), slot, None, value, sender)?
                            .into_iter()
                            .filter_map(|(key, value)| Some((key.into(), value?))),
                    );
                }
                (None, None) => {
                    return Err(Rejection::UnknownSlot(unknown(
                        "slot",
                        name,
                        slots.iter().map(|(name, _)| *name).chain(flow.params.keys()),
                    )));
                }
            }
        }
        for (name, param) in &flow.params {
            match facts.and_then(|facts| facts.get(name)) {
                Some(value) => _ = start.params.insert(name.clone(), decode(name, &param.ty, value, sender)?),
                None if param.ty.is_optional() || start.params.contains_key(name) => {}
                None => {
                    return Err(Rejection::InvalidValue(format!(
                        "`{}` needs `{name}` in `{}`",
                        flow.name,
                        if param.fact { "facts" } else { "fill" }
                    )));
                }
            }
        }
        Ok(())
    }

    /// Whether an answer that another version took is one that this slot can take.
    pub(crate) fn can_take(name: &Name, slot: &Slot, value: &Json) -> bool {
        values(&Key::written(name), slot, None, value, Sender::User).is_ok()
            && (!value.is_null() || slot.ty.is_optional())
    }

    /// The session values among a backend's facts. The others must be parameters of the flow that it starts.
    pub(super) fn admit_facts(&self, facts: &Fills, starting: Option<&Flow>) -> Result<Vec<(Name, Value)>, Rejection> {
        let params = || starting.into_iter().flat_map(|flow| flow.params.keys());
        let mut values = Vec::new();
        for (name, json) in facts.iter().filter(|(name, _)| !params().any(|it| it == *name)) {
            let session = &self.workflow.session;
            let declared = session
                .get(name)
                .ok_or_else(|| Rejection::UnknownSlot(unknown("fact", name, session.keys().chain(params()))))?;
            let value = decode(name, &declared.declared.ty, json, Sender::User)?;
            let is_another = match self.session.values.get(name).filter(|it| it.value != Value::None) {
                Some(held) => held.value != value,
                None => value != Value::None && self.contradicts_former(name, &value),
            };
            if declared.fixed && is_another {
                return Err(Rejection::Fixed(format!(
                    "`{name}` is fixed, and this session already has another value for it"
                )));
            }
            values.push((name.clone(), value));
        }
        Ok(values)
    }

    pub(super) fn find_slot(&self, name: &Name) -> Result<(Target, Key, &'a Slot, Option<&Offered>), Rejection> {
        let (workflow, task) = (self.workflow, self.session.tasks.last());
        let flow = task
            .map(|it| &it.flow)
            .or(self.session.past.finished.as_ref().map(|it| &it.flow))
            .and_then(|name| workflow.flows.get(name));
        let slots = flow.map(|flow| workflow.slots_of(flow)).unwrap_or_default();
        if let Some(task) = task {
            let written = Key::written(name);
            let slot_in = |flow: &Name| workflow.flows.get(flow)?.slots.get(written.name());
            let found = if written.has_path() {
                task.flow_of(&written).and_then(slot_in).map(|slot| (written.clone(), slot))
            } else {
                task.flows_by_nearness().find_map(|(path, flow)| Some((path.key(name), slot_in(flow)?)))
            };
            if let Some((key, slot)) = found {
                let offered = task.choices.offered.get(&key);
                return Ok((Target::Running, key, slot, offered));
            }
        }
        match slots.iter().find(|(own, _)| *own == name) {
            Some((_, slot)) => {
                Ok((if task.is_some() { Target::Early } else { Target::Finished }, Key::written(name), slot, None))
            }
            None if task.is_none() => Err(Rejection::UnknownSlot(format!(
                "{}: no flow is in progress, so send `start` with it",
                unknown("slot", name, [""; 0])
            ))),
            None => Err(Rejection::UnknownSlot(unknown("slot", name, slots.iter().map(|(name, _)| *name)))),
        }
    }
}

/// A slot's answer in canonical form. A record's is split into its fields, of which any may be left out.
fn values(
    key: &Key,
    slot: &Slot,
    offered: Option<&Offered>,
    value: &Json,
    sender: Sender<'_>,
) -> Result<Values, Rejection> {
    let name = key.name();
    let value = match (value, slot.ty.required(), offered) {
        (Json::Null, ..) => None,
        (_, _, Some(offered)) if slot.chosen && offered.resolve(value).is_none() => {
            let options: Vec<_> = offered.options.iter().take(16).map(|it| it.value.to_string()).collect();
            return Err(invalid(
                name,
                format_args!(
                    "expected {} of the options {}",
                    if offered.many { "a list" } else { "one" },
                    options.join(", ")
                ),
            ));
        }
        // The options are not loaded yet. The `Ask` will take this only if it names one.
        _ if slot.chosen => Some(value.clone()),
        // It is one answer. A misspelt end or field must not pass for an open one.
        (Json::Object(_), Type::Record(record), _) if record.kind != RecordKind::Plain => {
            check_keys(&slot.ty, value)?;
            // The text in a filter builds on earlier messages, and only the parsers put any there.
            let whole = decode(name, &slot.ty, value, Sender::User)?.to_json();
            Some(if record.kind == RecordKind::Range { whole } else { without_nulls(whole) })
        }
        (Json::Object(given), Type::Record(record), _) => {
            // The text of an option that was offered need not be in the message.
            let sender = if offered.is_some_and(|it| it.resolve(value).is_some()) { Sender::User } else { sender };
            let field = |(field, value): (&String, &Json)| {
                let declared = record
                    .fields
                    .get(field.as_str())
                    .ok_or_else(|| Rejection::UnknownSlot(unknown("field", field, record.fields.keys())))?;
                Ok((key.field(field), Some(decode(&format!("{name}.{field}"), &declared.ty, value, sender)?.to_json())))
            };
            return given.iter().map(field).collect();
        }
        _ => Some(decode(name, &slot.ty, value, sender)?.to_json()),
    };
    Ok(vec![(key.clone(), value)])
}

fn check_keys(ty: &Type, json: &Json) -> Result<(), Rejection> {
    let (Type::Record(record), Json::Object(given)) = (ty.required(), json) else { return Ok(()) };
    given.iter().try_for_each(|(key, value)| match record.fields.get(key.as_str()) {
        Some(field) => check_keys(&field.ty, value),
        None => Err(Rejection::UnknownSlot(unknown("field", key, record.fields.keys()))),
    })
}

fn without_nulls(json: Json) -> Json {
    match json {
        Json::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        other => other,
    }
}

fn decode(name: &str, ty: &Type, json: &Json, sender: Sender<'_>) -> Result<Value, Rejection> {
    let value = ty.decode(json).map_err(|mismatch| Rejection::mismatch(format_args!("`{name}`"), mismatch))?;
    match sender {
        Sender::Reader(message) if !is_verbatim(ty, &value, message) => {
            Err(invalid(name, "the text is not in the message"))
        }
        _ => Ok(value),
    }
}

/// Whether all free text in a value is the user's own.
fn is_verbatim(ty: &Type, value: &Value, message: &str) -> bool {
    match (ty.required(), value) {
        (Type::Text(_), Value::Text(text)) => message.contains(&**text),
        (Type::List(element), Value::List(elements)) => elements.iter().all(|it| is_verbatim(element, it, message)),
        (Type::Map(element), Value::Record(entries)) => {
            entries.iter().all(|(key, it)| message.contains(&**key) && is_verbatim(element, it, message))
        }
        (Type::Record(record), _) => record
            .fields
            .iter()
            .all(|(name, it)| value.field(name).is_none_or(|value| is_verbatim(&it.ty, value, message))),
        _ => true,
    }
}
