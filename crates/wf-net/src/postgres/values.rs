//! Parameters and columns whose types only the server knows.

use bytes::BytesMut;
use jiff::civil::{Time, date};
use jiff::{SignedDuration, Timestamp};
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};

type Unreadable = Box<dyn std::error::Error + Send + Sync>;

/// PostgreSQL counts from 2000.
const EPOCH_SECOND: i64 = 946_684_800;

/// A parameter that the server reads as it would a quoted literal.
#[derive(Debug)]
pub struct AsText(pub Option<String>);

impl ToSql for AsText {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Unreadable> {
        let Some(text) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// A column's value.
pub enum Cell {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// With all its digits.
    Numeric(String),
    /// Also dates and times, in ISO 8601.
    Text(String),
    Json(String),
    List(Vec<Cell>),
}

/// Four numbers of 16 bits lead, and digits in base 10,000 follow.
fn numeric(raw: &[u8]) -> Result<String, Unreadable> {
    let words: Vec<i16> = raw.as_chunks().0.iter().map(|it| i16::from_be_bytes(*it)).collect();
    let [_, weight, sign @ (0 | 0x4000), _, ref digits @ ..] = words[..] else {
        return Err("it is not a finite number".into());
    };
    let weight = i32::from(weight);
    let group = |power: i32| usize::try_from(weight - power).ok().and_then(|at| digits.get(at)).unwrap_or(&0);
    let written = |powers: std::ops::Range<i32>| powers.rev().map(|it| format!("{:04}", group(it))).collect::<String>();
    let (whole, fraction) = (written(0..weight + 1), written(weight + 1 - i32::try_from(digits.len())?..0));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let (sign, point) = (if sign == 0 { "" } else { "-" }, if fraction.is_empty() { "" } else { "." });
    Ok(format!("{sign}{whole:0>1}{point}{fraction}"))
}

impl<'a> FromSql<'a> for Cell {
    fn from_sql(ty: &Type, raw: &'a [u8]) -> Result<Self, Unreadable> {
        let text = |bytes| str::from_utf8(bytes).map(str::to_owned);
        let micros = || i64::from_sql(ty, raw).map(SignedDuration::from_micros);
        let first_day = date(2000, 1, 1);
        Ok(match *ty {
            Type::BOOL => Cell::Bool(bool::from_sql(ty, raw)?),
            Type::INT2 => Cell::Int(i16::from_sql(ty, raw)?.into()),
            Type::INT4 => Cell::Int(i32::from_sql(ty, raw)?.into()),
            Type::INT8 => Cell::Int(i64::from_sql(ty, raw)?),
            // By way of its shortest digits, or 49.9 would gain a tail.
            Type::FLOAT4 => Cell::Float(f32::from_sql(ty, raw)?.to_string().parse()?),
            Type::FLOAT8 => Cell::Float(f64::from_sql(ty, raw)?),
            Type::NUMERIC => Cell::Numeric(numeric(raw)?),
            Type::JSON => Cell::Json(text(raw)?),
            Type::JSONB => Cell::Json(text(raw.get(1..).unwrap_or_default())?),
            Type::UUID => {
                let hex = format!("{:032x}", u128::from_be_bytes(raw.try_into()?));
                Cell::Text([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
            }
            Type::DATE => {
                let days = SignedDuration::from_hours(24 * i64::from(i32::from_sql(ty, raw)?));
                Cell::Text(first_day.checked_add(days)?.to_string())
            }
            Type::TIME => Cell::Text(Time::midnight().wrapping_add(micros()?).to_string()),
            Type::TIMESTAMP => Cell::Text(first_day.at(0, 0, 0, 0).checked_add(micros()?)?.to_string()),
            Type::TIMESTAMPTZ => Cell::Text(Timestamp::from_second(EPOCH_SECOND)?.checked_add(micros()?)?.to_string()),
            _ => match ty.kind() {
                Kind::Array(_) => Cell::List(Vec::from_sql(ty, raw)?),
                Kind::Domain(base) => Cell::from_sql(base, raw)?,
                Kind::Enum(_) => Cell::Text(text(raw)?),
                _ if <&str as FromSql>::accepts(ty) => Cell::Text(text(raw)?),
                _ => return Err(format!("wf does not read the type {ty}; cast it to text or numeric").into()),
            },
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Unreadable> {
        Ok(Cell::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
