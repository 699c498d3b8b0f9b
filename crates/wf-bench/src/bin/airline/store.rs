//! The benchmark's users and reservations, and its tools. As there, they check little of the policy.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::flights::{Flights, airports};

pub(crate) type Refusal = &'static str;

const NOW: &str = "2024-05-15T15:00:00";
const NEW_RESERVATIONS: [&str; 3] = ["HATHAT", "HATHAU", "HATHAV"];
const NEW_CERTIFICATES: [&str; 3] = ["certificate_3221322", "certificate_3221323", "certificate_3221324"];
const BAG_FEE: i64 = 50;
const INSURANCE_FEE: i64 = 30;

#[derive(Clone)]
pub(crate) struct Store {
    users: Map<String, Value>,
    reservations: Map<String, Value>,
    flights: Arc<Flights>,
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every amount in the data is whole.
fn whole(value: &Value) -> i64 {
    value.as_f64().unwrap_or_default().round() as i64
}

fn fare(legs: &[Value]) -> i64 {
    legs.iter().map(|leg| whole(&leg["price"])).sum()
}

fn push(list: &mut Value, entry: Value) {
    list.as_array_mut().into_iter().for_each(|list| list.push(entry.clone()));
}

/// Takes an amount from one of the user's methods. A certificate is used up whole.
fn charge(user: &mut Value, id: &str, amount: i64) -> Result<Value, Refusal> {
    let methods = user["payment_methods"].as_object_mut().ok_or("user not found")?;
    let method = methods.get_mut(id).ok_or("payment method not found")?;
    match text(&method["source"]) {
        "gift_card" | "certificate" if whole(&method["amount"]) < amount => return Err("the balance is too low"),
        "gift_card" => method["amount"] = (whole(&method["amount"]) - amount).into(),
        "certificate" => drop(methods.remove(id)),
        _ => {}
    }
    Ok(json!({"payment_id": id, "amount": amount}))
}

impl Store {
    pub(crate) fn new(
        users: Map<String, Value>,
        reservations: Map<String, Value>,
        flights: Map<String, Value>,
    ) -> Self {
        Self { users, reservations, flights: Arc::new(Flights(flights)) }
    }

    pub(crate) fn is_same(&self, other: &Store) -> bool {
        self.users == other.users && self.reservations == other.reservations
    }

    /// A refusal changes nothing.
    pub(crate) fn call(&mut self, tool: &str, args: &Value) -> Result<Value, Refusal> {
        match tool {
            "get_user_details" => self.user(&args["user_id"]),
            "get_reservation_details" => self.reservation(args),
            "list_all_airports" => Ok(airports()),
            "search_direct_flight" => Ok(self.flights.direct(args)),
            "search_onestop_flight" => Ok(self.flights.one_stop(args)),
            "get_flight_status" => self.flights.status(args),
            "book_reservation" => self.book(args),
            "send_certificate" => self.send_certificate(args),
            "transfer_to_human_agents" => Ok("Transfer successful".into()),
            _ => self.change(tool, args),
        }
    }

    fn user(&self, id: &Value) -> Result<Value, Refusal> {
        self.users.get(text(id)).cloned().ok_or("user not found")
    }

    fn reservation(&self, args: &Value) -> Result<Value, Refusal> {
        self.reservations.get(text(&args["reservation_id"])).cloned().ok_or("reservation not found")
    }

    fn save(&mut self, user: Value, reservation: Value) -> Value {
        self.users.insert(text(&reservation["user_id"]).into(), user);
        self.reservations.insert(text(&reservation["reservation_id"]).into(), reservation.clone());
        reservation
    }

