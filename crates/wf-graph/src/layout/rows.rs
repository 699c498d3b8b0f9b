//! The layout in rows. It routes the links between placed boxes, clear of every box and label.

use std::collections::BTreeMap;

use super::placement::{Path, Placement, place};
use super::ranks::Ranks;
use super::{ARROW_LENGTH, Graph, Layout, Point, Route, Size};
use crate::shape::INSET;

/// How far a link from a box to itself reaches out.
const LOOP_REACH: i64 = 22;
const PORT_SPACING: i64 = 22;

/// A row of boxes, or the gap between two rows.
#[derive(Default)]
struct Band {
    half_height: i64,
    /// The left and right of each box, label and link in it.
    taken: Vec<(i64, i64)>,
}

/// By the y of their middles.
type Bands = BTreeMap<i64, Band>;

/// `None` if the graph is too large.
pub(super) fn arrange(graph: &Graph, ranks: &Ranks) -> Option<Layout> {
    let mut loops = vec![Vec::new(); graph.boxes.len()];
    for (index, link) in graph.links.iter().enumerate().filter(|(_, link)| link.from == link.to) {
        loops[link.from].push(index);
    }
    let footprints: Vec<_> =
        graph.boxes.iter().zip(&loops).map(|(size, loops)| footprint(graph, *size, loops)).collect();
    let Placement { centres, paths } = place(graph, ranks, &footprints)?;

    let mut routes: Vec<_> = graph.links.iter().map(|_| None).collect();
    let bands = bands(graph, &centres, &footprints, &paths);
    for (path, ports) in paths.iter().zip(ports(graph, &centres, &paths)) {
        routes[path.link] = Some(route(graph, path, ports, &centres, &bands));
    }
    for (node, loops) in loops.iter().enumerate() {
        let mut top = centres[node].y - loops_size(graph, loops).height / 2;
        for &link in loops {
            let height = loops_size(graph, &[link]).height;
            routes[link] = Some(loop_route(centres[node], graph.boxes[node], top, height));
            top += height;
        }
    }
    let boxes = centres.iter().zip(&graph.boxes).map(|(centre, size)| corner(*centre, *size)).collect();
    Some(fitted(graph, boxes, routes.into_iter().collect::<Option<_>>()?))
}

fn corner(centre: Point, size: Size) -> Point {
    Point { x: centre.x - size.width / 2, y: centre.y - size.height / 2 }
}

fn bands(graph: &Graph, centres: &[Point], footprints: &[Size], paths: &[Path]) -> Bands {
    let labels = paths.iter().map(|path| (path.label, graph.links[path.link].label));
    let links = paths.iter().flat_map(|path| &path.via).map(|via| (*via, Size::default()));
    let mut bands = Bands::new();
    for (centre, size) in centres.iter().copied().zip(footprints.iter().copied()).chain(labels).chain(links) {
        let band = bands.entry(centre.y).or_default();
        band.half_height = band.half_height.max(size.height / 2);
        band.taken.push((centre.x - size.width / 2, centre.x + size.width / 2));
    }
    bands
}

/// For each path, the x at which it meets its upper and its lower box. Spreading them keeps arrows apart.
fn ports(graph: &Graph, centres: &[Point], paths: &[Path]) -> Vec<[i64; 2]> {
    let mut sides = BTreeMap::<_, Vec<_>>::new();
    for (index, path) in paths.iter().enumerate() {
        sides.entry((path.upper, 0)).or_default().push((path.via[0].x, index));
        sides.entry((path.lower, 1)).or_default().push((path.via[path.via.len() - 1].x, index));
    }
    let mut ports = vec![[0; 2]; paths.len()];
    for ((node, end), mut meeting) in sides {
        meeting.sort_unstable();
        let (centre, room) = (centres[node].x, (graph.boxes[node].width / 2 - INSET - 4).max(0));
        let nearest = (0..meeting.len()).min_by_key(|&at| (meeting[at].0 - centre).abs()).unwrap_or(0) as i64;
        let spacing = PORT_SPACING.min(room / nearest.max(meeting.len() as i64 - 1 - nearest).max(1));
        for (at, (_, path)) in (0..).zip(meeting) {
            ports[path][end] = centre + (at - nearest) * spacing;
        }
    }
    ports
}

