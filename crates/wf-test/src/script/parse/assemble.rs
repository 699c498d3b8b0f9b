//! From lines to tests: what may follow what.

use std::mem::{discriminant, take};
use std::sync::Arc;

use super::line::{Detail, Line};
use crate::script::tree::{Check, Exchange, Expectation, Input, Part, RULES_ONLY, Shared, Stub};
use crate::script::{Script, SyntaxError, Test};

const MAX_TESTS: usize = 1_000;
/// Lines for one input: its details and expectations are compared with each other.
const MAX_LINES_PER_INPUT: usize = 10_000;
/// Each is compared with all that happened in its test.
const MAX_NEVER_LINES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    Stub,
    Input,
    Other,
}

pub(super) struct Assembly {
    shared: Arc<Shared>,
    tests: Vec<Test>,
    /// Those that wait for the next input.
    stubs: Vec<Stub>,
    previous: Previous,
    never_lines: usize,
    /// A line of this test could not be read, so what seems out of place after it may well not be.
    is_broken: bool,
    errors: Vec<SyntaxError>,
}

impl Assembly {
    pub(super) fn new(file: &str) -> Self {
        let shared = Arc::new(Shared { file: file.to_owned(), ..Shared::default() });
        Self {
            shared,
            tests: vec![],
            stubs: vec![],
            previous: Previous::Other,
            never_lines: 0,
            is_broken: false,
            errors: vec![],
        }
    }

    pub(super) fn add_broken(&mut self, line: usize, message: String) {
        self.errors.push(SyntaxError { line, message });
        self.is_broken = true;
    }

    fn misplaced(&mut self, line: usize, message: &str) {
        if !self.is_broken {
            self.errors.push(SyntaxError { line, message: message.to_owned() });
        }
    }

    pub(super) fn add(&mut self, number: usize, source: String, line: Line) {
        if !matches!(line, Line::Answer { .. }) {
            self.end_stub();
        }
        let kind = match line {
            Line::Tool(_) | Line::Answer { .. } => Previous::Stub,
            Line::Input(_) | Line::Detail(_) => Previous::Input,
            _ => Previous::Other,
        };
        if let Err(message) = self.place(number, source, line) {
            self.misplaced(number, &message);
        }
        self.previous = kind;
    }

    pub(super) fn finish(mut self) -> Result<Script, Vec<SyntaxError>> {
        self.end_stub();
        self.end_test();
        if self.tests.is_empty() && self.errors.is_empty() {
            self.misplaced(1, "the file has no test: begin one with `test: NAME`");
        }
        if self.errors.is_empty() { Ok(Script { tests: self.tests }) } else { Err(self.errors) }
    }

    fn end_stub(&mut self) {
        if let Some(stub) = self.stubs.pop_if(|it| it.answers.is_empty()) {
            self.misplaced(
                stub.line,
                "a `tool:` line needs `returns:`, `refuses`, `fails` or `loses the answer` below it",
            );
        }
    }

    fn end_test(&mut self) {
        let stubs = take(&mut self.stubs);
        // It is shared from the first test on.
        match (Arc::get_mut(&mut self.shared), stubs.first()) {
            (Some(shared), _) => shared.stubs = stubs,
            (None, Some(stub)) => {
                self.misplaced(stub.line, "no input follows this stub: put it above the input that needs it");
            }
            (None, None) => {}
        }
        (self.is_broken, self.never_lines) = (false, 0);
    }

    fn begin_test(&mut self, line: usize, name: String) -> Result<(), String> {
        self.end_test();
        if self.tests.len() == MAX_TESTS {
            self.add_broken(line, format!("a file holds at most {MAX_TESTS} tests"));
            return Ok(());
        }
        let namesake = self.tests.iter().find(|it| it.name == name).map(|it| it.line);
        self.tests.push(Test { name, line, shared: self.shared.clone(), is_rules_only: false, exchanges: vec![] });
        namesake.map_or(Ok(()), |line| Err(format!("the test on line {line} has the same name")))
    }

