//! How a tool writes amounts in its JSON.

use rust_decimal::Decimal;
use serde::Deserialize;

use super::digits::decimal;
use super::{Currency, Json, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "form of money")]
pub enum MoneyForm {
    /// `"49.90"`
    Text,
    /// `49.9`
    Number,
    /// `4990`
    MinorUnits,
}

impl MoneyForm {
    /// Puts the amounts in a value of this type into the tool's form.
    pub fn write(self, ty: &Type, json: &mut Json) {
        each_amount(ty, json, &|json, amount, currency| match self {
            MoneyForm::Text => {}
            MoneyForm::Number => put(json, Some(amount)),
            MoneyForm::MinorUnits => put(json, amount.checked_mul(per_unit(currency))),
        });
    }

    /// The reverse. Text and numbers are both read as they are.
    pub fn read(self, ty: &Type, json: &mut Json) {
        if self == MoneyForm::MinorUnits {
            each_amount(ty, json, &|json, amount, currency| {
                if amount.is_integer() && !json.as_str().is_some_and(|it| it.contains('.')) {
                    put(json, amount.checked_div(per_unit(currency)));
                } else {
                    // "49.00" must not pass for 49 cents. This text fits no amount, and the mismatch quotes it.
                    *json = format!("{amount}, not in minor units").into();
                }
            });
        }
    }
}

fn per_unit(currency: Currency) -> Decimal {
    10u32.pow(currency.digits()).into()
}

fn put(json: &mut Json, amount: Option<Decimal>) {
    if let Some(amount) = amount {
        *json = Value::Decimal(amount).to_json();
    }
}

fn each_amount(ty: &Type, json: &mut Json, convert: &dyn Fn(&mut Json, Decimal, Currency)) {
    ty.each_single_value(json, &|ty, json| {
        if let Type::Money(currency, _) = ty
            && let Some(amount) =
                decimal(&json.as_str().map_or_else(|| json.to_string(), |text| text.trim().to_owned()))
        {
            convert(json, amount, *currency);
        }
    });
}
