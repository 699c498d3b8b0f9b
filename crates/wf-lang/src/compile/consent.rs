//! The load-time half of two promises: said is not fact, and a write needs informed consent.

use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Origin, Typed};
use crate::syntax::Span;
use crate::{Arguments, Confirm, Consent, Declared, Expr, Name, Party, Template, Tool};

pub(super) fn check_fact(place: &Declared, found: &Typed, what: &str, span: Span, report: &mut Report) {
    if place.fact && found.whole() == Origin::Said {
        let problem = Problem::new(span, format!("{what} takes only a fact, and this is something that was said"));
        report.add(problem.help("look it up with a tool and pass the result, or let the user choose among facts"));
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
    let Some(say) = &confirm.speech.say else { return };
    let shown = [Template::shown(say), confirm.speech.show.iter().flat_map(Expr::paths).collect()].concat();
    for ((name, value), origin) in args.values.iter().zip(origins) {
        if *origin == Origin::Fact || confirm.hidden.contains(name) || say.is_broken() {
            continue;
        }
        let through_list = |path: Vec<Name>| {
            if &*path[0] == "it" { args.each.iter().flat_map(Expr::paths).collect() } else { vec![path] }
        };
        let mut paths = value.paths().into_iter().flat_map(through_list);
        let unseen = paths.find(|path| match checker.origin_of(path) {
            Origin::Fact => false,
            // Any part of a chosen fact tells the user which one it is.
            Origin::Chosen => !shown.iter().any(|it| it.first() == path.first()),
            Origin::Said => !shown.iter().any(|it| path.starts_with(it) || it.starts_with(path)),
        });
        if let Some(path) = unseen {
            let path = path.join(".");
            let problem =
                Problem::new(say.span, format!("the user is not shown `{path}`, which decides the argument `{name}`"));
            checker
                .report
                .add(problem.help(format!("put `{{{{ {path} }}}}` in the question, or add `hidden: [\"{name}\"]`")));
        }
    }
}