/// It moves sideways only between bands, where nothing is.
fn route(graph: &Graph, path: &Path, [top, bottom]: [i64; 2], centres: &[Point], bands: &Bands) -> Route {
    let half = |y: i64| bands.get(&y).map_or(0, |band| band.half_height);
    let (link, upper, lower) = (&graph.links[path.link], centres[path.upper].y, centres[path.lower].y);
    let points_up = link.from == path.lower;
    // An arrowhead needs a straight stretch.
    let (above, below) = if points_up { (ARROW_LENGTH, 0) } else { (0, ARROW_LENGTH) };
    let side = points_up.then(|| free_side(centres[path.upper], graph.boxes[path.upper], path.via[0].x, bands));
    let mut points = match side.flatten() {
        Some(side) => vec![(side, upper), (path.via[0].x, upper)],
        None => vec![(top, upper + graph.boxes[path.upper].height / 2), (top, upper + half(upper) + above)],
    };
    points.extend(path.via.iter().flat_map(|via| [(via.x, via.y - half(via.y)), (via.x, via.y + half(via.y))]));
    points.extend([(bottom, lower - half(lower) - below), (bottom, lower - graph.boxes[path.lower].height / 2)]);
    if points_up {
        points.reverse();
    }
    Route { points: points.into_iter().map(|(x, y)| Point { x, y }).collect(), label: corner(path.label, link.label) }
}

/// The side of a box that faces `x`, if nothing is between them. A link back is easier to follow when it arrives there,
/// and not among those that leave the bottom.
fn free_side(centre: Point, size: Size, x: i64, bands: &Bands) -> Option<i64> {
    let side = centre.x + (x - centre.x).signum() * (size.width / 2);
    let (from, to) = if x > side { (side + 1, x + 4) } else { (x - 4, side - 1) };
    let is_free = bands.get(&centre.y)?.taken.iter().all(|&(left, right)| right < from || left > to);
    (is_free && (x - centre.x).abs() >= size.width / 2 + 2 * ARROW_LENGTH).then_some(side)
}

/// The loops of one box, one above the other, each with its label to the right.
fn loops_size(graph: &Graph, loops: &[usize]) -> Size {
    loops.iter().map(|&link| graph.links[link].label).fold(Size::default(), |size, label| Size {
        width: size.width.max(LOOP_REACH + 2 + label.width),
        height: size.height + label.height.max(16) + 4,
    })
}

/// A box with room for its loops. The room is on both sides, so that the box stays on the path through it.
fn footprint(graph: &Graph, size: Size, loops: &[usize]) -> Size {
    let loops = loops_size(graph, loops);
    Size { width: size.width + 2 * loops.width, height: size.height.max(loops.height) }
}

fn loop_route(centre: Point, size: Size, top: i64, height: i64) -> Route {
    let (side, reach) = (centre.x + size.width / 2, centre.x + size.width / 2 + LOOP_REACH);
    let on_box = |y: i64| y.clamp(centre.y - size.height / 2, centre.y + size.height / 2);
    let (out, back) = (top + 4, top + height - 4);
    let points = [
        (side - INSET, on_box(out)),
        (side, on_box(out)),
        (reach, out),
        (reach, back),
        (side + ARROW_LENGTH, on_box(back)),
        (side, on_box(back)),
    ];
    Route { points: points.map(|(x, y)| Point { x, y }).into(), label: Point { x: reach + 2, y: top + 2 } }
}

/// Moves everything to start at the origin.
fn fitted(graph: &Graph, mut boxes: Vec<Point>, mut routes: Vec<Route>) -> Layout {
    let labels = routes.iter().zip(&graph.links).map(|(route, link)| (route.label, link.label));
    let points = routes.iter().flat_map(|route| &route.points).map(|point| (*point, Size::default()));
    let (mut left, mut top, mut right, mut bottom) = (i64::MAX, i64::MAX, 0, 0);
    for (at, size) in boxes.iter().copied().zip(graph.boxes.iter().copied()).chain(labels).chain(points) {
        (left, top) = (left.min(at.x), top.min(at.y));
        (right, bottom) = (right.max(at.x + size.width), bottom.max(at.y + size.height));
    }
    let on_routes = routes.iter_mut().flat_map(|route| route.points.iter_mut().chain([&mut route.label]));
    for point in boxes.iter_mut().chain(on_routes) {
        *point = Point { x: point.x - left, y: point.y - top };
    }
    Layout { size: Size { width: right - left, height: bottom - top }, boxes, routes }
}
