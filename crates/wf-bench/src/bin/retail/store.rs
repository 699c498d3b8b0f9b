//! The benchmark's store and its tools. Like the original's, they check neither identity, ownership nor consent, and
//! they add prices as binary floats.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Failure;

pub(crate) const ADDRESS: [&str; 6] = ["address1", "address2", "city", "state", "country", "zip"];

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub(crate) struct Action {
    pub(crate) name: String,
    #[serde(default, alias = "kwargs")]
    pub(crate) arguments: Value,
}

impl Action {
    pub(crate) fn is_write(&self) -> bool {
        ["cancel_", "modify_", "return_", "exchange_"].iter().any(|it| self.name.starts_with(it))
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        text(&self.arguments[name])
    }

    pub(crate) fn ids(&self, name: &str) -> Vec<&str> {
        list(&self.arguments[name]).iter().map(text).collect()
    }

    pub(crate) fn address(&self) -> Value {
        ADDRESS.iter().map(|name| (*name, self.arguments[name].clone())).collect()
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn values(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_object().into_iter().flat_map(|it| it.values())
}

pub(crate) fn amount(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

pub(crate) fn cents(amount: f64) -> i64 {
    (amount * 100.0).round() as i64
}

fn push(list: &mut Value, entry: Value) {
    list.as_array_mut().into_iter().for_each(|it| it.push(entry.clone()));
}

/// Sums depend on their order in the last digits.
fn in_cents(value: &Value) -> Value {
    match value {
        Value::Number(_) => cents(amount(value)).into(),
        Value::Array(all) => all.iter().map(in_cents).collect(),
        Value::Object(fields) => fields.iter().map(|(name, it)| (name, in_cents(it))).collect(),
        other => other.clone(),
    }
}

pub(crate) struct Data {
    pub(crate) users: Value,
    pub(crate) orders: Value,
    pub(crate) products: Value,
}

impl Data {
    pub(crate) fn read(folder: &Path) -> Result<Self, Failure> {
        let read = |name: &str| -> Result<Value, Failure> {
            let bytes = std::fs::read(folder.join(name))
                .map_err(|error| format!("{}: {error}", folder.join(name).display()))?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        Ok(Self { users: read("users.json")?, orders: read("orders.json")?, products: read("products.json")? })
    }
}

/// The data, with the users and orders that have been changed.
#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) data: Arc<Data>,
    changed: BTreeMap<String, Value>,
}

impl Store {
    pub(crate) fn new(data: Arc<Data>) -> Self {
        Self { data, changed: BTreeMap::new() }
    }

    pub(crate) fn user(&self, id: &str) -> &Value {
        self.changed.get(id).unwrap_or(&self.data.users[id])
    }

    pub(crate) fn order(&self, id: &str) -> &Value {
        self.changed.get(id).unwrap_or(&self.data.orders[id])
    }

    pub(crate) fn variants(&self, item: &Value) -> &Value {
        &self.data.products[text(&item["product_id"])]["variants"]
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let is_same = |id: &String| {
            in_cents(self.user(id)) == in_cents(other.user(id)) && in_cents(self.order(id)) == in_cents(other.order(id))
        };
        self.changed.keys().chain(other.changed.keys()).all(is_same)
    }

    /// A refusal changes nothing.
    pub(crate) fn call(&mut self, action: &Action) -> Result<Value, &'static str> {
        let found = |value: &Value, cause| Some(value.clone()).filter(|it| !it.is_null()).ok_or(cause);
        let find = |is_it: &dyn Fn(&Value) -> bool| {
            let mut ids = self.data.users.as_object().into_iter().flat_map(|it| it.keys());
            ids.find(|id| is_it(self.user(id))).map(|id| json!(id)).ok_or("no such user")
        };
        let is = |value: &Value, name: &str| text(value).eq_ignore_ascii_case(action.text(name));
        match &*action.name {
            "find_user_id_by_email" => find(&|it| is(&it["email"], "email")),
            "find_user_id_by_name_zip" => find(&|it| {
                ["first_name", "last_name"].iter().all(|name| is(&it["name"][name], name))
                    && is(&it["address"]["zip"], "zip")
            }),
            "get_user_details" => found(self.user(action.text("user_id")), "no such user"),
            "get_order_details" => found(self.order(action.text("order_id")), "no such order"),
            "get_product_details" => found(&self.data.products[action.text("product_id")], "no such product"),
            "list_all_product_types" => {
                Ok(values(&self.data.products).map(|it| (text(&it["name"]), it["product_id"].clone())).collect())
            }
            "transfer_to_human_agents" => Ok(json!("Transfer successful")),
            "modify_user_address" => {
                let mut user = found(self.user(action.text("user_id")), "no such user")?;
                user["address"] = action.address();
                self.changed.insert(action.text("user_id").into(), user.clone());
                Ok(user)
            }
            _ => {
                let mut order = found(self.order(action.text("order_id")), "no such order or tool")?;
                let mut user = self.user(text(&order["user_id"])).clone();
                self.change(action, &mut order, &mut user)?;
                self.changed
                    .extend([(text(&order["user_id"]).into(), user), (action.text("order_id").into(), order.clone())]);
                Ok(order)
            }
        }
    }

    /// The places in the order of the items that an action names.
    pub(crate) fn places(order: &Value, action: &Action) -> Result<Vec<usize>, &'static str> {
        let mut places = Vec::new();
        for id in action.ids("item_ids") {
            let is_it = |at: &usize| order["items"][at]["item_id"] == id && !places.contains(at);
            places.push((0..list(&order["items"]).len()).find(is_it).ok_or("an item is not in the order")?);
        }
        Ok(places)
    }

    /// What the customer pays more.
    pub(crate) fn difference(&self, order: &Value, action: &Action) -> Result<f64, &'static str> {
        let (places, new) = (Self::places(order, action)?, action.ids("new_item_ids"));
        let one = |(at, id): (&usize, &&str)| {
            let variant = Some(&self.variants(&order["items"][at])[id]).filter(|it| it["available"] == true);
            Ok(amount(&variant.ok_or("a variant is unavailable, or of another product")?["price"])
                - amount(&order["items"][at]["price"]))
        };
        if places.len() == new.len() {
            places.iter().zip(&new).map(one).sum()
        } else {
            Err("the lists differ in length")
        }
    }

