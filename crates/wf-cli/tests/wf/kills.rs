//! The real binary under HTTP load, killed again and again. `WF_KILLS` is how often.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, RwLock};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::service::ADMIN;
use crate::support::{each, edited, eventually};

const CLIENTS: u64 = 8;
const DEFAULT_KILLS: u64 = 20;
/// After the payment, the session waits for a time.
const TIMER: (&str, &str) = ("\"done\": End(", "\"pause\": Wait(for: \"1s\"), \"done\": End(");

#[derive(Default)]
struct Load {
    address: RwLock<String>,
    is_over: AtomicBool,
    sessions: AtomicU64,
    /// By session and id: the turn, or null for a 202.
    acknowledged: Mutex<BTreeMap<(u64, &'static str), Value>>,
}

impl Load {
    fn attempt(&self, session: u64, input: &Value, is_async: bool) -> Option<Value> {
        let mut stream = TcpStream::connect(&*self.address.read().unwrap()).ok()?;
        let (body, prefer) = (input.to_string(), if is_async { "Prefer: respond-async\r\n" } else { "" });
        let head = format!(
            "POST /v1/sessions/{session}/messages HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{prefer}"
        );
        stream.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).ok()?;
        let mut text = String::new();
        stream.read_to_string(&mut text).ok()?;
        let answer: Value = serde_json::from_str(text.split_once("\r\n\r\n")?.1).ok()?;
        assert_eq!(&text[9..12], if is_async { "202" } else { "200" }, "{text}");
        Some(if is_async { Value::Null } else { answer })
    }

    /// Pays an amount that no other session does, sending each input until it is acknowledged.
    fn client(&self) {
        while !self.is_over.load(Ordering::Relaxed) {
            let session = self.sessions.fetch_add(1, Ordering::Relaxed) + 1;
            for (id, mut input) in [
                ("start", json!({"start": "pay", "fill": {"amount": session}})),
                ("yes", json!({"confirm": true, "after": 1})),
                ("again", json!({"confirm": true, "after": 1})),
            ] {
                input["id"] = json!(id);
                let answer = eventually(|| self.attempt(session, &input, session.is_multiple_of(2)));
                self.acknowledged.lock().unwrap().insert((session, id), answer);
            }
        }
    }
}

/// Gives how many payments were sent again, and how many had an unknown outcome.
fn kill_under_load(settings: &str) -> (usize, usize) {
    let kills = std::env::var("WF_KILLS").map_or(DEFAULT_KILLS, |text| text.parse().unwrap());
    // Slow enough for most kills to catch a payment in flight.
    let bank = Mock::new(|_| {
        std::thread::sleep(Duration::from_millis(20));
        Answer::ok(json!({"id": "P"}))
    });
    let (deployment, load) = (Deployment::new(), Load::default());
    let file = deployment.write("pay.ron", &edited(deployment.path(deployment.payment(settings)), &[TIMER]));
    let start = || {
        let service = deployment.serve(file, &bank.flag());
        service.address.clone_into(&mut load.address.write().unwrap());
        service
    };
    let service = std::thread::scope(|scope| {
        let mut service = start();
        (0..CLIENTS).for_each(|_| _ = scope.spawn(|| load.client()));
        for kill in 0..kills {
            bank.wait_for("pay", bank.count() + 1);
            std::thread::sleep(Duration::from_millis(kill * 37 % 100));
            // Clients must not reach whoever gets the port next.
            let mut address = load.address.write().unwrap();
            drop(service);
            address.clear();
            drop(address);
            service = start();
        }
        load.is_over.store(true, Ordering::Relaxed);
        service
    });

    let is_busy = |status| !deployment.sessions(&["--status", status]).is_empty();
    eventually(|| (!["reading", "writing", "signal"].into_iter().any(is_busy)).then_some(()));
    let mut payments = BTreeMap::<u64, Vec<String>>::new();
    for request in bank.requests("pay") {
        let session = request.args["amount"].as_str().unwrap().trim_end_matches(".00").parse().unwrap();
        payments.entry(session).or_default().push(request.key.unwrap());
    }
    let (acknowledged, mut unknown) = (load.acknowledged.into_inner().unwrap(), 0);
    for session in 1..=load.sessions.into_inner() {
        let path = format!("/v1/sessions/{session}");
        let is_settled = |it: &Value| {
            it["status"] != "signal" && each(&it["turns"], "id").contains(&json!("again")) && !it["turn"].is_null()
        };
        let history = eventually(|| Some(service.request(&format!("GET {path}"), &[ADMIN], "").1).filter(is_settled));
        let turns = history["turns"].as_array().unwrap();
        let answering: Vec<_> = turns.iter().filter(|it| !it["id"].is_null()).collect();
        assert_eq!(answering.iter().map(|it| &it["id"]).collect::<Vec<_>>(), ["start", "yes", "again"], "{history}");
        for (turn, id) in answering.iter().zip(["start", "yes", "again"]) {
            let told = &acknowledged[&(session, id)];
            assert!(
                told.is_null() || ["turn", "say", "expects"].iter().all(|key| told[key] == turn[key]),
                "{told} in {history}"
            );
        }
        let paid = turns.iter().filter(|it| it["say"].to_string().contains("PAID")).count();
        let keys = payments.get(&session).map_or(0, |keys| keys.iter().collect::<BTreeSet<_>>().len());
        if history["status"] == "operator" {
            assert!(paid == 0 && keys <= 1, "{history}");
            unknown += 1;
        } else {
            assert_eq!((&history["status"], paid, keys), (&json!("idle"), 1, 1), "{history}");
        }
    }
    assert_eq!(deployment.wf(&["replay", "--all", "--json"]).json()["same"], acknowledged.len() / 3);
    let repeats = payments.values().map(|keys| keys.len() - 1).sum();
    println!(
        "{kills} kills, {} inputs, {} payments, {repeats} sent again, {unknown} unknown",
        acknowledged.len(),
        payments.len()
    );
    (repeats, unknown)
}

#[test]
fn with_an_idempotent_tool_a_payment_is_sent_again_under_its_key() {
    let (repeats, _) = kill_under_load(r#"idempotent_for: "24h""#);
    assert!(repeats > 0, "no kill caught a payment in flight");
}

#[test]
fn with_any_other_tool_it_is_never_sent_again() {
    let (repeats, unknown) = kill_under_load("");
    assert!(repeats == 0 && unknown > 0, "{repeats} were sent again, and {unknown} are unknown");
}
