//! Tasks follow the user, and nothing that was asked for is left undone in silence.

use serde_json::{Value, json};

use super::chat::{Chat, choose, retail, said};
use super::*;
use crate::support::{refund, small_refund};

fn cancelling() -> Value {
    start("cancel_order", json!({}))
}

#[test]
fn a_task_that_the_user_walks_away_from_is_offered_once() {
    let mut chat = Chat::new(|_| refund());
    for (session, answer, pending) in [("a", "yes", json!("order_id")), ("b", "no", Value::Null)] {
        chat.say(session, MESSAGE, json!([start("refund", json!({}))]));
        chat.say(session, "whither my parcel", json!([start("order_status", json!({}))]));
        chat.plain(session, "W1000003");
        let turn = chat.plain(session, "ana@example.com");
        assert!(said(&turn).ends_with("to get a refund, and that is not done. Would you still like to?"), "{turn}");
        assert_eq!(chat.plain(session, answer)["expects"]["slot"], pending);
    }
}

#[test]
fn a_task_that_the_user_disowns_is_dropped_wherever_it_waits() {
    let mut chat = Chat::new(|_| refund());
    chat.say(
        "s",
        "whither my parcel, and that business of mine",
        json!([start("order_status", json!({})), cancelling()]),
    );
    let turn = chat.say("s", "I never wanted anything called off", json!([{"act": "drop", "task": "2"}]));
    assert!(said(&turn).contains("dropped the request to cancel") && turn["flow"] == "order_status", "{turn}");
    chat.plain("s", "W1000003");
    assert_eq!(chat.plain("s", "ana@example.com")["expects"]["kind"], "request");
}

#[test]
fn a_repeat_of_what_was_just_done_is_no_new_task() {
    let mut chat = Chat::new(|_| refund());
    chat.wf.send(small_refund("s"));
    chat.plain("s", "yes");
    let turn = chat.say("s", "so W1000001 gets refunded", json!([start("refund", json!({"order_id": "W1000001"}))]));
    let again = "I have already refunded $49.90 for order W1000001.\nWould you like to get a refund once more?";
    assert_eq!((said(&turn), &turn["calls"]), (again.into(), &json!([])));
}

#[test]
fn the_part_of_a_message_that_cannot_be_done_is_answered_too() {
    let mut chat = Chat::new(|_| refund());
    let turn = chat.say("s", "refund me and send flowers", json!([start("refund", json!({})), act("beyond")]));
    assert!(said(&turn).contains("not something I can do") && turn["expects"]["slot"] == "order_id", "{turn}");
}

fn moving(values: Value) -> Value {
    let mut values = values;
    values["email"] = "mia@example.com".into();
    json!([start("change_default_address", values)])
}

#[test]
fn a_confirmed_change_is_made_before_a_further_request_is_taken_up() {
    let mut chat = Chat::new(|_| retail());
    let turn = chat.say("s", "mia@example.com, I am in Suite 9 now", moving(json!({"address_address2": "Suite 9"})));
    assert!(said(&turn).contains("Shall I make 48 Alder Row, Suite 9, Portland, OR 97205"), "{turn}");
    let acts = json!([act("yes"), start("change_order_address", json!({}))]);
    let turn = chat.say_and_choose(
        "s",
        "Yes, and change my orders too",
        [acts, json!([choose("orders", &["1"], "my orders")])],
    );
    assert!(said(&turn).starts_with("Your default address is now 48 Alder Row, Suite 9"), "{turn}");
    assert_eq!(turn["expects"]["slot"], "address");
}

#[test]
fn a_new_address_takes_nothing_from_the_old_one() {
    let mut chat = Chat::new(|_| retail());
    let most = json!({"address_address1": "77 Pine St", "address_city": "Reno", "address_zip": "89501"});
    let turn = chat.say("a", "mia@example.com, I moved to 77 Pine St, Reno 89501", moving(most));
    assert_eq!(turn["expects"]["slot"], "address.state");
    let turn = chat.say("a", "that is Nevada", json!([give(json!({"address_state": "Nevada"}))]));
    assert!(said(&turn).starts_with("Shall I make 77 Pine St, Reno, NV 89501"), "{turn}");

    let mut acts = moving(json!({"address_address1": "77 Pine St"}));
    acts.as_array_mut().unwrap().push(json!({"act": "anew", "slot": "address"}));
    assert_eq!(chat.say("b", "mia@example.com, I moved to 77 Pine St", acts)["expects"]["slot"], "address.city");
}

#[test]
fn an_email_for_the_running_task_serves_a_request_beside_it() {
    let mut chat = Chat::new(|_| retail());
    chat.say("s", "something has to go back", json!([start("return_items", json!({}))]));
    let acts = json!([give(json!({"email": "mia@example.com"})), start("cancel", json!({}))]);
    let turn = chat.say("s", "mia@example.com, but first scrap an order", acts);
    assert!(said(&turn).contains("Which order would you like to cancel?"), "{turn}");
}

#[test]
fn an_address_that_was_only_shown_can_be_asked_for_again() {
    let mut chat = Chat::new(|_| retail());
    let message = "mia@example.com, make the place where my sunglasses went my default";
    let mut acts = moving(json!({}));
    acts[0]["quote"] = "make the place where my sunglasses went my default".into();
    let turn =
        chat.say_and_choose("s", message, [acts, json!([choose("address", &["1"], "where my sunglasses went")])]);
    assert!(said(&turn).contains("Shall I make 7 Harbor Walk, San Diego, CA 92101"), "{turn}");
}

#[test]
fn no_model_can_keep_a_user_in_a_task() {
    let mut chat = Chat::new(|_| refund());
    chat.say("s", MESSAGE, json!([cancelling()]));
    assert_eq!(chat.plain("s", "Never mind, thanks")["expects"]["kind"], "request");
}
