//! Places boxes and routes the links between them, in whole pixels. It knows nothing of workflows.

mod column;
mod placement;
mod ranks;
mod rows;

pub(crate) const ARROW_LENGTH: i64 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Point {
    pub(crate) x: i64,
    pub(crate) y: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) width: i64,
    pub(crate) height: i64,
}

pub(crate) struct Link {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) label: Size,
    /// To be kept straight and pointing down, if possible.
    pub(crate) is_usual: bool,
}

/// No link leads to `start`.
pub(crate) struct Graph {
    pub(crate) boxes: Vec<Size>,
    pub(crate) links: Vec<Link>,
    pub(crate) start: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Route {
    /// From the source to the target. The last stretch is vertical or horizontal.
    pub(crate) points: Vec<Point>,
    /// The top left corner of the label.
    pub(crate) label: Point,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) size: Size,
    /// The top left corner of each box.
    pub(crate) boxes: Vec<Point>,
    pub(crate) routes: Vec<Route>,
}

pub(crate) fn arrange(graph: &Graph) -> Layout {
    let ranks = ranks::Ranks::of(graph);
    rows::arrange(graph, &ranks).unwrap_or_else(|| column::arrange(graph, &ranks.order))
}
