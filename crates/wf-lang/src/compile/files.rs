//! Reading the root file and all that it names.

use std::sync::Arc;

use crate::FORMAT;
use crate::diagnostic::{Problem, Report};
use crate::source::{self, Hashing, MAX_FILE_BYTES, RESERVED, SourceFile, Sources};
use crate::syntax::{self, File, Preamble, Span, Text, layout, mend};

const MAX_FILES: usize = 256;
/// Syntax errors that are reported for one file. Each costs another parse.
const MAX_SYNTAX_ERRORS: usize = 8;

pub(super) struct Files<'a> {
    pub(super) sources: Sources,
    read: &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
    /// Those of a stored workflow, with the built-in wording that it was loaded with.
    stored: Option<&'a Sources>,
    /// False if some file did not parse, so that what the workflow seems to lack may be in it.
    pub(super) is_whole: bool,
}

impl<'a> Files<'a> {
    pub(super) fn new(read: &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>, stored: Option<&'a Sources>) -> Self {
        let hashing = stored.map_or(Hashing::AnyLayout, |it| it.hashing);
        Self { sources: Sources { files: Vec::new(), hashing }, read, stored, is_whole: true }
    }

    /// Where to report what the root file lacks.
    pub(super) fn top(&self) -> Span {
        let text = self.sources.files.first().map_or("", |file| &file.text);
        let start = text.find("Workflow(").map(|at| &text[at..at + "Workflow".len()]);
        Span::of(start.unwrap_or(&text[..0]))
    }

    /// The root file with its includes merged in. `None` if a file could not be read, when any further error
    /// could be an echo of that one.
    pub(super) fn gather(&mut self, root: &str, bytes: &[u8], report: &mut Report) -> Option<File> {
        let text = self.add(root, bytes, report)?;
        let mut found = Report::default();
        let mut file = self.parse(&text, &mut found);
        let preamble = || syntax::parse::<Preamble>(&text).ok().map(|it| it.format);
        let format =
            if self.is_whole { file.format.take() } else { layout::too_deep(&text).is_none().then(preamble).flatten() };
        match format.map(|it| (it.parsed, it.span)) {
            Some((Ok(format), span)) if format > FORMAT => {
                let message = format!("this file has format {format}, and this wf reads format {FORMAT}");
                report.add(Problem::new(span, message).help("upgrade wf"));
                return None;
            }
            Some((Ok(0), span)) => report.error(span, "there is no format 0"),
            Some((Err(problem), _)) => report.add(problem),
            None if self.is_whole => report.add(
                Problem::new(self.top(), "the workflow does not say its format")
                    .help(format!("add `format: {FORMAT}`")),
            ),
            _ => {}
        }
        report.adopt(found);
        let includes = std::mem::take(&mut file.include);
        self.include(includes, &mut vec![root.to_owned()], &mut file, report).then_some(file)
    }

    /// As much of a file as can be parsed: without each declaration that has a syntax error, or else only its includes.
    fn parse(&mut self, original: &Arc<str>, report: &mut Report) -> File {
        let (mut text, index) = (original.clone(), self.sources.find(Span::of(original)).map_or(0, |it| it.0));
        for _ in 0..MAX_SYNTAX_ERRORS {
            let problem = match parse(&text) {
                Ok(file) => return file,
                Err(problem) => problem,
            };
            let at = problem.span().range_in(&text).map_or(0, |range| range.start);
            let lost = layout::too_deep(&text).is_none().then(|| mend::unclosed(&text, at)).flatten();
            let declaration = mend::declaration_at(&text, at).filter(|_| lost.is_none());
            let names = layout::quoted_names(declaration.clone().map_or(&text, |range| &text[range]));
            report.add(lost.unwrap_or(problem).hiding(names));
            let Some(declaration) = declaration else { break };
            text = mend::blanked(&text, declaration).into();
            self.sources.files[index].mended.push(text.clone());
        }
        self.is_whole = false;
        report.add(Problem::reported().hiding(layout::quoted_names(original)));
        let list = mend::include_list(original).filter(|list| layout::too_deep(list).is_none());
        File { include: list.and_then(|list| syntax::parse(list).ok()).unwrap_or_default(), ..File::default() }
    }

    fn include(&mut self, includes: Vec<Text>, chain: &mut Vec<String>, into: &mut File, report: &mut Report) -> bool {
        let mut whole = true;
        for named in includes {
            let path = self.path_of(&named);
            if let Some(path) = path.as_ref().filter(|path| chain.contains(path)) {
                let cycle = format!("{} includes {path}", chain.join(" includes "));
                report.add(Problem::new(named.span, format!("include cycle: {cycle}")).help("remove this include"));
                continue;
            }
            // Two files may include a third, which counts once.
            if path.as_ref().is_some_and(|path| self.sources.get(path).is_some()) {
                continue;
            }
            let Some(mut part) = self.ron(&named, report).map(|text| self.parse(&text, report)) else {
                whole = false;
                continue;
            };
            chain.push(path.unwrap_or_default());
            whole &= self.include(std::mem::take(&mut part.include), chain, into, report);
            chain.pop();
            merge(part, into, report);
        }
        whole
    }

