//! The chat prompt on a terminal.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor, ExternalPrinter};
use tokio::runtime::Handle;
use wf_engine::Kind;
use wf_runtime::{Code, Input, Origin, Sight, Turn, Worker, random_id};

use crate::args::Run;
use crate::{Stop, print, use_colour};

const COMMANDS: &str = "/new starts another session, /quit or Ctrl-D leaves.";

#[derive(Clone, Default)]
pub(super) struct Screen(Arc<Mutex<Viewing>>);

#[derive(Default)]
struct Viewing {
    session: String,
    /// The latest turn on the screen.
    turn: u64,
    /// Prints above the line that is being edited.
    printer: Option<Box<dyn ExternalPrinter + Send>>,
}

fn dim(text: &str) -> String {
    if use_colour(&std::io::stdout()) { format!("\x1b[2m{text}\x1b[0m") } else { text.to_owned() }
}

fn spoken<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    texts.into_iter().map(|text| format!(" wf> {}\n", print::plain(text).replace('\n', "\n     "))).collect()
}

impl Screen {
    fn viewing(&self) -> MutexGuard<'_, Viewing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn announcer(&self) -> impl Fn(&Turn) + use<> {
        let screen = self.clone();
        move |turn| {
            let mut viewing = screen.viewing();
            if *turn.session == viewing.session
                && viewing.printer.as_mut().is_some_and(|printer| printer.print(spoken(&turn.say)).is_ok())
            {
                viewing.turn = turn.turn;
            }
        }
    }

    pub(super) async fn converse(
        &self,
        worker: &Worker,
        args: &Run,
        workflow: &str,
        addresses: &str,
        signalled: impl Future<Output = ()>,
    ) -> Result<(), Stop> {
        let data = Some(args.data.folder.display().to_string()).filter(|folder| folder != ".wf");
        let chat = Chat {
            screen: self.clone(),
            worker: worker.clone(),
            runtime: Handle::current(),
            workflow: workflow.to_owned(),
            language: args.language,
            data_flag: data.map(|folder| format!(" --data {}", print::shell_word(&folder))).unwrap_or_default()
                + if args.data.store.is_some() { " --store URL" } else { "" },
        };
        let session = args.session.clone();
        let talk = async {
            worker.warm_up().await;
            print::out(&format!(
                "wf {}: {workflow}, data in {}{addresses}",
                env!("CARGO_PKG_VERSION"),
                args.data.folder.display()
            ));
            let hint = worker.workflows().iter().find(|it| *it.name == *workflow).and_then(|it| it.hint.clone());
            hint.into_iter().for_each(|hint| print::out(&print::plain(hint.trim())));
            tokio::task::spawn_blocking(move || chat.run(session)).await?
        };
        let terminal = nix::sys::termios::tcgetattr(std::io::stdin());
        tokio::select! {
            result = talk => result,
            () = signalled => {
                // The editor is still waiting for a key, with the terminal in raw mode.
                let _ = terminal.and_then(|mode| nix::sys::termios::tcsetattr(std::io::stdin(), nix::sys::termios::SetArg::TCSANOW, &mode));
                print::out("\x1b[?2004l");
                Ok(())
            }
        }
    }
}

struct Chat {
    screen: Screen,
    worker: Worker,
    runtime: Handle,
    workflow: String,
    language: Option<wf_lang::Language>,
    /// For the commands that it suggests.
    data_flag: String,
}

impl Chat {
    fn run(&self, session: Option<String>) -> Result<(), Stop> {
        let mut editor = DefaultEditor::with_config(Config::builder().auto_add_history(true).build())?;
        self.screen.viewing().printer = editor.create_external_printer().ok().map(|printer| Box::new(printer) as _);
        self.enter(session)?;
        loop {
            match editor.readline("you> ").as_deref().map(str::trim) {
                Ok("") => {}
                Ok("/new") => self.enter(None)?,
                Ok("/quit" | "/exit") | Err(ReadlineError::Eof | ReadlineError::Interrupted) => break,
                Ok(command) if command.starts_with('/') => print::out(&dim(COMMANDS)),
                Ok(text) => self.send(text),
                Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                    print::err("error: that line is not UTF-8")
                }
                Err(error) => return Err(Stop::Failed(format!("cannot read the terminal: {error}"))),
            }
        }
        let viewing = self.screen.viewing();
        if viewing.turn > 0 {
            print::out(&dim(&format!("To continue, add --session {}", print::shell_word(&viewing.session))));
        }
        Ok(())
    }

    /// Switches to a session. An old one shows what was last said, so that the user knows what they are answering.
    fn enter(&self, session: Option<String>) -> Result<(), Stop> {
        let session = session.map_or_else(|| random_id(4), Ok)?;
        print::out(&dim(&format!("Session {}. {COMMANDS}\n", print::plain(&session))));
        let latest = match self.runtime.block_on(self.worker.history(&session, Sight::Revealed)) {
            Ok(history) => history.turns.into_iter().map(|it| it.turn).rfind(|turn| !turn.say.is_empty()),
            Err(error) if error.code == Code::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let mut viewing = self.screen.viewing();
        (viewing.session, viewing.turn) = (session, latest.as_ref().map_or(0, |turn| turn.turn));
        latest.iter().for_each(|turn| print::out(spoken(&turn.say).trim_end()));
        Ok(())
    }

    fn send(&self, text: &str) {
        let (mut input, viewing) = (Input::text(text), self.screen.viewing());
        (input.after, input.workflow) = (Some(viewing.turn), Some(self.workflow.as_str().into()));
        input.language = self.language;
        let session = viewing.session.clone();
        drop(viewing);
        let turn =
            match self.runtime.block_on(self.worker.send(&session, input, Origin { backend: false, in_step: true })) {
                Ok(turn) => turn,
                Err(error) => return print::err(&format!("error: {}", print::plain(&error.message))),
            };
        self.screen.viewing().turn = turn.turn;
        print::out(spoken(&turn.say).trim_end());
        let (session, data) = (print::shell_word(&session), &self.data_flag);
        let aside = match turn.expects.kind {
            Kind::Approval => format!("To decide it, in another terminal: wf approve {session}{data}"),
            Kind::Operator => format!("To settle it, in another terminal: wf resolve {session}{data} --help"),
            Kind::Person => {
                format!("This session is with a person now, who answers with: wf reply {session} TEXT{data}")
            }
            Kind::Signal => match &turn.expects.signal {
                Some(name) => format!("To send it, in another terminal: wf signal {session} {name} [PAYLOAD]{data}"),
                None => return,
            },
            _ => return,
        };
        print::out(&dim(&format!("     ({aside})")));
    }
}
