//! The state that waits for a signal or a time.

use super::{DEFAULT_WITHIN_SECONDS, Lowering};
use crate::compile::settings::duration;
use crate::diagnostic::Problem;
use crate::syntax::{State, Text};
use crate::{Action, Awaited, Due, Phrase, Speech, Wait};

impl Lowering<'_> {
    pub(super) fn wait(&mut self, state: State) -> Option<Action> {
        let State::Wait { signal, guard, into, within, pause, until, say, why, show, expired, next } = state else {
            return None;
        };
        let due = self.due(signal.is_some(), within, pause, until);
        let signal = match signal {
            Some(name) => {
                let signals = self.context.signals;
                let found = signals.get_key_value(&*name);
                let found = found.ok_or_else(|| Problem::unknown(name.span, "signal", &name, signals.keys()));
                let (name, declared) = self.report.take(found).or_else(|| self.lose(into.as_ref()))?;
                for field in guard.iter().chain(&into).filter(|_| declared.payload.is_none()) {
                    let problem = Problem::new(field.span, format!("the signal `{name}` has no payload"));
                    self.report.add(problem.help("declare one, as in `Signal(payload: \"Text\")`"));
                }
                let ty = declared.payload.as_ref().map_or(crate::Type::Unknown, |it| it.ty.clone());
                Some(Awaited {
                    name: name.clone(),
                    guard: self.expr(guard),
                    into: into.map(|into| self.target(&into, Some(ty))),
                    expired: self.or_end("expired", expired, self.phrase(Phrase::NoNews)),
                })
            }
            None => {
                if guard.is_some() || into.is_some() || expired.is_some() {
                    let problem = Problem::new(self.here(), "`where`, `into` and `expired` go with a `signal`");
                    self.report.add(problem.help("a `Wait` for a time takes `next` when the time is up"));
                    return self.lose(into.as_ref());
                }
                None
            }
        };
        let speech = Speech { why: self.template(why), ..self.speech(say, show) };
        Some(Action::Wait(Wait { signal, due, speech, next: self.next(next) }))
    }

    fn due(&mut self, has_signal: bool, within: Option<Text>, pause: Option<Text>, until: Option<Text>) -> Due {
        let (length, misplaced) = if has_signal { (within, pause) } else { (pause, within) };
        let count = usize::from(length.is_some()) + usize::from(until.is_some());
        if misplaced.is_some() || count > 1 || count == 0 && !has_signal {
            let problem = Problem::new(self.here(), "it is not clear how long this state waits");
            self.report.add(
                problem.help(
                    "give a `signal` one of `within` and `until`; without a signal, give one of `for` and `until`",
                ),
            );
        }
        let seconds = duration(length.as_ref(), self.report).unwrap_or(DEFAULT_WITHIN_SECONDS);
        self.expr(until).map_or(Due::Seconds(seconds), Due::Until)
    }
}
