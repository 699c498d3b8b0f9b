//! Making up values of a type: plain ones for examples, and awkward ones for tests.

use jiff::SignedDuration;
use jiff::civil::Date;
use regex_syntax::hir::{Class, Hir, HirKind};
use rust_decimal::Decimal;
use rustc_hash::FxHashMap;
use wf_lang::{Bounds, Name, Pattern, Type, Value, seconds_since_midnight, time_after_midnight};

/// The day on which made-up conversations begin, unless a guard calls for another.
pub(crate) const FIRST_DAY: Date = Date::constant(2026, 1, 15);
/// The most values that one made-up value holds. Lists of lists would otherwise multiply.
const MAX_PARTS: usize = 400;
/// The most parts of a pattern that are spelt out, each repetition counted.
const MAX_SPELT: u32 = 4_000;
const MAX_POOLED: usize = 48;

/// SplitMix64.
#[derive(Clone)]
pub(crate) struct Dice(u64);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Below `bound`, or 0.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound.max(1) as u64) as usize
    }

    pub(crate) fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub(crate) fn pick<'a, T>(&mut self, among: &'a [T]) -> Option<&'a T> {
        among.get(self.below(among.len()))
    }
}

/// Values worth drawing again: the constants in guards, and what a conversation has seen lately.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    pub(crate) constants: std::sync::Arc<[Value]>,
    seen: Vec<Value>,
}

impl Pool {
    pub(crate) fn around(constants: Vec<Value>) -> Self {
        Self { constants: constants.into(), seen: vec![] }
    }

    pub(crate) fn add(&mut self, value: &Value) {
        match value {
            Value::List(elements) => elements.iter().take(4).for_each(|it| self.add(it)),
            Value::Record(fields) => fields.values().take(MAX_POOLED).for_each(|it| self.add(it)),
            Value::None | Value::Bool(_) => {}
            _ if self.seen.contains(value) => {}
            _ if self.seen.len() == MAX_POOLED => {
                self.seen.remove(0);
                self.seen.push(value.clone());
            }
            _ => self.seen.push(value.clone()),
        }
    }

    /// A value of this type that is one of the pool's, or next to one.
    fn draw(&self, ty: &Type, dice: &mut Dice) -> Option<Value> {
        let among = if dice.chance(50) { &self.seen[..] } else { &self.constants };
        let (start, step) = (dice.below(among.len()), [-1, 0, 0, 1][dice.below(4)]);
        let near = |value: &Value| {
            let moved = |date: Date, seconds: i64| {
                date.checked_add(SignedDuration::from_secs(seconds.checked_add(step * 86_400)?)).ok().map(Value::Date)
            };
            let value = match (ty, value) {
                (Type::Int(_), Value::Int(number)) => Value::Int(number.saturating_add(step)),
                (Type::Decimal(_), Value::Decimal(it)) => Value::Decimal(it.checked_add(Decimal::new(step, 2))?),
                (Type::Money(currency, _), Value::Money(it)) => {
                    Value::Money(it.checked_add(Decimal::new(step, currency.digits()))?)
                }
                (Type::Duration, Value::Duration(seconds)) => Value::Duration(seconds.saturating_add(step)),
                (Type::Date(_), Value::Date(date)) => moved(*date, 0)?,
                // Guards compare the age of a date with a duration, and `days(30)` holds only the 30.
                (Type::Date(_), Value::Duration(seconds)) => moved(FIRST_DAY, seconds.checked_neg()?)?,
                (Type::Date(_), Value::Int(days)) => moved(FIRST_DAY, days.checked_mul(-86_400)?)?,
                (Type::Time, Value::Time(time)) => {
                    Value::Time(time_after_midnight(seconds_since_midnight(*time) + step)?)
                }
                (Type::DateTime(zone), Value::DateTime(instant)) => {
                    Value::DateTime(zone.at_second(instant.second() + step)?)
                }
                // Likewise for `hours(24)`.
                (Type::DateTime(_), Value::Int(hours)) => number_near(ty, hours.saturating_add(step + 1).into()),
                (Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_), Value::Text(_)) => value.clone(),
                _ => return None,
            };
            ty.admit(&value).ok()
        };
        among[start..].iter().chain(&among[..start]).take(MAX_POOLED).find_map(near)
    }
}

/// An unremarkable number, amount, date or duration of this type.
pub(crate) fn plain_number(ty: &Type) -> Value {
    number_near(ty, if let Type::Money(..) = ty.required() { 25 } else { 1 }.into())
}

