//! A value of a catalogue's inquiry type: something that a user wants to know of particular items.

use serde_json::json;

use super::criterion::texts;
use super::{Catalogue, Filter};
use crate::{Json, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InquiryKind {
    #[default]
    Details,
    Compare,
    Question,
    /// Why an item is ranked where it is.
    Why,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inquiry {
    pub kind: InquiryKind,
    /// The items, as far as they were shown, and the words that name others.
    pub ids: Vec<String>,
    pub names: Vec<String>,
    /// The fields that are asked about.
    pub fields: Vec<String>,
    /// What is to be checked: "is it under 1.5 kg?"
    pub test: Filter,
    /// The words to look for in reviews, beside the fields' names.
    pub topic: Vec<String>,
    /// It asks what people think, and not only for specifications.
    pub opinion: bool,
    /// The message.
    pub text: Option<String>,
}

impl InquiryKind {
    pub(crate) const ALL: [Self; 4] = [Self::Details, Self::Compare, Self::Question, Self::Why];

    pub fn name(self) -> &'static str {
        match self {
            Self::Details => "details",
            Self::Compare => "compare",
            Self::Question => "question",
            Self::Why => "why",
        }
    }
}

impl Inquiry {
    pub fn of(catalogue: &Catalogue, value: &Value) -> Self {
        let text = |name| if let Some(Value::Text(text)) = value.field(name) { Some(text.to_string()) } else { None };
        let kind = InquiryKind::ALL.into_iter().find(|it| text("kind").as_deref() == Some(it.name()));
        let [ids, names, fields, topic] = ["ids", "names", "fields", "topic"].map(|name| texts(value, name));
        let test = value.field("test").map(|test| Filter::of(catalogue, test)).unwrap_or_default();
        let opinion = value.field("opinion") == Some(&Value::Bool(true));
        Self { kind: kind.unwrap_or_default(), ids, names, fields, test, topic, opinion, text: text("text") }
    }

    /// Without what is empty.
    pub fn to_json(&self, catalogue: &Catalogue) -> Json {
        let Self { kind, ids, names, fields, test, topic, opinion, text } = self;
        let mut all = json!({
            "kind": kind.name(), "ids": ids, "names": names, "fields": fields, "test": test.to_json(catalogue),
            "topic": topic, "opinion": opinion, "text": text,
        });
        let is_empty = |it: &Json| [json!(null), json!([]), json!({}), json!(false)].contains(it);
        all.as_object_mut().into_iter().for_each(|all| all.retain(|_, it| !is_empty(it)));
        all
    }
}