    fn book(&mut self, args: &Value) -> Result<Value, Refusal> {
        let (mut user, seats) = (self.user(&args["user_id"])?, list(&args["passengers"]).len());
        let id = NEW_RESERVATIONS
            .into_iter()
            .find(|id| !self.reservations.contains_key(*id))
            .ok_or("too many reservations")?;
        let leg = |ticket| self.flights.leg(ticket, text(&args["cabin"]), seats);
        let legs = list(&args["flights"]).iter().map(leg).collect::<Result<Vec<_>, _>>()?;
        let insurance = if args["insurance"] == "yes" { INSURANCE_FEE } else { 0 };
        let total = (fare(&legs) + insurance) * seats as i64 + BAG_FEE * whole(&args["nonfree_baggages"]);
        let payments = list(&args["payment_methods"]);
        if payments.iter().map(|paid| whole(&paid["amount"])).sum::<i64>() != total {
            return Err("the amounts do not add up to the price");
        }
        let pay = |paid: &Value| charge(&mut user, text(&paid["payment_id"]), whole(&paid["amount"]));
        let history = payments.iter().map(pay).collect::<Result<Vec<_>, _>>()?;
        let mut reservation =
            json!({"reservation_id": id, "flights": legs, "payment_history": history, "created_at": NOW});
        for name in [
            "user_id",
            "origin",
            "destination",
            "flight_type",
            "cabin",
            "passengers",
            "total_baggages",
            "nonfree_baggages",
            "insurance",
        ] {
            reservation[name] = args[name].clone();
        }
        push(&mut user["reservations"], id.into());
        Ok(self.save(user, reservation))
    }

    fn send_certificate(&mut self, args: &Value) -> Result<Value, Refusal> {
        let user = self.users.get_mut(text(&args["user_id"])).ok_or("user not found")?;
        let methods = user["payment_methods"].as_object_mut().ok_or("user not found")?;
        let id = NEW_CERTIFICATES.into_iter().find(|id| !methods.contains_key(*id)).ok_or("too many certificates")?;
        methods.insert(id.into(), json!({"source": "certificate", "amount": whole(&args["amount"]), "id": id}));
        Ok(format!("Certificate {id} added").into())
    }

    fn change(&mut self, tool: &str, args: &Value) -> Result<Value, Refusal> {
        let mut trip = self.reservation(args)?;
        let (mut user, seats) = (self.user(&trip["user_id"])?, list(&trip["passengers"]).len());
        let mut due = None;
        match tool {
            "cancel_reservation" => {
                for paid in list(&trip["payment_history"]).to_vec() {
                    push(
                        &mut trip["payment_history"],
                        json!({"payment_id": paid["payment_id"], "amount": -whole(&paid["amount"])}),
                    );
                }
                trip["status"] = "cancelled".into();
            }
            "update_reservation_flights" => {
                let leg = |ticket: &Value| {
                    let is_kept = |old: &&Value| {
                        trip["cabin"] == args["cabin"]
                            && ["flight_number", "date"].iter().all(|it| old[it] == ticket[it])
                    };
                    let kept = list(&trip["flights"]).iter().find(is_kept).cloned();
                    kept.map_or_else(|| self.flights.leg(ticket, text(&args["cabin"]), seats), Ok)
                };
                let legs = list(&args["flights"]).iter().map(leg).collect::<Result<Vec<_>, _>>()?;
                due = Some((fare(&legs) - fare(list(&trip["flights"]))) * seats as i64);
                (trip["flights"], trip["cabin"]) = (legs.into(), args["cabin"].clone());
            }
            "update_reservation_baggages" => {
                due = Some(BAG_FEE * (whole(&args["nonfree_baggages"]) - whole(&trip["nonfree_baggages"])).max(0));
                ["total_baggages", "nonfree_baggages"].into_iter().for_each(|name| trip[name] = args[name].clone());
            }
            "update_reservation_passengers" if list(&args["passengers"]).len() != seats => {
                return Err("the number of passengers differs");
            }
            "update_reservation_passengers" => trip["passengers"] = args["passengers"].clone(),
            _ => return Err("there is no such tool"),
        }
        if let Some(due) = due {
            let id = text(&args["payment_id"]);
            if user["payment_methods"][id]["source"] == "certificate" {
                return Err("a certificate cannot pay for a change");
            }
            let paid = charge(&mut user, id, due)?;
            if due != 0 {
                push(&mut trip["payment_history"], paid);
            }
        }
        Ok(self.save(user, trip))
    }
}
