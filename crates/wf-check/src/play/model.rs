//! What the model gives `Extract` and `Compose`: what the plan says, something else, or nothing.

use wf_engine::{Command, Menu, Question};
use wf_lang::{Compose, Exit, Name, Product, Type, Value};

use super::player::Player;
use super::tools::junk;
use crate::paths::Supply;

/// The engine takes no free text that is not in the text being read.
fn quoting(value: &Value, ty: &Type, text: &str) -> Value {
    match (ty.required(), value) {
        (Type::Text(most), Value::Text(own)) if !text.contains(&**own) => {
            Value::text(text.chars().take(most.unwrap_or(usize::MAX)).collect::<String>())
        }
        (Type::List(element), Value::List(all)) => {
            Value::List(all.iter().map(|it| quoting(it, element, text)).collect())
        }
        (Type::Record(record), Value::Record(_)) => Value::record(
            record
                .fields
                .iter()
                .filter_map(|(name, it)| Some((name.clone(), quoting(value.field(name)?, &it.ty, text)))),
        ),
        _ => value.clone(),
    }
}

impl Player<'_, '_> {
    /// `None` if it is a user's message that is to be read.
    pub(super) fn modelled(&mut self) -> Option<Vec<Command>> {
        let menu = Menu::of(self.workflow, &self.session)?;
        let planned = self.spot.and_then(|spot| self.guide.step_from(spot)).filter(|_| !self.tools.is_straying);
        let planned = planned.map(|step| (step.edge.map(|edge| edge.1), &step.supply));
        let slots: Vec<Name> = match (menu.question, planned) {
            (Question::Composition { state: Compose { product: Product::Value(ty), .. }, .. }, _) => {
                let json = match planned {
                    Some((_, Supply::Results(values))) => self.guide.adapted(values.first()?).to_json(),
                    _ if self.dice.chance(15) => junk(&mut self.dice),
                    _ => self.values.random(ty, &self.pool, &mut self.dice).to_json(),
                };
                return Some(vec![Command::Text(json.to_string())]);
            }
            (Question::Composition { .. }, Some((_, Supply::Results(texts)))) => {
                return Some(texts.iter().map(|it| Command::Text(it.display(self.workflow.currency))).collect());
            }
            (Question::Composition { state, .. }, _) => {
                let length = [0, 5, state.max_chars + 1][self.dice.below(3)];
                return Some(vec![Command::Text("x".repeat(length))]);
            }
            (Question::Extraction(_), Some((Some(Exit::Failed), Supply::Answers(all)))) => {
                all.iter().map(|it| it.0.clone()).collect()
            }
            (Question::Extraction(_), Some((Some(Exit::Failed), _))) => vec![],
            (Question::Extraction(extract), _) => extract.slots.clone(),
            _ => return None,
        };
        let (flow, text) = (&self.workflow.flows[self.spot?.flow], menu.messages.concat());
        let mut commands = Vec::new();
        for (name, slot) in slots.iter().filter_map(|name| flow.slots.get_key_value(name)) {
            let value = match planned {
                Some((_, Supply::Answers(all))) if let Some((_, value)) = all.iter().find(|it| it.0 == *name) => {
                    self.guide.adapted(value)
                }
                _ if self.dice.chance(15) => {
                    commands.push(Command::Fill { slot: name.clone(), value: junk(&mut self.dice) });
                    continue;
                }
                _ => self.values.random(&slot.ty, &self.pool, &mut self.dice),
            };
            let quoted = quoting(&value, &slot.ty, &text);
            if quoted != value {
                self.guide.replace(&value, &quoted);
            }
            commands.push(self.fill(name, &quoted));
        }
        Some(commands)
    }
}