    fn path_of(&self, named: &Text) -> Option<String> {
        let (from, _) = self.sources.find(named.span)?;
        source::resolve(&self.sources.files[from].path, named)
    }

    /// The text of a file that a workflow names, which becomes a part of its version.
    pub(super) fn text(&mut self, named: &Text, report: &mut Report) -> Option<Arc<str>> {
        let mut fail = |message: String| {
            report.error(named.span, message);
            None
        };
        let Some(path) = self.path_of(named) else {
            return fail(format!("`{}` is not a path relative to this file", &**named));
        };
        if source::is_built_in(&path) {
            return fail(format!("the name `{path}` is reserved"));
        }
        if let Some(known) = self.sources.get(&path) {
            return Some(known.text.clone());
        }
        if self.sources.files.len() >= MAX_FILES {
            return fail(format!("the workflow names more than {MAX_FILES} files"));
        }
        match (self.read)(&path) {
            Ok(bytes) => self.add(&path, &bytes, report),
            Err(cause) => fail(format!("cannot read `{path}`: {cause}")),
        }
    }

    /// As [`Self::text`], for a workflow or a translation.
    pub(super) fn ron(&mut self, named: &Text, report: &mut Report) -> Option<Arc<str>> {
        let text = self.text(named, report)?;
        let (index, _) = self.sources.find(Span::of(&text))?;
        self.sources.files[index].is_ron = true;
        Some(text)
    }

    pub(super) fn add(&mut self, path: &str, bytes: &[u8], report: &mut Report) -> Option<Arc<str>> {
        let too_large = bytes.len() > MAX_FILE_BYTES;
        let crate::FileText { text, damaged_at } = crate::FileText::decode(if too_large { b" " } else { bytes });
        let text = Arc::<str>::from(text);
        let file = SourceFile { path: path.to_owned(), text: text.clone(), mended: Vec::new(), is_ron: false };
        self.sources.files.push(file);
        // UTF-16 can grow as it is decoded, and it is the decoded text that is stored and loaded again.
        if too_large || text.len() > MAX_FILE_BYTES {
            report.error(Span::of(&text), format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20));
        } else if let Some(unreadable) = damaged_at.map(|at| &text[at..text.ceil_char_boundary(at + 1)]) {
            report.add(Problem::new(Span::of(unreadable), "this file is not UTF-8 text").help("save it as UTF-8"));
        } else {
            return Some(text);
        }
        None
    }

    /// Makes a built-in file a part of the version. A stored version keeps the text that it was first loaded with, or none.
    pub(super) fn built_in(&mut self, name: &str, current: &str, report: &mut Report) -> Option<Arc<str>> {
        let path = format!("{RESERVED}{name}");
        let text = match self.stored {
            Some(stored) => &stored.get(&path)?.text,
            None => current,
        };
        self.add(&path, text.as_bytes(), report)
    }
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Problem> {
    match layout::too_deep(text) {
        Some(bracket) => {
            Err(Problem::new(Span::of(bracket), format!("brackets are nested more than {} deep", layout::MAX_NESTING)))
        }
        None => syntax::parse(text),
    }
}

fn merge(part: File, into: &mut File, report: &mut Report) {
    let texts = [
        ("name", part.name),
        ("hint", part.hint),
        ("currency", part.currency),
        ("time_zone", part.time_zone),
        ("locale", part.locale),
        ("language", part.language),
    ];
    let settings = texts.map(|(setting, text)| (setting, text.map(|it| it.span))).into_iter().chain([
        ("format", part.format.map(|it| it.span)),
        ("limits", part.limits.map(|it| it.span)),
        ("fallback", part.fallback.map(|it| it.span)),
        ("models", part.models.map(|it| it.span)),
        ("budgets", part.budgets.map(|it| it.span)),
    ]);
    for (setting, span) in settings.filter_map(|(setting, span)| Some((setting, span?))) {
        report.add(
            Problem::new(span, format!("an included file cannot set `{setting}`")).help("move it to the root file"),
        );
    }
    into.translations.extend(part.translations);
    into.types.0.extend(part.types.0);
    into.define.0.extend(part.define.0);
    into.schedules.0.extend(part.schedules.0);
    into.databases.0.extend(part.databases.0);
    into.catalogues.0.extend(part.catalogues.0);
    into.services.0.extend(part.services.0);
    into.servers.0.extend(part.servers.0);
    into.folders.0.extend(part.folders.0);
    into.memories.0.extend(part.memories.0);
    into.tools.0.extend(part.tools.0);
    into.agents.0.extend(part.agents.0);
    into.session.0.extend(part.session.0);
    into.signals.0.extend(part.signals.0);
    into.flows.0.extend(part.flows.0);
    into.views.0.extend(part.views.0);
    into.rules.extend(part.rules);
    into.faq.0.extend(part.faq.0);
    into.documents.extend(part.documents);
    into.phrases.0.extend(part.phrases.0);
    into.words.0.extend(part.words.0);
}
