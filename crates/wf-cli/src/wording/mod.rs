//! `wf wording`: the built-in phrases and words, each with what it is for.

mod phrases;
mod words;

use std::fmt::Write;

use wf_lang::{Phrase, Word, built_in_wording};

use crate::{Stop, args, print};

pub(crate) fn wording(args: &args::Wording) -> Result<(), Stop> {
    let (all, language) = (built_in_wording(), args.language.primary());
    let Some(wording) = all.iter().find(|it| it.language == language) else {
        let known = all.iter().map(|it| it.language.to_string()).collect::<Vec<_>>().join(", ");
        return Err(Stop::Failed(format!(
            "wf has no wording in `{language}`, only in {known}; translate what `wf wording` prints"
        )));
    };
    let mut file = format!(
        "// What wf says, and the words that it listens for, in `{language}`.\n\
         // Copy only the entries that you change into your workflow or translation. Each replaces the whole default.\n\
         Workflow(phrases: {{\n"
    );
    for (phrase, text) in Phrase::ALL.iter().filter_map(|it| Some((*it, wording.phrases.get(it)?))) {
        let _ = writeln!(file, "// {}{}", phrases::said(phrase), variables(phrase));
        let _ = writeln!(file, "{}: {},", quoted(phrase.key()), quoted(text));
    }
    file += "},\n\nwords: {\n";
    for (word, list) in Word::ALL.iter().filter_map(|it| Some((*it, wording.words.get(it)?))) {
        let list: Vec<_> = list.iter().map(|it| quoted(it)).collect();
        let _ = writeln!(file, "// {}\n{}: [{}],", words::meaning(word), quoted(word.key()), list.join(", "));
    }
    print::file(wf_format::format(&(file + "})"))?.as_bytes())
}

fn variables(phrase: Phrase) -> String {
    let one = |name: &&str| if Phrase::is_list(name) { format!("{name} (a list)") } else { (*name).to_owned() };
    let all: Vec<_> = phrase.params().iter().map(one).collect();
    if all.is_empty() { String::new() } else { format!(" Variables: {}.", all.join(", ")) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
