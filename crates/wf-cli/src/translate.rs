//! `wf translate`.

use crate::replace::replace;
use crate::{Stop, args, load, print};

pub(crate) fn translate(args: &args::Translate) -> Result<(), Stop> {
    let (workflow, language) = (load(&args.file)?, args.language.primary());
    if language == workflow.language() {
        return Err(Stop::Failed(format!("the workflow itself is in `{language}`")));
    }
    let form = wf_format::format(&workflow.translation_form(language))?;
    match &args.output {
        Some(path) => replace(path, form.as_bytes())
            .map_err(|cause| Stop::Failed(format!("cannot write {}: {cause}", path.display())))?,
        None => print::file(form.as_bytes())?,
    }
    Ok(())
}
