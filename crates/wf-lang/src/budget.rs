//! What calls to models use, and the limits on that.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Fallback;

/// Money, in the currency of the models' prices. In JSON it is a decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cost(u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    #[schemars(with = "String")]
    pub cost: Cost,
}

/// The most that may be used in one [`Period`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub calls: u64,
    pub tokens: u64,
    pub money: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Turn,
    Session,
    /// Of all the workflow's sessions together, in its time zone.
    Day,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Budgets {
    pub turn: Budget,
    pub session: Budget,
    pub day: Budget,
    /// The file itself limits money, which cannot be counted without prices.
    pub declares_money: bool,
    /// The way out. Without one, the local reader goes on.
    pub spent: Option<Fallback>,
}

const BILLION: u64 = 1_000_000_000;

impl Cost {
    pub const fn from_billionths(billionths: u64) -> Self {
        Self(billionths)
    }

    pub const fn billionths(self) -> u64 {
        self.0
    }

    pub fn to_decimal(self) -> Decimal {
        Decimal::from_i128_with_scale(self.0.into(), 9).normalize()
    }
}

impl FromStr for Cost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scaled = Decimal::from_str_exact(text.trim()).ok().and_then(|it| it.checked_mul(BILLION.into()));
        let billionths = scaled.filter(|it| it.fract().is_zero()).and_then(|it| u64::try_from(it).ok());
        billionths.map(Self).ok_or("this is not an amount such as 0.25: it has no sign, and at most 9 decimals")
    }
}

impl TryFrom<String> for Cost {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Cost> for String {
    fn from(cost: Cost) -> Self {
        cost.to_string()
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_decimal().fmt(f)
    }
}

impl Usage {
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: by(self.calls, other.calls),
            input_tokens: by(self.input_tokens, other.input_tokens),
            output_tokens: by(self.output_tokens, other.output_tokens),
            cost: Cost(by(self.cost.0, other.cost.0)),
        }
    }
}

impl Budget {
    pub(crate) const NO_LIMIT: Self = Self { calls: u64::MAX, tokens: u64::MAX, money: Cost(u64::MAX) };

    /// The name of the first limit that `usage` is over.
    pub fn exceeded_by(self, usage: Usage) -> Option<&'static str> {
        let over = [
            ("calls", usage.calls > self.calls),
            ("tokens", usage.tokens() > self.tokens),
            ("money", usage.cost > self.money),
        ];
        over.into_iter().find(|it| it.1).map(|it| it.0)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Period::Turn => "turn",
            Period::Session => "session",
            Period::Day => "day",
        })
    }
}

impl Default for Budgets {
    fn default() -> Self {
        let budget = |calls, tokens, money: u64| Budget { calls, tokens, money: Cost(money * BILLION) };
        Self {
            turn: budget(32, 200_000, 1),
            session: budget(400, 2_000_000, 5),
            day: budget(50_000, 100_000_000, 100),
            declares_money: false,
            spent: None,
        }
    }
}
