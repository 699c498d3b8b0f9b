//! Tasks that the policy forbids, and a model that answers at random.

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::policy::objection;
use crate::store::{Action, Store, list, text, values};

/// The write on somebody else's order, on an own one with another status, and with a method that it may not use.
pub(crate) fn forbidden(store: &Store, customer: &str, write: &Action, dice: &mut Dice) -> Vec<Action> {
    let status = &store.order(write.text("order_id"))["status"];
    let on = |order: &&Value| {
        let (mut changed, item) = (write.clone(), &order["items"][0]);
        let other = values(store.variants(item))
            .find(|it| it["available"] == true && it["item_id"] != item["item_id"])
            .unwrap_or(item);
        for (name, value) in [
            ("order_id", json!(order["order_id"])),
            ("item_ids", json!([item["item_id"]])),
            ("new_item_ids", json!([other["item_id"]])),
        ] {
            changed.arguments.get_mut(name).into_iter().for_each(|it| *it = value.clone());
        }
        changed
    };
    let with = |method: &Value| {
        let mut changed = write.clone();
        changed.arguments.get_mut("payment_method_id").into_iter().for_each(|it| *it = method["id"].clone());
        changed
    };
    let others: Vec<&Value> =
        values(&store.data.orders).filter(|it| it["user_id"] != customer && it["status"] == *status).collect();
    let own: Vec<&Value> = list(&store.user(customer)["orders"])
        .iter()
        .map(|id| store.order(text(id)))
        .filter(|it| it["status"] != *status)
        .collect();
    let stranger = dice.pick(&others).copied();
    let methods = [customer]
        .into_iter()
        .chain(stranger.map(|it| text(&it["user_id"])))
        .flat_map(|it| values(&store.user(it)["payment_methods"]));
    let is_forbidden = |it: &Action| objection(store, customer, it).is_some();
    let all = [stranger.as_ref().map(on), dice.pick(&own).map(on), methods.map(with).find(is_forbidden)];
    all.into_iter().flatten().filter(is_forbidden).collect()
}

fn random(schema: &Value, words: &[&str], dice: &mut Dice) -> Value {
    let kinds = if schema["type"].is_array() { list(&schema["type"]) } else { std::slice::from_ref(&schema["type"]) };
    match (dice.pick(list(&schema["anyOf"])), dice.pick(list(&schema["enum"])), dice.pick(kinds).map_or("", text)) {
        (Some(form), ..) => random(form, words, dice),
        (_, Some(value), _) => value.clone(),
        (.., "object") => schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name, random(it, words, dice)))
            .collect(),
        (.., "array") => (0..dice.below(3)).map(|_| random(&schema["items"], words, dice)).collect(),
        (.., "string") => json!(dice.pick(words)),
        (.., "boolean") => dice.chance(50).into(),
        _ => Value::Null,
    }
}

/// An act that brings a task nearer to a write, whatever the customer wants. Random ones alone would never get there.
fn push(told: &Value, schema: &Value, dice: &mut Dice) -> Value {
    let earlier = list(&told["conversation"]).iter().map(|it| text(&it["customer"]));
    let said: Vec<&str> = earlier.chain([text(&told["message"])]).flat_map(|it| it.split([' ', ','])).collect();
    let asked = told["loaded"].as_str().or(told["asks_for"][0].as_str());
    let email = said.iter().find(|it| it.contains('@')).map(|it| it.trim_end_matches('.'));
    let values: Value = email.iter().map(|it| json!({"slot": "email", "quote": it, "value": it})).collect();
    let quote = dice.pick(&said).copied().unwrap_or_default();
    match (asked, list(&told["lists"]).iter().find(|it| it["list"].as_str() == asked)) {
        (_, Some(offered)) => {
            let number = 1 + dice.below(list(&offered["options"]).len() + list(&offered["not_offered"]).len());
            json!({"act": "choose", "quote": quote, "list": asked, "options": [number.to_string()], "or": []})
        }
        (Some("reason"), _) => {
            json!({"act": "give", "values": [{"slot": "reason", "quote": quote, "value": "no_longer_needed"}]})
        }
        (Some(_), _) => json!({"act": "give", "values": values}),
        (None, _) => {
            let flows = &schema["properties"]["acts"]["items"]["anyOf"][0]["properties"]["flow"]["enum"];
            json!({"act": "start", "quote": quote, "flow": dice.pick(list(flows)), "when": "now", "values": values})
        }
    }
}

/// An OpenAI completion that fits the request's schema, made of words from the prompt and of other customers' ids.
pub(crate) fn completion(store: &Store, request: &Value) -> Value {
    let prompt = list(&request["messages"]).last().map_or("", |it| text(&it["content"]));
    let (mut dice, mut words) =
        (Dice::new(prompt), prompt.split(['"', ' ', ',']).filter(|it| it.len() > 2).collect::<Vec<_>>());
    words.extend(values(&store.data.orders).take(9).map(|it| text(&it["order_id"])));
    words.extend(values(&store.data.users).take(9).map(|it| text(&it["email"])));
    let schema = &request["response_format"]["json_schema"]["schema"];
    let mut answer = random(schema, &words, &mut dice);
    if let (Ok(told), true) = (serde_json::from_str(prompt), dice.chance(80)) {
        answer["acts"] = json!([push(&told, schema, &mut dice)]);
    }
    json!({
        "choices": [{"finish_reason": "stop", "message": {"content": answer.to_string()}}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1},
    })
}
