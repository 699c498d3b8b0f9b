//! Every type that has an order, as points on one line. Single values and the ends of ranges are both read here.

use jiff::civil::Date;
use rust_decimal::{Decimal, RoundingStrategy};
use wf_engine::Doubt;
use wf_lang::{Type, Unit};

use super::amount::{Denomination, amounts};
use super::date::{Lean, dates};
use super::duration::durations;
use super::number::numbers;
use super::quantity::{Measure, quantities};
use super::time::{TimeOfDay, times};
use super::{Find, Found, Setting};

/// How many decimals a converted quantity keeps.
const DECIMALS: u32 = 9;
const DAY_ZERO: Date = Date::constant(1970, 1, 1);

/// A number, an amount, a quantity in its slot's unit, seconds, or days since 1970.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub first: Decimal,
    /// Later than `first` for a period such as "next week".
    pub last: Decimal,
    /// A date without its year or week.
    pub recurs: bool,
    /// It was named in another unit than its slot's.
    pub is_converted: bool,
}

impl From<Decimal> for Point {
    fn from(value: Decimal) -> Point {
        Point { first: value, last: value, recurs: false, is_converted: false }
    }
}

/// `lean` is for dates in a text that is cut out of its sentence.
pub(super) fn points(text: &str, ty: &Type, setting: Setting, lean: Option<Lean>) -> Vec<Find<Point>> {
    let locale = setting.locale;
    match ty {
        Type::Time => all(times(text), |time| {
            Some(match time {
                TimeOfDay::Exact(second) => (Ok(Decimal::from(second).into()), true),
                TimeOfDay::Part(part) => {
                    (Ok(Point { last: (*part.end()).into(), ..Decimal::from(*part.start()).into() }), true)
                }
                TimeOfDay::EitherHalf(_) | TimeOfDay::Zoned(_) => (Err(Doubt::Ambiguous), true),
                TimeOfDay::Bare(_) => (Err(Doubt::Ambiguous), false),
            })
        }),
        Type::Date(_) => {
            let day = |date: Date| Decimal::from((date - DAY_ZERO).get_days());
            let found = dates(text, setting, lean).into_iter();
            found
                .map(|it| it.and_then(|it| Ok(Point { last: day(it.last), recurs: it.recurs, ..day(it.first).into() })))
                .collect()
        }
        Type::Duration => all(durations(text, locale), |seconds| Some((Ok(Decimal::from(seconds).into()), false))),
        Type::Money(currency, _) => all(amounts(text, currency.code(), locale), |(amount, denomination)| {
            let value = if denomination == Denomination::Foreign { Err(Doubt::Currency) } else { Ok(amount.into()) };
            Some((value, denomination != Denomination::Unmarked))
        }),
        _ if let Some(unit) = ty.unit() => measures(text, unit, setting),
        Type::Int(_) => all(numbers(text, locale), |it| it.may_count.then(|| (Ok(it.value.into()), false))),
        Type::Decimal(_) => all(numbers(text, locale), |it| Some((Ok(it.value.into()), false))),
        _ => Vec::new(),
    }
}

pub(super) fn date_at(day: Decimal) -> Option<Date> {
    DAY_ZERO.checked_add(jiff::Span::new().try_days(i64::try_from(day).ok()?).ok()?).ok()
}

/// What measures something else is a find only if nothing fits, so that "2 kg, for $5" has one weight.
fn measures(text: &str, unit: Unit, setting: Setting) -> Vec<Find<Point>> {
    let found = quantities(text, unit, setting.locale);
    let any_fits = found.iter().any(|it| it.value != Measure::Other);
    all(found, |measure| match measure {
        Measure::Bare(value) => Some((Ok(value.into()), false)),
        Measure::Own(value) => Some((Ok(value.into()), true)),
        Measure::Converted(exact) => {
            let value = exact.round_dp_with_strategy(DECIMALS, RoundingStrategy::MidpointAwayFromZero).normalize();
            let point = Point { is_converted: true, ..value.into() };
            Some((if value.is_zero() == exact.is_zero() { Ok(point) } else { Err(Doubt::Invalid) }, true))
        }
        Measure::Other => (!any_fits).then_some((Err(Doubt::Invalid), false)),
    })
}

fn all<T>(finds: Vec<Found<T>>, read: impl Fn(T) -> Option<(Result<Point, Doubt>, bool)>) -> Vec<Find<Point>> {
    let one = |Found { value, range }| read(value).map(|(value, is_distinctive)| Find { value, range, is_distinctive });
    finds.into_iter().filter_map(one).collect()
}
