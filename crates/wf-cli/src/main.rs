//! The `wf` command. Results go to stdout, logs to stderr.

mod args;
mod check;
mod control;
mod eval;
mod fmt;
mod github;
mod graph;
mod ingest;
mod init;
mod junit;
mod link;
mod logs;
mod models;
mod openapi;
mod operate;
mod print;
mod replace;
mod run;
mod test;
mod traces;
mod translate;
mod wording;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use wf_lang::{Files, LoadFailure};
use wf_runtime::Workflow;

use args::{Cli, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why a command did not exit with 0.
enum Stop {
    /// Exit 1. The command has printed what it found.
    Finding,
    /// Exit 2: it could not run.
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

fn main() -> ExitCode {
    let Cli { command, log, log_format } = Cli::parse();
    keep_quiet_about_damaged_pages();
    // Where stdout is a conversation, a line for each turn would be noise.
    let is_service = matches!(&command, Command::Run(run) if run.mode() == run::Mode::Service);
    logs::start(log.unwrap_or(if is_service { Level::INFO } else { Level::WARN }), log_format);
    let result = tokio::runtime::Runtime::new().map_err(Stop::from).and_then(|runtime| {
        let export = traces::Export::start(&command, runtime.handle())?;
        let result = runtime.block_on(dispatch(command));
        export.flush();
        // A thread may still be waiting for a line of stdin.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Finding) => ExitCode::from(1),
        Err(Stop::Failed(message)) => {
            print::err(&format!("error: {}", print::plain(&message)));
            ExitCode::from(2)
        }
    }
}

/// redb panics on some damaged pages. The store catches that and gives an error that names the file.
fn keep_quiet_about_damaged_pages() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("/redb-")) {
            report(panic);
        }
    }));
}

async fn dispatch(command: Command) -> Result<(), Stop> {
    // With a handler, a write past the limit on a file's size fails as on a full disk, and does not kill the process.
    let _file_size_limit = signal(SignalKind::from_raw(nix::libc::SIGXFSZ))?;
    match command {
        Command::Run(args) => run::run(*args).await,
        Command::Init(args) => init::init(&args),
        Command::Tools(args) => openapi::tools(&args),
        Command::Completions { shell } => {
            // Not straight to stdout: the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wf", &mut script);
            print::out(&String::from_utf8_lossy(&script));
            Ok(())
        }
        Command::Fmt(args) => fmt::fmt(&args),
        Command::Wording(args) => wording::wording(&args),
        Command::Check(args) => check::check(&args),
        Command::Test(args) => test::test(&args),
        Command::Eval(args) => eval::eval(&args).await,
        Command::Graph(args) => graph::graph(&args),
        Command::Translate(args) => translate::translate(&args),
        // The protocol asks for 1 if the editor leaves without a shutdown.
        Command::Lsp { stdio: _ } => wf_lsp::serve()?.then_some(()).ok_or(Stop::Finding),
        Command::Ingest(args) => ingest::ingest(&args),
        Command::Inspector(args) => operate::read::inspector(args).await,
        Command::Sessions(args) => operate::read::sessions(args).await,
        Command::Show(args) => operate::read::show(args).await,
        Command::Why(args) => operate::read::why(args).await,
        Command::Replay(args) => operate::replay::replay(args).await,
        Command::Fork(args) => operate::act::fork(args).await,
        Command::Approve(args) => operate::act::approve(args).await,
        Command::Resolve(args) => operate::act::resolve(args).await,
        Command::Signal(args) => operate::act::signal(args).await,
        Command::Reply(args) => operate::act::reply(args).await,
        Command::HandBack(args) => operate::act::hand_back(args).await,
        Command::Restart(args) => operate::tasks::order(args, "restart", "Restarted").await,
        Command::Cancel(args) => operate::tasks::order(args, "cancel", "Cancelled").await,
        Command::Export(args) => operate::data::export(args).await,
        Command::Import(args) => operate::data::import(args).await,
        Command::Erase(args) => operate::data::erase(args).await,
        Command::Audit(args) => operate::audit::audit(args).await,
        Command::Memory(command) => operate::memory::memory(command).await,
        Command::Backup(args) => operate::backup::backup(args).await,
    }
}

/// For a command whose stdout is not a report: the errors of an invalid workflow go to stderr.
fn load(file: &std::path::Path) -> Result<Workflow, Stop> {
    load_noting(file, &mut Files::default())
}

fn load_noting(file: &std::path::Path, files: &mut Files) -> Result<Workflow, Stop> {
    files.load(file).map_err(|failure| match failure {
        LoadFailure::Invalid(error) => {
            print::err(&error.render(use_colour(&std::io::stderr())));
            Stop::Finding
        }
        unreadable => unreadable.into(),
    })
}

/// Writes a new script. One that exists may hold tests that somebody wrote, so it is never replaced.
fn save_tests(path: &std::path::Path, tests: &[String]) -> Result<(), Stop> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let file = folder.and_then(|()| std::fs::File::create_new(path));
    let written = file.and_then(|mut file| writeln!(file, "{}", tests.join("\n\n")));
    written.map_err(|error| Stop::Failed(format!("cannot save to {}: {error}", path.display())))?;
    print::err(&print::plain(&format!("saved {} to {}", print::count(tests.len(), "test"), path.display())));
    Ok(())
}

fn use_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
