//! `wf translate`.

use crate::{Stop, args, load, print};

pub(crate) fn translate(args: &args::Translate) -> Result<(), Stop> {
    let (workflow, language) = (load(&args.file)?, args.language.primary());
    if language == workflow.language() {
        return Err(Stop::Failed(format!("the workflow itself is in `{language}`")));
    }
    let form = workflow.translation_form(language);
    match &args.output {
        Some(path) => std::fs::write(path, form + "\n")
            .map_err(|cause| Stop::Failed(format!("cannot write {}: {cause}", path.display())))?,
        None => print::out(&form),
    }
    Ok(())
}
