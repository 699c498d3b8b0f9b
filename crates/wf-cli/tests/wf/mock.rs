//! A tool or model server on loopback that does as a test says, and remembers every request.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::eventually;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    /// Without its first slash.
    pub(crate) path: String,
    pub(crate) key: Option<String>,
    /// By their names in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) args: Value,
    pub(crate) body: Vec<u8>,
    pub(crate) at: Instant,
    /// How many requests to this path came before it.
    pub(crate) earlier: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Answer {
    Http(u16, String),
    /// With a header line.
    Headed(u16, &'static str, String),
    Redirect(u16, &'static str),
    /// A 200 whose body never ends.
    Endless,
    /// Says nothing until the caller leaves.
    Hang,
    /// Closes the connection without a word.
    Close,
    /// Closes it in the middle of a 200's body.
    CutShort,
}

impl Answer {
    pub(crate) fn ok(result: Value) -> Self {
        Self::Http(200, result.to_string())
    }

    pub(crate) fn status(status: u16) -> Self {
        Self::Http(status, String::new())
    }
}

pub(crate) struct Mock {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub(crate) fn new(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (script, requests) = (Arc::new(script), mock.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, requests) = (script.clone(), requests.clone());
                std::thread::spawn(move || serve(&stream, &*script, &requests));
            }
        });
        mock
    }

    /// Gives these answers in order, and then the last one for ever.
    pub(crate) fn answering(answers: &[Answer]) -> Self {
        let answers = answers.to_vec();
        Self::new(move |request| answers[request.earlier.min(answers.len() - 1)].clone())
    }

    /// Holds back its answers to the requests that `is_slow` picks, until the gate is dropped.
    pub(crate) fn gated(is_slow: fn(&Request) -> bool, script: fn(&Request) -> Answer) -> (Self, Sender<()>) {
        let (gate, opened) = channel();
        let opened = Mutex::new(opened);
        let mock = Self::new(move |request| {
            is_slow(request).then(|| opened.lock().unwrap().recv());
            script(request)
        });
        (mock, gate)
    }

    /// The refund workflow's tools, accepting everything.
    pub(crate) fn shop() -> Self {
        Self::new(shop)
    }

    pub(crate) fn flag(&self) -> [&str; 2] {
        ["--tools-at", &self.url]
    }

    pub(crate) fn requests(&self, path: &str) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|it| it.path == path).cloned().collect()
    }

    pub(crate) fn all(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// To any path.
    pub(crate) fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// The number of requests to a write, and of distinct keys among them.
    pub(crate) fn attempts_and_keys(&self, path: &str) -> (usize, usize) {
        let requests = self.requests(path);
        (requests.len(), requests.iter().map(|it| it.key.as_ref().unwrap()).collect::<BTreeSet<_>>().len())
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, path: &str, count: usize) {
        eventually(|| (self.requests(path).len() >= count).then_some(()));
    }
}

pub(crate) fn order(id: &Value, days_ago: i64) -> Value {
    let (email, total) = if id == "W1000005" { ("ben@example.com", "649.00") } else { ("ana@example.com", "49.90") };
    let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
    let delivered_on = today.checked_sub(jiff::Span::new().days(days_ago)).unwrap();
    json!({"id": id, "email": email, "item": "headphones", "total": total, "status": "delivered", "delivered_on": delivered_on})
}

pub(crate) fn shop(request: &Request) -> Answer {
    match request.path.as_str() {
        "find_order" => Answer::ok(order(&request.args["order_id"], 5)),
        "issue_refund" => Answer::ok(json!({"refund_id": "R1"})),
        _ => Answer::status(404),
    }
}

fn serve(mut stream: &TcpStream, script: &dyn Fn(&Request) -> Answer, log: &Mutex<Vec<Request>>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let pairs = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let header = |name: &str| headers.get(name).cloned();
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let (path, args) = (path[1..].to_owned(), serde_json::from_slice(&body).unwrap_or_default());
    let mut log = log.lock().unwrap();
    let earlier = log.iter().rfind(|it| it.path == path).map_or(0, |it| it.earlier + 1);
    let request = Request {
        method: head[0].split(' ').next().unwrap().to_owned(),
        path,
        key: header("idempotency-key"),
        headers,
        args,
        body: body.clone(),
        at: Instant::now(),
        earlier,
    };
    log.push(request.clone());
    drop(log);
    let (status, headers, body) = match script(&request) {
        Answer::Http(status, body) => (status, format!("Content-Length: {}", body.len()), body),
        Answer::Redirect(status, to) => (status, format!("Content-Length: 0\r\nLocation: {to}"), String::new()),
        Answer::Headed(status, header, body) => (status, format!("Content-Length: {}\r\n{header}", body.len()), body),
        Answer::Endless => {
            stream.write_all(b"HTTP/1.1 200 Mock\r\nConnection: close\r\n\r\n")?;
            return io::copy(&mut io::repeat(b' '), &mut stream).map(drop);
        }
        Answer::CutShort => (200, "Content-Length: 100".into(), "{".into()),
        Answer::Hang => return reader.read_to_end(&mut body).map(drop),
        Answer::Close => return Ok(()),
    };
    stream.write_all(format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\n{headers}\r\n\r\n{body}").as_bytes())
}
