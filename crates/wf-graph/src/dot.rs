//! Graphviz's DOT language.

use crate::chart::{self, Chart, Edge, Node};
use crate::shape::{MARK_COLOUR, Shape};

pub(crate) fn lines(name: &str, charts: &[Chart], footnotes: &[String]) -> Vec<String> {
    let notes: Vec<_> = chart::legend(charts).into_iter().chain(footnotes.iter().cloned()).collect();
    let mut out = vec![
        format!("digraph \"{name}\" {{"),
        format!("  graph [bgcolor=white, fontname=Helvetica, fontsize=11, label={}];", quoted(&notes)),
        "  node [fontname=Helvetica, fontsize=11];".to_owned(),
        "  edge [fontname=Helvetica, fontsize=10];".to_owned(),
    ];
    for chart in charts {
        let flow = &chart.flow;
        out.push(format!("  subgraph \"cluster_{flow}\" {{"));
        let heading = quoted(&chart.heading());
        out.push(format!("    graph [id=\"flow-{flow}\", label={heading}, labelloc=t, fontsize=14, color=gray];"));
        out.push(format!("    \"start-{flow}\" [shape=point, width=0.12];"));
        for (position, node) in chart.nodes.iter().enumerate() {
            let (id, label) = (chart.state_id(position), quoted(&node.plain_lines()));
            out.push(format!("    \"{id}\" [id=\"{id}\", label={label}, {}];", node_look(node)));
        }
        out.push(format!("    \"start-{flow}\" -> \"{}\";", chart.state_id(chart.start)));
        for edge in &chart.edges {
            let (from, to, id) = (chart.state_id(edge.from), chart.state_id(edge.to), chart.edge_id(edge));
            let label = quoted(&edge.label);
            out.push(format!("    \"{from}\" -> \"{to}\" [id=\"{id}\", label={label}{}];", edge_look(edge)));
        }
        out.push("  }".to_owned());
    }
    out.push("}".to_owned());
    out
}

fn node_look(node: &Node) -> String {
    let shape = match node.shape {
        Shape::Wait => "parallelogram, margin=0",
        Shape::Decision => "hexagon, margin=0",
        Shape::Read => "cylinder",
        Shape::Write | Shape::Step => "box",
        Shape::Subflow => "component",
        Shape::Ending => "box, peripheries=2",
    };
    let rounded = if node.shape == Shape::Ending { ",rounded" } else { "" };
    let (dashed, (fill, stroke)) =
        if node.is_unreachable { (",dashed", ("white", MARK_COLOUR)) } else { ("", node.shape.colours()) };
    let width = node.shape.stroke_width();
    format!(
        "shape={shape}, style=\"filled{rounded}{dashed}\", fillcolor=\"{fill}\", color=\"{stroke}\", penwidth={width}"
    )
}

fn edge_look(edge: &Edge) -> String {
    match edge {
        Edge { is_dead: true, .. } => format!(", style=dashed, color=\"{MARK_COLOUR}\", fontcolor=\"{MARK_COLOUR}\""),
        Edge { is_usual: true, .. } => ", weight=4".to_owned(),
        _ => String::new(),
    }
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
fn quoted(lines: &[String]) -> String {
    let escape = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(escape).collect::<Vec<_>>().join("\\n"))
}
