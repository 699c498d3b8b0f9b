//! Has dagre order and space the rows, if the graph is small enough for it.

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{Align, EdgeLabel, LayoutOptions, NodeLabel, Ranker};

use super::ranks::Ranks;
use super::{Graph, Point, Size};

/// dagre makes a node for each box, and for each row and gap that a link crosses. Its time grows with the square of
/// their number, and its recursion with the length of a path.
const MAX_DAGRE_NODES: usize = 2_000;

type Dagre = dagre::graph::Graph<NodeLabel, EdgeLabel>;

/// A link as dagre gets it: pointing down, and never a loop.
struct Descent {
    upper: usize,
    lower: usize,
    /// `None` for one that only holds a box in its row.
    link: Option<usize>,
}

/// The middles of things.
pub(super) struct Placement {
    pub(super) centres: Vec<Point>,
    /// One for each link that is not a loop.
    pub(super) paths: Vec<Path>,
}

pub(super) struct Path {
    pub(super) upper: usize,
    pub(super) lower: usize,
    pub(super) link: usize,
    /// A point in each row and gap between the two boxes, from the top. Never empty.
    pub(super) via: Vec<Point>,
    pub(super) label: Point,
}

/// `footprints` is the room for each box. `None` if the graph is too large.
pub(super) fn place(graph: &Graph, ranks: &Ranks, footprints: &[Size]) -> Option<Placement> {
    let descents = descents(graph, ranks);
    let crossings = descents.iter().map(|it| 2 * (ranks.rows[it.lower] - ranks.rows[it.upper]) - 1);
    if crossings.fold(graph.boxes.len(), usize::saturating_add) > MAX_DAGRE_NODES {
        return None;
    }
    let placed = run_dagre(graph, ranks, footprints, &descents);
    let centre = |node: usize| placed.node(&node.to_string()).and_then(|it| Some(whole(it.x?, it.y?)));
    let centres: Vec<_> = (0..graph.boxes.len()).map(centre).collect::<Option<_>>()?;
    let mut paths = Vec::new();
    for (upper, lower, link) in descents.iter().filter_map(|it| Some((it.upper, it.lower, it.link?))) {
        let edge = placed.edge(&upper.to_string(), &lower.to_string(), Some(&link.to_string()))?;
        let between = edge.points.get(1..edge.points.len().checked_sub(1)?).filter(|points| !points.is_empty())?;
        let via: Vec<_> = between.iter().map(|point| whole(point.x, point.y)).collect();
        let label = edge.x.zip(edge.y).map_or(via[0], |(x, y)| whole(x, y));
        paths.push(Path { upper, lower, link, via, label });
    }
    Some(Placement { centres, paths })
}

fn descents(graph: &Graph, ranks: &Ranks) -> Vec<Descent> {
    let mut links: Vec<_> = graph.links.iter().enumerate().filter(|(_, link)| link.from != link.to).collect();
    // dagre starts from this order, left to right.
    links.sort_by_key(|(_, link)| !link.is_usual || ranks.rows[link.from] > ranks.rows[link.to]);
    let mut is_held = vec![false; graph.boxes.len()];
    is_held[graph.start] = true;
    let mut descents = Vec::new();
    for (index, link) in links {
        let points_down = ranks.rows[link.from] < ranks.rows[link.to];
        let (upper, lower) = if points_down { (link.from, link.to) } else { (link.to, link.from) };
        is_held[lower] = true;
        descents.push(Descent { upper, lower, link: Some(index) });
    }
    let loose = (0..graph.boxes.len()).filter(|&node| !is_held[node]);
    descents.extend(loose.map(|lower| Descent { upper: graph.start, lower, link: None }));
    descents
}

fn run_dagre(graph: &Graph, ranks: &Ranks, footprints: &[Size], descents: &[Descent]) -> Dagre {
    let mut dagre = Dagre::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    // dagre breaks ties by this order too, and it has the usual path first.
    for &node in ranks.order.iter().rev() {
        let (width, height) = (footprints[node].width as f64, footprints[node].height as f64);
        dagre.set_node(node.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for descent in descents {
        let link = descent.link.map(|link| &graph.links[link]);
        let label = link.map_or(Size::default(), |link| link.label);
        let edge = EdgeLabel {
            minlen: (ranks.rows[descent.lower] - ranks.rows[descent.upper]) as i32,
            width: label.width as f64,
            height: label.height as f64,
            labelpos: LabelPos::Center,
            ..EdgeLabel::default()
        };
        let name = descent.link.map_or(String::new(), |link| link.to_string());
        dagre.set_edge(descent.upper.to_string(), descent.lower.to_string(), Some(edge), Some(&name));
    }
    let options = LayoutOptions {
        nodesep: 28.0,
        edgesep: 16.0,
        ranksep: 40.0,
        align: Some(Align::UL),
        // Every edge has its final length, so any tight tree gives our rows, and there is no search that might cycle.
        ranker: Ranker::TightTree,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut dagre, Some(options));
    dagre
}

fn whole(x: f64, y: f64) -> Point {
    Point { x: x.round() as i64, y: y.round() as i64 }
}
