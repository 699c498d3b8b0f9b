//! What a model is told of a conversation: what its user has seen and said, and no more.

use serde::Serialize;
use serde_json::json;
use wf_engine::{Line, Menu, MenuTask, Question};
use wf_lang::{Json, Value, WHAT};
use wf_reader::as_read;
use wf_text::own_words;
use wf_text::parse::clean;

use super::form::Form;
use super::lists::{Described, Lists};
use crate::llm::clip;
use crate::prompt::mask::Mask;

const MAX_LINE_CHARS: usize = wf_reader::MAX_RECALLED_BYTES;
const MAX_DONE: usize = 20;

/// The conversation comes first. It only grows, so each call begins as the one before did.
#[derive(Serialize)]
struct Situation {
    conversation: Vec<Json>,
    today: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    done: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tasks: Vec<Task>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_task: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lists: Vec<Described>,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    asks_for: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(flatten)]
    subject: Subject,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Message(String),
    Loaded(String),
}

#[derive(Serialize)]
struct Task {
    task: String,
    #[serde(flatten)]
    kind: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<String>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    values: serde_json::Map<String, Json>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    waits_for_others: bool,
}

pub(super) fn describe(menu: &Menu<'_>, form: &Form<'_>, lists: &Lists<'_>, mask: &mut Mask<'_>) -> String {
    let is_about_list = matches!(menu.question, Question::Description);
    let mut lines: Vec<&Line> = menu.transcript.lines().collect();
    lines.pop_if(|it| it.is_users && !is_about_list);
    let conversation = lines.iter().map(|it| line(it, mask)).collect();

    let mut asked: Vec<_> = menu.slots.iter().filter(|it| it.asked.is_some()).collect();
    asked.sort_by_key(|it| it.asked);
    let keys = asked.iter().filter_map(|slot| lists.key_of(slot).or(form.slots.key_of(|it| **it == slot.name)));
    let asks_for: Vec<String> = keys.map(Into::into).collect();
    // The reply that asked it is the conversation's last line, unless something came between.
    let was_just_asked = lines.last().is_some_and(|it| !it.is_users && it.text.contains(&menu.wording));
    let question = match menu.question {
        Question::Open { .. } | Question::Waiting => None,
        Question::Proposal(flows) => Some(format!("whether the customer wants {}", flows.join(" or "))),
        Question::Confirm { .. } if was_just_asked => Some("whether to go ahead, as last asked".into()),
        _ if was_just_asked && !is_about_list => Some("as last asked".into()),
        _ => Some(clip(&mask.hide(&menu.wording), MAX_LINE_CHARS)),
    };
    let labels = if let Question::Listen(labels) = menu.question { labels } else { &[] };
    let labels = labels.iter().filter_map(|label| form.labels.key_of(|it| it.name == label.name));
    let done = menu.done[menu.done.len().saturating_sub(MAX_DONE)..].iter().filter_map(|it| it.field(WHAT));
    let situation = Situation {
        conversation,
        today: menu.today.strftime("%A %F").to_string(),
        done: done.map(|it: &Value| mask.hide(&it.display(menu.workflow.currency))).collect(),
        tasks: menu.tasks.iter().enumerate().map(|(place, it)| task(place, it, form, mask)).collect(),
        last_task: menu
            .flow
            .filter(|_| !menu.running)
            .and_then(|last| form.flows.key_of(|it| it.name == last.name))
            .map(Into::into),
        lists: lists.describe(menu, mask),
        question,
        labels: labels.map(Into::into).collect(),
        subject: match is_about_list {
            true => Subject::Loaded(asks_for.first().cloned().unwrap_or_default()),
            false => Subject::Message(mask.hide_typed(&as_read(menu))),
        },
        asks_for: if is_about_list { vec![] } else { asks_for },
    };
    serde_json::to_string(&situation).unwrap_or_default()
}

fn line(line: &Line, mask: &mut Mask<'_>) -> Json {
    if !line.is_users {
        return json!({"assistant": clip(&mask.hide(&line.text), MAX_LINE_CHARS)});
    }
    let typed = clean(&own_words(&line.text));
    let shown = mask.hide_typed(&typed);
    // It may hold a mistyped secret, which no parser finds.
    let shown = if line.is_sensitive && shown == typed { mask.hide_whole(&typed) } else { shown };
    json!({"customer": clip(&shown, MAX_LINE_CHARS)})
}

fn task(place: usize, task: &MenuTask<'_>, form: &Form<'_>, mask: &mut Mask<'_>) -> Task {
    let stated =
        task.answers.iter().filter_map(|(name, value)| Some((form.slots.key_of(|it| ***it == **name)?, name, value)));
    let shortened = |value: Json| value.as_str().map_or_else(|| value.clone(), |it| clip(it, 200).into());
    let flow = form.flows.key_of(|it| it.name == task.flow.name).unwrap_or(&task.flow.about);
    Task {
        task: (place + 1).to_string(),
        kind: task.query.map_or_else(|| json!({"flow": flow}), |query| json!({"view": query.view})),
        values: stated.map(|(key, name, value)| (key.to_owned(), shortened(mask.hide_field(name, value)))).collect(),
        quote: task.words.map(|it| clip(&mask.hide_typed(&clean(it)), 400)),
        waits_for_others: task.is_held,
    }
}
