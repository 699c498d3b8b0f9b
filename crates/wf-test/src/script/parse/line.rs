//! One line: a keyword, and what follows its colon.

use wf_engine::{Event, Operation, Outcome};
use wf_lang::Json;

use super::parts::{COMMANDS, part, reading};
use super::values::{call, fields, json, name_then, variant, written};
use crate::script::clock::{parse_date, parse_wait};
use crate::script::text::{excerpt, folded, unquoted};
use crate::script::tree::{
    Answer, CallPattern, Decision, Expectation, Extent, Given, Input, Meanwhile, Part, RULES_ONLY, Which, Written,
};

pub(super) enum Line {
    Test(String),
    RulesOnly,
    Tool(CallPattern),
    Answer { is_further: bool, answer: Answer },
    Input(Input),
    Detail(Detail),
    Expectation(Expectation),
}

/// A line that belongs to the input above it.
pub(super) enum Detail {
    Part(Part),
    Request(Which),
    Reading(Vec<Part>),
    Meanwhile(Meanwhile),
    InterruptedAfter(usize),
}

/// What a keyword takes after its colon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Nothing,
    Text,
    MaybeText,
    /// These may go on over several lines.
    Values,
    MaybeValues,
}

const ANSWERS: [(&str, Takes); 6] = [
    ("returns", Takes::Values),
    ("returns ill-typed", Takes::Values),
    ("refuses", Takes::MaybeText),
    ("fails", Takes::MaybeText),
    ("loses the answer", Takes::MaybeText),
    ("stays unknown", Takes::MaybeText),
];

const OTHERS: [(&str, Takes); 42] = [
    ("test", Takes::Text),
    (RULES_ONLY, Takes::Nothing),
    ("tool", Takes::Values),
    ("user", Takes::Text),
    ("facts", Takes::Values),
    ("date", Takes::Text),
    ("wait", Takes::Text),
    ("operator finds it done", Takes::MaybeValues),
    ("operator finds it not done", Takes::Nothing),
    ("signal", Takes::Values),
    ("person says", Takes::Text),
    ("person hands back", Takes::Nothing),
    ("person hands back with new tries", Takes::Nothing),
    ("event", Takes::Values),
    ("and facts", Takes::Values),
    ("and after turn", Takes::Text),
    ("and sent during turn", Takes::Text),
    ("and from", Takes::Text),
    ("and language", Takes::Text),
    ("and request", Takes::Values),
    ("read as", Takes::Values),
    ("meanwhile", Takes::Values),
    ("interrupted after", Takes::Text),
    ("wf", Takes::Text),
    ("wf says nothing", Takes::Nothing),
    ("wf mentions", Takes::Text),
    ("wf does not mention", Takes::Text),
    ("wf never mentions", Takes::Text),
    ("wf shows", Takes::Values),
    ("wf offers", Takes::Text),
    ("at", Takes::Text),
    ("expects", Takes::Text),
    ("slots", Takes::Values),
    ("called", Takes::Values),
    ("not called", Takes::Values),
    ("never called", Takes::Values),
    ("ended", Takes::Text),
    ("result", Takes::Values),
    ("handed off", Takes::MaybeText),
    ("denied", Takes::Text),
    ("fault", Takes::Text),
    ("input refused", Takes::MaybeText),
];

/// The keyword in lower case, and the value.
pub(super) fn split(line: &str) -> (String, &str) {
    let (head, value) = line.split_once(':').unwrap_or((line, ""));
    (folded(head).to_lowercase(), value.trim())
}

/// The role and the verdict of a line such as `supervisor approves`.
fn verdict(keyword: &str) -> Option<(&str, bool)> {
    let (role, verb) = keyword.rsplit_once(' ').filter(|_| !keyword.contains(['=', '"', ',']))?;
    matches!(verb, "approves" | "rejects").then_some((role, verb == "approves"))
}

/// `None` if it is no keyword.
pub(super) fn takes(keyword: &str) -> Option<Takes> {
    let among = |table: &[(&str, Takes)], keyword: &str| table.iter().find(|it| it.0 == keyword).map(|it| it.1);
    match keyword.strip_prefix("and ").unwrap_or(keyword) {
        "cancel" => Some(Takes::Nothing),
        "start" | "start another" | "fill" | "command" => Some(Takes::Values),
        command if COMMANDS.contains(&command) => Some(Takes::Text),
        _ => among(&OTHERS, keyword)
            .or_else(|| among(&ANSWERS, keyword.strip_prefix("then ").unwrap_or(keyword)))
            .or_else(|| verdict(keyword).map(|_| Takes::Nothing)),
    }
}

fn no_keyword(keyword: &str) -> String {
    let known = OTHERS.iter().chain(&ANSWERS).map(|it| it.0).chain(COMMANDS).chain(["supervisor approves"]);
    let begins = |it: &&str| keyword.strip_prefix(*it).is_some_and(|rest| rest.starts_with(' '));
    let help = wf_lang::suggest(keyword, known.clone())
        .filter(|it| it.starts_with("did you mean"))
        .or_else(|| known.filter(begins).max_by_key(|it| it.len()).map(|it| format!("did you mean `{it}:`?")))
        .unwrap_or("a line begins with a keyword such as `test:`, `user:` or `wf:`, or with `#` for a comment".into());
    format!("unknown keyword `{}`: {help}", excerpt(keyword))
}

