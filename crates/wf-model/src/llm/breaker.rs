//! Leaves a model alone while it is failing, or for as long as it asked to be. All sessions share it.

use std::time::{Duration, Instant};

use wf_engine::{Failure, FailureKind};

use super::status::{Next, Setback};

const FAILURES_IN_A_ROW: u32 = 5;
const FIRST_REST: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Breaker {
    failures: u32,
    /// No call is made before this time, for this reason.
    hold: Option<(Instant, Failure)>,
    /// `Some` once it has tripped: from then on, one call after each rest finds out whether the model is back.
    rest: Option<Duration>,
}

impl Breaker {
    /// When the model may be called, if that is before `deadline`.
    pub(super) fn admit(&mut self, now: Instant, deadline: Instant) -> Result<Instant, Failure> {
        let Some((until, cause)) = &mut self.hold else { return Ok(now) };
        match &mut self.rest {
            Some(rest) if *until <= now => {
                *rest = (*rest * 2).min(LONGEST_REST);
                *until = now + *rest;
                Ok(now)
            }
            None if *until < deadline => Ok(now.max(*until)),
            _ => Err(cause.clone()),
        }
    }

    /// Also for an answer that could not be used through no fault of the model's.
    pub(super) fn succeeded(&mut self, now: Instant) {
        // A call that was already under way does not end the wait that another was told to keep.
        let told_to_wait = self.hold.take().filter(|(until, _)| self.rest.is_none() && *until > now);
        *self = Self { hold: told_to_wait, ..Self::default() };
    }

    /// True if it trips now.
    pub(super) fn failed(&mut self, setback: &Setback, now: Instant) -> bool {
        // One user's messages must not take the model away from the others.
        if matches!(setback.failure.kind, FailureKind::Refused | FailureKind::TooLarge | FailureKind::Ungrounded) {
            self.succeeded(now);
            return false;
        }
        self.failures = self.failures.saturating_add(1);
        let trips = self.rest.is_none() && (setback.next == Next::Rest || self.failures >= FAILURES_IN_A_ROW);
        self.rest = self.rest.or(trips.then_some(FIRST_REST));
        let wait = setback.retry_after.max(trips.then_some(FIRST_REST));
        let until = wait.map(|wait| now + wait).max(self.hold.take().map(|it| it.0));
        self.hold = until.map(|until| (until, setback.failure.clone()));
        trips
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    fn down() -> Setback {
        Setback::billed(FailureKind::Unavailable, "down".into())
    }

    #[test]
    fn a_model_that_fails_all_day_is_called_less_and_less_and_is_taken_back() {
        let (mut breaker, start, mut calls) = (Breaker::default(), Instant::now(), vec![]);
        for second in 0..86_400 {
            let now = start + seconds(second);
            if breaker.admit(now, now + seconds(3)).is_ok() {
                calls.push(second);
                breaker.failed(&down(), now);
            }
        }
        assert_eq!(calls[..11], [0, 1, 2, 3, 4, 34, 94, 214, 454, 934, 1_534]);
        assert!(calls.len() < 160);
        let now = start + seconds(90_000);
        assert!(breaker.admit(now, now).is_ok());
        assert!(breaker.admit(now, now + seconds(3)).is_err(), "one call finds out for all");
        breaker.succeeded(now);
        assert_eq!(breaker.admit(now, now), Ok(now));
    }

    #[test]
    fn every_session_keeps_the_wait_that_one_was_told() {
        let (mut breaker, now) = (Breaker::default(), Instant::now());
        breaker.failed(&Setback { retry_after: Some(seconds(2)), ..down() }, now);
        breaker.succeeded(now);
        assert_eq!(breaker.admit(now, now + seconds(3)), Ok(now + seconds(2)));
        assert!(breaker.admit(now, now + seconds(1)).is_err());
    }

    #[test]
    fn refusals_do_not_trip_it() {
        let (mut breaker, now) = (Breaker::default(), Instant::now());
        assert!((0..20).all(|_| !breaker.failed(&Setback::billed(FailureKind::Refused, String::new()), now)));
    }
}
