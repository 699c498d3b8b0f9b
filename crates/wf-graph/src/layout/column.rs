//! The layout for a graph of any size: one column of boxes, with the links in lanes to its right.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Graph, Layout, Point, Route, Size};

const GAP: i64 = 24;
const LANE: i64 = 8;
/// Where links leave the bottom of a box. Labels start to the right of it.
const STEM: i64 = 24;

pub(super) fn arrange(graph: &Graph, order: &[usize]) -> Layout {
    let mut outgoing = vec![Vec::new(); graph.boxes.len()];
    graph.links.iter().enumerate().for_each(|(index, link)| outgoing[link.from].push(index));

    // Each box is followed by a row for each of its links. One that goes straight on to the next box comes last.
    let mut boxes = vec![Point::default(); graph.boxes.len()];
    let mut labels = vec![Point::default(); graph.links.len()];
    let mut is_straight = vec![false; graph.links.len()];
    let (mut y, mut width) = (0, 0);
    for (at, &node) in order.iter().enumerate() {
        let size = graph.boxes[node];
        boxes[node] = Point { x: (STEM - size.width / 2).max(0), y };
        y += size.height;
        width = width.max(boxes[node].x + size.width);
        let straight = outgoing[node].iter().copied().find(|&link| order.get(at + 1) == Some(&graph.links[link].to));
        for link in outgoing[node].iter().copied().filter(|&link| Some(link) != straight).chain(straight) {
            is_straight[link] = Some(link) == straight;
            labels[link] = Point { x: STEM + LANE, y: y + LANE };
            y += LANE + graph.links[link].label.height;
            width = width.max(STEM + LANE + graph.links[link].label.width);
        }
        y += GAP;
    }

    let leaves_at = |link: usize| labels[link].y + graph.links[link].label.height / 2;
    let side = |node: usize| Point {
        x: boxes[node].x + graph.boxes[node].width,
        y: boxes[node].y + graph.boxes[node].height / 2,
    };
    let spans = (0..graph.links.len()).filter(|&link| !is_straight[link]).map(|link| {
        let (leaves, arrives) = (leaves_at(link), side(graph.links[link].to).y);
        (leaves.min(arrives), leaves.max(arrives), link)
    });
    let lanes = lanes(spans.collect(), graph.links.len());
    let lane_x = |lane: i64| width + GAP + lane * LANE;
    let routes = graph.links.iter().enumerate().map(|(index, link)| {
        let leaves = (STEM, boxes[link.from].y + graph.boxes[link.from].height);
        let (turn, lane, end) = (leaves_at(index), lane_x(lanes[index]), side(link.to));
        let points = if is_straight[index] {
            vec![leaves, (STEM, boxes[link.to].y)]
        } else {
            vec![leaves, (STEM, turn), (lane, turn), (lane, end.y), (end.x, end.y)]
        };
        Route { points: points.into_iter().map(|(x, y)| Point { x, y }).collect(), label: labels[index] }
    });
    let routes = routes.collect();
    Layout { size: Size { width: lane_x(lanes.iter().copied().max().unwrap_or(0)), height: y }, boxes, routes }
}

/// A lane for each link, given its top, its bottom and its index. Links that overlap get different lanes.
fn lanes(mut spans: Vec<(i64, i64, usize)>, links: usize) -> Vec<i64> {
    spans.sort_unstable();
    let mut lanes = vec![0; links];
    let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
    for (top, bottom, link) in spans {
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|Reverse((until, _))| *until < top) {
            busy.pop();
            free.push(Reverse(lane));
        }
        lanes[link] = free.pop().map_or(busy.len() as i64, |Reverse(lane)| lane);
        busy.push(Reverse((bottom, lanes[link])));
    }
    lanes
}
