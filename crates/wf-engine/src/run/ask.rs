//! `Ask` and `Listen`. These are the only states that move an answer into the graph.

use wf_lang::{Ask, Choice, Exit, Expr, Form, Json, Listen, Name, Phrase, RecordKind, Speech, Type, Value, With};

use super::{Fault, Listed, Then, astray};
use crate::Effect;
use crate::session::{Awaiting, Prompt};
use crate::step::{Engine, texts};
use crate::task::{Act, Key, Listened, Offer, Offered, Wait};

/// Longer lists are cut in the text of a question. All options are still in `expects`, and can be chosen.
const MAX_LISTED: usize = 30;

impl<'a> Engine<'a> {
    pub(super) fn ask(&mut self, ask: &Ask) -> Result<Then, Fault> {
        match &ask.form {
            Form::Value { slot, .. } => match self.answer(slot)? {
                Some(value) => self.bind(slot, value).and_then(|()| self.go(Exit::Next)).map(|()| Then::Continue),
                None => self.put(&ask.speech, vec![slot.clone()]),
            },
            Form::Choice { slot, choice, .. } => self.choose(&ask.speech, slot, choice),
            Form::Record { slot, base, or_from, .. } => {
                self.complete(&ask.speech, slot, base.as_ref(), or_from.as_deref())
            }
            Form::Any(sets) => {
                let mut begun = None;
                for (at, (slots, _)) in sets.iter().enumerate() {
                    let values = slots.iter().map(|slot| self.answer(slot)).collect::<Result<Vec<_>, _>>()?;
                    let missing: Vec<Name> = slots
                        .iter()
                        .zip(&values)
                        .filter(|(_, value)| value.is_none())
                        .map(|(slot, _)| slot.clone())
                        .collect();
                    if missing.is_empty() {
                        slots
                            .iter()
                            .zip(values.into_iter().flatten())
                            .try_for_each(|(slot, value)| self.bind(slot, value))?;
                        return self.go(Exit::Any(at)).map(|()| Then::Continue);
                    }
                    begun = begun.or(Some(missing).filter(|missing| missing.len() < slots.len()));
                }
                match begun {
                    Some(missing) => self.ask_for(missing),
                    None => self.put(&ask.speech, sets.iter().flat_map(|(slots, _)| slots).cloned().collect()),
                }
            }
        }
    }

    /// The key of one of this frame's slots, with any early answers moved to it.
    fn claim(&mut self, slot: &Name) -> Result<Key, Fault> {
        let task = self.task_mut()?;
        let frame = task.position.frames.last().ok_or_else(astray)?;
        task.answers.claim_early(&frame.path, slot);
        Ok(frame.key(slot))
    }

