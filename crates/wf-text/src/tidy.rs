use std::ops::Range;

use jiff::civil::Date;
use wf_lang::{Json, Type, Workflow};

use crate::parse::{self, IdFinder, Setting};

/// A typed value in the form that its slot takes, if it is one as people type it into a form: ` Ana@Example.COM.`,
/// `#w1000001`, `$1,299.00`, `3 lb`. Anything else comes back as it is, for the engine to take or refuse.
pub fn tidy(workflow: &Workflow, slot: &str, value: Json) -> Json {
    let types = || {
        workflow
            .flows
            .values()
            .filter_map(|flow| flow.slots.get(slot))
            .filter(|it| !it.chosen)
            .map(|it| it.ty.required())
    };
    let Some(typed) = value.as_str().filter(|_| types().all(|ty| ty.decode(&value).is_err())) else { return value };
    let text = parse::clean(typed);
    // No date is tidied, so the day does not matter.
    let setting = Setting { today: Date::default(), locale: workflow.locale };
    let parsed = |ty| whole(&text, parse::values(&text, ty, setting).into_iter().map(|it| (it.value.ok(), it.range)));
    let tidied = types().find_map(|ty| match ty {
        Type::Email | Type::Money(..) => parsed(ty),
        Type::Pattern(pattern) => {
            let ids = IdFinder::new(&pattern.source)?.find(&text, false);
            whole(&text, ids.into_iter().map(|id| (Some(id.value.into()), id.range)))
        }
        // Flows may give one name to slots in different units, and it is not known here which is meant.
        _ if ty.unit().is_some() && types().all(|other| other.unit() == ty.unit()) => parsed(ty),
        _ => None,
    });
    tidied.unwrap_or(value)
}

/// The one find, if nothing but punctuation stands around it.
fn whole(text: &str, mut finds: impl Iterator<Item = (Option<Json>, Range<usize>)>) -> Option<Json> {
    let (value, range) = finds.next().filter(|_| finds.next().is_none())?;
    let mut around = text[..range.start].chars().chain(text[range.end..].chars());
    value.filter(|_| around.all(|c| c.is_whitespace() || "#.,;<>\"'".contains(c)))
}
