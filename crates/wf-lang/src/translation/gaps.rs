//! What a translation lacks, what it has that the workflow no longer does, and a file to fill in.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::{Listed, Translation, key};
use crate::{Action, Caller, Language, Name, Phrase, Span, Word, Workflow};

/// What compiling found to translate.
#[derive(Debug, Default)]
pub(crate) struct Originals {
    pub(crate) templates: Vec<(String, Span)>,
    pub(crate) enums: Vec<(Name, Vec<Name>)>,
    /// The phrases that the workflow words itself.
    pub(crate) phrases: Vec<Name>,
}

/// A fault of a translation that leaves the workflow able to run.
pub struct Gap {
    pub language: Language,
    pub span: Span,
    pub message: String,
    pub help: String,
}

/// The keys that a whole translation has.
struct Wanted {
    /// By [`key`].
    texts: IndexMap<String, String>,
    values: IndexMap<Name, Vec<Name>>,
    examples: IndexSet<Name>,
    called: IndexSet<Name>,
}

impl Wanted {
    fn of(workflow: &Workflow) -> Self {
        let flows = || workflow.flows.values();
        let offered = || flows().filter(|it| it.callers.contains(&Caller::User));
        let mut templates: Vec<_> = workflow.originals.templates.iter().collect();
        templates.sort_by_key(|(_, span)| workflow.sources.find(*span).map(|(file, range)| (file, range.start)));
        let texts = (offered().map(|it| &it.about))
            .chain(templates.into_iter().map(|(text, _)| text))
            .chain(workflow.topics.values().flat_map(|it| [&it.answer, &it.source]))
            .chain(workflow.views.values().filter(|it| it.flow.is_some()).map(|it| &it.called));
        let labels = flows().flat_map(|it| &it.states).flat_map(|state| match &state.action {
            Action::Listen(listen) => &listen.labels[..],
            _ => &[],
        });
        let routes = offered().map(|it| &it.name).chain(workflow.topics.keys());
        Self {
            texts: texts.map(|it| (key(it), it.clone())).collect(),
            values: workflow.originals.enums.iter().cloned().collect(),
            examples: routes.chain(labels.map(|it| &it.name)).cloned().collect(),
            called: flows().flat_map(|it| it.slots.keys()).cloned().collect(),
        }
    }
}

fn is_given(lists: Option<&IndexMap<Name, Listed>>, name: &str) -> bool {
    lists.and_then(|it| it.get(name)).is_some_and(|it| !it.texts.is_empty())
}

fn quoted(text: &str) -> String {
    ron::to_string(text).unwrap_or_default().replace("\\'", "'")
}

fn list_line(indent: &str, name: &str, listed: Option<&Listed>) -> String {
    let texts: Vec<_> = listed.into_iter().flat_map(|it| &it.texts).map(|it| quoted(it)).collect();
    format!("{indent}{}: [{}],\n", quoted(name), texts.join(", "))
}

impl Workflow {
    /// The phrases and words that neither wf nor this translation has in its language.
    fn unworded(&self, translation: &Translation) -> Vec<String> {
        let has_phrase = |name: &str| translation.phrases.0.iter().any(|(key, _)| **key == *name);
        let mut wanted: Vec<&str> = self.originals.phrases.iter().map(|it| &**it).collect();
        let mut lists = vec![];
        if crate::compile::built_in_languages().all(|it| it != translation.language) {
            wanted = Phrase::ALL.iter().map(|it| it.key()).collect();
            lists.extend([Word::Yes, Word::No].map(Word::key));
            lists.retain(|name| translation.words.0.iter().all(|(key, _)| **key != **name));
        }
        let phrases = wanted.into_iter().filter(|it| !has_phrase(it)).map(|it| format!("the phrase `{it}`"));
        lists.into_iter().map(|it| format!("the words `{it}`")).chain(phrases).collect()
    }