    pub(super) fn type_of(&self, slot: &str) -> Result<&'a Type, Fault> {
        Ok(&self.flow()?.slots.get(slot).ok_or_else(astray)?.ty)
    }

    /// What the slot holds already, or else the user's answer to it.
    pub(super) fn answer(&mut self, slot: &Name) -> Result<Option<Value>, Fault> {
        self.claim(slot)?;
        let ty = self.type_of(slot)?;
        let answered = self.offered_for(slot).and_then(|json| ty.decode(json).ok());
        Ok(self.frame()?.vars.get(slot).cloned().or(answered))
    }

    /// The user's answer to a slot or a field, or else what `Extract` found, unless the user has called that wrong.
    pub(super) fn offered_for(&self, slot: &Name) -> Option<&Json> {
        let (task, frame) = (self.task().ok()?, self.frame().ok()?);
        let key = frame.key(slot);
        let is_reopened = || task.answers.reopened.contains(&key) || task.answers.reopened.contains(&key.whole());
        task.given().get(&key).or_else(|| if is_reopened() { None } else { frame.found.get(slot) })
    }

    /// A slot that a state had filled already holds no answer of the user's.
    fn bind(&mut self, slot: &Name, value: Value) -> Result<(), Fault> {
        if self.frame_mut()?.vars.insert(slot.clone(), value.clone()).is_none() {
            self.note_answer(slot, &value)?;
        }
        Ok(())
    }

    /// Takes a value that the state made of the user's answer.
    pub(super) fn take_derived(&mut self, slot: &Name, value: Value) -> Result<(), Fault> {
        // An option or a base may be outside the slot's bounds.
        let value = self.type_of(slot)?.admit(&value)?;
        self.note_answer(slot, &value)?;
        self.derive(slot, value)
    }

    fn bind_derived(&mut self, slot: &Name, value: Value) -> Result<Then, Fault> {
        self.take_derived(slot, value)?;
        self.go(Exit::Next).map(|()| Then::Continue)
    }

    /// Says a waiting state's question, as the turn's input calls for.
    pub(super) fn prompt(&mut self, speech: &Speech) -> Result<(), Fault> {
        match (self.session.current.prompt, &speech.again) {
            (Prompt::Silent, _) => Ok(()),
            (Prompt::Again, Some(again)) => self.speak(&Speech { say: Some(again.clone()), ..speech.clone() }),
            _ => self.speak(speech),
        }
    }

    fn put(&mut self, speech: &Speech, slots: Vec<Name>) -> Result<Then, Fault> {
        self.prompt(speech)?;
        Ok(Then::Wait(Wait::Answer(slots)))
    }

    /// Asks for the first missing part of an answer.
    pub(super) fn ask_for(&mut self, missing: Vec<Name>) -> Result<Then, Fault> {
        let slot = missing.first().and_then(|slot| self.flow().ok()?.slots.get(slot)).ok_or_else(astray)?;
        if self.session.current.prompt != Prompt::Silent {
            self.tell(Phrase::AskFor, &[Value::text(slot.called[0].as_str())]);
        }
        Ok(Then::Wait(Wait::Answer(missing)))
    }

    fn choose(&mut self, speech: &Speech, slot: &Name, choice: &Choice) -> Result<Then, Fault> {
        let key = self.claim(slot)?;
        let offered = self.offer(&key, choice, false)?;
        // Whatever filled the slot before, only an element of this list may leave this state: that makes it a fact.
        let held = self.frame()?.vars.get(slot).and_then(|held| {
            let key_of =
                |element: &Value| offered.options.iter().find(|it| it.element == *element).map(|it| it.value.clone());
            if choice.many { held.elements().iter().map(key_of).collect() } else { key_of(held) }
        });
        let answer = held.or_else(|| self.task().ok()?.given().get(&key).cloned());
        let answer = answer.or_else(|| self.agreed_lone_option(&key).filter(|it| offered.resolve(it).is_some()));
        let is_declined = answer == Some(Json::Null) && self.type_of(slot)?.is_optional();
        if let Some(value) = answer.as_ref().and_then(|it| offered.resolve(it)).or(is_declined.then_some(Value::None)) {
            return self.bind_derived(slot, value);
        }
        if answer.is_none() && !offered.options.is_empty() && self.consult(slot)? {
            return Ok(Then::Continue);
        }
        let listed: Vec<&Offer> = offered.options.iter().filter(|it| !it.is_unlisted).collect();
        let is_in_doubt =
            answer.is_some() || !offered.narrowed.is_empty() || self.task()?.answers.reopened.contains(&key);
        match listed[..] {
            [] if offered.narrowed.is_empty() => return self.go(Exit::Empty).map(|()| Then::Continue),
            [only] if !is_in_doubt => {
                self.task_mut()?.choices.lone.insert(key, only.value.clone());
                return self.bind_derived(slot, offered.resolve(&only.value).ok_or_else(astray)?);
            }
            _ => {}
        }
        if self.task()?.is_repeating() && !self.is_reopened()? {
            return Ok(Then::Wait(Wait::Answer(vec![slot.clone()])));
        }
        // It was chosen from a list that has changed since. Taking a lone candidate in its place would be a guess.
        if self.task_mut()?.answers.latest.remove(&key).is_some() && listed.len() == 1 {
            self.task_mut()?.answers.reopened.insert(key);
            self.tell(Phrase::NoSuchOption, &[]);
        }
        self.list(speech, &offered)?;
        Ok(Then::Wait(Wait::Answer(vec![slot.clone()])))
    }

    /// Has the messages that were held read for this slot, once. True if the turn now waits for that.
    fn consult(&mut self, slot: &Name) -> Result<bool, Fault> {
        let (key, kind) = (self.frame()?.key(slot), Some(crate::input::kind(self.type_of(slot)?)));
        let task = self.task_mut()?;
        let heard: Vec<String> =
            task.choices.heard.iter().filter(|it| it.chose != kind).map(|it| it.text.clone()).collect();
        let is_due = !heard.is_empty() && !task.is_repeating() && task.choices.consulted.insert(key);
        if is_due {
            self.suspend(Awaiting::Description(slot.clone(), heard), Effect::Understand);
        }
        Ok(is_due)
    }

    /// Evaluates a list to choose from, and keeps it for reading the answer and any later correction.
    fn offer(&mut self, key: &Key, choice: &Choice, keyed_by_value: bool) -> Result<Offered, Fault> {
        let view = self.view();
        let (listed, unlisted) =
            (choice.from.eval(&view)?, choice.unlisted.as_ref().map(|it| it.eval(&view)).transpose()?);
        let (listed, unlisted) = (listed.elements(), unlisted.as_ref().map_or(&[][..], Value::elements));
        let traits =
            |element: &Value| choice.known_by.as_ref().map(|it| it.eval(&With(&view, "it", element))).transpose();
        let option = |element: &Value| -> Result<Offer, Fault> {
            let scope = With(&view, "it", element);
            let value = match &choice.key {
                _ if keyed_by_value => element.to_json(),
                Some(key) => key.eval(&scope)?.to_json(),
                None => element.field("id").unwrap_or(element).to_json(),
            };
            let label = choice.label.as_ref().map(|it| it.say(&scope, self.style())).transpose()?;
            Ok(Offer {
                value,
                label: label.unwrap_or_else(|| element.print(self.style())),
                element: element.clone(),
                known_by: traits(element)?,
                is_unlisted: !unlisted.is_empty() && !listed.contains(element),
            })
        };
        // Where `unlisted` is the whole list, its order tells which is "the last".
        let all = unlisted.iter().chain(listed.iter().filter(|it| !unlisted.contains(it)));
        let options = all.map(option).collect::<Result<Vec<_>, _>>()?;
        let like = choice
            .like
            .as_ref()
            .map(|it| it.eval(&view).and_then(|like| Ok(traits(&like)?.unwrap_or(like))))
            .transpose()?;
        let earlier = choice.earlier.as_ref().map(|it| it.eval(&view)).transpose()?;
        let task = self.task_mut()?;
        let before = task.choices.offered.remove(key).filter(|before| before.options == options);
        let (narrowed, sure) = before.map(|it| (it.narrowed, it.sure)).unwrap_or_default();
        let offered = Offered { options, many: choice.many, like, earlier, narrowed, sure };
        task.choices.offered.insert(key.clone(), offered.clone());
        Ok(offered)
    }

    fn list(&mut self, speech: &Speech, offered: &Offered) -> Result<(), Fault> {
        let shown = offered.shown();
        let labels = shown.iter().take(MAX_LISTED).map(|it| &it.label);
        if self.session.current.prompt == Prompt::Silent {
            return Ok(());
        }
        if !offered.narrowed.is_empty() {
            self.tell(Phrase::WhichOne, &[texts(labels)]);
            return Ok(());
        }
        self.prompt(speech)?;
        let line = |(number, label): (usize, &String)| {
            self.workflow
                .wording
                .phrase(Phrase::Option, &[Value::text(number.to_string()), Value::text(label.as_str())])
        };
        let mut lines = (1..).zip(labels).map(line).collect::<Result<Vec<_>, _>>()?;
        lines.extend((shown.len() > MAX_LISTED).then(|| "…".to_owned()));
        let text = lines.join("\n").trim().to_owned();
        self.listed = Some(Listed { text: text.clone(), values: shown.iter().map(|it| it.value.clone()).collect() });
        self.say(text);
        Ok(())
    }

    /// A record: the fields that were given, over those of the base.
    fn complete(
        &mut self,
        speech: &Speech,
        slot: &Name,
        base: Option<&Expr>,
        or_from: Option<&Choice>,
    ) -> Result<Then, Fault> {
        let (key, ty) = (self.claim(slot)?, self.type_of(slot)?);
        let Type::Record(record) = ty.required() else { return Err(astray()) };
        let is_declined = ty.is_optional() && self.task()?.given().contains_key(&key);
        if let Some(value) = self.frame()?.vars.get(slot).cloned() {
            return self.derive(slot, value).and_then(|()| self.go(Exit::Next)).map(|()| Then::Continue);
        } else if is_declined {
            return self.bind_derived(slot, Value::None);
        }
        let base = base.map(|it| it.eval(&self.view())).transpose()?;
        let offered = or_from.map(|choice| self.offer(&key, choice, true)).transpose()?;
        // A whole new address does not keep the suite of the old one.
        let answers = self.task()?.given();
        let mut required = record.fields.iter().filter(|(_, field)| !field.ty.is_optional()).peekable();
        let is_whole = required.peek().is_some() && required.all(|(name, _)| answers.contains_key(&key.field(name)));
        // Before its flow has begun, a slot goes by its name.
        let is_renewed = [&key, &Key::written(slot)]
            .iter()
            .any(|it| self.task().is_ok_and(|task| task.answers.reopened.contains(*it)));
        let base = if is_whole || is_renewed { None } else { base };
        let (mut fields, mut missing, mut all, mut begun) = (Vec::new(), Vec::new(), vec![slot.clone()], false);
        for (name, field) in &record.fields {
            let (part, task) = (Name::from(format!("{slot}.{name}")), self.task()?);
            let part_key = self.frame()?.key(&part);
            let given = self.offered_for(&part).and_then(|json| field.ty.decode(json).ok());
            let reopened = task.answers.reopened.contains(&part_key);
            begun |= reopened || given.is_some();
            let default = base
                .as_ref()
                .and_then(|base| base.field(name).cloned())
                .or(field.ty.is_optional().then_some(Value::None));
            let value = if reopened { given } else { given.or(default) };
            match value {
                Some(value) => fields.push((name.clone(), value)),
                None => missing.push(part.clone()),
            }
            all.push(part);
        }
        match (begun, missing.is_empty(), offered) {
            (true, true, _) => return self.bind_derived(slot, Value::record(fields)),
            (true, false, _) => return self.ask_for(missing),
            (false, _, Some(offered)) if !offered.options.is_empty() => {
                if self.consult(slot)? {
                    return Ok(Then::Continue);
                }
                self.list(speech, &offered)?;
            }
            (false, ..) => self.prompt(speech)?,
        }
        Ok(Then::Wait(Wait::Answer(all)))
    }

    pub(super) fn listen(&mut self, listen: &Listen) -> Result<Then, Fault> {
        let task = self.task_mut()?;
        let repeated =
            if let Some(Act::Listened(listened)) = task.act_to_repeat() { Some(listened.clone()) } else { None };
        let listened = if task.is_repeating() { repeated } else { task.since.inputs.listened.take() };
        let filled = if let Some(Listened::Filled(slots)) = &listened { slots.as_slice() } else { &[] };
        let mut next = None;
        for (at, (slot, _)) in listen.changed.iter().enumerate().filter(|(_, (slot, _))| filled.contains(slot)) {
            if let Some(value) = self.changed(slot)? {
                self.take_derived(slot, value)?;
                next = next.or(Some(Exit::Changed(at)));
            }
        }
        if let Some((slot, choice, _)) = &listen.pick {
            let key = self.frame()?.key(slot);
            let offered = self.offer(&key, choice, false)?;
            let picked = if next.is_none() && filled.contains(slot) { self.task()?.given().get(&key) } else { None };
            if let Some(value) = picked.and_then(|answer| offered.resolve(answer)) {
                self.take_derived(slot, value)?;
                next = Some(Exit::Pick);
            } else if next.is_none() && listened.is_none() && !offered.narrowed.is_empty() {
                return self.list(&listen.speech, &offered).map(|()| Then::Wait(Wait::Listen));
            }
        }
        if let Some(Listened::Label(name)) = &listened {
            next = listen.labels.iter().position(|label| label.name == *name).map(Exit::Label);
        }
        let Some((next, listened)) = next.zip(listened) else {
            return self.prompt(&listen.speech).map(|()| Then::Wait(Wait::Listen));
        };
        self.task_mut()?.note_input(Act::Listened(listened));
        self.turn_to(next).map(|()| Then::Continue)
    }

    /// A slot's value with the user's latest answers in it. A record keeps the fields that were not mentioned.
    fn changed(&self, slot: &Name) -> Result<Option<Value>, Fault> {
        let (frame, answers, ty) = (self.frame()?, self.task()?.given(), self.type_of(slot)?.required());
        let key = frame.key(slot);
        let json = match ty {
            Type::Record(record) if record.kind == RecordKind::Plain => {
                let held = |name: &str| frame.vars.get(slot)?.field(name).map(Value::to_json);
                let field =
                    |name: &'a Name| Some((&**name, answers.get(&key.field(name)).cloned().or_else(|| held(name))?));
                Some(record.fields.keys().filter_map(field).collect())
            }
            _ => answers.get(&key).cloned(),
        };
        Ok(json.and_then(|json| ty.decode(&json).ok()))
    }
}
