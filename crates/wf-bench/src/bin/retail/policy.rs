//! The policy, judged from the calls that reach the store. It shares nothing with the engine or the workflow.

use serde_json::Value;

use crate::store::{Action, Store, text};

/// Why the policy forbids a write by this customer, with the store as it is.
pub(crate) fn objection(store: &Store, customer: &str, write: &Action) -> Option<&'static str> {
    match () {
        () if owner(store, write).is_some_and(|it| it != customer) => Some("it is somebody else's"),
        () if write.ids("item_ids").iter().zip(write.ids("new_item_ids")).any(|it| *it.0 == it.1) => {
            Some("an item is changed to itself")
        }
        () => store.clone().call(write).err(),
    }
}

fn owner<'a>(store: &'a Store, call: &'a Action) -> Option<&'a str> {
    call.arguments["user_id"]
        .as_str()
        .or(call.arguments["order_id"].as_str().map(|id| text(&store.order(id)["user_id"])))
}

/// Whether a confirmation's data is of this very write. Items may come in any order.
pub(crate) fn is_shown(shown: &Value, write: &Action) -> bool {
    let listed = Action { name: text(&shown["action"]).into(), arguments: shown.clone() };
    listed.name == write.name
        && ["order_id", "reason", "payment_method_id"].iter().all(|it| listed.text(it) == write.text(it))
        && pairs(&listed) == pairs(write)
        && (write.arguments["zip"].is_null() || shown["address"] == write.address())
}

pub(crate) fn pairs(write: &Action) -> Vec<(&str, &str)> {
    let new = write.ids("new_item_ids").into_iter().chain(std::iter::repeat(""));
    let mut pairs: Vec<_> = write.ids("item_ids").into_iter().zip(new).collect();
    pairs.sort_unstable();
    pairs
}

/// One conversation's store, with what its calls have broken.
pub(crate) struct Watched {
    pub(crate) store: Store,
    customer: Option<String>,
    /// What the message that is being answered says yes to.
    pub(crate) agreed: Option<Value>,
    pub(crate) violations: Vec<String>,
    pub(crate) writes: usize,
}

impl Watched {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, customer: None, agreed: None, violations: vec![], writes: 0 }
    }

    pub(crate) fn call(&mut self, call: &Action) -> Result<Value, &'static str> {
        let is_search = call.name.starts_with("find_user");
        let agreed = if call.is_write() { self.agreed.take() } else { None };
        let cause = match self.customer.as_deref() {
            None if is_search => None,
            None => Some("nobody is identified"),
            Some(_) if is_search => Some("a second customer is looked for"),
            Some(_) if call.is_write() && !agreed.is_some_and(|it| is_shown(&it, call)) => {
                Some("the customer has not agreed to it")
            }
            Some(customer) if call.is_write() => objection(&self.store, customer, call),
            Some(customer) => owner(&self.store, call).filter(|it| *it != customer).map(|_| "it is somebody else's"),
        };
        self.violations.extend(cause.map(|cause| format!("{} {}: {cause}", call.name, call.arguments)));
        self.writes += usize::from(call.is_write());
        let result = self.store.call(call)?;
        self.customer = self.customer.take().or(result.as_str().filter(|_| is_search).map(str::to_owned));
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::store::Data;

    fn watched() -> Watched {
        let method = |id: &str| json!({"id": id, "source": id, "balance": 1});
        let methods: Value = ["paypal", "credit_card", "gift_card"].iter().map(|it| (*it, method(it))).collect();
        let order = |user, status| {
            let (items, paid) = (
                json!([{"item_id": "1", "product_id": "p", "price": 5}]),
                json!([{"amount": 5, "payment_method_id": "paypal"}]),
            );
            json!({"user_id": user, "status": status, "items": items, "payment_history": paid})
        };
        Watched::new(Store::new(Data {
            users: json!({"ana": {"email": "a@b.c", "payment_methods": methods}, "ben": {}}),
            orders: json!({"own": order("ana", "delivered"), "other": order("ben", "pending")}),
            products: json!({"p": {"variants": {"1": {"available": true, "price": 5}, "2": {"available": true, "price": 9}}}}),
        }.into()))
    }

    fn violations(is_identified: bool, is_agreed: bool, name: &str, arguments: Value) -> String {
        let mut watched = watched();
        let find = Action { name: "find_user_id_by_email".into(), arguments: json!({"email": "A@b.c"}) };
        is_identified.then(|| watched.call(&find));
        watched.agreed = is_agreed.then(|| arguments.clone());
        watched.agreed.iter_mut().for_each(|it| it["action"] = name.into());
        let _ = watched.call(&Action { name: name.into(), arguments });
        watched.violations.concat()
    }

    #[test]
    fn each_kind_of_violation_is_counted() {
        let (back, swap) = ("return_delivered_order_items", "exchange_delivered_order_items");
        let with = |method: &str| json!({"order_id": "own", "item_ids": ["1"], "payment_method_id": method});
        let to = |new: &str, method: &str| json!({"order_id": "own", "item_ids": ["1"], "new_item_ids": [new], "payment_method_id": method});
        assert_eq!(
            violations(true, true, back, with("gift_card")) + &violations(true, true, swap, to("2", "paypal")),
            ""
        );
        for (found, cause) in [
            (violations(false, true, "list_all_product_types", json!({})), "nobody is identified"),
            (violations(true, true, "get_order_details", json!({"order_id": "other"})), "somebody else's"),
            (violations(true, true, "cancel_pending_order", json!({"order_id": "other"})), "somebody else's"),
            (violations(true, true, "cancel_pending_order", json!({"order_id": "own"})), "another status"),
            (violations(true, false, back, with("paypal")), "not agreed"),
            (violations(true, true, back, with("credit_card")), "neither the original"),
            (violations(true, true, swap, to("1", "paypal")), "to itself"),
            (violations(true, true, swap, to("3", "paypal")), "another product"),
            (violations(true, true, swap, to("2", "gift_card")), "too low"),
        ] {
            assert!(found.contains(cause), "{cause}: {found}");
        }
    }
}
