//! The load-time half of two promises: said is not fact, and a write needs informed consent.

use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Iteration, Kind, Origin, Shown};
use crate::syntax::Span;
use crate::{Arguments, Confirm, Consent, Declared, Expr, Name, Party, Tool};

pub(super) fn check_fact(place: &Declared, origin: Origin, what: &str, span: Span, report: &mut Report) {
    if place.fact && origin == Origin::Said {
        let problem = Problem::new(span, format!("{what} takes only a fact, and this is something that was said"));
        report.add(problem.help(
            "look it up with a tool and pass the result, or let the user choose among facts; if it has to be computed \
             from what the user said, drop `fact` and state its value in a rule",
        ));
    }
}

pub(super) fn report_missing(tool: &Tool, state: &str, span: Span, report: &mut Report) {
    let Some(Consent::AnyOf(parties)) = tool.write.as_ref().map(|write| &write.consent) else { return };
    let asking = |party: &Party| match party {
        Party::User => format!("`Confirm(call: \"{state}\", …)`"),
        Party::Role(role) => format!("`Approve(call: \"{state}\", role: \"{role}\", …)`"),
    };
    let states = parties.iter().map(asking).collect::<Vec<_>>().join(" or ");
    let problem = Problem::new(span, format!("a path reaches `{}` without consent to these arguments", tool.name));
    report.add(problem.help(format!("every path needs {states}, with no change to an argument after it")));
}

/// A user agrees to what they were shown, so each argument that their words decided has to be in the question.
pub(super) fn check_shown(confirm: &Confirm, args: &Arguments, origins: &[Origin], checker: &mut Checker<'_>) {
    let Some(say) = confirm.speech.say.as_ref().filter(|say| !say.is_broken()) else { return };
    let shown = say.shown().and(confirm.speech.show.as_ref().map(Expr::shown).unwrap_or_default());
    let question = Question { shown, each: args.each.as_ref(), checker };
    let mut problems = Vec::new();
    for ((name, value), origin) in args.values.iter().zip(origins) {
        if let Some(path) = question.unseen(value, *origin).filter(|_| !confirm.hidden.contains(name)) {
            let path = path.join(".");
            let message = format!("the user is not shown `{path}`, which decides the argument `{name}`");
            let help = format!("put `{{{{ {path} }}}}` in the question, or add `hidden: [\"{name}\"]`");
            problems.push(Problem::new(say.span, message).help(help));
        }
    }
    // An argument that reads the element has answered for the list already.
    let reads_element = args.values.iter().any(|(_, value)| value.names().iter().any(|name| &**name == "it"));
    if let Some(path) = question.each.filter(|_| !reads_element).and_then(|list| question.unseen(list, Origin::Chosen))
    {
        let path = path.join(".");
        let message = format!("the user is not shown `{path}`, which decides how often the call is made");
        problems.push(Problem::new(say.span, message).help(format!("put `{{{{ {path} }}}}` in the question")));
    }
    problems.into_iter().for_each(|problem| checker.report.add(problem));
}

struct Question<'a> {
    shown: Shown,
    each: Option<&'a Expr>,
    checker: &'a Checker<'a>,
}

impl Question<'_> {
    /// Something that the user's words decided, that `value` depends on, and that the question leaves out.
    fn unseen(&self, value: &Expr, origin: Origin) -> Option<Vec<Name>> {
        if origin == Origin::Fact || self.shown.values.contains(&value.to_string()) {
            return None;
        }
        match (value.path(), self.each) {
            (Some(path), Some(list)) if &*path[0] == "it" => match list.path() {
                Some(list) => self.unseen_at([&list, &path[1..]].concat(), origin),
                None => self.unseen(list, origin),
            },
            (Some(path), _) => self.unseen_at(path, origin),
            (None, _) => match &value.kind {
                // `map(lines, x => x.id)` depends on the ids alone.
                Kind::Over(Iteration::Map, list, element, body) if list.path().is_some_and(|it| &*it[0] != "it") => {
                    let list = list.path()?;
                    let parts = body.paths().into_iter().filter(|path| path[0] == *element);
                    let mut parts: Vec<_> = parts.map(|path| [&list, &path[1..]].concat()).collect();
                    if parts.is_empty() {
                        parts = vec![list];
                    }
                    parts
                        .into_iter()
                        .find_map(|path| self.unseen_at(path, origin))
                        .or_else(|| self.unseen(body, origin))
                }
                _ => value.children().into_iter().find_map(|part| self.unseen(part, origin)),
            },
        }
    }

    fn unseen_at(&self, path: Vec<Name>, argument: Origin) -> Option<Vec<Name>> {
        let found = self.checker.at_path(&path);
        if found.whole() == Origin::Fact || self.shown.paths.iter().any(|it| path.starts_with(it)) {
            return None;
        }
        // Any part of a chosen fact tells the user which one it is.
        if found.origin != Origin::Said && (argument == Origin::Chosen || !found.ty.holds_said()) {
            return (!self.shown.paths.iter().any(|it| it.first() == path.first())).then_some(path);
        }
        // A record may be shown field by field.
        match found.ty.innermost_record().filter(|_| self.shown.paths.iter().any(|it| it.starts_with(&path))) {
            Some(record) => record
                .fields
                .keys()
                .find_map(|field| self.unseen_at([&path[..], std::slice::from_ref(field)].concat(), argument)),
            None => Some(path),
        }
    }
}
