//! A session as it stood at the end of one turn.

use schemars::JsonSchema;
use serde::Serialize;
use wf_lang::{Json, Name, Origin};

use crate::recording::{RecordedStep, Retaker};
use crate::{NoSuchTurn, ReasonedStep, Recording, Sight, Way};

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Moment {
    pub session: Name,
    pub turn: u64,
    /// The version that the turn ran on.
    pub version: Name,
    pub steps: Vec<ReasonedStep>,
    /// On that version.
    pub way: Way,
    /// What the state that ran last could read.
    pub values: Vec<Held>,
    /// The turn from which the session does not replay. The rest is then as it was before that turn.
    pub diverges_at: Option<u64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Held {
    pub name: Name,
    pub value: Json,
    pub origin: Origin,
}

impl Recording {
    pub fn moment(&self, number: u64, sight: Sight) -> Result<Moment, NoSuchTurn> {
        self.check_turn(number)?;
        let secrets = self.secrets(sight, None);
        let shown = self.clone().masked_by(&secrets);
        let (mut retaker, mut held) = (Retaker::default(), Vec::new());
        let mut moment = Moment { session: self.session.clone(), turn: number, ..Moment::default() };
        'turns: for (turn, shown) in self.turns().zip(shown.turns()).take_while(|it| it.0.number <= number) {
            for (recorded @ RecordedStep { workflow, step, millis, .. }, shown) in
                turn.recorded_steps().zip(shown.steps())
            {
                if moment.version != workflow.hash {
                    // Another version numbers its states in its own way.
                    (moment.version, moment.way, held) = (workflow.hash.clone(), Way::default(), Vec::new());
                }
                let Some(mut explanation) = retaker.explain(recorded) else {
                    moment.diverges_at = Some(turn.number);
                    break 'turns;
                };
                moment.way.follow(workflow, &retaker.session, &explanation.visits, &step.1);
                if !explanation.visits.is_empty() {
                    held = std::mem::take(&mut explanation.held);
                }
                if turn.number == number {
                    moment.steps.extend(ReasonedStep::of(
                        (workflow, &retaker.session),
                        (shown, millis),
                        explanation,
                        &secrets,
                    ));
                }
            }
        }
        for (name, value, origin) in held {
            let mut value = value.to_json();
            secrets.named(&name, &mut value);
            moment.values.push(Held { name, value, origin });
        }
        Ok(moment)
    }
}
