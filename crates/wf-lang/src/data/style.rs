//! How values are printed for a language, by ICU4X from the Unicode CLDR.

use icu_datetime::fieldsets::{T, YMD};
use icu_datetime::options::TimePrecision;
use icu_datetime::{FixedCalendarDateTimeFormatter, NoCalendarFormatter, input};
use icu_decimal::DecimalFormatter;
use icu_experimental::dimension::currency::CurrencyType;
use icu_experimental::dimension::currency::formatter::CurrencyFormatter;
use jiff::civil::{Date, Time};
use rust_decimal::Decimal;

use super::{Currency, Language, Value, duration};

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub(crate) currency: Currency,
    /// Without one, values print plainly, as `$1,020.50` and `2026-03-01`, and no text is translated.
    pub(crate) language: Option<Language>,
}

impl Style {
    /// For all that a tool, a rule or an operator gets, which never depends on the user's language.
    pub fn plain(currency: Currency) -> Self {
        Self { currency, language: None }
    }

    /// The language that the user is spoken to in, if one was named.
    pub fn language(self) -> Option<Language> {
        self.language
    }

    /// `None` if it prints plainly.
    pub(super) fn localised(self, value: &Value) -> Option<String> {
        let language = self.language?;
        match value {
            Value::Decimal(value) => number(value.normalize(), language),
            Value::Money(amount) => money(*amount, self.currency, language),
            Value::Date(day) => date(*day, language),
            Value::Time(clock) => time(*clock, language),
            Value::DateTime(at) => {
                Some(format!("{}, {} {}", date(at.date(), language)?, time(at.time(), language)?, at.zone_letters()))
            }
            Value::Duration(seconds) if language.primary() != Language::ENGLISH => Some(duration::in_symbols(*seconds)),
            _ => None,
        }
    }
}

fn number(value: Decimal, language: Language) -> Option<String> {
    let formatter = DecimalFormatter::try_new(language.identifier().into(), Default::default()).ok()?;
    Some(formatter.format(&value.to_string().parse().ok()?).to_string())
}

pub(super) fn prints_decimals_with(mark: char, language: Language) -> bool {
    number(Decimal::new(15, 1), language).is_some_and(|it| it.contains(mark))
}

fn money(amount: Decimal, currency: Currency, language: Language) -> Option<String> {
    let code = CurrencyType::try_from_str(&currency.code().to_lowercase()).ok()?;
    let formatter = CurrencyFormatter::try_new_symbol(language.identifier().into(), code, Default::default()).ok()?;
    let printed = formatter.format_fixed_decimal(&amount.to_string().parse().ok()?).to_string();
    let digits = |text: &str| text.chars().filter(|it| it.is_numeric()).count();
    // CLDR rounds some currencies to whole units, and a user has to see the very amount that they agree to.
    if digits(&printed) < digits(&amount.to_string()) {
        return Some(format!("{}\u{a0}{}", number(amount, language)?, currency.code()));
    }
    Some(printed)
}

/// With the month as a word, which no reader takes for the day.
fn date(day: Date, language: Language) -> Option<String> {
    let day = input::Date::try_new_gregorian(day.year().into(), day.month().cast_unsigned(), day.day().cast_unsigned());
    let formatter = FixedCalendarDateTimeFormatter::try_new(language.identifier().into(), YMD::long()).ok()?;
    Some(formatter.format(&day.ok()?).to_string())
}

fn time(clock: Time, language: Language) -> Option<String> {
    let [hour, minute, second] = [clock.hour(), clock.minute(), clock.second()].map(i8::cast_unsigned);
    let precision = if second == 0 { TimePrecision::Minute } else { TimePrecision::Second };
    let fields = T::short().with_time_precision(precision);
    let formatter = NoCalendarFormatter::try_new(language.identifier().into(), fields).ok()?;
    Some(formatter.format(&input::Time::try_new(hour, minute, second, 0).ok()?).to_string())
}
