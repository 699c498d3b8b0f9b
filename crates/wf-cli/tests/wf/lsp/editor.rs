//! A client of the protocol, on a copy of some workflows.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::harness::{Deployment, repository};

pub(super) const ROOT: &str = "desk.ron";
pub(super) const FLOWS: &str = "desk/flows.ron";
pub(super) const SPANISH: &str = "desk/es.ron";
/// Marks a place in a text.
pub(super) const HERE: char = '‸';

pub(super) struct Editor {
    pub(super) deployment: Deployment,
    pub(super) server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    /// What is open, by name.
    pub(super) buffers: BTreeMap<String, String>,
    diagnostics: BTreeMap<String, Value>,
    pub(super) messages: Vec<String>,
    count: i32,
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

pub(super) fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(character).collect();
    start + String::from_utf16(&units).unwrap().len()
}

pub(super) fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

pub(super) fn applied(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(bytes(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    result
}

impl Editor {
    pub(super) fn at_desk() -> Self {
        Self::on_copy_of("tests/editors")
    }

    pub(super) fn on_copy_of(folder: &str) -> Self {
        let deployment = Deployment::new();
        copy(&repository(folder), &deployment.path("my flöws"));
        let mut command = deployment.command();
        let mut server = command.args(["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut stdout) {
                let _ = sender.send(message);
            }
        });
        let (buffers, diagnostics, messages) = Default::default();
        let mut editor = Self { deployment, server, input, output, buffers, diagnostics, messages, count: 0 };
        let capabilities = json!({"workspace": {"workspaceEdit": {"documentChanges": true}}});
        editor.ask("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities})).unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    pub(super) fn path(&self, name: &str) -> std::path::PathBuf {
        self.deployment.path("my flöws").join(name)
    }

    pub(super) fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.path(name)).unwrap().into()
    }

    pub(super) fn name(&self, uri: &Value) -> String {
        uri.as_str().unwrap().strip_prefix(&self.uri("")).unwrap().trim_start_matches('/').to_owned()
    }

    pub(super) fn on_disk(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.buffers.get(name).cloned().unwrap_or_else(|| self.on_disk(name))
    }

    pub(super) fn send_raw(&mut self, body: &str) {
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(super) fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification { method: method.into(), params }).write(&mut self.input).unwrap();
    }

    /// An error is its code and its message.
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        Message::from(Request { id: self.count.into(), method: method.into(), params }).write(&mut self.input).unwrap();
        loop {
            // The limit is only so that a hang fails the test.
            match self.output.recv_timeout(Duration::from_secs(120)).unwrap() {
                Message::Response(it) => return it.response_result.map_err(|it| format!("{} {}", it.code, it.message)),
                Message::Notification(it) if it.method == "window/showMessage" => {
                    self.messages.push(it.params["message"].as_str().unwrap().into());
                }
                Message::Notification(it) => {
                    self.diagnostics
                        .insert(it.params["uri"].as_str().unwrap().into(), it.params["diagnostics"].clone());
                }
                Message::Request(_) => {}
            }
        }
    }

    pub(super) fn about(&mut self, method: &str, name: &str, mut params: Value) -> Result<Value, String> {
        params["textDocument"] = json!({"uri": self.uri(name)});
        self.ask(&format!("textDocument/{method}"), params)
    }

    pub(super) fn open(&mut self, name: &str) {
        self.set(name, &self.on_disk(name));
    }

    /// Opens the file if it is not open. Nothing is saved.
    pub(super) fn set(&mut self, name: &str, text: &str) {
        self.count += 1;
        let mut document = json!({"uri": self.uri(name), "version": self.count});
        if self.buffers.insert(name.into(), text.into()).is_some() {
            self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        } else {
            document["text"] = text.into();
            self.tell("textDocument/didOpen", json!({"textDocument": document}));
        }
    }

    /// Sets the file to what is on disk, with one part replaced. Gives the position of [`HERE`].
    pub(super) fn edit(&mut self, name: &str, old: &str, new: &str) -> Value {
        let saved = self.on_disk(name);
        assert!(saved.contains(old), "{name} has no {old}");
        let marked = saved.replacen(old, new, 1);
        self.set(name, &marked.replace(HERE, ""));
        position(&marked, marked.find(HERE).unwrap_or(0))
    }

    pub(super) fn save(&mut self, name: &str) {
        fs::write(self.path(name), self.text(name)).unwrap();
        self.tell("textDocument/didSave", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    pub(super) fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.tell("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Asks about the place of [`HERE`] in a part of the file.
    pub(super) fn at(&mut self, method: &str, name: &str, part: &str, mut params: Value) -> Result<Value, String> {
        let text = self.text(name);
        if !self.buffers.contains_key(name) {
            self.open(name);
        }
        let start = text.find(&part.replace(HERE, "")).unwrap_or_else(|| panic!("{name} has no {part}"));
        params["position"] = position(&text, start + part.find(HERE).unwrap());
        self.about(method, name, params)
    }

    /// Those of one severity, each as what it underlines and the first line of its message.
    pub(super) fn diagnostics(&mut self, name: &str, severity: u8) -> Vec<String> {
        // They are published before any answer.
        self.about("inlayHint", name, json!({})).unwrap();
        let all = self.diagnostics.get(&self.uri(name)).and_then(Value::as_array).cloned().unwrap_or_default();
        let text = self.text(name);
        let shown = |it: &Value| {
            let message = it["message"].as_str().unwrap().lines().next().unwrap();
            format!("{}: {message}", &text[bytes(&text, &it["range"])])
        };
        all.iter().filter(|it| it["severity"] == severity).map(shown).collect()
    }

    pub(super) fn errors(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name, 1)
    }

    pub(super) fn completions(&mut self, name: &str, position: Value) -> Vec<String> {
        let items = self.about("completion", name, json!({"position": position})).unwrap();
        items.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect()
    }

    /// The new text of each file that a rename changes.
    pub(super) fn renamed(&self, edit: &Value) -> BTreeMap<String, String> {
        let changed = |change: &Value| {
            let name = self.name(&change["textDocument"]["uri"]);
            assert_eq!(change["textDocument"]["version"].is_null(), !self.buffers.contains_key(&name));
            (name.clone(), applied(&self.text(&name), &change["edits"]))
        };
        edit["documentChanges"].as_array().unwrap().iter().map(changed).collect()
    }

    /// Loads a workflow as `wf check` would once these texts were saved.
    pub(super) fn load(&self, root: &str, texts: &BTreeMap<String, String>) -> wf_lang::Workflow {
        let mut read = |name: &str| Ok(texts.get(name).cloned().unwrap_or_else(|| self.text(name)).into_bytes());
        wf_lang::load(root, &read(root).unwrap(), &mut read).unwrap_or_else(|error| panic!("{error}"))
    }
}
