//! HTTP clients that pay through whichever workers are up, and what has to hold afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread::Scope;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::service::{ADMIN, Service};
use crate::support::{each, edited, eventually};

const CLIENTS: u64 = 8;
/// After this a client tries another worker, though the first may yet carry the input out.
const PATIENCE: Duration = Duration::from_secs(3);
/// After the payment, the session waits for a time.
const TIMER: (&str, &str) = ("\"done\": End(", "\"pause\": Wait(for: \"1s\"), \"done\": End(");

#[derive(Default)]
pub(crate) struct Load {
    /// Each request goes to the next of them.
    pub(crate) addresses: RwLock<Vec<String>>,
    requests: AtomicUsize,
    /// A 503 is then no failure.
    pub(crate) expects_outage: AtomicBool,
    is_over: AtomicBool,
    sessions: AtomicU64,
    /// By session and id: the turn, or null for a 202.
    acknowledged: Mutex<BTreeMap<(u64, &'static str), Value>>,
}

impl Load {
    fn attempt(&self, session: u64, input: &Value, is_async: bool) -> Option<Value> {
        let (addresses, number) = (self.addresses.read().unwrap(), self.requests.fetch_add(1, Ordering::Relaxed));
        let mut stream = TcpStream::connect(addresses.get(number.checked_rem(addresses.len())?)?).ok()?;
        drop(addresses);
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let (body, prefer) = (input.to_string(), if is_async { "Prefer: respond-async\r\n" } else { "" });
        let head = format!(
            "POST /v1/sessions/{session}/messages HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{prefer}"
        );
        stream.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).ok()?;
        let mut text = String::new();
        stream.read_to_string(&mut text).ok()?;
        let answer: Value = serde_json::from_str(text.split_once("\r\n\r\n")?.1).ok()?;
        if &text[9..12] == "503" && text.contains("retry-after") && self.expects_outage.load(Ordering::Relaxed) {
            return None;
        }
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

    /// The clients finish their sessions and stop once the result is dropped.
    pub(crate) fn start<'a>(&'a self, scope: &'a Scope<'a, '_>) -> Running<'a> {
        (0..CLIENTS).for_each(|_| _ = scope.spawn(|| self.client()));
        Running(self)
    }

    /// Gives how many payments were sent again, and how many had an unknown outcome.
    pub(crate) fn check(self, deployment: &Deployment, service: &Service, bank: &Mock) -> (usize, usize) {
        let is_busy = |status| !deployment.sessions(&["--status", status]).is_empty();
        eventually(|| (!["reading", "writing", "signal"].into_iter().any(is_busy)).then_some(()));
        let mut payments = BTreeMap::<u64, Vec<String>>::new();
        for request in bank.requests("pay") {
            let session = request.args["amount"].as_str().unwrap().trim_end_matches(".00").parse().unwrap();
            payments.entry(session).or_default().push(request.key.unwrap());
        }
        let (acknowledged, mut unknown) = (self.acknowledged.into_inner().unwrap(), 0);
        for session in 1..=self.sessions.into_inner() {
            let path = format!("/v1/sessions/{session}");
            let is_settled = |it: &Value| {
                it["status"] != "signal" && each(&it["turns"], "id").contains(&json!("again")) && !it["turn"].is_null()
            };
            let history =
                eventually(|| Some(service.request(&format!("GET {path}"), &[ADMIN], "").1).filter(is_settled));
            let turns = history["turns"].as_array().unwrap();
            let answering: Vec<_> = turns.iter().filter(|it| !it["id"].is_null()).collect();
            assert_eq!(
                answering.iter().map(|it| &it["id"]).collect::<Vec<_>>(),
                ["start", "yes", "again"],
                "{history}"
            );
            for (turn, id) in answering.iter().zip(["start", "yes", "again"]) {
                let told = &acknowledged[&(session, id)];
                assert!(
                    told.is_null() || ["turn", "say", "expects"].iter().all(|key| told[key] == turn[key]),
                    "{told} in {history}"
                );
            }
            let paid = turns.iter().filter(|it| it["say"].to_string().contains("PAID")).count();
            assert_eq!(turns.iter().filter(|it| it["input"] == "deadline").count(), paid, "{history}");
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
        println!("{} inputs, {} payments, {repeats} sent again, {unknown} unknown", acknowledged.len(), payments.len());
        (repeats, unknown)
    }
}

pub(crate) struct Running<'a>(&'a Load);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

/// Slow enough for most faults to catch a payment in flight.
pub(crate) fn bank() -> Mock {
    Mock::new(|_| {
        std::thread::sleep(Duration::from_millis(20));
        Answer::ok(json!({"id": "P"}))
    })
}

impl Deployment {
    pub(crate) fn timed_payment(&self, settings: &str) -> &'static str {
        self.write("pay.ron", &edited(self.path(self.payment(settings)), &[TIMER]))
    }
}
