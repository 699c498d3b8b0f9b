//! A standalone SVG document: the flows one below the other, then the legend.

use crate::chart::{Chart, Edge, NEVER_TAKEN, Node, UNREACHABLE};
use crate::layout::{self, ARROW_LENGTH, Graph, Link, Point, Route, Size};
use crate::shape::{INSET, MARK_COLOUR, Shape};
use crate::text::columns;

const MARGIN: i64 = 24;
const LINE: i64 = 16;
/// From the top of a line to its baseline.
const ASCENT: i64 = 12;
const PADDING: i64 = 9;
const START: Size = Size { width: 12, height: 12 };

// The width of a column, in tenths of a pixel. No font can be measured here, but monospaced ones agree on 0.6 em.
const HEADING_COLUMN: i64 = 110;
const TITLE_COLUMN: i64 = 79;
const TEXT_COLUMN: i64 = 73;
const NOTE_COLUMN: i64 = 60;

/// The body so far, and the room that it takes.
struct Page {
    lines: Vec<String>,
    right: i64,
    bottom: i64,
}

pub(crate) fn lines(name: &str, charts: &[Chart], footnotes: &[String]) -> Vec<String> {
    let mut page = Page { lines: Vec::new(), right: MARGIN, bottom: MARGIN };
    charts.iter().for_each(|chart| page.flow(chart));
    if charts.iter().any(Chart::has_marks) {
        page.legend();
    }
    footnotes.iter().for_each(|note| page.text_line("note", note, NOTE_COLUMN));
    let (width, height) = (page.right + MARGIN, page.bottom + MARGIN);
    let size = format!(r#"width="{width}" height="{height}""#);
    let mut out = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" class="wf-graph" {size} viewBox="0 0 {width} {height}">"#),
        format!("<title>{}</title>", escape(name)),
        format!("<style>\n{}</style>", style()),
        format!(r##"<rect class="page" {size} rx="8" fill="#ffffff"/>"##),
    ];
    out.append(&mut page.lines);
    out.push("</svg>".to_owned());
    out
}

/// Each rule is scoped, since the styles of an inline SVG apply to the whole page.
fn style() -> String {
    let mut rules = vec![
        "text{font-family:Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace;font-size:12px;fill:#1f2328;white-space:pre}".to_owned(),
        ".heading{font-size:18px;font-weight:bold}".to_owned(),
        ".name{font-size:13px;font-weight:bold}".to_owned(),
        ".kind,.wf-graph .about{fill:#4d565f}".to_owned(),
        ".note{font-family:Helvetica,Arial,sans-serif;font-size:11px;fill:#4d565f}".to_owned(),
        ".state text,.wf-graph .edge text{text-anchor:middle}".to_owned(),
        ".line{fill:none;stroke:#57606a;stroke-width:1.3}".to_owned(),
        ".arrow,.wf-graph .dot{fill:#57606a}".to_owned(),
        ".label{fill:#ffffff}".to_owned(),
    ];
    rules.extend(Shape::ALL.map(|shape| {
        let (class, (fill, stroke), width) = (shape.class(), shape.colours(), shape.stroke_width());
        format!(".{class} .outline{{fill:{fill};stroke:{stroke};stroke-width:{width}}}")
    }));
    let dashed = format!("stroke:{MARK_COLOUR};stroke-dasharray:6 4");
    rules.extend([
        format!(".unreachable .outline{{fill:#ffffff;{dashed}}}"),
        format!(".dead .line{{{dashed}}}"),
        format!(".dead .arrow,.wf-graph .dead text,.wf-graph .mark{{fill:{MARK_COLOUR}}}"),
    ]);
    rules.iter().map(|rule| format!(".wf-graph {rule}\n")).collect()
}

impl Page {
    fn text_line(&mut self, class: &str, line: &str, column: i64) {
        self.lines.push(text(class, MARGIN, self.bottom, &escape(line)));
        self.right = self.right.max(MARGIN + width(line, column));
        self.bottom += LINE;
    }

    fn flow(&mut self, chart: &Chart) {
        let flow = escape(&chart.flow);
        self.lines.push(format!(r#"<g id="flow-{flow}" class="flow" data-flow="{flow}">"#));
        self.text_line("heading", &chart.flow, HEADING_COLUMN);
        self.bottom += 4;
        chart.about.iter().for_each(|line| self.text_line("about", line, TEXT_COLUMN));
        self.bottom += LINE / 2;

        let graph = graph(chart);
        let layout = layout::arrange(&graph);
        self.lines.push(format!(r#"<g transform="translate({MARGIN} {})">"#, self.bottom));
        if let (Some(dot), Some(route)) = (layout.boxes.last(), layout.routes.last()) {
            let radius = START.width / 2;
            let dot = format!(r#"<circle class="dot" cx="{}" cy="{}" r="{radius}"/>"#, dot.x + radius, dot.y + radius);
            self.lines.push(format!(r#"<g class="start">{dot}{}</g>"#, arrow(&route.points)));
        }
        self.lines.extend(chart.edges.iter().zip(&layout.routes).map(|(it, route)| edge(chart, it, route)));
        self.lines.extend((0..chart.nodes.len()).map(|at| state(chart, at, layout.boxes[at], graph.boxes[at])));
        self.lines.push("</g>\n</g>".to_owned());
        self.right = self.right.max(MARGIN + layout.size.width);
        self.bottom += layout.size.height + 2 * LINE;
    }

    fn legend(&mut self) {
        let (sample, top) = (Size { width: 40, height: LINE }, self.bottom);
        let (second, words) = (top + LINE + 6, MARGIN + sample.width + 10);
        let outline = Shape::Step.outline(Point { x: MARGIN, y: top }, sample);
        let line = arrow(&[MARGIN, MARGIN + sample.width].map(|x| Point { x, y: second + LINE / 2 }));
        let state = format!("{UNREACHABLE}: no session gets to this state");
        let edge = format!("{NEVER_TAKEN}: no session follows this edge");
        self.lines.extend([
            r#"<g class="legend">"#.to_owned(),
            format!(r#"<g class="unreachable"><path class="outline" d="{outline}"/></g>"#),
            text("mark", words, top, &state),
            format!(r#"<g class="dead">{line}</g>"#),
            text("mark", words, second, &edge),
            "</g>".to_owned(),
        ]);
        self.right = self.right.max(words + width(&state, TEXT_COLUMN).max(width(&edge, TEXT_COLUMN)));
        self.bottom = second + 2 * LINE;
    }
}

/// The chart's nodes and edges in their order, then the start and its arrow.
fn graph(chart: &Chart) -> Graph {
    let start = chart.nodes.len();
    let link = |edge: &Edge| Link { from: edge.from, to: edge.to, label: label_size(edge), is_usual: edge.is_usual };
    let entry = Link { from: start, to: chart.start, label: Size::default(), is_usual: true };
    Graph {
        boxes: chart.nodes.iter().map(state_size).chain([START]).collect(),
        links: chart.edges.iter().map(link).chain([entry]).collect(),
        start,
    }
}

/// Even, so that a box has a whole middle.
fn width(line: &str, column: i64) -> i64 {
    (columns(line) as i64 * column + 19) / 20 * 2
}

fn widest<'a>(lines: impl IntoIterator<Item = &'a str>) -> i64 {
    lines.into_iter().map(|line| width(line, TEXT_COLUMN)).max().unwrap_or(0)
}

fn state_size(node: &Node) -> Size {
    let first = width(&node.title, TITLE_COLUMN) + width(&format!(" {}", node.kind), TEXT_COLUMN);
    let rest: Vec<_> =
        node.details.iter().map(String::as_str).chain(node.is_unreachable.then_some(UNREACHABLE)).collect();
    Size {
        height: (1 + rest.len() as i64) * LINE + 2 * PADDING + node.shape.headroom(),
        width: first.max(widest(rest)) + 2 * (INSET + 6),
    }
}

fn label_size(edge: &Edge) -> Size {
    match edge.label.len() as i64 {
        0 => Size::default(),
        lines => Size { width: widest(edge.label.iter().map(String::as_str)) + 8, height: lines * LINE },
    }
}

fn state(chart: &Chart, position: usize, at: Point, size: Size) -> String {
    let node = &chart.nodes[position];
    let mark = if node.is_unreachable { " unreachable" } else { "" };
    let mut out = format!(
        r#"<g id="{}" class="state {}{mark}" data-state="{}" data-index="{}"><title>{}</title>"#,
        escape(&chart.state_id(position)),
        node.shape.class(),
        escape(&node.name),
        node.index,
        escape(&node.tooltip),
    );
    // The unpainted box gives a script the bounds of any outline.
    out += &rect("bounds", at, size, r#" fill="none""#);
    out += &format!(r#"<path class="outline" d="{}"/>"#, node.shape.outline(at, size));
    let first =
        format!(r#"<tspan class="name">{}</tspan> <tspan class="kind">{}</tspan>"#, escape(&node.title), node.kind);
    let details = node.details.iter().map(|line| ("detail", escape(line)));
    let mark = node.is_unreachable.then(|| ("mark", UNREACHABLE.to_owned()));
    for (row, (class, line)) in (0..).zip([("first", first)].into_iter().chain(details).chain(mark)) {
        out += &text(class, at.x + size.width / 2, at.y + node.shape.headroom() + PADDING + row * LINE, &line);
    }
    out + "</g>"
}

fn edge(chart: &Chart, edge: &Edge, route: &Route) -> String {
    let mark = if edge.is_dead { " dead" } else { "" };
    let mut out = format!(
        r#"<g id="{}" class="edge{mark}" data-from="{}" data-to="{}" data-exit="{}"><title>{}</title>{}"#,
        escape(&chart.edge_id(edge)),
        chart.nodes[edge.from].index,
        chart.nodes[edge.to].index,
        edge.exit,
        escape(&edge.tooltip),
        arrow(&route.points),
    );
    let size = label_size(edge);
    if !edge.label.is_empty() {
        out += &rect("label", route.label, size, "");
    }
    for (row, line) in (0..).zip(&edge.label) {
        out += &text("detail", route.label.x + size.width / 2, route.label.y + row * LINE, &escape(line));
    }
    out + "</g>"
}

/// The head is a path and not a marker, so that a rule for the edge's group can colour it.
fn arrow(points: &[Point]) -> String {
    let ([first, ..], [.., before, tip]) = (points, points) else { return String::new() };
    let (across, down) = ((tip.x - before.x).signum(), (tip.y - before.y).signum());
    let base = Point { x: tip.x - across * ARROW_LENGTH, y: tip.y - down * ARROW_LENGTH };
    let mut line = format!("M{} {}", first.x, first.y);
    let mut from = *first;
    for &to in points[1..points.len() - 1].iter().chain([&base]) {
        let middle = (from.y + to.y) / 2;
        line += &match (from.x == to.x, from.y == to.y) {
            (true, true) => continue,
            (true, false) => format!("V{}", to.y),
            (false, true) => format!("H{}", to.x),
            (false, false) => format!("C{} {middle} {} {middle} {} {}", from.x, to.x, to.x, to.y),
        };
        from = to;
    }
    let wing = |side: i64| format!("L{} {}", base.x + side * down, base.y + side * across);
    format!(r#"<path class="line" d="{line}"/><path class="arrow" d="M{} {}{}{}Z"/>"#, tip.x, tip.y, wing(4), wing(-4))
}

fn rect(class: &str, at: Point, size: Size, more: &str) -> String {
    format!(
        r#"<rect class="{class}" x="{}" y="{}" width="{}" height="{}"{more}/>"#,
        at.x, at.y, size.width, size.height
    )
}

fn text(class: &str, x: i64, top: i64, markup: &str) -> String {
    format!(r#"<text class="{class}" x="{x}" y="{}">{markup}</text>"#, top + ASCENT)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
