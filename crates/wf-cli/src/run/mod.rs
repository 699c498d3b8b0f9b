//! `wf run` in its forms: a service, a chat prompt, JSON lines, an MCP server, or one message.

mod lines;
mod mcp;
mod prompt;
mod reload;
mod say;
mod serve;
mod signals;
mod tokens;

use std::io::IsTerminal;

use futures_util::future::OptionFuture;
use tokio::signal::unix::{SignalKind, signal};
use wf_lang::Files;
use wf_runtime::{Builder, Webhook};
use wf_server::ConsentWithin;

use crate::args::Run;
use crate::link::Link;
use crate::{Stop, control, load_noting};
use reload::Watched;
use serve::{Api, Server};
use signals::Signals;

const DEFAULT_ADDRESS: &str = "127.0.0.1:7700";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Service,
    Prompt,
    Lines,
    Mcp,
    Say,
}

impl Run {
    pub(crate) fn mode(&self) -> Mode {
        match (&self.say, self.json) {
            (Some(_), _) => Mode::Say,
            (None, true) => Mode::Lines,
            _ if self.mcp => Mode::Mcp,
            _ if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() => Mode::Prompt,
            _ => Mode::Service,
        }
    }

    fn consent_within(&self) -> ConsentWithin {
        self.consent_within.map(ConsentWithin).unwrap_or_default()
    }
}

pub(crate) async fn run(args: Run) -> Result<(), Stop> {
    let (builder, watched) = configure(&args)?;
    let workflow = addressed(&args, &watched)?;
    control::check_writable(&args.data.folder)?;
    if let Some(text) = &args.say {
        return say::say(&args, builder.without_timers(), &workflow, text).await;
    }
    let mut signals = Signals::listen()?;
    // People send it to make a service reload, which this one does by itself.
    let _hangup = (args.mode() == Mode::Service).then(|| signal(SignalKind::hangup())).transpose()?;
    let (output, screen) = (lines::Output::default(), prompt::Screen::default());
    let builder = match args.mode() {
        Mode::Lines => builder.on_unprompted_turn(output.announcer()),
        Mode::Prompt => builder.on_unprompted_turn(screen.announcer()),
        Mode::Service | Mode::Mcp | Mode::Say => builder,
    };
    let is_on_stdio = matches!(args.mode(), Mode::Lines | Mode::Mcp);
    let api = match args.listen.as_deref().or((!is_on_stdio).then_some(DEFAULT_ADDRESS)) {
        Some(address) => Some(Api::check(address, &args).await?),
        None => None,
    };
    let worker = match Link::start(&args.data, builder).await? {
        Link::Local(worker) => worker,
        Link::Remote(_) => {
            let data = args.data.folder.display();
            return Err(Stop::Failed(format!(
                "the data folder {data} is in use by another worker: stop it, or name another folder with --data"
            )));
        }
    };
    // Before the worker listens, so that it is never said to be ready too early.
    let warming_up = (args.mode() == Mode::Service).then(|| worker.warm_up());
    let server = match Server::start(&worker, &args, api).await {
        Ok(server) => server,
        Err(stop) => {
            worker.stop().await;
            output.flush().await;
            return Err(stop);
        }
    };
    let reloading = (!args.no_reload).then(|| tokio::spawn(reload::watch(worker.clone(), watched)));
    let result = match args.mode() {
        Mode::Lines => output.converse(&worker, args.max_queue as usize, signals.next()).await,
        Mode::Mcp => mcp::serve(&output, &worker, args.consent_within(), &mut signals).await,
        Mode::Prompt => {
            screen.converse(&worker, &args, &workflow, &server.addresses(&worker).await, signals.next()).await
        }
        Mode::Service | Mode::Say => {
            let serving = async {
                OptionFuture::from(warming_up).await;
                std::future::pending().await
            };
            tokio::select! { () = serving => {}, () = signals.next() => {} }
            tracing::info!("stopping");
            Ok(())
        }
    };
    reloading.into_iter().for_each(|task| task.abort());
    let stopping = async {
        server.stop().await;
        worker.stop().await;
        output.flush().await;
    };
    tokio::select! {
        () = stopping => result.and(worker.model_error().map_or(Ok(()), |cause| Err(Stop::Failed(cause.into())))),
        () = signals.repeated() => Err(stopped_early()),
    }
}

fn stopped_early() -> Stop {
    Stop::Failed("stopped with turns in progress; the next worker takes up their writes".into())
}

fn webhook(url: &str) -> Result<Webhook, Stop> {
    let secret = control::token_from("WF_WEBHOOK_SECRET")?;
    let secret = secret.ok_or(Stop::Failed("--webhook needs WF_WEBHOOK_SECRET, to sign its requests with".into()))?;
    Webhook::http(url, &secret).map_err(|cause| Stop::Failed(format!("--webhook: {cause}")))
}

/// The worker to start, and the files of its workflows.
fn configure(args: &Run) -> Result<(Builder, Vec<Watched>), Stop> {
    let mut builder = args
        .data
        .builder()?
        .model(args.reader.model())
        .llms(args.reader.llms())
        .tools_at(args.tools_at.clone())
        .sql_in_store(args.sql_in_store)
        .webhook(args.webhook.as_deref().map(webhook).transpose()?)
        .retention(args.retain)
        .max_queue(args.max_queue as usize)
        .max_session_bytes(args.max_session as usize)
        .max_message_bytes(args.max_message as usize);
    if let Some(start) = args.clock {
        tracing::warn!("the clock is set to {start}, which is only for tests");
        let began = std::time::Instant::now();
        builder = builder.clock(move || start.checked_add(began.elapsed()).unwrap_or(start));
    }
    let mut watched = Vec::new();
    for file in &args.files {
        let mut files = Files::default();
        let workflow = load_noting(file, &mut files)?;
        watched.push(Watched::new(file.clone(), workflow.name.clone(), files));
        builder = builder.workflow(workflow);
    }
    Ok((builder, watched))
}

/// The workflow that a person at the terminal talks to.
fn addressed(args: &Run, workflows: &[Watched]) -> Result<String, Stop> {
    let names: Vec<&str> = workflows.iter().map(Watched::name).collect();
    let wanted = args.workflow.as_deref().or(names.first().copied()).filter(|name| names.contains(name));
    wanted.map(str::to_owned).ok_or_else(|| Stop::Failed(format!("--workflow must be one of: {}", names.join(", "))))
}
