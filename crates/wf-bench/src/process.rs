//! The `wf` binary itself: how soon it answers, with an empty journal and with a million sessions waiting.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Failure;
use crate::measure::{millis, peak_mib_of, percentile};

const STARTS: usize = 11;
const CONFIRM: &str = "Refund $49.90 for order W1000001";

/// `wf run workflows/refund.ron --json`, which is killed when it is dropped.
struct Running {
    child: Child,
    input: Option<BufWriter<ChildStdin>>,
    output: BufReader<ChildStdout>,
}

fn expect(output: &mut BufReader<ChildStdout>, reply: &str) -> Result<(), Failure> {
    let mut line = String::new();
    output.read_line(&mut line)?;
    if line.contains(reply) { Ok(()) } else { Err(format!("expected {reply:?}, got {line:?}").into()) }
}

impl Running {
    fn start(data: &Path) -> Result<Self, Failure> {
        let wf = std::env::current_exe()?.with_file_name("wf");
        let mut command = Command::new(&wf);
        command
            .args(["run", "workflows/refund.ron", "--json", "--data"])
            .arg(data)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| format!("{}: {error}; build it with `cargo build --release`", wf.display()))?;
        let (input, output) = (child.stdin.take().map(BufWriter::new), child.stdout.take().ok_or("it has no stdout")?);
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    /// Gives it with the time from its start to the reply.
    fn answering(data: &Path, input: Value, reply: &str) -> Result<(Self, Duration), Failure> {
        let (began, mut running) = (Instant::now(), Self::start(data)?);
        running.send_all([input].into_iter(), reply)?;
        Ok((running, began.elapsed()))
    }

    fn send_all(
        &mut self,
        mut inputs: impl ExactSizeIterator<Item = Value> + Send,
        reply: &str,
    ) -> Result<(), Failure> {
        let (count, input) = (inputs.len(), self.input.as_mut().ok_or("it has no stdin")?);
        std::thread::scope(|scope| {
            scope.spawn(|| inputs.try_for_each(|it| writeln!(input, "{it}")).and_then(|()| input.flush()));
            // Or the writer would wait for ever.
            (0..count).try_for_each(|_| expect(&mut self.output, reply)).inspect_err(|_| _ = self.child.kill())
        })
    }

    fn stop(mut self) -> Result<(), Failure> {
        self.input = None;
        if self.child.wait()?.success() { Ok(()) } else { Err("wf failed".into()) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(crate) fn start(data: &Path) -> Result<Value, Failure> {
    let mut result = json!({"benchmark": "start"});
    let (typed, text) = (
        json!({"session": "s", "start": "refund"}),
        json!({"session": "s", "text": "I'd really like to send these back"}),
    );
    for (name, input, reply) in
        [("typed_ms", typed, "order number"), ("embedded_ms", text, r#""readers":["embedded"]"#)]
    {
        let times =
            (0..STARTS).map(|run| Ok(Running::answering(&data.join(format!("{name}{run}")), input.clone(), reply)?.1));
        result[name] = percentile(&mut times.collect::<Result<Vec<_>, Failure>>()?, 50).into();
    }
    Ok(result)
}

pub(crate) fn waiting(data: &Path, sessions: usize) -> Result<Value, Failure> {
    // Spread over the whole journal, as random ids are.
    let name = |index: usize| format!("{:016x}", (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let answer = |index| json!({"session": name(index), "fill": {"order_id": "W1000001", "email": "ana@example.com", "reason": "damaged"}});
    let (mut running, began) = (Running::start(data)?, Instant::now());
    running.send_all((0..sessions).map(|index| json!({"session": name(index), "start": "refund"})), "order number")?;
    let (filling, filling_mib) = (began.elapsed(), peak_mib_of(running.child.id()));
    running.stop()?;
    let (mut running, clean) = Running::answering(data, answer(0), CONFIRM)?;
    running.send_all((1..sessions).step_by(20).map(answer), CONFIRM)?;
    let busy_mib = peak_mib_of(running.child.id());
    drop(running);
    let (running, killed) = Running::answering(data, answer(2), CONFIRM)?;
    Ok(json!({
        "benchmark": "waiting",
        "sessions": sessions,
        "filling_s": filling.as_secs(),
        "filling_peak_mib": filling_mib,
        "restart_ms": millis(clean),
        "answering_peak_mib": busy_mib,
        "after_kill_ms": millis(killed),
        "after_kill_peak_mib": peak_mib_of(running.child.id()),
        "journal_mib": std::fs::metadata(data.join(wf_runtime::JOURNAL_FILE))?.len() >> 20,
    }))
}
