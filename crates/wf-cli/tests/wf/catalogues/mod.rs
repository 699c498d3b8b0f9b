//! Catalogues: ingesting them, and searching them in conversation.

mod declaring;
mod exports;
mod files;
mod flats;
mod grounded;
mod memory;
mod replacing;
mod requests;
mod reviews;
mod syntax;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::support::{Exit, each};

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workflows/shop.ron");
/// In the order of the ranking "best": D1, H1, L1, D2, H2, A1, A2.
const LAPTOPS: &str = "id,name,brand,price,ram_gb,storage_gb,screen_in,weight_kg,battery_hours,graphics_card,rating
D1,Dell Precision 7,Dell,5299.00,64,2000,17,3.1,9,NVIDIA RTX 5000,5
H1,HP Envy 13,HP,899.00,16,512,13.3,1.25,12,Intel Iris Xe,4.7
L1,Lenovo Yoga Slim,Lenovo,749.99,16,512,14,1.37,11,AMD Radeon,4.5
D2,Dell Inspiron 15,Dell,479.00,8,256,15.6,1.8,7,Intel UHD,4.3
H2,HP Stream 11,HP,229.00,4,64,11.6,1.05,10,Intel UHD,3.9
A1,Acer Nitro 5,Acer,1099.00,16,1000,15.6,2.3,5,GeForce RTX 4050,3.6
A2,Acer Aspire 3,Acer,349.00,8,256,15.6,,,,3
";

impl Deployment {
    fn stocked() -> Self {
        let deployment = Self::new();
        deployment.ingest(LAPTOPS, &[]).ok();
        deployment
    }

    fn ingest(&self, file: impl AsRef<[u8]>, args: &[&str]) -> Exit {
        std::fs::write(self.path("file"), file).unwrap();
        self.wf(&[&["ingest", SHOP, "file"], args].concat())
    }

    fn shop(&self) -> Lines {
        self.lines(SHOP, &[])
    }
}

impl Lines {
    fn say(&mut self, session: &str, text: &str) -> Value {
        self.send(json!({"session": session, "text": text}))
    }

    /// The last turn.
    fn talk(&mut self, session: &str, messages: &[&str]) -> Value {
        messages.iter().map(|text| self.say(session, text)).last().unwrap()
    }
}

fn said(turn: &Value) -> String {
    let say = turn["say"].as_array().unwrap_or_else(|| panic!("{turn}"));
    say.iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn items(turn: &Value) -> Vec<Value> {
    turn["data"][0]["items"].as_array().cloned().unwrap_or_default()
}

/// Of the items that the turn shows, with spaces between them.
fn ids(turn: &Value) -> String {
    each(&items(turn).into(), "id").iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn mentions(turn: &Value, text: &str) {
    assert!(said(turn).contains(text), "no `{text}` in: {}", said(turn));
}