fn number_near(ty: &Type, wanted: Decimal) -> Value {
    let within = |bounds: &Bounds| wanted.min(bounds.max.unwrap_or(wanted)).max(bounds.min.unwrap_or(Decimal::MIN));
    match ty.required() {
        Type::Int(bounds) => Value::Int(within(bounds).try_into().unwrap_or_default()),
        Type::Decimal(bounds) => Value::Decimal(within(bounds)),
        Type::Money(currency, bounds) => {
            let mut amount = within(bounds);
            amount.rescale(currency.digits());
            Value::Money(amount)
        }
        Type::Duration => Value::Duration(i64::try_from(wanted).unwrap_or_default().saturating_mul(3_600)),
        Type::Time => {
            let hour = (8 + i64::try_from(wanted).unwrap_or_default() % 24).rem_euclid(24);
            time_after_midnight(hour * 3_600).map_or(Value::None, Value::Time)
        }
        Type::DateTime(zone) => {
            let earlier = 3_600 * (i64::try_from(wanted).unwrap_or_default() % 99_999 - 1);
            let noon = zone.at_local(FIRST_DAY.at(12, 0, 0, 0));
            noon.and_then(|noon| zone.at_second(noon.second() - earlier)).map_or(Value::None, Value::DateTime)
        }
        _ => {
            let earlier = SignedDuration::from_hours(24 * (1 - i64::try_from(wanted).unwrap_or_default() % 9_999));
            Value::Date(FIRST_DAY.checked_add(earlier).unwrap_or(FIRST_DAY))
        }
    }
}

#[derive(Default)]
pub(crate) struct Values {
    patterns: FxHashMap<String, Option<Hir>>,
    /// Makes each plain text differ from the others.
    made: u64,
    parts: usize,
}

impl Values {
    pub(crate) fn start_over(&mut self) {
        self.made = 0;
    }

    /// `name` is the field that it is for, if any.
    pub(crate) fn plain(&mut self, ty: &Type, name: &str) -> Value {
        self.made += 1;
        let (made, name) = (self.made, if name.is_empty() { "text" } else { name });
        match ty {
            Type::Optional(inner) => self.plain(inner, name),
            Type::Bool => Value::Bool(true),
            Type::Int(_)
            | Type::Decimal(_)
            | Type::Money(..)
            | Type::Date(_)
            | Type::Time
            | Type::DateTime(_)
            | Type::Duration => plain_number(ty),
            Type::Text(most) => {
                let text: Vec<char> = format!("{name} {made}").chars().collect();
                Value::text(text[text.len() - most.unwrap_or(text.len()).min(text.len())..].iter().collect::<String>())
            }
            Type::Pattern(pattern) => self.matching(pattern, &mut Dice::new(made)),
            Type::Email => Value::text(format!("user{made}@example.com")),
            Type::Enum(values) => values.variants.first().map_or(Value::None, |it| Value::Text(it.name.clone())),
            Type::Record(record) => Value::record(
                record.fields.iter().map(|(name, it)| (name.clone(), self.plain(&it.ty, name))).collect::<Vec<_>>(),
            ),
            Type::List(element) if **element == Type::Never => Value::List([].into()),
            Type::List(element) => Value::List([self.plain(element, name)].into()),
            Type::Map(element) => Value::record([(format!("key{made}").into(), self.plain(element, name))]),
            Type::Never | Type::Unknown => Value::None,
        }
    }

    pub(crate) fn random(&mut self, ty: &Type, pool: &Pool, dice: &mut Dice) -> Value {
        self.parts = 0;
        self.part(ty, pool, dice)
    }

