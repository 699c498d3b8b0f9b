//! A workflow with a flow for each label, and no other setting.

use crate::corpus::Draw;

pub(crate) fn source(name: &str, draw: &Draw<'_>, is_named: bool) -> String {
    // A reader learns `about` too, so unless it may be the label it repeats an example. Rust's quoting is RON's.
    let flow = |(label, examples): (&&str, &Vec<&str>)| {
        let about = examples.first().filter(|_| !is_named).map_or(label.replace('_', " "), ToString::to_string);
        format!(
            "        {label:?}: Flow(about: {about:?}, examples: {examples:?}, states: {{\"done\": End(say: \"Done.\")}}),\n"
        )
    };
    let flows: String = draw.iter().map(flow).collect();
    format!("Workflow(\n    format: 1,\n    name: {name:?},\n    flows: {{\n{flows}    }},\n)\n")
}
