//! A tool that is a program: the arguments as JSON on stdin, and the result as JSON on stdout.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use wf_engine::Outcome;
use wf_lang::{Program, read_json};

use crate::answer::Attempt;
use crate::arguments::Arguments;
use crate::process::{self, Process, last_words};
use crate::{MAX_RESULT_BYTES, late};

const MAX_AT_ONCE: usize = 32;
/// `EX_DATAERR` and `EX_TEMPFAIL` of sysexits.h. No crash exits with them, as it may with 1.
const REFUSED: i32 = 65;
const NO_EFFECT: i32 = 75;

pub(crate) struct Commands(Semaphore);

impl Default for Commands {
    fn default() -> Self {
        Self(Semaphore::new(MAX_AT_ONCE))
    }
}

async fn output(pipe: impl AsyncRead + Unpin) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match pipe.take(MAX_RESULT_BYTES as u64 + 1).read_to_end(&mut bytes).await.map_err(|it| it.to_string())? {
        ..=MAX_RESULT_BYTES => Ok(bytes),
        _ => Err(format!("the program wrote more than {} MiB", MAX_RESULT_BYTES >> 20)),
    }
}

async fn converse(process: Process, attempt: Attempt<'_>) -> Result<Outcome, String> {
    let Process { group, mut child, mut stdin, stdout, stderr } = process;
    let args =
        serde_json::to_string(&Arguments(attempt.tool, &attempt.call.args)).map_err(|error| error.to_string())?;
    // A program need not read its input.
    let send = async move { Ok(stdin.write_all(format!("{args}\n").as_bytes()).await.ok()) };
    let end = async {
        let status = child.wait().await.map_err(|error| error.to_string());
        // What it left running would keep the pipes open.
        group.kill();
        status
    };
    let (_, status, stdout, stderr) = tokio::try_join!(send, end, output(stdout), output(stderr))?;
    let cause = |what: &str| format!("{what}{}", last_words(&stderr));
    let stdout = wf_lang::without_bom(&stdout);
    Ok(match status.code() {
        Some(0) if attempt.tool.returns.is_none() => ignored_output(stdout, attempt),
        Some(0) => crate::parsed(stdout, attempt),
        Some(REFUSED) => Outcome::Refused(cause("the program refused")),
        Some(NO_EFFECT) => Outcome::Failed(cause("the program could not do it now")),
        Some(code) => Outcome::Lost(cause(&format!("the program exited with {code}"))),
        None => Outcome::Lost(cause("the program was killed")),
    })
}

/// With no result to give, a program may print anything. Its verdict is then all of that, or the last line.
fn ignored_output(stdout: &[u8], attempt: Attempt<'_>) -> Outcome {
    let text = String::from_utf8_lossy(stdout);
    let last = text.lines().rfind(|it| !it.trim().is_empty()).unwrap_or_default();
    attempt.answered(read_json(&*text).or_else(|_| read_json(last)).unwrap_or_else(|_| last.into()))
}

impl Commands {
    pub(crate) async fn call(&self, program: &Program, attempt: Attempt<'_>) -> Outcome {
        let (call, home, limit) = (attempt.call, attempt.workflow.home.as_deref(), crate::timeout(attempt.tool));
        let Ok(_turn) = timeout(limit, self.0.acquire()).await else {
            return Outcome::Failed(format!("{MAX_AT_ONCE} other programs are still running"));
        };
        let started = process::command(program, home).and_then(|mut command| {
            command.envs(call.key.iter().map(|key| ("WF_IDEMPOTENCY_KEY", key)));
            command.envs(wf_trace::fields_to_pass_on().map(|(name, value)| (name.to_ascii_uppercase(), value)));
            process::start(command)
        });
        match started {
            Ok(process) => timeout(limit, converse(process, attempt))
                .await
                .unwrap_or_else(|_| Err(late(limit)))
                .unwrap_or_else(Outcome::Lost),
            Err(cause) => Outcome::Failed(cause),
        }
    }
}
