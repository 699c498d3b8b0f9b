//! Reading the files that translate a workflow.

use std::sync::Arc;

use indexmap::IndexMap;

use super::files::{Files, parse};
use super::{entries, strings};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Table, Text};
use crate::translation::{Listed, Translation, key};
use crate::{Language, Name};

pub(super) fn language(tag: &Text, report: &mut Report) -> Option<Language> {
    report.take(tag.parse().map_err(|cause: String| Problem::new(tag.span, cause)))
}

pub(super) fn compile(
    named: &[Text],
    own: Language,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Vec<Arc<Translation>> {
    let mut all: Vec<Arc<Translation>> = Vec::new();
    for path in named {
        let Some(file) = files.ron(path, report).and_then(|text| report.take(parse(&text))) else { continue };
        let Some(translation) = read(file, report) else { continue };
        let (language, span) = (translation.language, translation.span);
        if language != language.primary() {
            let help = format!("write \"{}\"; each session's region decides how its values print", language.primary());
            report.add(Problem::new(span, "a translation is for a language, and not for one region").help(help));
        } else if language == own {
            let help = "if it is written in another, say so in its root file, as in `language: \"es\"`";
            report.add(Problem::new(span, format!("the workflow itself is in `{own}`")).help(help));
        } else if all.iter().any(|it| it.language == language) {
            report.error(span, format!("there is a translation into `{language}` already"));
        } else {
            all.push(Arc::new(translation));
        }
    }
    all
}

fn lists(table: Table<Vec<Text>>, kind: &str, report: &mut Report) -> IndexMap<Name, Listed> {
    let listed = |(name, (key, list)): (Name, (Text, Option<Vec<Text>>))| {
        let mut texts = strings(list.unwrap_or_default());
        texts.retain(|it| !it.trim().is_empty());
        (name, Listed { span: key.span, texts })
    };
    entries(table, kind, report).into_iter().map(listed).collect()
}

fn read(file: syntax::Translation, report: &mut Report) -> Option<Translation> {
    let syntax::Translation { language: tag, texts, values, examples, called, phrases, words } = file;
    let texts = entries(texts, "text", report).into_values();
    let texts = texts.filter_map(|(original, text)| Some((key(&original), (original.span, text?)))).collect();
    let values = entries(values, "type", report).into_iter();
    let values = values.map(|(name, (_, table))| (name, lists(table.unwrap_or_default(), "value", report))).collect();
    Some(Translation {
        texts,
        values,
        examples: lists(examples, "name", report),
        called: lists(called, "slot", report),
        phrases,
        words,
        span: tag.span,
        language: language(&tag, report)?,
    })
}
