//! The English cases of Recognizers-Text, which are American.

use std::ops::Bound;

use jiff::civil::Date;
use rust_decimal::Decimal;
use wf_lang::{Json, Unit, Value};
use wf_text::parse::{self, Interval, Ordinal};

use crate::Failure;
use crate::score::{self, Case, Taken};
use crate::slot::Slot;

pub(crate) fn number(line: &Json) -> Result<Option<Case>, Failure> {
    let gold = labels(line).filter_map(|label| Some(vec![score::number(label["value"].as_str()?)]));
    Ok(Some(slot(line, "Decimal()")?.case(text(line)?, gold.collect())))
}

pub(crate) fn ordinal(line: &Json) -> Result<Option<Case>, Failure> {
    let taken = |found: parse::Found<Ordinal>| {
        let value = match found.value {
            Ordinal::FromStart(place) => place.to_string(),
            Ordinal::FromEnd(back) => format!("end{:+}", -back),
            Ordinal::FromCurrent(step) => format!("current{step:+}"),
        };
        Taken { value, is_distinctive: false }
    };
    Ok(Some(Case {
        text: text(line)?.to_owned(),
        gold: labels(line).filter_map(|label| Some(vec![score::number(label["value"].as_str()?)])).collect(),
        found: parse::ordinals(&parse::clean(text(line)?)).into_iter().map(taken).collect(),
    }))
}

/// Every currency sentence, in a workflow of US dollars. An amount in another currency is no value.
pub(crate) fn dollar(line: &Json) -> Result<Option<Case>, Failure> {
    let dollars = |label: &Json| {
        let per_dollar = match label["unit"].as_str()? {
            "Dollar" | "United States dollar" => 1.0,
            "Cent" => 100.0,
            _ => return None,
        };
        Some(vec![score::number(&(label["value"].as_str()?.parse::<f64>().ok()? / per_dollar).to_string())])
    };
    Ok(Some(slot(line, "Money()")?.case(text(line)?, labels(line).filter_map(dollars).collect())))
}

pub(crate) fn date(line: &Json) -> Result<Option<Case>, Failure> {
    of_time(line, "Date", |value| value.parse::<Date>().ok().map(|date| date.to_string()))
}

/// The day of each moment or part of a day that is labelled: "tomorrow at 8", "Friday evening".
pub(crate) fn day_with_time(line: &Json) -> Result<Option<Case>, Failure> {
    let day = |value: &Json| Some(value["value"].as_str().or(value["start"].as_str())?.get(..10)?.to_owned());
    of_kinds(line, &["datetime", "datetimerange"], "Alias(\"Date\")", day)
}

/// The labels' end is the day after the last, but for a period that names its last day. Either counts.
pub(crate) fn period(line: &Json) -> Result<Option<Case>, Failure> {
    let ends = |value: &Json| Some(format!("{} {}", value["start"].as_str()?, value["end"].as_str()?));
    let mut case = of_kinds(line, &["daterange"], "Range(\"Date\")", ends)?.filter(|case| !case.gold.is_empty());
    if let Some(Case { gold, found, .. }) = &mut case {
        for taken in found {
            let range: Json = serde_json::from_str(&taken.value)?;
            let (first, last) = (range["min"].as_str().unwrap_or_default(), range["max"].as_str().unwrap_or_default());
            let after = last.parse::<Date>().and_then(Date::tomorrow).map(|day| format!("{first} {day}"));
            taken.value = after
                .ok()
                .filter(|it| gold.iter().flatten().any(|label| label == it))
                .unwrap_or(format!("{first} {last}"));
        }
    }
    Ok(case)
}

pub(crate) fn duration(line: &Json) -> Result<Option<Case>, Failure> {
    of_time(line, "Duration", |value| {
        let json = value.parse().map(|seconds| Value::Duration(seconds).to_json());
        Some(json.ok().and_then(|it| it.as_str().map(str::to_owned)).unwrap_or_else(|| value.to_owned()))
    })
}

fn of_time(line: &Json, ty: &str, canonical: fn(&str) -> Option<String>) -> Result<Option<Case>, Failure> {
    of_kinds(line, &[&ty.to_lowercase()], &format!("Alias({ty:?})"), |value| canonical(value["value"].as_str()?))
}

/// The sentences that label nothing of another kind of time.
fn of_kinds(
    line: &Json,
    kinds: &[&str],
    declaration: &str,
    canonical: impl Fn(&Json) -> Option<String>,
) -> Result<Option<Case>, Failure> {
    if !each(&line["Results"]).all(|result| kinds.iter().any(|kind| result["TypeName"] == format!("datetimeV2.{kind}")))
    {
        return Ok(None);
    }
    let alternatives = |label: &Json| each(&label["values"]).filter_map(&canonical).collect();
    let gold = labels(line).map(alternatives).filter(|it: &Vec<String>| !it.is_empty()).collect();
    Ok(Some(slot(line, declaration)?.case(text(line)?, gold)))
}

