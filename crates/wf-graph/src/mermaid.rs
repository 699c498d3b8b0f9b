//! A Mermaid flowchart. Its identifiers are numbered, because many names are keywords there.

use crate::chart::{self, Chart, UNREACHABLE};
use crate::shape::{MARK_COLOUR, Shape};

pub(crate) fn lines(charts: &[Chart], footnotes: &[String]) -> Vec<String> {
    let mut out = vec!["flowchart TB".to_owned()];
    for (number, chart) in charts.iter().enumerate() {
        let id = |position: usize| format!("f{number}s{}", chart.nodes[position].index);
        // A second line of a subgraph's title would be drawn over its first node.
        out.push(format!("  subgraph f{number} [{}]", quoted(std::slice::from_ref(&chart.flow))));
        out.push("    direction TB".to_owned());
        out.push(format!("    f{number}start((\"start\"))"));
        for (position, node) in chart.nodes.iter().enumerate() {
            let (open, close) = brackets(node.shape);
            let class = if node.is_unreachable { UNREACHABLE } else { node.shape.class() };
            out.push(format!("    {}{open}{}{close}:::wf_{class}", id(position), quoted(&node.plain_lines())));
        }
        out.push(format!("    f{number}start --> {}", id(chart.start)));
        for edge in &chart.edges {
            let arrow = if edge.is_dead { "-.->" } else { "-->" };
            let label = if edge.label.is_empty() { String::new() } else { format!("|{}|", quoted(&edge.label)) };
            out.push(format!("    {} {arrow}{label} {}", id(edge.from), id(edge.to)));
        }
        out.push("  end".to_owned());
    }
    let notes: Vec<_> = chart::legend(charts).into_iter().chain(footnotes.iter().cloned()).collect();
    if !notes.is_empty() {
        out.push(format!("  notes[{}]:::wf_{}", quoted(&notes), Shape::Step.class()));
    }
    for shape in Shape::ALL {
        let (class, (fill, stroke), width) = (shape.class(), shape.colours(), shape.stroke_width());
        out.push(format!("  classDef wf_{class} fill:{fill},stroke:{stroke},stroke-width:{width}px,color:#1f2328"));
    }
    if charts.iter().any(Chart::has_marks) {
        let look = format!("fill:#ffffff,stroke:{MARK_COLOUR},stroke-dasharray:6 4,color:{MARK_COLOUR}");
        out.push(format!("  classDef wf_{UNREACHABLE} {look}"));
    }
    out
}

fn brackets(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::Wait => ("[/", "/]"),
        Shape::Decision => ("{{", "}}"),
        Shape::Read => ("[(", ")]"),
        Shape::Write | Shape::Step => ("[", "]"),
        Shape::Subflow => ("[[", "]]"),
        Shape::Ending => ("([", "])"),
    }
}

fn quoted(lines: &[String]) -> String {
    format!("\"{}\"", lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("<br>"))
}

/// Even in quotes Mermaid reads HTML, Markdown, comments and directives, so only what is known to be inert is kept.
fn escape(line: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let is_inert = match c {
            // `direction TB` is a statement wherever it stands in a line.
            c if c.is_whitespace() => !before.ends_with("direction"),
            '_' => before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric),
            // Mermaid's own stand-ins for an entity's delimiters.
            'ﬂ' | '¶' => false,
            c => !c.is_ascii() || c.is_ascii_alphanumeric() || ".,'()=!?/".contains(c),
        };
        if is_inert {
            escaped.push(c);
        } else {
            escaped.push_str(&format!("#{};", u32::from(c)));
        }
    }
    escaped
}