    fn place(&mut self, number: usize, source: String, line: Line) -> Result<(), String> {
        match (line, self.tests.last_mut()) {
            (Line::Test(name), _) => return self.begin_test(number, name),
            (Line::Tool(call), _) => self.stubs.push(Stub { line: number, call, answers: vec![] }),
            (Line::Answer { is_further, answer }, _) => {
                let stub = self.stubs.last_mut().filter(|_| self.previous == Previous::Stub);
                let answers = &mut stub.ok_or("this belongs right below a `tool:` line")?.answers;
                answers.push((number, answer));
                if is_further != (answers.len() > 1) {
                    return Err("a stub's first answer has no `then`, and each further one begins with it".into());
                }
            }
            (Line::Input(Input::Date(date)), None) => {
                if Arc::get_mut(&mut self.shared).and_then(|it| it.date.replace(date)).is_some() {
                    return Err("the file has a date already".into());
                }
            }
            (_, None) => {
                self.misplaced(number, "only stubs and a `date:` can stand above the first `test:` line");
                self.is_broken = true;
            }
            (Line::RulesOnly, Some(test)) if test.exchanges.is_empty() => test.is_rules_only = true,
            (Line::RulesOnly, Some(_)) => return Err("this belongs right below the `test:` line".into()),
            (Line::Input(input), Some(test)) => {
                let follows_interruption = test.exchanges.last().is_some_and(|it| it.interrupted_after.is_some());
                test.exchanges.push(Exchange {
                    stubs: take(&mut self.stubs),
                    line: number,
                    source: vec![source],
                    input,
                    readings: vec![],
                    meanwhile: vec![],
                    interrupted_after: None,
                    checks: vec![],
                });
                if follows_interruption {
                    return Err("no input can follow a turn that was interrupted".into());
                }
            }
            (Line::Detail(detail), Some(test)) => {
                let exchange = test.exchanges.last_mut().filter(|_| self.previous == Previous::Input);
                let exchange = with_room(exchange.ok_or("this belongs right below an input")?)?;
                exchange.source.push(source);
                attach(exchange, detail)?;
            }
            (Line::Expectation(_), Some(test)) if test.is_rules_only => {
                return Err(format!("nothing else is checked where {RULES_ONLY}: make this line a comment"));
            }
            (Line::Expectation(expectation), Some(test)) => {
                let exchange =
                    with_room(test.exchanges.last_mut().ok_or("nothing has happened yet: put an input first")?)?;
                let follows_ending =
                    matches!(exchange.checks.last(), Some(Check { expectation: Expectation::Ended { .. }, .. }));
                if matches!(expectation, Expectation::Result(_)) && !follows_ending {
                    return Err("this belongs right below an `ended:` line".into());
                }
                self.never_lines += usize::from(expectation.is_about_whole_test());
                if self.never_lines > MAX_NEVER_LINES && expectation.is_about_whole_test() {
                    return Err(format!("a test holds at most {MAX_NEVER_LINES} lines with `never`"));
                }
                exchange.checks.push(Check { line: number, source, expectation });
            }
        }
        Ok(())
    }
}

fn with_room(exchange: &mut Exchange) -> Result<&mut Exchange, String> {
    match exchange.source.len() + exchange.checks.len() < MAX_LINES_PER_INPUT {
        true => Ok(exchange),
        false => Err(format!("an input and its expectations take at most {MAX_LINES_PER_INPUT} lines")),
    }
}

fn attach(exchange: &mut Exchange, detail: Detail) -> Result<(), &'static str> {
    match (detail, &mut exchange.input) {
        (Detail::Part(part @ (Part::Facts(_) | Part::After(_) | Part::Language(_))), Input::Message(_, parts))
        | (Detail::Part(part), Input::Typed(parts)) => {
            let is_single = matches!(part, Part::Confirm(_) | Part::After(_) | Part::Facts(_) | Part::Language(_));
            if is_single && parts.iter().any(|it| discriminant(it) == discriminant(&part)) {
                return Err("the input has such a line already");
            }
            parts.push(part);
        }
        (Detail::Part(_), _) => return Err("this can only be added to a typed input, such as `start:` or `fill:`"),
        (Detail::Request(which), Input::Operator(_, request @ None)) => *request = Some(which),
        (Detail::Request(_), _) => return Err("this belongs once below an operator's decision"),
        (Detail::Reading(parts), _) => exchange.readings.push(parts),
        (Detail::Meanwhile(change), _) => exchange.meanwhile.push(change),
        (Detail::InterruptedAfter(count), _) => exchange.interrupted_after = Some(count),
    }
    Ok(())
}
