//! A reader that the embedding program supplies. It is believed no more than an LLM.
//!
//! `wf-embed` exports these types, so they can only be added to.

mod asking;

use std::pin::Pin;
use std::sync::Arc;

pub(crate) use asking::Asking;

/// `None` leaves the message to the other readers.
pub type OwnReader = Arc<dyn Fn(Question) -> Pin<Box<dyn Future<Output = Option<Vec<Proposal>>> + Send>> + Send + Sync>;

/// A user's message, and all that a reader may make of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    pub message: String,
    /// The flow that is running.
    pub flow: Option<String>,
    pub intents: Vec<Choice>,
    pub slots: Vec<Slot>,
}

/// An intent, or one of a slot's options.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    pub name: String,
    /// In English, as an LLM would be told.
    pub meaning: String,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slot {
    pub name: String,
    /// The pending question is about it.
    pub is_asked: bool,
    /// Empty if its value is to be found in the message.
    pub options: Vec<Choice>,
}

/// One thing that a message asks for.
#[derive(Clone, Debug)]
pub struct Proposal {
    intent: String,
    values: Vec<Value>,
}

#[derive(Clone, Debug)]
struct Value {
    slot: String,
    option: Option<String>,
    words: String,
}

impl Proposal {
    /// The name of one of the question's intents: a flow in lower case, `answer`, `person` and so on.
    pub fn new(intent: &str) -> Self {
        Self { intent: intent.into(), values: Vec::new() }
    }

    /// The words of the message that give a slot's value. The parsers read them, and drop words that are not there.
    /// A slot that is a list takes several.
    pub fn words(mut self, slot: &str, words: &str) -> Self {
        self.values.push(Value { slot: slot.into(), option: None, words: words.into() });
        self
    }

    /// One of a slot's options, with the words of the message that show it.
    pub fn option(mut self, slot: &str, option: &str, words: &str) -> Self {
        self.values.push(Value { slot: slot.into(), option: Some(option.into()), words: words.into() });
        self
    }
}