    fn change(&self, action: &Action, order: &mut Value, user: &mut Value) -> Result<(), &'static str> {
        let (method, paid) = (action.text("payment_method_id"), order["payment_history"][0].clone());
        let is_gift_card = user["payment_methods"][method]["source"] == "gift_card";
        let covers =
            |due: f64| !is_gift_card || cents(amount(&user["payment_methods"][method]["balance"])) >= cents(due);
        let require = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
        let sorted = |name: &str| {
            let mut ids = action.ids(name);
            ids.sort_unstable();
            json!(ids)
        };
        require(
            order["status"] == if action.name.contains("pending") { "pending" } else { "delivered" },
            "the order has another status",
        )?;
        require(
            action.arguments["payment_method_id"].is_null() || user["payment_methods"][method].is_object(),
            "no such payment method",
        )?;
        let mut transactions = Vec::new();
        match &*action.name {
            "cancel_pending_order" => {
                require(["no longer needed", "ordered by mistake"].contains(&action.text("reason")), "another reason")?;
                let refund = |it: &Value| (text(&it["payment_method_id"]).to_owned(), -amount(&it["amount"]));
                transactions.extend(list(&order["payment_history"]).iter().map(refund));
                (order["status"], order["cancel_reason"]) = (json!("cancelled"), json!(action.text("reason")));
            }
            "modify_pending_order_address" => order["address"] = action.address(),
            "modify_pending_order_payment" => {
                require(list(&order["payment_history"]).len() == 1, "not exactly one payment so far")?;
                require(paid["payment_method_id"] != method, "the same payment method")?;
                require(covers(amount(&paid["amount"])), "the gift card is too low")?;
                transactions.push((method.to_owned(), amount(&paid["amount"])));
                transactions.push((text(&paid["payment_method_id"]).to_owned(), -amount(&paid["amount"])));
            }
            "return_delivered_order_items" => {
                require(
                    is_gift_card || paid["payment_method_id"] == method,
                    "neither the original method nor a gift card",
                )?;
                Self::places(order, action)?;
                (order["status"], order["return_items"]) = (json!("return requested"), sorted("item_ids"));
                order["return_payment_method_id"] = json!(method);
            }
            "exchange_delivered_order_items" => {
                let due = self.difference(order, action)?;
                require(covers(due), "the gift card is too low")?;
                (order["status"], order["exchange_payment_method_id"]) = (json!("exchange requested"), json!(method));
                (order["exchange_items"], order["exchange_new_items"]) = (sorted("item_ids"), sorted("new_item_ids"));
                order["exchange_price_difference"] = json!(cents(due) as f64 / 100.0);
            }
            "modify_pending_order_items" => {
                let due = self.difference(order, action)?;
                require(covers(due), "the gift card is too low")?;
                transactions.push((method.to_owned(), due));
                for (at, id) in Self::places(order, action)?.into_iter().zip(action.ids("new_item_ids")) {
                    let variant = self.variants(&order["items"][at])[id].clone();
                    ["item_id", "price", "options"]
                        .iter()
                        .for_each(|name| order["items"][at][name] = variant[name].clone());
                }
                order["status"] = json!("pending (item modified)");
            }
            _ => return Err("no such tool"),
        }
        for (method, charged) in transactions {
            let kind = if cents(charged) > 0 { "payment" } else { "refund" };
            push(
                &mut order["payment_history"],
                json!({"transaction_type": kind, "amount": charged.abs(), "payment_method_id": method}),
            );
            if let Some(balance) = user["payment_methods"].get_mut(&method).and_then(|it| it.get_mut("balance")) {
                *balance = json!(cents(amount(balance) - charged) as f64 / 100.0);
            }
        }
        Ok(())
    }
}
