//! `wf lsp` as an editor drives it, on the retail workflow.

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::Failure;
use crate::measure::{millis, peak_mib_of, percentile};

const EDITS: i32 = 100;

struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Editor {
    fn start() -> Result<Self, Failure> {
        let wf = std::env::current_exe()?.with_file_name("wf");
        let started = Command::new(&wf).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server =
            started.map_err(|error| format!("{}: {error}; build it with `cargo build --release`", wf.display()))?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).ok_or("it has no pipes")?;
        let mut editor = Self { server, input, output: BufReader::new(output) };
        editor.ask("initialize", json!({"capabilities": {"workspace": {"inlayHint": {"refreshSupport": true}}}}))?;
        Ok(editor)
    }

    fn tell(&mut self, method: &str, params: Value) -> Result<(), Failure> {
        Ok(Message::from(Notification { method: method.into(), params }).write(&mut self.input)?)
    }

    fn wait_for<T>(&mut self, pick: impl Fn(Message) -> Option<T>) -> Result<T, Failure> {
        loop {
            if let Some(found) = pick(Message::read(&mut self.output)?.ok_or("wf lsp has ended")?) {
                return Ok(found);
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        Message::from(Request { id: 0.into(), method: method.into(), params }).write(&mut self.input)?;
        let response = self.wait_for(|it| if let Message::Response(response) = it { Some(response) } else { None })?;
        Ok(response.response_result.map_err(|error| error.message)?)
    }

    /// Gives how many diagnostics the new text has.
    fn change(&mut self, uri: &str, version: i32, text: &str) -> Result<usize, Failure> {
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
        self.tell("textDocument/didChange", params)?;
        self.wait_for(|message| match message {
            Message::Notification(it) if it.params["uri"] == uri && it.params["version"] == version => {
                it.params["diagnostics"].as_array().map(Vec::len)
            }
            _ => None,
        })
    }

    fn open(&mut self, path: &str) -> Result<(String, String), Failure> {
        let uri = url::Url::from_file_path(std::path::absolute(path)?).map_err(|()| "the path is no URL")?.to_string();
        let text = std::fs::read_to_string(path)?;
        self.tell("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 0, "text": text}}))?;
        Ok((uri, text))
    }

    /// Breaks the file and mends it, by turns. Each edit has to get the right diagnostics.
    fn edits(&mut self, uri: &str, text: &str, (right, wrong): (&str, &str)) -> Result<Value, Failure> {
        let (broken, mut times) = (text.replacen(right, wrong, 1), Vec::new());
        for version in 1..=EDITS {
            let (is_broken, began) = (version % 2 == 1, Instant::now());
            let found = self.change(uri, version, if is_broken { &broken } else { text })?;
            times.push(began.elapsed());
            if found != usize::from(is_broken) {
                return Err(format!("edit {version} of {uri} got {found} diagnostics").into());
            }
        }
        Ok(json!({"p50_ms": percentile(&mut times, 50), "p99_ms": percentile(&mut times, 99)}))
    }
}

pub(crate) fn run() -> Result<Value, Failure> {
    let (mut editor, began) = (Editor::start()?, Instant::now());
    let (uri, text) = editor.open("workflows/retail.ron")?;
    editor.wait_for(|it| matches!(it, Message::Request(it) if it.method.ends_with("/refresh")).then_some(()))?;
    let verdicts = began.elapsed();
    let root = editor.edits(&uri, &text, ("{{ task }}", "{{ tusk }}"))?;

    let (uri, text) = editor.open("workflows/retail/cancel.ron")?;
    let included = editor.edits(&uri, &text, ("worth(opened.order.items)", "worth(opened.order.itms)"))?;

    let (line, typed) = text.lines().enumerate().find(|it| it.1.contains("opened.order.")).ok_or("no field is read")?;
    let character = typed.find("opened.order.").unwrap_or_default() + "opened.order.".len();
    let mut times = Vec::new();
    for _ in 0..EDITS {
        let params = json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
        let began = Instant::now();
        editor.ask("textDocument/completion", params)?.get(0).ok_or("nothing was offered")?;
        times.push(began.elapsed());
    }
    Ok(json!({
        "benchmark": "editing", "edit_of_root": root, "edit_of_include": included,
        "completion_p50_ms": percentile(&mut times, 50), "verdicts_ms": millis(verdicts),
        "peak_mib": peak_mib_of(editor.server.id()),
    }))
}
