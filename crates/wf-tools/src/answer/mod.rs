//! Whether an answer that came as a success says that the call worked. Many services answer 200 whatever happened.

mod signs;

use wf_engine::{Call, Outcome};
use wf_lang::{Json, Success, Tool, Type, Workflow};

use signs::{Search, is_blank, text_of};

/// One attempt at a call.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub(crate) workflow: &'a Workflow,
    pub(crate) tool: &'a Tool,
    pub(crate) call: &'a Call,
}

impl Attempt<'_> {
    /// `Ok` with the body, unless that tells of a failure.
    pub(crate) fn answered(self, body: Json) -> Outcome {
        let returns = self.tool.returns.as_ref().map(|it| &it.ty);
        let is_read = self.tool.write.is_none();
        if is_read && body.is_null() {
            return Outcome::Ok(body);
        }
        let search = Search::new(self);
        let Some(success) = &self.tool.success else {
            // What a read finds may be about something that failed, such as an earlier payment.
            let is_result = is_read && !lacks_every_field(returns, &body);
            let signs = if is_result { vec![] } else { search.signs_in(&body, returns) };
            return if signs.is_empty() { Outcome::Ok(body) } else { self.doubted(&signs.join(", ")) };
        };
        let stated = stated(success, &body);
        let text = text_of(stated);
        if success.refused.contains(&text) {
            Outcome::Refused(format!("the tool says no: {}", explanation(success, &body, &search)))
        } else if success.is.contains(&text) || success.is.is_empty() && !is_blank(stated) && !search.is_error(&text) {
            Outcome::Ok(body)
        } else {
            self.doubted(&explanation(success, &body, &search))
        }
    }

    /// The error may have come after the effect. Under its key a write would only get the same answer again.
    fn doubted(self, why: &str) -> Outcome {
        let cause = format!("the answer does not say that it worked: {why}");
        if self.tool.write.is_some() { Outcome::Unknown(cause) } else { Outcome::Lost(cause) }
    }
}

/// Such an object fits a record of optional fields, though it is something else.
fn lacks_every_field(returns: Option<&Type>, body: &Json) -> bool {
    matches!(returns.map(Type::required), Some(Type::Record(it)) if it.fields.keys().all(|name| body.get(&**name).is_none()))
}

fn stated<'a>(success: &Success, body: &'a Json) -> &'a Json {
    success.at.split('.').fold(body, |json, step| match (json, step.parse::<usize>()) {
        (Json::Array(_), Ok(index)) => &json[index],
        _ => &json[step],
    })
}

/// Not the whole body, whose other fields stay out of the journal.
fn explanation(success: &Success, body: &Json, search: &Search<'_>) -> String {
    let own = format!("`{}` is {}", success.at, stated(success, body));
    let others: Vec<_> = search.signs_in(body, None).into_iter().filter(|it| *it != own).collect();
    [vec![own], others].concat().join(", ")
}