/// The ends, and whether each is included. The labels leave the upper end out of "between 2 and 5", and wf does not.
pub(crate) fn range(line: &Json) -> Result<Option<Case>, Failure> {
    let written = |label: &Json| {
        let label = label["value"].as_str()?;
        let (min, max) = label.get(1..label.len().checked_sub(1)?)?.split_once(',')?;
        let (open, close) = (label.chars().next()?, label.chars().last()?);
        Some(vec![format!("{open}{},{}{close}", score::number(min), score::number(max))])
    };
    let taken = |find: parse::Find<Interval>| {
        let end = |bound: Bound<Decimal>, included, excluded| match bound {
            Bound::Included(end) => (score::number(&end.to_string()), included),
            Bound::Excluded(end) => (score::number(&end.to_string()), excluded),
            Bound::Unbounded => (String::new(), excluded),
        };
        let Interval { min, max } = find.value.ok()?;
        let ((min, open), (max, close)) = (end(min, '[', '('), end(max, ']', ')'));
        Some(Taken { value: format!("{open}{min},{max}{close}"), is_distinctive: find.is_distinctive })
    };
    let Slot { ty, setting } = slot(line, "Decimal()")?;
    Ok(Some(Case {
        text: text(line)?.to_owned(),
        gold: labels(line).filter_map(written).collect(),
        found: parse::ranges(&parse::clean(text(line)?), &ty, setting).into_iter().filter_map(taken).collect(),
    }))
}

/// The ends alone.
pub(crate) fn range_ends(line: &Json) -> Result<Option<Case>, Failure> {
    let mut case = range(line)?;
    if let Some(Case { gold, found, .. }) = &mut case {
        let values = gold.iter_mut().flatten().chain(found.iter_mut().map(|it| &mut it.value));
        values.for_each(|value| value.retain(|c| !"[]()".contains(c)));
    }
    Ok(case)
}

/// Every sentence, for a slot in the first labelled unit, or else in metres. A unit that wf lacks cannot be right.
pub(crate) fn dimension(line: &Json) -> Result<Option<Case>, Failure> {
    let quantities =
        || labels(line).filter_map(|label| Some((label["value"].as_str()?, unit(label["unit"].as_str()?))));
    let wanted = quantities().next().and_then(|(_, unit)| unit);
    let in_slot = |(count, unit): (&str, Option<Unit>)| match unit.zip(wanted) {
        Some((unit, wanted)) => Some(vec![score::number(&unit.convert(count.parse().ok()?, wanted)?.to_string())]),
        None => Some(vec![format!("{count} of a unit that wf lacks")]),
    };
    let slot = slot(line, &format!("Decimal(unit: {:?})", wanted.map_or("m", Unit::symbol)))?;
    Ok(Some(slot.case(text(line)?, quantities().filter_map(in_slot).collect())))
}

fn unit(label: &str) -> Option<Unit> {
    #[rustfmt::skip]
    const SYMBOLS: [(&str, &str); 44] = [
        ("Microgram", "mcg"), ("Milligram", "mg"), ("Gram", "g"), ("Kilogram", "kg"), ("Metric ton", "t"),
        ("Ounce", "oz"), ("Pound", "lb"), ("Stone", "st"), ("Nanometer", "nm"), ("Millimeter", "mm"),
        ("Centimeter", "cm"), ("Decimeter", "dm"), ("Meter", "m"), ("Kilometer", "km"), ("Inch", "in"), ("Foot", "ft"),
        ("Yard", "yd"), ("Mile", "mi"), ("Square meter", "m2"), ("Square kilometer", "km2"), ("Square foot", "ft2"),
        ("Square mile", "mi2"), ("Acre", "acre"), ("Milliliter", "ml"), ("Liter", "l"), ("Cubic meter", "m3"),
        ("Cubic foot", "ft3"), ("Teaspoon", "tsp"), ("Tablespoon", "tbsp"), ("Fluid ounce", "fl oz"), ("Cup", "cup"),
        ("Pint", "pt"), ("Quart", "qt"), ("Gallon", "gal"), ("Bit", "bit"), ("Byte", "B"), ("Kilobyte", "kB"),
        ("Megabyte", "MB"), ("Gigabyte", "GB"), ("Terabyte", "TB"), ("Kilometer per hour", "km/h"),
        ("Meter per second", "m/s"), ("Mile per hour", "mph"), ("Knot", "kn"),
    ];
    Unit::named(SYMBOLS.iter().find(|(name, _)| *name == label)?.1)
}

fn slot(line: &Json, declaration: &str) -> Result<Slot, Failure> {
    let today = line["Context"]["ReferenceDateTime"].as_str().and_then(|time| time.get(..10));
    Slot::new(declaration, "USD", "en-US", today.unwrap_or("2016-11-07").parse()?)
}

fn text(line: &Json) -> Result<&str, Failure> {
    Ok(line["Input"].as_str().ok_or("a line has no input")?)
}

fn labels(line: &Json) -> impl Iterator<Item = &Json> {
    each(&line["Results"]).map(|result| &result["Resolution"])
}

fn each(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
