//! The timetable, which no tool changes.

use serde_json::{Map, Value, json};

use crate::store::{Refusal, text};

const AIRPORTS: [(&str, &str); 20] = [
    ("SFO", "San Francisco"),
    ("JFK", "New York"),
    ("LAX", "Los Angeles"),
    ("ORD", "Chicago"),
    ("DFW", "Dallas"),
    ("DEN", "Denver"),
    ("SEA", "Seattle"),
    ("ATL", "Atlanta"),
    ("MIA", "Miami"),
    ("BOS", "Boston"),
    ("PHX", "Phoenix"),
    ("IAH", "Houston"),
    ("LAS", "Las Vegas"),
    ("MCO", "Orlando"),
    ("EWR", "Newark"),
    ("CLT", "Charlotte"),
    ("MSP", "Minneapolis"),
    ("DTW", "Detroit"),
    ("PHL", "Philadelphia"),
    ("LGA", "LaGuardia"),
];
const DEPARTS: &str = "scheduled_departure_time_est";
const ARRIVES: &str = "scheduled_arrival_time_est";

pub(crate) struct Flights(pub(crate) Map<String, Value>);

pub(crate) fn airports() -> Value {
    AIRPORTS.iter().map(|(iata, city)| json!({"iata": iata, "city": city})).collect()
}

/// The flight on that day, if it can be booked.
fn offer(flight: &Value, date: &str) -> Option<Value> {
    let day = Some(&flight["dates"][date]).filter(|day| day["status"] == "available")?.as_object()?;
    let fields = flight.as_object()?.iter().filter(|(name, _)| *name != "dates").chain(day);
    Some(fields.map(|(name, value)| (name.clone(), value.clone())).chain([("date".into(), date.into())]).collect())
}

impl Flights {
    fn leaving<'a>(&'a self, origin: &'a Value, date: &'a str) -> impl Iterator<Item = Value> {
        self.0.values().filter(move |flight| flight["origin"] == *origin).filter_map(move |flight| offer(flight, date))
    }

    pub(crate) fn direct(&self, args: &Value) -> Value {
        self.leaving(&args["origin"], text(&args["date"]))
            .filter(|it| it["destination"] == args["destination"])
            .collect()
    }

    pub(crate) fn one_stop(&self, args: &Value) -> Value {
        let (date, mut pairs) = (text(&args["date"]), Vec::new());
        let next_day =
            date.parse().and_then(jiff::civil::Date::tomorrow).map(|day| day.to_string()).unwrap_or_default();
        for first in self.leaving(&args["origin"], date) {
            let arrives = text(&first[ARRIVES]);
            let onward = self.leaving(&first["destination"], if arrives.ends_with("+1") { &next_day } else { date });
            let connects = |second: &Value| {
                second["destination"] == args["destination"] && text(&second[DEPARTS]) >= arrives.trim_end_matches("+1")
            };
            pairs.extend(onward.filter(connects).map(|second| json!([first, second])));
        }
        pairs.into()
    }

    pub(crate) fn status(&self, args: &Value) -> Result<Value, Refusal> {
        let flight = self.0.get(text(&args["flight_number"])).ok_or("flight not found")?;
        flight["dates"].get(text(&args["date"])).map(|day| day["status"].clone()).ok_or("flight not found on that date")
    }

    /// A flight as a reservation holds it.
    pub(crate) fn leg(&self, ticket: &Value, cabin: &str, seats: usize) -> Result<Value, Refusal> {
        let flight = self.0.get(text(&ticket["flight_number"])).ok_or("flight not found")?;
        let offer = offer(flight, text(&ticket["date"])).ok_or("the flight is not available on that date")?;
        if offer["available_seats"][cabin].as_u64().unwrap_or(0) < seats as u64 {
            return Err("not enough seats");
        }
        let copied = ["origin", "destination", "flight_number", "date"].map(|name| (name, offer[name].clone()));
        Ok(copied.into_iter().chain([("price", offer["prices"][cabin].clone())]).collect())
    }
}
