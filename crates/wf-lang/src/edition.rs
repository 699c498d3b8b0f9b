//! An edition is a workflow in another language: the same files, compiled again with that language's words.
//! It has the same graph, rules and hash, so a session can change its language at any turn.

use std::sync::OnceLock;

use crate::{Language, Locale, Style, Value, Workflow};

/// Each is compiled when it is first needed.
pub(crate) type Editions = Vec<(Language, OnceLock<Option<Box<Workflow>>>)>;

impl Workflow {
    /// The language of this edition, without a region.
    pub fn language(&self) -> Language {
        self.language.map_or(Language::ENGLISH, Language::primary)
    }

    pub fn is_english(&self) -> bool {
        self.language() == Language::ENGLISH
    }

    /// The edition for a session that has asked for this language. For one that it lacks, that is the workflow itself.
    pub fn edition(&self, asked: Option<Language>) -> &Workflow {
        let found = asked.and_then(|asked| self.editions.iter().find(|it| it.0 == asked.primary()));
        let Some((language, edition)) = found else { return self };
        edition
            .get_or_init(|| crate::compile::edition(self, *language, None).ok().map(Box::new))
            .as_deref()
            .unwrap_or(self)
    }

    /// The editions that have a translation, and are so the likeliest to be asked for.
    pub fn translated_editions(&self) -> impl Iterator<Item = &Workflow> {
        self.translations.iter().map(|it| self.edition(Some(it.language)))
    }

    /// How such a session's values are printed.
    pub fn style(&self, asked: Option<Language>) -> Style {
        let edition = self.edition(asked);
        let spoken = asked.filter(|it| it.primary() == edition.language()).or(edition.language);
        Style {
            currency: self.currency,
            language: spoken.map(|it| it.within(edition.locale.filter(|_| edition.is_original()))),
        }
    }

    /// How such a session's user writes numbers and dates.
    pub fn locale_for(&self, asked: Option<Language>) -> Option<Locale> {
        let edition = self.edition(asked);
        match asked.filter(|it| it.primary() == edition.language() && it.has_region()) {
            Some(asked) => asked.locale(),
            None => edition.locale,
        }
    }

    /// Each way in which a single value may be printed to such a session, for masking it.
    pub fn printed_forms(&self, value: &Value, asked: Option<Language>) -> Vec<String> {
        let mut forms = vec![value.display(self.currency)];
        let style = self.style(asked);
        let Some(language) = style.language else { return forms };
        forms.push(value.print(style));
        if let Value::Text(name) = value {
            let translations = self.translations.iter().filter(|it| it.language == language.primary());
            let labels = translations.flat_map(|it| it.values.values()).filter_map(|it| it.get(name)?.texts.first());
            forms.extend(labels.cloned());
        }
        forms
    }

    fn is_original(&self) -> bool {
        !self.editions.is_empty()
    }
}
