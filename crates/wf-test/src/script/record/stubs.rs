//! The stubs that give each call the outcomes that it had.

use std::collections::HashMap;

use wf_engine::{Call, Effect, Event, Outcome};
use wf_lang::{Json, Name};

use super::turns::Turn;
use crate::script::meaning::Context;
use crate::script::wording::word;

type Target<'a> = (&'a Name, &'a Json);

pub(super) struct Stubs<'a> {
    /// The writes that are only ever called with one set of arguments, which their stubs therefore need not name.
    lone_arguments: HashMap<&'a Name, Option<&'a Json>>,
    /// What each stub so far goes on answering.
    repeating: HashMap<Target<'a>, &'a Outcome>,
    /// Each call's first stub. They stand together above the conversation.
    pub(super) opening: Vec<String>,
}

fn attempts<'a>(turn: &Turn<'a>) -> impl Iterator<Item = (&'a Call, &'a Outcome)> {
    turn.steps.iter().zip(turn.steps.iter().skip(1)).filter_map(|((_, before), (_, step))| {
        match (before.1.last(), &step.0) {
            (Some(Effect::Call(call)), Event::Outcome(outcome)) => Some((call, outcome)),
            _ => None,
        }
    })
}

impl<'a> Stubs<'a> {
    pub(super) fn new(turns: &[Turn<'a>]) -> Self {
        let mut lone_arguments = HashMap::new();
        for (call, _) in turns.iter().flat_map(attempts).filter(|it| it.0.key.is_some()) {
            lone_arguments.entry(&call.tool).or_insert(Some(&call.args)).take_if(|it| **it != call.args);
        }
        Self { lone_arguments, repeating: HashMap::new(), opening: vec![] }
    }

    /// The stubs that have to change before this turn.
    pub(super) fn prepare(&mut self, context: Context<'_, '_>, turn: &Turn<'a>) -> Vec<String> {
        let mut sequences: Vec<(Target<'a>, Vec<&'a Outcome>)> = Vec::new();
        for (call, outcome) in attempts(turn) {
            match sequences.iter_mut().find(|it| it.0 == (&call.tool, &call.args)) {
                Some((_, outcomes)) => outcomes.push(outcome),
                None => sequences.push(((&call.tool, &call.args), vec![outcome])),
            }
        }
        let mut changes = Vec::new();
        for ((tool, args), mut outcomes) in sequences {
            while matches!(outcomes[..], [.., before, last] if before == last) {
                outcomes.pop();
            }
            let lines = match outcomes.last().and_then(|last| self.repeating.insert((tool, args), last)) {
                Some(before) if outcomes == [before] => continue,
                Some(_) => &mut changes,
                None => &mut self.opening,
            };
            let is_lone = matches!(self.lone_arguments.get(tool), Some(Some(_)));
            lines.push(format!("tool: {}", if is_lone { word(tool) } else { context.call_text(tool, args) }));
            lines.extend(outcomes.iter().enumerate().map(|(index, outcome)| {
                format!("  {}{}", if index == 0 { "" } else { "then " }, context.answer_line(tool, outcome))
            }));
        }
        changes
    }
}
