//! What a reader makes of a message. Nothing in it is believed until it has been verified.

use wf_engine::{Command, Comparison, Doubt, Fills, Repair, Take};
use wf_lang::{Json, Name};

/// The acts of one message, in its order.
#[derive(Clone, Debug, Default)]
pub struct Proposal(pub Vec<Act>);

#[derive(Clone, Debug)]
pub enum Act {
    Start(Request),
    /// Answers or corrections, for the task at hand.
    Give(Vec<Given>),
    /// The slot's answer is wrong, and there is no other yet.
    RuleOut(Name),
    Choose {
        slot: Name,
        /// Their keys.
        options: Vec<Json>,
        edit: Edit,
        quote: String,
    },
    /// The message is about this slot, and gives it no value for sure.
    Doubt {
        slot: Name,
        why: Doubt,
    },
    /// It may be a request for one of these flows.
    Unsure {
        flows: Vec<Name>,
        values: Vec<Given>,
    },
    /// The user does not want the task at this place among the menu's.
    Drop(usize),
    /// At a `Confirm` this only means that the reader has no objection.
    Yes,
    No,
    Topic(Name),
    Ask(Inquiry),
    Search(Vec<Wish>),
    Label(Name),
    Why(Name),
    Repair(Repair),
    /// A sentence to begin the reply with.
    Acknowledge(String),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub flow: Name,
    pub values: Vec<Given>,
    pub when: When,
    /// It is apart from any task of this flow that is open, or has just ended.
    pub is_another: bool,
    pub quote: String,
}

/// How a request stands to the running task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// The user turns away from that task.
    Now,
    /// The user will come back to it.
    Aside,
    Afterwards,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Set,
    Add,
    Remove,
}

#[derive(Clone, Debug)]
pub struct Given {
    pub slot: Name,
    pub claim: Claim,
}

#[derive(Clone, Debug)]
pub enum Claim {
    /// A value as a model writes it, and the user's words for it.
    Quoted { value: String, quote: String },
    /// A value in its slot's JSON, which stands somewhere in the conversation.
    Parsed(Json),
    /// The slot is a record, and is given anew. Its other fields are not those of the `base`.
    Anew,
}

/// A question to a view.
#[derive(Clone, Debug)]
pub struct Inquiry {
    pub view: Name,
    pub values: Vec<Given>,
    pub conditions: Vec<Condition>,
    pub take: Take,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub field: Name,
    pub test: Comparison,
    pub values: Vec<String>,
    pub quote: String,
}

/// What the user wants of one field of a catalogue.
#[derive(Clone, Debug)]
pub struct Wish {
    /// A field, or `rank`.
    pub field: Name,
    /// One of the field's words, a criterion as a workflow would declare it, or a ranking's name.
    pub wanted: String,
    pub quote: String,
}

impl Proposal {
    /// The local reader puts its findings together as commands.
    pub(crate) fn of_commands(commands: Vec<Command>, when: When) -> Self {
        let given =
            |slot, value: Json| Given { slot, claim: if value.is_null() { Claim::Anew } else { Claim::Parsed(value) } };
        let values = |fill: Fills| fill.into_iter().map(|(slot, value)| given(slot, value)).collect();
        let act = |command| match command {
            Command::Start { flow, fill, another, .. } => Some(Act::Start(Request {
                flow,
                values: values(fill),
                when,
                is_another: another,
                quote: String::new(),
            })),
            Command::Fill { slot, value: Json::Null } => Some(Act::RuleOut(slot)),
            Command::Fill { slot, value } => Some(Act::Give(vec![given(slot, value)])),
            Command::Clarify { flows, fill } => Some(Act::Unsure { flows, values: values(fill) }),
            Command::Doubt { slot, why } => Some(Act::Doubt { slot, why }),
            Command::Drop(place) => Some(Act::Drop(place)),
            Command::Label(name) => Some(Act::Label(name)),
            Command::Topic(name) => Some(Act::Topic(name)),
            Command::Why(slot) => Some(Act::Why(slot)),
            Command::Repair(repair) => Some(Act::Repair(repair)),
            Command::Leave | Command::Again { .. } | Command::Query(_) | Command::TakenAs { .. } | Command::Text(_) => {
                None
            }
        };
        Self(commands.into_iter().filter_map(act).collect())
    }
}
