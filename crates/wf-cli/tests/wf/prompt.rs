//! The chat prompt, on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use nix::pty::{Winsize, openpty};

use crate::harness::Deployment;
use crate::support::{eventually, refund};

struct Terminal {
    child: Child,
    keyboard: File,
    /// What has been printed and not yet waited for.
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn open(deployment: &Deployment) -> Self {
        let pty = openpty(&Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let mut command = deployment.command();
        command.args(["run", refund(), "--listen", "127.0.0.1:0", "--session", "s"]).env("TERM", "xterm");
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let terminal = Self { child, keyboard: pty.master.into(), screen: Arc::default() };
        let (mut output, screen) = (terminal.keyboard.try_clone().unwrap(), terminal.screen.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                screen.lock().unwrap().extend(&chunk[..length]);
            }
        });
        terminal
    }

    /// Gives what was printed up to the end of `text`.
    #[track_caller]
    fn wait_for(&self, text: &str) -> String {
        eventually(|| {
            let mut screen = self.screen.lock().unwrap();
            let end = screen.windows(text.len()).position(|it| it == text.as_bytes())? + text.len();
            Some(String::from_utf8(screen.drain(..end).collect()).unwrap())
        })
    }

    /// Types a line at the prompt, and gives the reply.
    #[track_caller]
    fn say(&mut self, line: &str) -> String {
        write!(self.keyboard, "{line}\r").unwrap();
        self.wait_for(" wf> ");
        self.wait_for("you> ")
    }

    fn leave(&mut self) {
        self.keyboard.write_all(b"\x04").unwrap();
        self.wait_for("--session s");
        assert!(eventually(|| self.child.try_wait().unwrap()).success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_refund_from_the_banner_to_ctrl_d_and_across_a_restart() {
    let deployment = Deployment::new();
    let mut terminal = Terminal::open(&deployment);
    let banner = terminal.wait_for("you> ");
    assert!(["W1000001", "ana@example.com", "http://127.0.0.1:"].iter().all(|it| banner.contains(it)), "{banner}");
    terminal.say("my headphones arrived broken, I want my money back");
    terminal.say("W1000009\x7f1");
    assert!(terminal.say("ana@example.com").contains("49.90"));
    terminal.leave();
    let mut terminal = Terminal::open(&deployment);
    assert!(terminal.wait_for("you> ").contains("49.90"), "the pending question is shown again");
    assert!(terminal.say("yes").contains("R100001"));
    terminal.leave();
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn an_approval_from_another_shell_appears_at_the_prompt() {
    let deployment = Deployment::new();
    let mut terminal = Terminal::open(&deployment);
    terminal.wait_for("you> ");
    terminal.say("refund W1000005, ben@example.com, it arrived broken");
    assert!(terminal.say("yes").contains("wf approve s"));
    deployment.wf(&["approve", "s"]).ok();
    terminal.wait_for("R100001");
    terminal.leave();
}
