//! A reader's sentence of acknowledgement. It can give the user's words back with sympathy, and can promise nothing.

use wf_lang::Word;
use wf_text::words::{stem, words};

use super::Verifier;
use crate::read::as_read;

const MAX_CHARS: usize = 160;

impl Verifier<'_> {
    pub(super) fn check_sentence(&self, sentence: &str) -> Result<(), &'static str> {
        let body = sentence.strip_suffix(['.', '!']).ok_or("it is no sentence")?;
        // With no comma there is no second clause, as in "Thanks, it is on its way".
        if sentence.chars().count() > MAX_CHARS
            || !body.chars().all(|c| c.is_alphabetic() || " '’-".contains(c))
            || body.contains(" -")
        {
            return Err("it is more than one short clause of plain words");
        }
        let (vocabulary, said) = (&self.lexicon.vocabulary, words(&wf_text::parse::clean(body)));
        let opening =
            vocabulary[Word::Sympathy].openings(&said).max().ok_or("it does not begin with sympathy or thanks")?;
        let (rest, typed) = (vocabulary[Word::Linking].removed_from(&said[opening..]), words(&as_read(self.menu)));
        if !rest.iter().all(|word| typed.iter().any(|it| stem(&it.word) == stem(&word.word))) {
            return Err("it has words that are not the user's");
        }
        let writes = self.menu.workflow.tools.values().filter(|it| it.write.is_some());
        let of_writes = writes.flat_map(|it| words(&it.name.replace('_', " ")));
        let verbs = self.menu.flows.iter().filter_map(|it| words(&it.about).into_iter().next());
        let actions: Vec<String> = of_writes.chain(verbs).map(|it| stem(&it.word)).collect();
        match rest.iter().any(|word| actions.iter().any(|it| it.len() > 2 && word.word.starts_with(it))) {
            true => Err("it names an action"),
            false => Ok(()),
        }
    }
}
