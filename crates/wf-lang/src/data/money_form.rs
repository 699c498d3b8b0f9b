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
    match (ty.required(), json) {
        (Type::Money(currency, _), json) => {
            let amount = decimal(&json.as_str().map_or_else(|| json.to_string(), |text| text.trim().to_owned()));
            if let Some(amount) = amount {
                convert(json, amount, *currency);
            }
        }
        (Type::List(element), Json::Array(all)) => all.iter_mut().for_each(|it| each_amount(element, it, convert)),
        (Type::Map(element), Json::Object(all)) => all.values_mut().for_each(|it| each_amount(element, it, convert)),
        (Type::Record(record), Json::Object(given)) => {
            for (name, field) in &record.fields {
                given.get_mut(&**name).into_iter().for_each(|it| each_amount(&field.ty, it, convert));
            }
        }
        _ => {}
    }
}
