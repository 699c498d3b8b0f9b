use serde_json::json;
use wf_runtime::{LoadFailure, load_workflow};

use crate::{Stop, args, print, use_colour};

pub(crate) fn check(args: &args::Check) -> Result<(), Stop> {
    let mut all_valid = true;
    for file in &args.files {
        let loaded = match load_workflow(file) {
            Ok(workflow) => Ok(workflow),
            Err(LoadFailure::Invalid(error)) => Err(error),
            Err(unreadable) => return Err(unreadable.into()),
        };
        all_valid &= loaded.is_ok();
        let path = file.display().to_string();
        print::out(&match (loaded, args.json) {
            (Ok(workflow), true) => {
                json!({"file": path, "ok": true, "workflow": workflow.name, "hash": workflow.hash, "diagnostics": []})
                    .to_string()
            }
            (Err(error), true) => {
                json!({"file": path, "ok": false, "diagnostics": error.diagnostics, "omitted": error.omitted})
                    .to_string()
            }
            (Ok(workflow), false) => {
                let (flows, tools) =
                    (print::count(workflow.flows.len(), "flow"), print::count(workflow.tools.len(), "tool"));
                format!("{path}: ok ({flows}, {tools}, version {})", workflow.hash)
            }
            (Err(error), false) => error.render(use_colour(&std::io::stdout())),
        });
    }
    if all_valid { Ok(()) } else { Err(Stop::Finding) }
}
