//! A program in a process group of its own, which does not outlive its use or the worker.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use wf_lang::Program;

use crate::environment::expand;

/// It leads the group, and waits on a pipe that only the worker holds. So it also ends the group after a `kill -9`.
const GUARD: [&str; 2] = ["-c", "read _; kill -s KILL 0"];

/// Kills every process in it when dropped.
pub(crate) struct Group {
    id: Pid,
    /// While it is not reaped, no other group can get the id.
    _guard: Child,
}

impl Group {
    fn new() -> Result<Self, String> {
        let mut guard = Command::new("/bin/sh");
        guard
            .args(GUARD)
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let guard = guard.spawn().map_err(|error| format!("/bin/sh cannot be started: {error}"))?;
        Ok(Self { id: Pid::from_raw(guard.id().ok_or("/bin/sh has ended")?.cast_signed()), _guard: guard })
    }

    pub(crate) fn kill(&self) {
        // An error only says that none is left.
        let _ = killpg(self.id, Signal::SIGKILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) struct Process {
    pub(crate) group: Group,
    pub(crate) child: Child,
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

fn locate(name: &str, search: &str, home: &Path) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let folders = if name.contains('/') { vec!["."] } else { search.split(':').filter(|it| !it.is_empty()).collect() };
    folders.into_iter().map(|folder| home.join(folder).join(name)).find(is_program)
}

/// It runs in `home`. Of the worker's environment it gets only `PATH`.
pub(crate) fn command(program: &Program, home: Option<&Path>) -> Result<Command, String> {
    let (home, mut words) = (home.unwrap_or(Path::new(".")), program.run.iter().map(expand));
    let mut variables = vec![("PATH", std::env::var("PATH").unwrap_or_else(|_| "/usr/bin:/bin".into()))];
    for (name, value) in &program.env {
        variables.retain(|it| it.0 != name);
        variables.push((name, expand(value)?));
    }
    let (name, search) = (words.next().ok_or("it names no program")??, variables.iter().find(|it| it.0 == "PATH"));
    let found = locate(&name, search.map_or("", |it| &it.1), home);
    let mut command = Command::new(found.ok_or_else(|| format!("there is no program `{name}` that can be run"))?);
    command.args(words.collect::<Result<Vec<_>, _>>()?).env_clear().envs(variables).current_dir(home);
    Ok(command)
}

pub(crate) fn start(mut command: Command) -> Result<Process, String> {
    let group = Group::new()?;
    command.process_group(group.id.as_raw()).kill_on_drop(true);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| format!("the program cannot be started: {error}"))?;
    match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
        (Some(stdin), Some(stdout), Some(stderr)) => Ok(Process { group, child, stdin, stdout, stderr }),
        _ => Err("the program has no pipes".into()),
    }
}

/// The last line that says something, which is where most programs put their error.
pub(crate) fn last_words(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    text.lines().rfind(|it| !it.trim().is_empty()).map(|it| format!(": {}", it.trim())).unwrap_or_default()
}
