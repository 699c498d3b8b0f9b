//! What a text holds of one of a workflow's types, in the JSON that a slot of that type takes.

use std::ops::Bound;

use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::json;
use wf_engine::Doubt;
use wf_lang::{Json, Type, Value, time_after_midnight};

use super::points::{Point, date_at, points};
use super::{Find, Interval, Ordinal, Setting, emails, ordinals, ranges};

/// A converted count is rounded to a whole number only from here up, where that moves it by half a percent at most.
const ROUNDS_FROM: Decimal = Decimal::ONE_HUNDRED;

/// Finds the values of an email, a number, an amount, a date, a time, a duration or a range. Bounds are not checked here.
pub fn values(text: &str, ty: &Type, setting: Setting) -> Vec<Find<Json>> {
    let ty = ty.required();
    if let Some(end) = ty.range_of() {
        return ranges(text, end, setting).into_iter().map(|find| find.and_then(|it| record(it, end))).collect();
    }
    if *ty == Type::Email {
        let emails = emails(text).into_iter();
        return emails.map(|it| Find { value: Ok(it.value.into()), range: it.range, is_distinctive: true }).collect();
    }
    if let Type::DateTime(_) = ty {
        return instants(text, setting);
    }
    let mut found = points(text, ty, setting, None);
    found.retain(|find| find.value.as_ref().map_or(true, |point| point.first == point.last));
    if found.is_empty() && matches!(ty, Type::Int(_)) && ty.unit().is_none() {
        let place = |it: super::Found<Ordinal>| match it.value {
            Ordinal::FromStart(place) => Some(Find { value: Ok(place.into()), range: it.range, is_distinctive: false }),
            Ordinal::FromEnd(_) | Ordinal::FromCurrent(_) => None,
        };
        return ordinals(text).into_iter().filter_map(place).collect();
    }
    let is_part = |find: &Find<Point>| matches!(ty, Type::Int(_)) && is_added(&text[..find.range.start]);
    let whole = |find: Find<Point>| if is_part(&find) { find.and_then(|_| Err(Doubt::Ambiguous)) } else { find };
    found.into_iter().map(whole).map(|find| find.and_then(|point| json(rounded(point, ty), ty))).collect()
}

/// A day and a time of day make an instant, in the workflow's zone. Either by itself leaves it open.
fn instants(text: &str, setting: Setting) -> Vec<Find<Json>> {
    let (days, mut times) = (values(text, &Type::DATE, setting), values(text, &Type::Time, setting));
    times.retain(|time| days.iter().all(|day| time.range.start < day.range.start || time.range.end > day.range.end));
    if let ([day], [time]) = (&days[..], &times[..]) {
        let joined = |day: Json| {
            Ok(format!("{}T{}", day.as_str().unwrap_or_default(), time.value.clone()?.as_str().unwrap_or_default())
                .into())
        };
        let range = day.range.start.min(time.range.start)..day.range.end.max(time.range.end);
        return vec![Find { value: day.value.clone().and_then(joined), range, is_distinctive: true }];
    }
    let halves = if days.is_empty() { times } else { days };
    halves.into_iter().map(|half| half.and_then(|_| Err(Doubt::Ambiguous))).collect()
}

/// Whether the count after these words leaves the writer out: "me plus 3", "me and my 2 kids".
fn is_added(before: &str) -> bool {
    let is = |word: &&str, among: &[&str]| among.iter().any(|it| word.eq_ignore_ascii_case(it));
    let mut words = before.split_whitespace().rev().skip_while(|word| is(word, &["my", "our", "the"]));
    words.next().is_some_and(|word| is(&word, &["and", "plus", "+", "&"]))
        && words.next().is_some_and(|word| is(&word, &["me", "myself", "us"]))
}

fn rounded(point: Point, ty: &Type) -> Decimal {
    match point.is_converted && matches!(ty, Type::Int(_)) && point.first.abs() >= ROUNDS_FROM {
        true => point.first.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero),
        false => point.first,
    }
}

fn json(point: Decimal, ty: &Type) -> Result<Json, Doubt> {
    let json = match ty {
        Type::Date(_) => date_at(point).map(|date| Value::Date(date).to_json()),
        Type::Time => point.try_into().ok().and_then(time_after_midnight).map(|time| Value::Time(time).to_json()),
        Type::Duration => point.try_into().ok().map(|seconds| Value::Duration(seconds).to_json()),
        Type::Money(..) => Some(point.to_string().into()),
        _ => Some(Value::Decimal(point).to_json()),
    };
    json.ok_or(Doubt::Invalid)
}

/// A range holds its ends, so each moves inwards to the nearest value of its type that the interval has.
fn record(interval: Interval, ty: &Type) -> Result<Json, Doubt> {
    let decimals = match ty {
        // No decimal is the nearest to another.
        Type::Decimal(_) => None,
        Type::Money(currency, _) => Some(currency.digits()),
        _ => Some(0),
    };
    let end = |bound, inwards, step| match (bound, decimals) {
        (Bound::Unbounded, _) => Ok(None),
        (Bound::Included(end) | Bound::Excluded(end), None) => Ok(Some(end)),
        (Bound::Included(end) | Bound::Excluded(end), Some(decimals)) => {
            let nearest = Decimal::round_dp_with_strategy(&end, decimals, inwards);
            let step = if bound == Bound::Excluded(nearest) { Decimal::new(step, decimals) } else { Decimal::ZERO };
            nearest.checked_add(step).map(Some).ok_or(Doubt::Invalid)
        }
    };
    let min = end(interval.min, RoundingStrategy::ToPositiveInfinity, 1)?;
    let max = end(interval.max, RoundingStrategy::ToNegativeInfinity, -1)?;
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        return Err(Doubt::Invalid);
    }
    let [min, max] = [min, max].map(|end| end.map(|end| json(end, ty)).transpose());
    Ok(json!({"min": min?, "max": max?}))
}