    pub fn translation_gaps(&self) -> Vec<Gap> {
        let (wanted, mut gaps) = (Wanted::of(self), Vec::new());
        for translation in &self.translations {
            let Translation { language, texts, values, examples, called, span, .. } = &**translation;
            let mut add = |span: Span, message: String, help: String| {
                gaps.push(Gap { language: *language, span, message, help });
            };
            let mend = format!("`wf translate FILE {language}` prints this file with a place for each");

            let mut missing: Vec<String> = Vec::new();
            missing.extend(wanted.texts.keys().filter(|it| translation.text(it).is_none()).map(|it| quoted(it)));
            for (name, all) in &wanted.values {
                let lacking = all.iter().filter(|it| !is_given(values.get(name), it));
                missing.extend(lacking.map(|it| format!("the value `{it}` of `{name}`")));
            }
            let lacking = wanted.examples.iter().filter(|it| !is_given(Some(examples), it));
            missing.extend(lacking.map(|it| format!("examples for `{it}`")));
            let lacking = wanted.called.iter().filter(|it| !is_given(Some(called), it));
            missing.extend(lacking.map(|it| format!("what `{it}` is called")));
            missing.extend(self.unworded(translation));
            if let Some((first, rest)) = missing.split_first() {
                let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
                add(*span, format!("this translation lacks {first}{more}"), mend);
            }

            // Any flow's `about` may be said, though only those that users start have to be translated.
            let is_used = |text: &String| {
                wanted.texts.contains_key(text) || self.flows.values().any(|it| key(&it.about) == *text)
            };
            for (_, (span, _)) in texts.iter().filter(|(original, _)| !is_used(original)) {
                let help = "if it has been changed, put the new text here and translate it again";
                add(*span, "the workflow shows no such text".into(), help.into());
            }
            let is_value =
                |of: &Name, name: &Name| wanted.values.get(of).map_or(&**of == "Weekday", |all| all.contains(name));
            let unknown = (examples.iter().filter(|(name, _)| !wanted.examples.contains(*name)))
                .chain(called.iter().filter(|(name, _)| !wanted.called.contains(*name)))
                .chain(values.iter().flat_map(|(of, all)| all.iter().filter(move |(name, _)| !is_value(of, name))));
            for (name, listed) in unknown {
                add(listed.span, format!("the workflow has no such `{name}`"), "rename or remove it".into());
            }
        }
        gaps
    }

    /// The text of a translation: all that the workflow's own has for this language, and a blank for all that it lacks.
    pub fn translation_form(&self, language: Language) -> String {
        let (wanted, language) = (Wanted::of(self), language.primary());
        let known = self.translations.iter().find(|it| it.language == language);
        let mut form = format!("Translation(\n    language: \"{language}\",\n    texts: {{\n");
        // One whose original has changed is still the best start for the new one.
        let stale = known.iter().flat_map(|it| it.texts.keys()).filter(|it| !wanted.texts.contains_key(*it));
        for original in wanted.texts.keys().chain(stale) {
            let translated = known.and_then(|it| it.text(original)).map_or("", |it| &it.value);
            let _ = writeln!(form, "        {}:\n            {},", quoted(original), quoted(translated));
        }
        form += "    },\n    values: {\n";
        let mut values = wanted.values;
        for (name, given) in known.iter().flat_map(|it| &it.values) {
            values.entry(name.clone()).or_insert_with(|| given.keys().cloned().collect());
        }
        for (name, all) in &values {
            let given = known.and_then(|it| it.values.get(name));
            let line = |value: &Name| list_line("            ", value, given.and_then(|it| it.get(value)));
            let _ =
                writeln!(form, "        {}: {{\n{}        }},", quoted(name), all.iter().map(line).collect::<String>());
        }
        form += "    },\n";
        let sections = [
            ("examples", wanted.examples, known.map(|it| &it.examples)),
            ("called", wanted.called, known.map(|it| &it.called)),
        ];
        for (section, mut names, given) in sections {
            names.extend(given.into_iter().flat_map(IndexMap::keys).cloned());
            let line = |name: &Name| list_line("        ", name, given.and_then(|it| it.get(name)));
            let _ = writeln!(form, "    {section}: {{\n{}    }},", names.iter().map(line).collect::<String>());
        }
        if let Some(Translation { phrases, words, .. }) = known.map(|it| &**it) {
            let entries = [
                ("phrases", phrases.0.iter().map(|(key, it)| (key, it.span)).collect::<Vec<_>>()),
                ("words", words.0.iter().map(|(key, it)| (key, it.span)).collect()),
            ];
            for (section, entries) in entries.into_iter().filter(|it| !it.1.is_empty()) {
                let _ = writeln!(form, "    {section}: {{");
                for (key, span) in entries {
                    let source =
                        self.sources.find(span).map_or("", |(file, range)| &self.sources.files[file].text[range]);
                    let _ = writeln!(form, "        {}: {source},", quoted(key));
                }
                form += "    },\n";
            }
        }
        form + ")"
    }
}
