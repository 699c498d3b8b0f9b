//! How the customer speaks of things: by their ids, or from the store's data in varied words.

use serde_json::Value;

use crate::dice::Dice;
use crate::store::{Store, amount, cents, list, text, values};

pub(crate) struct Speaker {
    pub(crate) dice: Dice,
    pub(crate) gives_ids: bool,
    pub(crate) user_id: String,
    /// As the customer knows it: with what they have changed so far.
    pub(crate) store: Store,
}

pub(crate) fn listed(parts: &[String]) -> String {
    match parts {
        [others @ .., _, last] => format!("{} and {last}", parts[..=others.len()].join(", ")),
        _ => parts.concat(),
    }
}

fn name(item: &Value) -> String {
    text(&item["name"]).to_lowercase()
}

fn options(item: &Value) -> impl Iterator<Item = (&String, &str)> {
    item["options"].as_object().into_iter().flatten().map(|(field, value)| (field, text(value)))
}

impl Speaker {
    pub(crate) fn user(&self) -> &Value {
        self.store.user(&self.user_id)
    }

    pub(crate) fn orders(&self) -> Vec<&Value> {
        list(&self.user()["orders"]).iter().map(|id| self.store.order(text(id))).collect()
    }

    pub(crate) fn identity(&mut self, by_email: bool) -> String {
        let user = self.user().clone();
        let full = format!("{} {}", text(&user["name"]["first_name"]), text(&user["name"]["last_name"]));
        match by_email {
            true => self.dice.say("My email is {0}.|You can find me under {0}.|The account is {0}.", &[text(&user["email"])]),
            false => self.dice.say(
                "My name is {0} and my zip code is {1}.|I'm {0}, zip {1}.|This is {0}. My postal code is {1}.|Name: {0}, zip code: {1}.",
                &[&full, text(&user["address"]["zip"])],
            ),
        }
    }

    /// By as few of its items as tell it from the customer's other orders.
    pub(crate) fn order(&mut self, id: &str) -> String {
        let (own, orders) = (self.store.order(id).clone(), self.orders());
        if self.gives_ids || !orders.iter().any(|it| it["order_id"] == id) {
            return self
                .dice
                .say("order {0}|order {1}|my order {0}|order number {0}", &[id, id.trim_start_matches('#')]);
        }
        let mut names: Vec<String> = list(&own["items"]).iter().map(name).collect();
        let having = |names: &[String]| {
            orders
                .iter()
                .filter(|it| names.iter().all(|own| list(&it["items"]).iter().any(|it| name(it) == *own)))
                .count()
        };
        names.sort_by_key(|it| having(std::slice::from_ref(it)));
        names.dedup();
        names.truncate((1..names.len()).find(|count| having(&names[..*count]) == 1).unwrap_or(names.len()));
        let (is_last, is_only) =
            (orders.last() == Some(&&own), orders.iter().filter(|it| it["status"] == own["status"]).count() == 1);
        let things = listed(&names.iter().map(|it| format!("the {it}")).collect::<Vec<_>>());
        match self.dice.below(10) {
            0..4 if is_last => self.dice.say("my last order|my most recent order|my latest order", &[]),
            4 | 5 if is_only => format!("my {} order", text(&own["status"])),
            6 => format!("the order ending in {}", &id[id.len().saturating_sub(4)..]),
            _ => self.dice.say("the order with {0}|my order that has {0}|the order containing {0}", &[&things]),
        }
    }

    /// `thing` has all the options, so that a value which two of them share gets its field.
    fn option(&mut self, thing: &Value, field: &str, value: &str) -> String {
        let is_shared = field.ends_with(" color") || options(thing).filter(|it| it.1 == value).count() > 1;
        let wordings = match value {
            "yes" => "{0}",
            "no" | "none" => "no {0}|without {0}",
            _ if value.len() <= 2 || value.parse::<u32>().is_ok() => "{0} {1}",
            _ if is_shared || ["high", "low", "medium"].contains(&value) => "{1} {0}|{0} {1}",
            _ => "{1}|{1}|{1} {0}|{0} {1}|{2}",
        };
        self.dice.say(wordings, &[field, value, &value.to_lowercase()])
    }

