//! The loop that takes the editor's messages.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Weak};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use wf_lang::Workflow;

use crate::documents::{FileId, path_of};
use crate::proof::{self, Findings, Proof};
use crate::protocol::Params;
use crate::workspace::Workspace;
use crate::{completion, diagnostics, formatting, hover, navigation, rename};

enum Event {
    Message(Message),
    Proved(Arc<Workflow>, Findings),
    Closed,
}

#[derive(PartialEq)]
enum Phase {
    New,
    Running,
    ShutDown,
}

struct Server {
    phase: Phase,
    /// The editor's.
    capabilities: Value,
    workspace: Workspace,
    prover: Sender<Weak<Workflow>>,
    published: diagnostics::ByUri,
    /// The files that get their diagnostics next, even if those are the same as before.
    edited: BTreeSet<String>,
    needs_refresh: bool,
    needs_proof: bool,
    has_verdicts: bool,
    requests_sent: i32,
}

type Answer = Result<Value, (ErrorCode, String)>;

/// Serves an editor on stdin and stdout. False if it left without asking for a shutdown.
pub fn serve() -> io::Result<bool> {
    let (sender, events) = channel();
    let proved = sender.clone();
    let prover = proof::start(move |workflow, findings| _ = proved.send(Event::Proved(workflow, findings)))?;
    std::thread::Builder::new().name("stdin".into()).spawn(move || read(&sender))?;
    let mut server = Server::new(prover);
    loop {
        // Compiling waits until no message does, so that fast typing never queues it up.
        let event = match events.try_recv() {
            Ok(event) => event,
            Err(_) => {
                server.refresh()?;
                events.recv().unwrap_or(Event::Closed)
            }
        };
        match event {
            Event::Message(Message::Notification(it)) if it.method == "exit" => break,
            Event::Message(Message::Notification(notification)) => server.notified(notification)?,
            Event::Message(Message::Request(request)) => server.requested(request)?,
            Event::Message(Message::Response(_)) => {}
            Event::Proved(workflow, findings) => server.proved(&workflow, findings)?,
            Event::Closed => break,
        }
    }
    Ok(server.phase == Phase::ShutDown)
}

fn read(events: &Sender<Event>) {
    let mut stdin = io::stdin().lock();
    loop {
        match Message::read(&mut stdin) {
            Ok(Some(message)) => _ = events.send(Event::Message(message)),
            // Such as a text with half a surrogate pair. The next change brings the whole text again.
            Err(error) if error.kind() == ErrorKind::InvalidData => tracing::warn!("skipped a malformed message"),
            Ok(None) | Err(_) => break,
        }
    }
    let _ = events.send(Event::Closed);
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        // Each change brings the whole text.
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": [".", "\"", "'"]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "inlayHintProvider": true,
    })
}

impl Server {
    fn new(prover: Sender<Weak<Workflow>>) -> Self {
        Self {
            phase: Phase::New,
            capabilities: Value::Null,
            workspace: Workspace::default(),
            prover,
            published: diagnostics::ByUri::new(),
            edited: BTreeSet::new(),
            needs_refresh: false,
            needs_proof: false,
            has_verdicts: false,
            requests_sent: 0,
        }
    }

