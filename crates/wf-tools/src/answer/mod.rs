//! Whether an answer that came as a success says that the call worked. Many services answer 200 whatever happened.

mod signs;

use wf_engine::{Call, Outcome};
use wf_lang::{Json, Success, Tool, Type, Workflow};

pub(crate) use signs::text_of;
pub use signs::words_of_own_job;
use signs::{Search, is_blank};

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

    /// As [`answered`](Self::answered), for a body that holds the result `at` a place in it.
    pub(crate) fn answered_at(self, mut body: Json, at: &str) -> Outcome {
        let result = place(&body, at).cloned();
        let around = if self.tool.success.is_some() {
            self.answered(body)
        } else {
            // The result's own fields are judged by its type, so they are taken out of what is around it.
            if result.is_some()
                && let Some(own) = body.pointer_mut(&format!("/{}", at.replace('.', "/")))
            {
                own.take();
            }
            let signs = Search::new(self).signs_in(&body, None);
            if signs.is_empty() { Outcome::Ok(body) } else { self.doubted(&signs.join(", ")) }
        };
        match (around, result) {
            (Outcome::Ok(_), None) => self.doubted(&format!("it has no `{at}`")),
            (Outcome::Ok(_), Some(result)) if self.tool.success.is_some() => Outcome::Ok(result),
            (Outcome::Ok(_), Some(result)) => self.answered(result),
            (failure, _) => failure,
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

/// What is `at` a place such as `data.orders.0`. `-1` is a list's last element, and all that is within a null is null.
pub(crate) fn place<'a>(body: &'a Json, at: &str) -> Option<&'a Json> {
    // A field's own name may have dots, as `@odata.nextLink` does.
    if let Some(whole) = body.get(at) {
        return Some(whole);
    }
    at.split('.').try_fold(body, |json, step| match json {
        Json::Null => Some(json),
        Json::Array(all) if step == "-1" => Some(all.last().unwrap_or(&Json::Null)),
        Json::Array(all) => Some(all.get(step.parse::<usize>().ok()?).unwrap_or(&Json::Null)),
        _ => json.get(step),
    })
}

fn stated<'a>(success: &Success, body: &'a Json) -> &'a Json {
    place(body, &success.at).unwrap_or(&Json::Null)
}

/// Many services give an id as a number, which a workflow holds as text.
pub(crate) fn read_numbers_as_text(ty: &Type, json: &mut Json) {
    ty.each_single_value(json, &|ty, json| {
        if matches!(ty, Type::Text(_) | Type::Pattern(_) | Type::Enum(_)) && (json.is_i64() || json.is_u64()) {
            *json = json.to_string().into();
        }
    });
}

/// Not the whole body, whose other fields stay out of the journal.
fn explanation(success: &Success, body: &Json, search: &Search<'_>) -> String {
    let own = format!("`{}` is {}", success.at, stated(success, body));
    let others: Vec<_> = search.signs_in(body, None).into_iter().filter(|it| *it != own).collect();
    [vec![own], others].concat().join(", ")
}