    pub(crate) fn item(&mut self, order: &Value, item: &Value) -> String {
        if self.gives_ids {
            return self.dice.say("item {0}|{0}|the {1} (item {0})", &[text(&item["item_id"]), &name(item)]);
        }
        let twins: Vec<&Value> = list(&order["items"])
            .iter()
            .filter(|it| it["name"] == item["name"] && it["item_id"] != item["item_id"])
            .collect();
        let mut telling: Vec<_> =
            twins.iter().filter_map(|twin| options(item).find(|it| twin["options"][it.0] != it.1)).collect();
        telling.dedup();
        let adjective = options(item).find(|it| ["color", "material"].contains(&&**it.0));
        let details: Vec<String> = telling.iter().map(|it| self.option(item, it.0, it.1)).collect();
        match adjective {
            _ if !details.is_empty() => format!("the {} ({})", name(item), details.join(", ")),
            Some((_, adjective)) if self.dice.chance(40) => format!("the {adjective} {}", name(item)),
            _ => self.dice.say("the {0}|the {0}|my {0}", &[&name(item)]),
        }
    }

    pub(crate) fn variant(&mut self, old: &Value, id: &str) -> String {
        let variants = self.store.variants(old).clone();
        let (new, price) = (&variants[id], |it: &Value| cents(amount(&it["price"])));
        let changed: Vec<_> = options(new).filter(|it| old["options"][it.0] != it.1).collect();
        if self.gives_ids || changed.is_empty() {
            return self.dice.say("item {0}|{0}", &[id]);
        }
        let others = || {
            values(&variants)
                .filter(|it| it["available"] == true && it["item_id"] != id && it["item_id"] != old["item_id"])
        };
        if others().all(|it| price(it) > price(new)) && self.dice.chance(60) {
            return self.dice.say("the cheapest one|the cheapest one you have|the least expensive version", &[]);
        } else if others().all(|it| price(it) < price(new)) && self.dice.chance(60) {
            return self.dice.say("the most expensive one|the priciest version", &[]);
        }
        let (said, wordings) = match self.dice.chance(70) {
            true => (changed, "the same but {0}|the same one but with {0}|one with {0}"),
            false => (options(new).collect(), "the one with {0}|a version with {0}|{0}"),
        };
        let said: Vec<String> = said.iter().map(|it| self.option(new, it.0, it.1)).collect();
        self.dice.say(wordings, &[&listed(&said)])
    }

    pub(crate) fn method(&mut self, order: &Value, id: &str) -> String {
        let methods = self.user()["payment_methods"].clone();
        let (own, has_twin) =
            (&methods[id], |field: &str| values(&methods).filter(|it| it[field] == methods[id][field]).count() > 1);
        let wordings = match text(&own["source"]) {
            _ if self.gives_ids || own.is_null() => "{0}",
            _ if list(&order["payment_history"]).len() == 1
                && order["payment_history"][0]["payment_method_id"] == id
                && self.dice.chance(35) =>
            {
                "the original payment method|my original method of payment|the one I paid with"
            }
            "gift_card" => "my gift card|the gift card|store credit",
            "paypal" => "PayPal|my PayPal account|my paypal",
            _ if has_twin("brand") => "my {1} ending in {2}|the card ending {2}",
            _ if has_twin("source") => "my {1}|my {1} ending in {2}|the card that ends with {2}",
            _ => "my credit card|my {1}|my {1} ending in {2}",
        };
        self.dice.say(wordings, &[id, text(&own["brand"]), text(&own["last_four"])])
    }

    pub(crate) fn address(&mut self, address: &Value, may_refer: bool) -> String {
        let other = self.orders().into_iter().find(|it| it["address"] == *address).map(|it| name(&it["items"][0]));
        let parts = ["address1", "address2", "city", "state", "zip", "country"].map(|it| text(&address[it]));
        let may_refer = may_refer && !self.gives_ids && self.dice.chance(60);
        match other {
            _ if may_refer && self.user()["address"] == *address => {
                self.dice.say("my default address|my home address|the address on my profile", &[])
            }
            Some(thing) if may_refer => self
                .dice
                .say("the address of my {0} order|my {1} address|the one on {2}", &[&thing, parts[2], parts[0]]),
            _ => self
                .dice
                .say("{0}, {1}, {2}, {3} {4}|{0}, {1}, {2}, {3}, {4}, {5}|{0} {1}, {2}, {3} {4}, {5}", &parts)
                .replace(" ,", "")
                .replace("  ", " "),
        }
    }
}
