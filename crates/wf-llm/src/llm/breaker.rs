//! Leaves a model alone while it is failing, or for as long as it asked to be. All sessions share it.

use std::time::{Duration, Instant};

use wf_engine::{Failure, FailureKind};

use super::status::{Next, Setback};

/// Failures in a row trip it when their weights reach this.
const TRIPS_AT: u32 = 25;
const OUTAGE: u32 = 5;
/// One user's messages can cause these, and must not easily take a model that works away from the others.
const BAD_ANSWER: u32 = 1;
const FIRST_REST: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Breaker {
    weight: u32,
    /// No call is made before this time, for this reason.
    hold: Option<(Instant, Failure)>,
    /// `Some` once it has tripped: from then on, one call after each rest finds out whether the model is back.
    rest: Option<Duration>,
    is_probing: bool,
    has_answered: bool,
}

impl Breaker {
    pub(super) fn has_answered(&self) -> bool {
        self.has_answered
    }

    /// When the model may be called, if that is before `deadline`.
    pub(super) fn admit(&mut self, now: Instant, deadline: Instant) -> Result<Instant, Failure> {
        let Some((until, cause)) = &mut self.hold else { return Ok(now) };
        match self.rest {
            Some(rest) if *until <= now => {
                (*until, self.is_probing) = (now + rest, true);
                Ok(now)
            }
            None if *until < deadline => Ok(now.max(*until)),
            _ => Err(cause.clone()),
        }
    }

    /// The call that was admitted is not made, so the next one may probe.
    pub(super) fn withdraw(&mut self, now: Instant) {
        if std::mem::take(&mut self.is_probing) {
            self.hold.iter_mut().for_each(|hold| hold.0 = now);
        }
    }

    pub(super) fn succeeded(&mut self, now: Instant) {
        // A call that was already under way does not end the wait that another was told to keep.
        let told_to_wait = self.hold.take().filter(|(until, _)| self.rest.is_none() && *until > now);
        *self = Self { hold: told_to_wait, has_answered: true, ..Self::default() };
    }

    /// True if it trips now.
    pub(super) fn failed(&mut self, setback: &Setback, now: Instant) -> bool {
        use FailureKind::{Invalid, Refused, TooLarge, Truncated, Ungrounded};
        // Both come from a model that works, and depend on what it was given.
        if setback.failure.kind == Ungrounded || setback.next == Next::Resample {
            self.succeeded(now);
            return false;
        }
        self.weight = self.weight.saturating_add(match setback.failure.kind {
            Invalid | Refused | TooLarge | Truncated if self.has_answered => BAD_ANSWER,
            _ => OUTAGE,
        });
        let trips = self.rest.is_none() && (setback.next == Next::Rest || self.weight >= TRIPS_AT);
        let longer = self.rest.filter(|_| std::mem::take(&mut self.is_probing)).map(|it| (it * 2).min(LONGEST_REST));
        let rest = longer.or(trips.then_some(FIRST_REST));
        self.rest = rest.or(self.rest);
        let until = setback.retry_after.max(rest).map(|wait| now + wait).max(self.hold.take().map(|it| it.0));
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
    fn bad_answers_trip_it_late_once_the_model_has_worked() {
        let (now, refused) = (Instant::now(), Setback::billed(FailureKind::Refused, String::new()));
        let until_tripped = |mut breaker: Breaker| (1..).find(|_| breaker.failed(&refused, now));
        let mut working = Breaker::default();
        working.succeeded(now);
        assert_eq!([Breaker::default(), working].map(until_tripped), [Some(5), Some(25)]);
    }

    #[test]
    fn a_probe_that_is_not_made_goes_to_the_next_call() {
        let (mut breaker, start) = (Breaker::default(), Instant::now());
        breaker.failed(&Setback::misconfigured(String::new()), start);
        let now = start + seconds(31);
        assert!(breaker.admit(now, now).is_ok());
        breaker.withdraw(now);
        assert!(breaker.admit(now, now).is_ok() && breaker.admit(now, now).is_err());
    }
}
