//! NLU++ banking, which is British.

use jiff::civil::{Date, date as day};
use wf_lang::Json;

use crate::Failure;
use crate::score::{Case, number};
use crate::slot::Slot;

const TODAY: Date = day(2022, 3, 15);

/// Every sentence, in a workflow whose currency is the labelled one, or else dollars.
pub(crate) fn amount(line: &Json) -> Result<Option<Case>, Failure> {
    let label = &line["slots"]["amount_of_money"]["value"];
    let currency = label["currency"].as_str().filter(|code| code.len() == 3).unwrap_or("USD");
    let gold = label.get("amount").map(|amount| vec![number(&amount.to_string())]);
    Ok(Some(Slot::new("Money()", currency, "en-GB", TODAY)?.case(text(line)?, gold.into_iter().collect())))
}

/// Every sentence but those that label a period or one of its ends.
pub(crate) fn date(line: &Json) -> Result<Option<Case>, Failure> {
    if ["date_from", "date_to", "date_period"].iter().any(|name| line["slots"].get(name).is_some()) {
        return Ok(None);
    }
    let label = &line["slots"]["date"]["value"];
    let part = |name: &str| label[name].as_i64();
    let gold = || Some(vec![format!("{}-{:02}-{:02}", part("year")?, part("month")?, part("day")?)]);
    Ok(Some(Slot::new(r#"Alias("Date")"#, "USD", "en-GB", TODAY)?.case(text(line)?, gold().into_iter().collect())))
}

fn text(line: &Json) -> Result<&str, Failure> {
    Ok(line["text"].as_str().ok_or("a line has no text")?)
}
