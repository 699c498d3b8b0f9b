//! The arguments and results that the tools for files and memory have to declare.

use crate::diagnostic::{Problem, Report};
use crate::{Declared, FileAct, Memory, MemoryAct, Tool, Type};

/// An argument: its name, whether a declaration fits, and one that does. If that ends in `?`, it may be left out.
type Wanted<'a> = (&'static str, &'a dyn Fn(&Declared) -> bool, &'a str);

fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_))
}

/// `result` is whether it fits, and one that does.
fn check(tool: &Tool, is_write: bool, args: &[Wanted<'_>], result: (bool, &str), report: &mut Report) {
    if tool.params.values().chain(&tool.returns).any(|it| it.ty == Type::Unknown) {
        return;
    }
    let is_given = |(name, fits, like): &Wanted<'_>| tool.params.get(*name).map_or(like.ends_with('?'), fits);
    let is_wanted = |name: &crate::Name| args.iter().any(|it| it.0 == &**name);
    if tool.write.is_some() == is_write && args.iter().all(is_given) && tool.params.keys().all(is_wanted) && result.0 {
        return;
    }
    let args = args.iter().map(|(name, _, like)| format!("\"{name}\": \"{like}\"")).collect::<Vec<_>>().join(", ");
    let returns = if result.1.is_empty() { String::new() } else { format!(", returns: \"{}\"", result.1) };
    let help =
        format!("declare it as `{}(args: {{{args}}}{returns}, via: …)`", if is_write { "Write" } else { "Read" });
    report.add(Problem::new(tool.span, format!("`{}` does not fit its `via`", tool.name)).help(help));
}

/// Anybody may have written a file, or named one, so both are said.
pub(super) fn of_file(tool: &Tool, act: FileAct, report: &mut Report) {
    let (text, maybe_text) = (|it: &Declared| is_text(&it.ty), |it: &Declared| is_text(it.ty.required()));
    let said = tool.returns.as_ref().filter(|it| !it.fact).map(|it| &it.ty);
    match act {
        FileAct::Read => {
            let fits = said.is_some_and(|it| matches!(it.required(), Type::Text(_)));
            check(tool, false, &[("path", &text, "Text")], (fits, "said Text?"), report);
        }
        FileAct::Write => {
            let args: [Wanted<'_>; 2] = [("path", &text, "Text"), ("content", &text, "Text")];
            check(tool, true, &args, (tool.returns.is_none(), ""), report);
        }
        FileAct::List => {
            let fits = said == Some(&Type::TEXT.list());
            check(tool, false, &[("path", &maybe_text, "Text?")], (fits, "said List<Text>"), report);
        }
    }
}

pub(super) fn of_memory(tool: &Tool, act: MemoryAct, memory: &Memory, report: &mut Report) {
    let holds = &memory.holds;
    if holds.ty == Type::Unknown {
        return;
    }
    // Were it said, a user could name somebody else.
    let is_subject = |it: &Declared| it.fact && (is_text(&it.ty) || matches!(it.ty, Type::Int(_)));
    let (subject, nothing): (Wanted<'_>, _) = (("subject", &is_subject, "fact Text"), (tool.returns.is_none(), ""));
    let (text, maybe_text) = (|it: &Declared| is_text(&it.ty), |it: &Declared| is_text(it.ty.required()));
    match act {
        MemoryAct::Remember => {
            let is_value = |it: &Declared| it.ty == holds.ty && (it.fact || !holds.fact);
            let like = format!("{}{}", if holds.fact { "fact " } else { "" }, holds.ty);
            check(tool, true, &[subject, ("value", &is_value, &like), ("key", &maybe_text, "Text?")], nothing, report);
        }
        MemoryAct::Validate | MemoryAct::Forget => {
            check(tool, true, &[subject, ("id", &text, "Text")], nothing, report)
        }
        MemoryAct::Recall { .. } => {
            let is_trust = |it: &Declared| matches!(it.ty.required(), Type::Decimal(_));
            let args: [Wanted<'_>; 4] = [
                subject,
                ("query", &maybe_text, "Text?"),
                ("key", &maybe_text, "Text?"),
                ("min_trust", &is_trust, "Decimal?"),
            ];
            check(tool, false, &args, (true, "List<…>"), report);
            tool.returns.iter().for_each(|returns| check_recalled(tool, returns, holds, report));
        }
    }
}

fn check_recalled(tool: &Tool, returns: &Declared, holds: &Declared, report: &mut Report) {
    let element = if let Type::List(element) = &returns.ty { Some(&**element) } else { None };
    let fits = |(name, field): (&crate::Name, &crate::Field)| match &**name {
        _ if field.ty == Type::Unknown => true,
        "value" => field.ty == holds.ty && (holds.fact || field.said || !returns.fact),
        "id" | "origin" => field.ty == Type::TEXT,
        "trust" => field.ty == Type::DECIMAL,
        "created" | "validated" => field.ty == Type::DATE,
        _ => false,
    };
    match element.unwrap_or(&returns.ty) {
        Type::Unknown => {}
        Type::Record(record) if element.is_some() && record.fields.iter().all(fits) => {}
        _ => {
            let value = format!("{}{}", if holds.fact { "" } else { "said " }, holds.ty);
            report.add(Problem::new(tool.span, format!("`{}` does not return what is recalled", tool.name)).help(format!(
                "it gives a list of records with any of \"id\": \"Text\", \"value\": \"{value}\", \"trust\": \"Decimal\", \
                 \"created\": \"Date\", \"validated\": \"Date\" and \"origin\": \"Text\""
            )));
        }
    }
}
