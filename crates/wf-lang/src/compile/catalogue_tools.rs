//! The arguments and results that a catalogue's tools have to declare.

use indexmap::IndexMap;

use super::catalogue_types::{ANSWER, FILTER, INQUIRY, PAGE};
use super::types::Types;
use crate::diagnostic::{Problem, Report};
use crate::{Name, Tool, Type, Via};

const MAX_PAGE: u32 = 50;

/// The name of each catalogue's item; `None` if the catalogue did not parse.
pub(super) type Items = IndexMap<Name, Option<String>>;

pub(super) fn check(tool: &Tool, items: &Items, types: &Types, report: &mut Report) {
    let (catalogue, first, returns) = match &tool.via {
        Some(Via::Search { page_size, .. }) if !(1..=MAX_PAGE).contains(page_size) => {
            return report.error(tool.span, format!("`page` must be from 1 to {MAX_PAGE}"));
        }
        Some(Via::Search { catalogue, .. }) => (catalogue, ("skip", None), PAGE),
        Some(Via::Inquire { catalogue }) => (catalogue, ("inquiry", Some(INQUIRY)), ANSWER),
        _ => return,
    };
    let item = match items.get(catalogue) {
        Some(Some(item)) => item,
        Some(None) => return,
        None => return report.add(Problem::unknown(tool.span, "catalogue", catalogue, items.keys())),
    };
    let made = |suffix: &str| types.get(&format!("{item}{suffix}")).cloned().unwrap_or(Type::Unknown);
    let (args, returns) = ([("filter", made(FILTER)), (first.0, first.1.map_or(Type::INT, made))], made(returns));
    let fits = |declared: Option<&crate::Declared>, ty: &Type| {
        declared.is_some_and(|it| it.ty == *ty || it.ty == Type::Unknown)
    };
    let has_args = tool.params.len() == args.len() && args.iter().all(|(name, ty)| fits(tool.params.get(*name), ty));
    if tool.write.is_some() || !has_args || !fits(tool.returns.as_ref(), &returns) {
        let args = args.map(|(name, ty)| format!("\"{name}\": \"{ty}\"")).join(", ");
        let problem = Problem::new(tool.span, format!("`{}` does not fit the catalogue `{catalogue}`", tool.name));
        report.add(problem.help(format!("declare it as `Read(args: {{{args}}}, returns: \"{returns}\", via: …)`")));
    }
}