pub(super) fn line(keyword: &str, value: &str) -> Result<Line, String> {
    match (takes(keyword).ok_or_else(|| no_keyword(keyword))?, value) {
        (Takes::Text | Takes::Values, "") => return Err(format!("something has to follow `{keyword}:`")),
        (Takes::Nothing, value) if !value.is_empty() => {
            return Err(format!("`{}` stands alone on its line", excerpt(keyword)));
        }
        _ => {}
    }
    let further = keyword.strip_prefix("then ");
    if let Some(answer) = answer(further.unwrap_or(keyword), value)? {
        return Ok(Line::Answer { is_further: further.is_some(), answer });
    }
    if let Some(expectation) = expectation(keyword, value)? {
        return Ok(Line::Expectation(expectation));
    }
    let operator = |decision| Line::Input(Input::Operator(decision, None));
    let person = |operation| Line::Input(Input::Event(Event::Operation { operation, by: "script".into(), note: None }));
    if let Some((role, approve)) = verdict(keyword) {
        return Ok(operator(Decision::Approval { role: role.to_owned(), approve }));
    }
    Ok(match keyword {
        "test" => Line::Test(unquoted(value)),
        RULES_ONLY => Line::RulesOnly,
        "tool" => Line::Tool(call(value)?),
        "user" => Line::Input(Input::Message(unquoted(value), vec![])),
        "date" => Line::Input(Input::Date(parse_date(value)?)),
        "wait" => Line::Input(Input::Wait(parse_wait(value)?)),
        "signal" => {
            let (name, payload) = name_then(value, "with")?;
            Line::Input(Input::Signal(name.into(), payload.map(written).transpose()?))
        }
        "person says" => person(Operation::Reply(unquoted(value))),
        "person hands back" => person(Operation::HandBack { reset_counters: false }),
        "person hands back with new tries" => person(Operation::HandBack { reset_counters: true }),
        "event" => match json(value)? {
            Event::Open { .. }
            | Event::Reading(_)
            | Event::Outcome(_)
            | Event::Reserve { .. }
            | Event::Attempt(_)
            | Event::Slowed { .. }
            | Event::Copied { .. }
            | Event::Throttled { .. } => {
                return Err("a test opens its own session, and takes readings and outcomes from other lines".into());
            }
            event => Line::Input(Input::Event(event)),
        },
        "operator finds it done" if value.is_empty() => operator(Decision::Done(Written::One(Given::Json(Json::Null)))),
        "operator finds it done" => operator(Decision::Done(written(value)?)),
        "operator finds it not done" => operator(Decision::NotDone),
        "and request" => {
            Line::Detail(Detail::Request(value.parse().map(Which::Number).or_else(|_| call(value).map(Which::About))?))
        }
        "read as" => Line::Detail(Detail::Reading(reading(value)?)),
        "meanwhile" => Line::Detail(Detail::Meanwhile(json(value)?)),
        "interrupted after" => Line::Detail(Detail::InterruptedAfter(
            value.parse().map_err(|_| "`interrupted after:` takes the number of readings and outcomes")?,
        )),
        _ => match keyword.strip_prefix("and ") {
            Some(keyword) => Line::Detail(Detail::Part(part(keyword, value)?)),
            None if matches!(keyword, "text" | "spent") => {
                return Err(format!("`{keyword}` belongs in a `read as:` line"));
            }
            None => Line::Input(Input::Typed(vec![part(keyword, value)?])),
        },
    })
}

fn answer(keyword: &str, value: &str) -> Result<Option<Answer>, String> {
    let cause = || if value.is_empty() { format!("the stub {keyword}") } else { unquoted(value) };
    Ok(Some(match keyword {
        "returns" => Answer::Returns(written(value)?),
        "returns ill-typed" => Answer::IllTyped(written(value)?),
        "refuses" => Answer::Other(Outcome::Refused(cause())),
        "fails" => Answer::Other(Outcome::Failed(cause())),
        "stays unknown" => Answer::Other(Outcome::Unknown(cause())),
        "loses the answer" => Answer::Other(Outcome::Lost(cause())),
        _ => return Ok(None),
    }))
}

fn expectation(keyword: &str, value: &str) -> Result<Option<Expectation>, String> {
    let words = || Some(unquoted(value)).filter(|it| !folded(it).is_empty()).ok_or("every reply holds an empty text");
    Ok(Some(match keyword {
        "wf" => Expectation::Says(unquoted(value)),
        "wf says nothing" => Expectation::SaysNothing,
        "wf mentions" => Expectation::Mentions(words()?),
        "wf does not mention" => Expectation::DoesNotMention(words()?, Extent::Exchange),
        "wf never mentions" => Expectation::DoesNotMention(words()?, Extent::Test),
        "wf shows" => Expectation::Shows(written(value)?),
        "wf offers" => Expectation::Offers(unquoted(value)),
        "at" => Expectation::At(unquoted(value)),
        "expects" => {
            let (kind, slot) = value.split_once(' ').map_or((value, None), |it| (it.0, Some(it.1.trim().to_owned())));
            Expectation::Expects(variant(kind)?, slot)
        }
        "slots" => Expectation::Slots(Some(fields(value)?).filter(|it| !it.is_empty()).ok_or("name a slot")?),
        "called" => Expectation::Called(call(value)?),
        "not called" => Expectation::NotCalled(call(value)?, Extent::Exchange),
        "never called" => Expectation::NotCalled(call(value)?, Extent::Test),
        "ended" => {
            let (flow, outcome) = name_then(value, "as")?;
            Expectation::Ended { flow, outcome: outcome.map(unquoted) }
        }
        "result" => Expectation::Result(written(value)?),
        "handed off" => Expectation::HandedOff(unquoted(value)),
        "denied" => {
            let (target, ground) = name_then(value, "by")?;
            Expectation::Denied { target, ground: ground.map(unquoted) }
        }
        "fault" => Expectation::Fault(words()?),
        "input refused" => Expectation::InputRefused(unquoted(value)),
        _ => return Ok(None),
    }))
}
