use wf_lang::{Json, Type, Workflow};

use crate::parse::{self, Denomination, Found, IdFinder};

/// A typed value in the form that its slot takes, if it is one as people type it into a form: ` Ana@Example.COM.`,
/// `#w1000001`, `$1,299.00`. Anything else comes back as it is, for the engine to take or refuse.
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
    let tidied = types().find_map(|ty| match ty {
        Type::Email => whole(&text, parse::emails(&text)),
        Type::Pattern(pattern) => whole(&text, IdFinder::new(&pattern.source)?.find(&text, false)),
        Type::Money(currency, _) => {
            let (amount, denomination) = whole(&text, parse::amounts(&text, currency.code()))?;
            (denomination != Denomination::Foreign).then(|| amount.to_string())
        }
        _ => None,
    });
    tidied.map_or(value, Json::String)
}

/// The one find, if nothing but punctuation stands around it.
fn whole<T>(text: &str, mut finds: Vec<Found<T>>) -> Option<T> {
    let found = finds.pop().filter(|_| finds.is_empty())?;
    let mut around = text[..found.range.start].chars().chain(text[found.range.end..].chars());
    around.all(|c| c.is_whitespace() || "#.,;<>\"'".contains(c)).then_some(found.value)
}
