//! What an LLM is asked for each purpose, and what is made of its answer.

mod claims;
mod compose;
mod extract;
mod grounding;
mod mask;
mod message;
mod slots;
mod typed;

pub(crate) use compose::Composing;
pub(crate) use extract::Extracting;
pub(crate) use mask::is_sensitive;
pub(crate) use message::Understanding;
pub(crate) use slots::{is_stated, labels};

use crate::llm::clip;

const MAX_EXAMPLE_CHARS: usize = 120;

/// A name as a field or a value of a schema: in lower case, and unlike those that are taken.
pub(crate) fn key<'a>(name: &str, taken: impl Iterator<Item = &'a String> + Clone) -> String {
    let lower = name.to_lowercase();
    let plain: String = lower.chars().take(56).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let numbered = (2..).map(|number| format!("{plain}_{number}"));
    std::iter::once(plain.clone()).chain(numbered).find(|it| taken.clone().all(|other| other != it)).unwrap_or_default()
}

/// Things by the keys that a reader knows them by.
pub(crate) struct Keyed<T>(pub(crate) Vec<(String, T)>);

impl<T> Keyed<T> {
    pub(crate) fn new<N: AsRef<str>>(all: impl IntoIterator<Item = (N, T)>) -> Self {
        let mut keyed = Self(Vec::new());
        all.into_iter().for_each(|(name, it)| keyed.add(name.as_ref(), it));
        keyed
    }

    pub(crate) fn add(&mut self, name: &str, it: T) {
        self.0.push((key(name, self.0.iter().map(|it| &it.0)), it));
    }

    /// A model may write the name that the key was made of.
    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        let wanted = key(name, std::iter::empty());
        self.0.iter().find(|it| it.0 == wanted).map(|it| &it.1)
    }

    fn key_of(&self, is_it: impl Fn(&T) -> bool) -> Option<&str> {
        self.0.iter().find(|it| is_it(&it.1)).map(|it| &*it.0)
    }

    fn keys(&self) -> Vec<String> {
        self.0.iter().map(|it| it.0.clone()).collect()
    }
}

/// Up to `most` examples from across a list, to follow a description.
pub(crate) fn examples(all: &[String], most: usize) -> String {
    let spread = all.iter().step_by((all.len() / most.max(1)).max(1)).take(most);
    let quoted: Vec<String> = spread.map(|it| format!("{:?}", clip(it, MAX_EXAMPLE_CHARS))).collect();
    if quoted.is_empty() { String::new() } else { format!(" (as in {})", quoted.join(", ")) }
}