    fn part(&mut self, ty: &Type, pool: &Pool, dice: &mut Dice) -> Value {
        self.parts += 1;
        let length = if self.parts > MAX_PARTS { 0 } else { [0, 1, 1, 2, 2, 3][dice.below(6)] };
        match ty {
            Type::Optional(_) if dice.chance(15) => Value::None,
            Type::Optional(inner) => self.part(inner, pool, dice),
            Type::Bool => Value::Bool(dice.chance(50)),
            Type::Record(record) => {
                let fields = record.fields.iter().map(|(name, it)| (name.clone(), self.part(&it.ty, pool, dice)));
                Value::record(fields.collect::<Vec<_>>())
            }
            Type::List(element) => Value::List((0..length).map(|_| self.part(element, pool, dice)).collect()),
            Type::Map(element) => {
                let mut entry = |at: usize| {
                    let key = match pool.draw(&Type::Text(None), dice) {
                        Some(Value::Text(key)) => key,
                        _ => Name::from(format!("key{at}")),
                    };
                    (key, self.part(element, pool, dice))
                };
                Value::record((0..length).map(&mut entry).collect::<Vec<_>>())
            }
            _ if let Some(value) = dice.chance(75).then(|| pool.draw(ty, dice)).flatten() => value,
            Type::Enum(values) => dice.pick(&values.variants).map_or(Value::None, |it| Value::Text(it.name.clone())),
            Type::Int(_)
            | Type::Decimal(_)
            | Type::Money(..)
            | Type::Date(_)
            | Type::Time
            | Type::DateTime(_)
            | Type::Duration => {
                let size = [3, 3, 12, 12, 100, 2_000, 1_000_000][dice.below(7)];
                let sign = if dice.chance(12) { -1 } else { 1 };
                number_near(ty, (sign * dice.below(size) as i64).into())
            }
            _ => {
                self.made = dice.below(6) as u64;
                self.plain(ty, "")
            }
        }
    }

    /// The value with one part drawn again.
    pub(crate) fn changed(&mut self, value: &Value, ty: &Type, pool: &Pool, dice: &mut Dice) -> Value {
        match (value, ty.required()) {
            _ if dice.chance(10) => self.random(ty, pool, dice),
            (Value::Record(fields), shape) if !fields.is_empty() => {
                let at = dice.below(fields.len());
                let field = |(index, (name, value)): (usize, (&Name, &Value))| match shape {
                    Type::Record(record)
                        if index == at
                            && let Some(field) = record.fields.get(name) =>
                    {
                        (name.clone(), self.changed(value, &field.ty, pool, dice))
                    }
                    Type::Map(element) if index == at => (name.clone(), self.changed(value, element, pool, dice)),
                    _ => (name.clone(), value.clone()),
                };
                Value::record(fields.iter().enumerate().map(field).collect::<Vec<_>>())
            }
            (Value::List(elements), Type::List(element)) if !elements.is_empty() => {
                let (mut elements, at) = (elements.to_vec(), dice.below(elements.len()));
                let changed = self.changed(&elements[at], element, pool, dice);
                match dice.below(5) {
                    0 => elements.push(changed),
                    _ => elements[at] = changed,
                }
                Value::List(elements.into())
            }
            _ => self.random(ty, pool, dice),
        }
    }

    /// Text that matches, unless the pattern is hard to please.
    fn matching(&mut self, pattern: &Pattern, dice: &mut Dice) -> Value {
        if !self.patterns.contains_key(&pattern.source) {
            self.patterns.insert(pattern.source.clone(), regex_syntax::parse(&pattern.source).ok());
        }
        let mut text = String::new();
        for _ in 0..8 {
            text.clear();
            self.patterns[&pattern.source].iter().for_each(|tree| spell(tree, &mut text, dice, &mut { MAX_SPELT }));
            if pattern.matches(&text) {
                break;
            }
        }
        Value::text(text)
    }
}

fn spell(tree: &Hir, text: &mut String, dice: &mut Dice, left: &mut u32) {
    *left = left.saturating_sub(1);
    match tree.kind() {
        _ if *left == 0 => {}
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(bytes) => *text += &String::from_utf8_lossy(&bytes.0),
        HirKind::Class(class) => {
            let ranges: Vec<(char, char)> = match class {
                Class::Unicode(class) => class.iter().take(16).map(|it| (it.start(), it.end())).collect(),
                Class::Bytes(class) => class.iter().map(|it| (it.start().into(), it.end().into())).collect(),
            };
            let letters = ('0'..='9').chain('A'..='Z').chain('a'..='z');
            let readable: Vec<char> = letters.filter(|c| ranges.iter().any(|it| (it.0..=it.1).contains(c))).collect();
            text.extend(dice.pick(&readable).copied().or(ranges.first().map(|it| it.0)));
        }
        HirKind::Repetition(repeated) => {
            let wanted = repeated.min.saturating_add(1 + dice.below(3) as u32).min(*left);
            (0..wanted.min(repeated.max.unwrap_or(wanted))).for_each(|_| spell(&repeated.sub, text, dice, left));
        }
        HirKind::Capture(group) => spell(&group.sub, text, dice, left),
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, text, dice, left)),
        HirKind::Alternation(parts) => dice.pick(parts).into_iter().for_each(|part| spell(part, text, dice, left)),
    }
}
