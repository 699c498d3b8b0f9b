//! A workflow's texts in another language.

mod gaps;

use indexmap::IndexMap;

use crate::syntax::{Table, Text};
use crate::{Action, Language, Name, Span, Variant, Workflow};

pub use gaps::Gap;
pub(crate) use gaps::Originals;

#[derive(Debug)]
pub(crate) struct Translation {
    pub(crate) language: Language,
    /// By the [`key`] of the original, so that a text which is changed loses its old translation.
    pub(crate) texts: IndexMap<String, (Span, Text)>,
    /// By type and value: the label, and then other ways to say it.
    pub(crate) values: IndexMap<Name, IndexMap<Name, Listed>>,
    /// By the name of a flow, an `faq` entry or a label.
    pub(crate) examples: IndexMap<Name, Listed>,
    pub(crate) called: IndexMap<Name, Listed>,
    pub(crate) phrases: Table<Text>,
    pub(crate) words: Table<Vec<Text>>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct Listed {
    pub(crate) span: Span,
    pub(crate) texts: Vec<String>,
}

/// The same for a text however its lines are wrapped.
pub(crate) fn key(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The original's words stay behind them, for a user who mixes the two languages.
pub(crate) fn put_first(listed: Option<&Listed>, own: &mut Vec<String>) {
    own.splice(..0, listed.into_iter().flat_map(|it| it.texts.iter().cloned()));
}

impl Translation {
    /// Where the original is copied, and its translation.
    pub(crate) fn entry(&self, original: &str) -> Option<&(Span, Text)> {
        self.texts.get(&key(original))
    }

    /// A blank one is yet to be written.
    pub(crate) fn text(&self, original: &str) -> Option<&Text> {
        self.entry(original).map(|(_, text)| text).filter(|it| !it.trim().is_empty())
    }

    pub(crate) fn translate_values(&self, of: &str, variants: &mut [Variant]) {
        for variant in variants {
            let listed = self.values.get(of).and_then(|values| values.get(&variant.name));
            variant.translated = listed.and_then(|it| it.texts.first().cloned());
            put_first(listed, &mut variant.examples);
        }
    }

    /// All that is no template, and that compiling does not depend on.
    pub(crate) fn translate_plain_texts(&self, workflow: &mut Workflow) {
        let translate = |text: &mut String| {
            if let Some(translated) = self.text(text) {
                text.clone_from(&translated.value);
            }
        };
        for flow in workflow.flows.values_mut() {
            translate(&mut flow.about);
            put_first(self.examples.get(&flow.name), &mut flow.examples);
            for state in &mut flow.states {
                if let Action::Listen(listen) = &mut state.action {
                    listen.labels.iter_mut().for_each(|it| put_first(self.examples.get(&it.name), &mut it.examples));
                }
            }
        }
        for (name, topic) in &mut workflow.topics {
            translate(&mut topic.answer);
            translate(&mut topic.source);
            put_first(self.examples.get(name), &mut topic.questions);
        }
        workflow.views.values_mut().for_each(|view| translate(&mut view.called));
    }
}
