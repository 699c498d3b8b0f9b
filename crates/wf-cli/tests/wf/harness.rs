//! A scratch folder to run `wf` in, and a `wf run --json` to talk to.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

/// Only so that a hang fails the test instead of stalling the run.
const PATIENCE: Duration = Duration::from_secs(180);

/// A path from the root of the repository.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A working directory, whose data folder is the default `.wf`.
pub(crate) struct Deployment {
    pub(crate) folder: TempDir,
    /// `--store`, for every command.
    pub(crate) store: Option<String>,
}

impl Deployment {
    pub(crate) fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), store: None }
    }

    /// `wf` with the lexical reader, and with none of the caller's own settings.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wf"));
        let is_ours = |name: &str| {
            ["WF_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_", "OTEL_", "TRACE"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.envs(self.store.iter().map(|url| ("WF_STORE", url)));
        command.current_dir(self.folder.path()).env("WF_MODEL", "lexical").stdin(Stdio::null());
        command
    }

    /// Starts `wf run FILE --json ARGS`.
    pub(crate) fn lines(&self, file: impl AsRef<Path>, args: &[&str]) -> Lines {
        Lines::spawn(self.command().arg("run").arg(file.as_ref()).arg("--json").args(args))
    }
}

/// Killed with SIGKILL when dropped.
pub(crate) struct Lines {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: Receiver<String>,
}

impl Lines {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, stdout)) = (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { stdin: child.stdin.take(), child, stdout }
    }

    pub(crate) fn write(&mut self, line: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub(crate) fn read(&mut self) -> Value {
        serde_json::from_str(&self.stdout.recv_timeout(PATIENCE).expect("wf gave no line")).unwrap()
    }

    pub(crate) fn send(&mut self, input: Value) -> Value {
        self.write(input.to_string());
        self.read()
    }

    /// Ends the input, and checks that `wf` exits with 0 and has nothing more to say.
    pub(crate) fn finish(mut self) {
        self.stdin = None;
        assert_eq!(self.stdout.recv_timeout(PATIENCE), Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