    fn editor_can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }

    fn ask(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        send(Request { id: self.requests_sent.into(), method: method.into(), params })
    }

    fn notified(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        match (&*method, serde_json::from_value::<Params>(params)) {
            _ if self.phase != Phase::Running => return Ok(()),
            ("initialized", _) if self.editor_can("/workspace/didChangeWatchedFiles/dynamicRegistration") => {
                let watchers = json!({"watchers": [{"globPattern": "**/*.{ron,sql,md,csv}"}]});
                let watch =
                    json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": watchers});
                return self.ask("client/registerCapability", json!({"registrations": [watch]}));
            }
            ("textDocument/didChange", Ok(Params { text_document, mut content_changes, .. })) => {
                let Some(change) = content_changes.pop() else { return Ok(()) };
                self.edited.insert(text_document.uri.clone());
                let file = self.workspace.documents.set(text_document.uri, text_document.version, change.text);
                self.workspace.edited(&file);
                self.needs_refresh = true;
                return Ok(());
            }
            ("textDocument/didOpen", Ok(Params { text_document: opened, .. })) => {
                self.edited.insert(opened.uri.clone());
                self.workspace.documents.set(opened.uri, opened.version, opened.text.unwrap_or_default());
            }
            ("textDocument/didClose", Ok(params)) => self.workspace.documents.close(&params.text_document.uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return Ok(()),
        }
        self.workspace.forget_disk();
        (self.needs_refresh, self.needs_proof) = (true, true);
        Ok(())
    }

    fn refresh(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.needs_refresh) {
            return Ok(());
        }
        // A fault of ours is logged, and the next edit starts afresh.
        let _ = catch_unwind(AssertUnwindSafe(|| self.workspace.refresh()));
        self.publish()?;
        if std::mem::take(&mut self.needs_proof) {
            for open in self.workspace.workflows.values_mut() {
                if let (Ok(workflow), Proof::NotAsked) = (&open.project.loaded, &open.proof) {
                    let _ = self.prover.send(Arc::downgrade(workflow));
                    open.proof = Proof::Running;
                }
            }
        }
        // An edit in one file voids the verdicts that are shown in another.
        let has_verdicts = self.workspace.workflows.values().all(|open| matches!(open.proof, Proof::Done(_)));
        if std::mem::replace(&mut self.has_verdicts, has_verdicts) && !has_verdicts {
            self.refresh_hints()?;
        }
        Ok(())
    }

    fn refresh_hints(&mut self) -> io::Result<()> {
        if self.editor_can("/workspace/inlayHint/refreshSupport") {
            self.ask("workspace/inlayHint/refresh", Value::Null)?;
        }
        Ok(())
    }

    fn proved(&mut self, workflow: &Arc<Workflow>, findings: Findings) -> io::Result<()> {
        self.refresh()?;
        let mut all = self.workspace.workflows.values_mut();
        let same = all.find(|open| open.project.loaded.as_ref().is_ok_and(|it| Arc::ptr_eq(it, workflow)));
        let Some(open) = same.filter(|_| self.phase == Phase::Running) else { return Ok(()) };
        open.proof = Proof::Done(findings);
        self.has_verdicts = true;
        self.publish()?;
        self.refresh_hints()
    }

    fn publish(&mut self) -> io::Result<()> {
        let all = diagnostics::all(&self.workspace);
        let mut uris = std::mem::take(&mut self.edited);
        let changed = all.keys().chain(self.published.keys()).filter(|uri| all.get(*uri) != self.published.get(*uri));
        uris.extend(changed.cloned());
        for uri in uris {
            let mut params = json!({"uri": uri, "diagnostics": all.get(&uri).map_or(&[][..], Vec::as_slice)});
            if let Some(document) = self.workspace.documents.get(&FileId::of(&path_of(&uri))) {
                params["version"] = document.version.into();
            }
            send(Notification { method: "textDocument/publishDiagnostics".into(), params })?;
        }
        self.published = all;
        Ok(())
    }

    fn requested(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let answer = match (&self.phase, &*method) {
            (Phase::New, "initialize") => Ok(self.initialize(&params)),
            (Phase::New, _) => Err((ErrorCode::ServerNotInitialized, "`initialize` comes first".into())),
            (Phase::ShutDown, _) => Err((ErrorCode::InvalidRequest, "the server is shutting down".into())),
            (Phase::Running, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running, _) => {
                if method == "textDocument/rename" {
                    // It changes files that are not open, and that may have changed unseen.
                    self.workspace.forget_disk();
                    self.needs_refresh = true;
                }
                self.refresh()?;
                let answer = catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
                answer.unwrap_or_else(|_| Err((ErrorCode::InternalError, "wf has a fault; see its log".into())))
            }
        };
        send(match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err((code, message)) => Response::new_err(id, code as i32, message),
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let listed = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        self.workspace.folders = listed.chain([&params["rootUri"]]).filter_map(Value::as_str).map(path_of).collect();
        self.workspace.folders.dedup();
        (self.phase, self.capabilities) = (Phase::Running, params["capabilities"].clone());
        json!({"capabilities": capabilities(), "serverInfo": {"name": "wf", "version": env!("CARGO_PKG_VERSION")}})
    }

    fn answer(&self, method: &str, params: Value) -> Answer {
        let unknown = || (ErrorCode::MethodNotFound, format!("wf does not serve `{method}`"));
        let method = method.strip_prefix("textDocument/").ok_or_else(unknown)?;
        let params: Params = serde_json::from_value(params).map_err(|it| (ErrorCode::InvalidParams, it.to_string()))?;
        let refused = |reason| (ErrorCode::RequestFailed, reason);
        let id = FileId::of(&path_of(&params.text_document.uri));
        let Some(open) = self.workspace.workflow_of(&id) else { return Ok(Value::Null) };
        let project = &open.project;
        let Some((name, file)) = project.file(&id) else { return Ok(Value::Null) };
        let offset = file.text.offset(params.position.unwrap_or_default());
        Ok(match method {
            "completion" => completion::at(open, &self.workspace.documents, file, offset),
            "hover" => hover::at(project, name, &file.text, offset),
            "definition" => navigation::definition(project, name, offset),
            "references" => {
                navigation::references(project, name, offset, params.context.unwrap_or_default().include_declaration)
            }
            "documentSymbol" => navigation::outline(project, name, &file.text),
            "formatting" => self.workspace.documents.get(&id).map_or(Value::Null, formatting::edits),
            "inlayHint" => match &open.proof {
                Proof::Done(findings) => findings.hints(name, &file.text, params.range),
                Proof::NotAsked | Proof::Running => json!([]),
            },
            "prepareRename" => json!(file.text.range(&rename::target(project, name, offset).map_err(refused)?.range)),
            "rename" => {
                let (target, new) = (rename::target(project, name, offset).map_err(refused)?, params.new_name);
                let renamed = rename::plan(&self.workspace, project, &target.symbol, &new.unwrap_or_default());
                let renamed = renamed.map_err(refused)?;
                if let Some(message) = rename::left_to_do(project, &target.symbol) {
                    let params = json!({"type": 3, "message": message});
                    let _ = send(Notification { method: "window/showMessage".into(), params });
                }
                let has_versions = self.editor_can("/workspace/workspaceEdit/documentChanges");
                rename::workspace_edit(project, &self.workspace.documents, &renamed, has_versions)
            }
            _ => return Err(unknown()),
        })
    }
}
