//! `wf run` as a service on a free loopback port, and an HTTP client that sends exactly what it is given.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::harness::Deployment;
use crate::support::eventually;

pub(crate) const ADMIN: &str = "Authorization: Bearer admin-token";
pub(crate) const ASYNC: &str = "Prefer: respond-async";

pub(crate) fn bearer(token: &Value) -> String {
    format!("Authorization: Bearer {}", token.as_str().unwrap())
}

/// Killed with SIGKILL when dropped.
pub(crate) struct Service {
    child: Child,
    stderr: NamedTempFile,
    pub(crate) address: String,
}

impl Deployment {
    /// Starts `wf run FILE ARGS`, with the operator token of [`ADMIN`].
    pub(crate) fn serve(&self, file: &str, args: &[&str]) -> Service {
        Service::spawn(self.command().env("WF_ADMIN_TOKEN", "admin-token").args(["run", file]).args(args))
    }
}

impl Service {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::null()).stderr(stderr.reopen().unwrap());
        let mut service = Self { child: command.spawn().unwrap(), stderr, address: String::new() };
        service.address = eventually(|| {
            assert!(service.child.try_wait().unwrap().is_none(), "wf exited: {}", service.log());
            Some(service.log().split_once("listening on http://")?.1.split_once(['\n', '"'])?.0.to_owned())
        });
        service
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Sends SIGTERM. Gives its exit code instead if it has exited.
    pub(crate) fn terminate(&mut self) -> Option<i32> {
        if let Some(status) = self.child.try_wait().unwrap() {
            return status.code();
        }
        self.signal("TERM");
        None
    }

    pub(crate) fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap();
    }

    /// Sends SIGTERM, checks that it exits with 0, and gives its log.
    pub(crate) fn stop(mut self) -> String {
        self.terminate();
        self.wait()
    }

    /// Checks that it exits with 0, and gives its log.
    pub(crate) fn wait(mut self) -> String {
        assert!(eventually(|| self.child.try_wait().unwrap()).success(), "{}", self.log());
        self.log()
    }

    /// Sends a request, such as `GET /healthz`, and leaves its answer unread.
    pub(crate) fn begin(&self, request: &str, headers: &[&str], body: &[u8]) -> TcpStream {
        let mut head = format!("{request} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n", body.len());
        if !headers.iter().any(|it| it.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.address);
        }
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(&[head.as_bytes(), b"\r\n", body].concat()).unwrap();
        stream
    }

    pub(crate) fn request(&self, request: &str, headers: &[&str], body: impl AsRef<[u8]>) -> (u16, Value) {
        answer(self.begin(request, headers, body.as_ref()))
    }

    /// The whole answer, with its headers' names in lower case.
    pub(crate) fn raw(&self, request: &str, headers: &[&str]) -> String {
        let mut text = String::new();
        self.begin(request, headers, b"").read_to_string(&mut text).unwrap();
        text
    }

    /// Posts an input to the session that it names, and leaves the answer unread.
    pub(crate) fn begin_message(&self, headers: &[&str], mut input: Value) -> TcpStream {
        let session = input.as_object_mut().unwrap().remove("session").unwrap();
        let request = format!("POST /v1/sessions/{}/messages", session.as_str().unwrap());
        self.begin(&request, headers, input.to_string().as_bytes())
    }

    pub(crate) fn message(&self, headers: &[&str], input: Value) -> (u16, Value) {
        answer(self.begin_message(headers, input))
    }

    /// The turn that a client with no token gets.
    #[track_caller]
    pub(crate) fn send(&self, input: Value) -> Value {
        let (status, turn) = self.message(&[], input);
        assert_eq!(status, 200, "{turn}");
        turn
    }
}

pub(crate) fn answer(mut stream: TcpStream) -> (u16, Value) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    (text[9..12].parse().unwrap(), serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap())
}

/// An answer's status and error code, as in `409 id_conflict`.
pub(crate) fn failure((status, body): (u16, Value)) -> String {
    format!("{status} {}", body["error"]["code"].as_str().unwrap_or("and no error"))
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
