//! `wf tools`: the service, types and tools of an OpenAPI document, as a file to include.

mod document;
mod names;
mod operation;
mod service;
mod shape;
mod types;

use crate::{Stop, args, print};
use document::Document;
use names::one_line;
use operation::Operation;

fn is_called(operation: &Operation<'_>, name: &str) -> bool {
    operation.name == name || operation.declared["operationId"] == name || operation.route().eq_ignore_ascii_case(name)
}

fn choose<'a, 'b>(all: &'b [Operation<'a>], wanted: &[String]) -> Result<Vec<&'b Operation<'a>>, String> {
    if let Some(name) = wanted.iter().find(|name| !all.iter().any(|it| is_called(it, name))) {
        let hint = wf_lang::suggest(name, all.iter().map(|it| &it.name)).filter(|it| it.starts_with("did you"));
        return Err(format!("it has no operation `{name}`; {}", hint.as_deref().unwrap_or("--list shows them")));
    } else if all.is_empty() {
        return Err("it has no operations under `paths`".into());
    }
    Ok(all.iter().filter(|it| wanted.is_empty() || wanted.iter().any(|name| is_called(it, name))).collect())
}

pub(crate) fn tools(args: &args::Tools) -> Result<(), Stop> {
    let failed = |cause: String| Stop::Failed(format!("{}: {cause}", args.file.display()));
    let document = Document::read(&args.file).map_err(failed)?;
    let all = operation::all(&document);
    let chosen = choose(&all, &args.operations).map_err(failed)?;
    if args.list {
        let line = |it: &&Operation<'_>| format!("{}  {}  {}", it.name, it.route(), it.summary());
        print::out(&chosen.iter().map(line).collect::<Vec<_>>().join("\n"));
        return Ok(());
    }
    let service = service::of(names::snake(&args.service), &document, &chosen);
    let (mut shapes, mut types) = (shape::Shapes::new(&document, args.minor_units), types::Types::default());
    let (mut tools, mut missing) = (String::new(), Vec::new());
    for operation in &chosen {
        match operation.tool(&service, &document, &mut shapes, &mut types) {
            Ok(lines) => tools += &lines,
            Err(why) => missing.push(format!("No tool for {}: {}.", operation.route(), one_line(&why))),
        }
    }
    tools.extend(missing.iter().map(|it| format!("        // {it}\n")));
    let title = one_line(document.0["info"]["title"].as_str().unwrap_or("An API"));
    let (service, declared) = (service.lines, types.lines());
    let file = wf_format::format(&format!(
        "// {title}, by `wf tools`. Check which fields are `Money`, and mark as `said` what customers have written.\n\
         Workflow(\n    services: {{\n{service}    }},\n    types: {{\n{declared}    }},\n    tools: {{\n{tools}    }},\n)"
    ))?;
    print::file(file.as_bytes())?;
    missing.iter().for_each(|it| print::err(it));
    if types.fields_left_out > 0 {
        print::err(&format!("{} left out; a comment names each.", print::count(types.fields_left_out, "field")));
    }
    // What was asked for by name has to be there.
    if missing.is_empty() || args.operations.is_empty() { Ok(()) } else { Err(Stop::Finding) }
}
