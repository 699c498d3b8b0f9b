//! The states that wait for values: `Ask` and `Listen`.

use super::Lowering;
use crate::compile::{expression, named, strings, template};
use crate::diagnostic::Problem;
use crate::syntax::{State, Text};
use crate::{Action, Ask, Choice, Form, Label, Listen, Name, Phrase, RecordKind, Speech, Template, Type, Value};

impl Lowering<'_> {
    pub(super) fn question(&mut self, state: State) -> Option<Action> {
        match state {
            State::Ask {
                slot,
                any,
                say,
                again,
                why,
                show,
                from,
                label,
                key,
                like,
                unlisted,
                known_by,
                answers,
                empty,
                base,
                or_from,
                declined,
                exhausted,
                next,
            } => {
                let say = Some(template(&say, self.report));
                let speech = Speech {
                    say,
                    show: self.expr(show),
                    again: self.template(again),
                    why: self.template(why),
                    answers: self.answers(answers),
                };
                let is_record = |slot: &Name| {
                    self.flow.slots.get(slot).is_some_and(
                        |it| matches!(it.ty.required(), Type::Record(record) if record.kind == RecordKind::Plain),
                    )
                };
                let slot = match slot {
                    Some(slot) => Some(self.slot(&slot)?),
                    None => None,
                };
                let misplaced = [
                    (
                        "`label`, `key`, `like` and `known_by` need `from` or `or_from`",
                        [&label, &key, &like, &known_by].iter().any(|it| it.is_some())
                            && from.is_none()
                            && or_from.is_none(),
                    ),
                    ("`empty` needs `from`", empty.is_some() && from.is_none()),
                    ("`unlisted` needs `from`", unlisted.is_some() && from.is_none()),
                    (
                        "`base` and `or_from` are for a slot that is a record, and do not go with `from`",
                        (base.is_some() || or_from.is_some())
                            && (from.is_some() || !slot.as_ref().is_some_and(is_record)),
                    ),
                    ("`Ask` takes either `slot` or `any`", slot.is_some() != any.is_empty()),
                    (
                        "`any` has its own edges, and does not go with `from` or `next`",
                        !any.is_empty() && (from.is_some() || next.is_some()),
                    ),
                    ("each entry of `any` needs a slot", any.iter().any(|(slots, _)| slots.is_empty())),
                ];
                if let Some((message, _)) = misplaced.into_iter().find(|(_, wrong)| *wrong) {
                    return self.report.take(Err(Problem::new(self.here(), message)));
                }
                let form = match (slot.clone(), from) {
                    (Some(slot), Some(from)) => {
                        let mut choice = self.choice(&slot, &from, [label, key, like, known_by]);
                        choice.unlisted = self.expr(unlisted);
                        self.out.chosen.push(slot.clone());
                        Form::Choice { slot, choice, empty: self.or_fallback("empty", empty), next: self.next(next) }
                    }
                    (Some(slot), None) if is_record(&slot) => {
                        let or_from = or_from.map(|from| self.choice(&slot, &from, [label, key, like, known_by]));
                        Form::Record { slot, base: self.expr(base), or_from, next: self.next(next) }
                    }
                    (Some(slot), None) => Form::Value { slot, next: self.next(next) },
                    (None, _) => {
                        let set = |(number, (slots, edge)): (u32, (Vec<Text>, _))| {
                            Some((
                                slots.iter().map(|it| self.slot(it)).collect::<Option<_>>()?,
                                self.edge(&format!("any{number}"), edge),
                            ))
                        };
                        Form::Any((1..).zip(any).map(set).collect::<Option<_>>()?)
                    }
                };
                let first = if let Form::Any(sets) = &form { sets.first()?.0.first()? } else { slot.as_ref()? };
                let first = self.flow.slots.get(first)?;
                let declined = (declined.is_some() || slot.is_none() || !first.ty.is_optional()).then(|| {
                    let say = self.context.wording.phrase(Phrase::CannotGoOn, &[Value::text(first.called[0].as_str())]);
                    self.or_end("declined", declined, Template::plain(say.unwrap_or_default()))
                });
                Some(Action::Ask(Ask { form, speech, declined, exhausted: self.or_fallback("exhausted", exhausted) }))
            }
            State::Listen { say, show, changed, pick, labels, exhausted } => {
                let changed = named(changed, "slot", self.report).into_values();
                let changed = changed
                    .map(|(key, edge)| Some((self.slot(&key)?, self.edge(&key, edge?))))
                    .collect::<Option<_>>()?;
                let pick = match pick {
                    Some(pick) => {
                        let slot = self.slot(&pick.slot)?;
                        self.out.chosen.push(slot.clone());
                        let mut choice = self.choice(&slot, &pick.from, [pick.label, pick.key, None, None]);
                        choice.earlier = self.expr(pick.earlier);
                        Some((slot, choice, self.edge("pick", pick.next)))
                    }
                    None => None,
                };
                let labels = named(labels, "label", self.report).into_iter().map(|(name, (_, label))| {
                    label.map(|(examples, edge)| Label {
                        next: self.edge(&name, edge),
                        name,
                        examples: strings(examples),
                    })
                });
                let labels = labels.collect::<Option<_>>()?;
                Some(Action::Listen(Listen {
                    speech: self.speech(say, show),
                    changed,
                    pick,
                    labels,
                    exhausted: self.or_fallback("exhausted", exhausted),
                }))
            }
            _ => None,
        }
    }

    fn choice(&mut self, slot: &Name, from: &Text, [label, key, like, known_by]: [Option<Text>; 4]) -> Box<Choice> {
        let many = self.flow.slots.get(slot).is_some_and(|slot| matches!(slot.ty.required(), Type::List(_)));
        let record = self.flow.slots.get(slot).and_then(|slot| slot.ty.innermost_record()?.name.as_ref());
        let looks = record.and_then(|name| self.context.types.looks.get(name)).cloned().unwrap_or_default();
        // The record prints by its type's label.
        let of_type = looks.label.map(|label| Text { value: "{{ it }}".into(), span: label.span });
        Box::new(Choice {
            from: expression(from, self.report),
            label: self.template(label.or(of_type)),
            key: self.expr(key.or(looks.key)),
            like: self.expr(like),
            known_by: self.expr(known_by.or(looks.known_by)),
            unlisted: None,
            earlier: None,
            many,
        })
    }
}
