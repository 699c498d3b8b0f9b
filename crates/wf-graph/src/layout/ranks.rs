//! Which row each box is in. Deciding it here keeps the usual path pointing down, and tells what dagre would cost.

use super::Graph;

pub(super) struct Ranks {
    /// Every box, before those that it leads to, except around a loop.
    pub(super) order: Vec<usize>,
    /// The row of each box. Only the start is in row 0, and no link joins two boxes of one row.
    pub(super) rows: Vec<usize>,
}

impl Ranks {
    pub(super) fn of(graph: &Graph) -> Self {
        let count = graph.boxes.len();
        let mut targets = vec![Vec::new(); count];
        for is_usual in [true, false] {
            for link in graph.links.iter().filter(|link| link.is_usual == is_usual) {
                targets[link.from].push(link.to);
            }
        }
        let mut is_seen = vec![false; count];
        let mut order = finishing_order(graph.start, &targets, &mut is_seen);
        let reached = order.len();
        (0..count).for_each(|root| order.extend(finishing_order(root, &targets, &mut is_seen)));

        let mut finished_at = vec![0; count];
        order.iter().enumerate().for_each(|(at, &node)| finished_at[node] = at);
        let mut below = vec![Vec::new(); count];
        for link in graph.links.iter().filter(|link| link.from != link.to) {
            let is_forward = finished_at[link.from] > finished_at[link.to];
            let (upper, lower) = if is_forward { (link.from, link.to) } else { (link.to, link.from) };
            below[upper].push(lower);
        }
        let mut rows = vec![1; count];
        rows[graph.start] = 0;
        for &upper in order.iter().rev() {
            below[upper].iter().for_each(|&lower| rows[lower] = rows[lower].max(rows[upper] + 1));
        }
        // What the start does not lead to belongs just above what it leads to, not at the top.
        for &stray in &order[reached..] {
            rows[stray] = below[stray].iter().map(|&lower| rows[lower] - 1).min().unwrap_or(rows[stray]);
        }
        order[..reached].reverse();
        order[reached..].reverse();
        Self { order, rows }
    }
}

/// A depth-first search with its own stack, since a flow can be thousands of states deep.
fn finishing_order(root: usize, targets: &[Vec<usize>], is_seen: &mut [bool]) -> Vec<usize> {
    let (mut finished, mut path) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut is_seen[root], true) {
        path.push((root, targets[root].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        if let Some(&target) = rest.find(|&&target| !is_seen[target]) {
            is_seen[target] = true;
            path.push((target, targets[target].iter()));
        } else {
            finished.push(*node);
            path.pop();
        }
    }
    finished
}
