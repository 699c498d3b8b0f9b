//! A flow laid out in pixels, for the SVG and for programs that paint it themselves.

use schemars::JsonSchema;
use serde::Serialize;

use crate::chart::{Chart, Edge, Node, UNREACHABLE};
use crate::layout::{self, ARROW_LENGTH, Graph, Link, Point, Route, Size};
use crate::shape::INSET;
use crate::text::columns;

pub(crate) const LINE: i64 = 16;
const PADDING: i64 = 9;
const START: Size = Size { width: 12, height: 12 };

// The width of a column, in tenths of a pixel. No font can be measured here, but monospaced ones agree on 0.6 em.
const TITLE_COLUMN: i64 = 79;
pub(crate) const TEXT_COLUMN: i64 = 73;

/// It has room for lines of 16 pixels in a monospaced font of 12, or of 13 for a state's title.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Drawing {
    pub width: i64,
    pub height: i64,
    /// The dot that the flow begins at, and its arrow.
    pub start: Bounds,
    pub entry: Arrow,
    pub states: Vec<DrawnState>,
    pub edges: Vec<DrawnEdge>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Bounds {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

/// Each is SVG path data.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Arrow {
    pub line: String,
    pub head: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DrawnState {
    /// Among its flow's states.
    pub index: usize,
    pub name: String,
    /// `wait`, `decision`, `read`, `write`, `subflow`, `step` or `ending`.
    pub shape: &'static str,
    /// As the file calls it: `Ask`, `Require`.
    pub kind: &'static str,
    pub title: String,
    pub details: Vec<String>,
    pub tooltip: String,
    pub bounds: Bounds,
    /// SVG path data.
    pub outline: String,
    pub text_top: i64,
    #[serde(skip)]
    pub(crate) is_unreachable: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DrawnEdge {
    /// The indexes of two states.
    pub from: usize,
    pub to: usize,
    /// `next`, `case-0`.
    pub exit: String,
    pub label: Vec<String>,
    pub tooltip: String,
    /// Of the label.
    pub bounds: Bounds,
    pub arrow: Arrow,
    #[serde(skip)]
    pub(crate) is_dead: bool,
}

impl Bounds {
    fn of(Point { x, y }: Point, Size { width, height }: Size) -> Self {
        Self { x, y, width, height }
    }
}

impl Drawing {
    pub(crate) fn of(chart: &Chart) -> Self {
        let graph = graph(chart);
        let layout = layout::arrange(&graph);
        let state = |((node, at), size): ((&Node, &Point), &Size)| DrawnState {
            index: node.index,
            name: node.name.clone(),
            shape: node.shape.class(),
            kind: node.kind,
            title: node.title.clone(),
            details: node.details.clone(),
            tooltip: node.tooltip.clone(),
            bounds: Bounds::of(*at, *size),
            outline: node.shape.outline(*at, *size),
            text_top: at.y + node.shape.headroom() + PADDING,
            is_unreachable: node.is_unreachable,
        };
        let edge = |(edge, route): (&Edge, &Route)| DrawnEdge {
            from: chart.nodes[edge.from].index,
            to: chart.nodes[edge.to].index,
            exit: edge.exit.clone(),
            label: edge.label.clone(),
            tooltip: edge.tooltip.clone(),
            bounds: Bounds::of(route.label, label_size(edge)),
            arrow: Arrow::along(&route.points),
            is_dead: edge.is_dead,
        };
        Self {
            width: layout.size.width,
            height: layout.size.height,
            start: layout.boxes.last().map(|at| Bounds::of(*at, START)).unwrap_or_default(),
            entry: layout.routes.last().map(|route| Arrow::along(&route.points)).unwrap_or_default(),
            states: chart.nodes.iter().zip(&layout.boxes).zip(&graph.boxes).map(state).collect(),
            edges: chart.edges.iter().zip(&layout.routes).map(edge).collect(),
        }
    }
}

impl Arrow {
    pub(crate) fn along(points: &[Point]) -> Self {
        let ([first, ..], [.., before, tip]) = (points, points) else { return Self::default() };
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
        Self { line, head: format!("M{} {}{}{}Z", tip.x, tip.y, wing(4), wing(-4)) }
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
pub(crate) fn width(line: &str, column: i64) -> i64 {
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
