//! A standalone SVG document: the flows one below the other, then the legend.

use crate::chart::{Chart, NEVER_TAKEN, UNREACHABLE};
use crate::drawing::{Arrow, Bounds, Drawing, DrawnEdge, DrawnState, LINE, TEXT_COLUMN, width};
use crate::layout::{Point, Size};
use crate::shape::{MARK_COLOUR, Shape};

const MARGIN: i64 = 24;
/// From the top of a line to its baseline.
const ASCENT: i64 = 12;
const HEADING_COLUMN: i64 = 110;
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

        let drawing = Drawing::of(chart);
        self.lines.push(format!(r#"<g transform="translate({MARGIN} {})">"#, self.bottom));
        let (Bounds { x, y, .. }, radius) = (drawing.start, drawing.start.width / 2);
        let dot = format!(r#"<circle class="dot" cx="{}" cy="{}" r="{radius}"/>"#, x + radius, y + radius);
        self.lines.push(format!(r#"<g class="start">{dot}{}</g>"#, arrow(&drawing.entry)));
        self.lines.extend(drawing.edges.iter().map(|it| edge(&flow, it)));
        self.lines.extend(drawing.states.iter().map(|it| state(&flow, it)));
        self.lines.push("</g>\n</g>".to_owned());
        self.right = self.right.max(MARGIN + drawing.width);
        self.bottom += drawing.height + 2 * LINE;
    }

    fn legend(&mut self) {
        let (sample, top) = (Size { width: 40, height: LINE }, self.bottom);
        let (second, words) = (top + LINE + 6, MARGIN + sample.width + 10);
        let outline = Shape::Step.outline(Point { x: MARGIN, y: top }, sample);
        let line = arrow(&Arrow::along(&[MARGIN, MARGIN + sample.width].map(|x| Point { x, y: second + LINE / 2 })));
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

fn state(flow: &str, state: &DrawnState) -> String {
    let DrawnState { index, shape, kind, bounds, outline, .. } = state;
    let mark = if state.is_unreachable { " unreachable" } else { "" };
    let mut out = format!(
        r#"<g id="state-{flow}-{index}" class="state {shape}{mark}" data-state="{}" data-index="{index}"><title>{}</title>"#,
        escape(&state.name),
        escape(&state.tooltip),
    );
    // The unpainted box gives a script the bounds of any outline.
    out += &rect("bounds", *bounds, r#" fill="none""#);
    out += &format!(r#"<path class="outline" d="{outline}"/>"#);
    let first = format!(r#"<tspan class="name">{}</tspan> <tspan class="kind">{kind}</tspan>"#, escape(&state.title));
    let details = state.details.iter().map(|line| ("detail", escape(line)));
    let mark = state.is_unreachable.then(|| ("mark", UNREACHABLE.to_owned()));
    for (row, (class, line)) in (0..).zip([("first", first)].into_iter().chain(details).chain(mark)) {
        out += &text(class, bounds.x + bounds.width / 2, state.text_top + row * LINE, &line);
    }
    out + "</g>"
}

fn edge(flow: &str, edge: &DrawnEdge) -> String {
    let DrawnEdge { from, to, exit, bounds, .. } = edge;
    let mark = if edge.is_dead { " dead" } else { "" };
    let mut out = format!(
        r#"<g id="edge-{flow}-{from}-{exit}" class="edge{mark}" data-from="{from}" data-to="{to}" data-exit="{exit}"><title>{}</title>{}"#,
        escape(&edge.tooltip),
        arrow(&edge.arrow),
    );
    if !edge.label.is_empty() {
        out += &rect("label", *bounds, "");
    }
    for (row, line) in (0..).zip(&edge.label) {
        out += &text("detail", bounds.x + bounds.width / 2, bounds.y + row * LINE, &escape(line));
    }
    out + "</g>"
}

/// The head is a path and not a marker, so that a rule for the edge's group can colour it.
fn arrow(Arrow { line, head }: &Arrow) -> String {
    format!(r#"<path class="line" d="{line}"/><path class="arrow" d="{head}"/>"#)
}

fn rect(class: &str, Bounds { x, y, width, height }: Bounds, more: &str) -> String {
    format!(r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}"{more}/>"#)
}

fn text(class: &str, x: i64, top: i64, markup: &str) -> String {
    format!(r#"<text class="{class}" x="{x}" y="{}">{markup}</text>"#, top + ASCENT)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
