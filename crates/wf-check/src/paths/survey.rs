//! Every run of every task, covered by a bounded number of worlds at each place.

use std::collections::BTreeMap;

use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};
use wf_lang::{Action, Name, Workflow};

use super::compare::Effort;
use super::flows::is_entry;
use super::step::{Scope, Stepper};
use super::world::{Location, World};
use super::{Edge, Spot};

/// The work for all the tasks of a workflow, at each width.
const MAX_WORK: u64 = 40_000_000;
/// Where a flow's `Retry`s clear more slots than this, the combinations of filled ones are too many to follow.
const MAX_CLEARED: usize = 32;

/// What may happen. Whatever it leaves out cannot, except in the flows that it gave up on.
#[derive(Clone, Default)]
pub(crate) struct Survey {
    pub(crate) states: FxHashSet<Spot>,
    pub(crate) edges: FxHashSet<Edge>,
    /// Cases whose guards may hold where an earlier case is taken.
    pub(crate) shadowed: FxHashSet<Edge>,
    /// For each tool and condition that may be broken: where, and the names that have no value there.
    pub(crate) breaches: BTreeMap<(Name, Name), (Spot, Vec<Name>)>,
    /// Flows that may be run in more ways than were followed.
    pub(crate) unfinished: FxHashSet<usize>,
    /// Which world leads to which, and whether it can without a wait or a bound.
    pub(crate) runs: DiGraphMap<usize, bool>,
    /// The state of each world. Those that stand for several are at a meeting of paths.
    pub(crate) spots: Vec<Spot>,
    /// The worlds at which a task ends.
    pub(crate) endings: Vec<usize>,
}

pub(crate) fn survey(workflow: &Workflow) -> Survey {
    // Keeping more worlds apart proves more, and costs in proportion.
    let largest = workflow.flows.values().map(|flow| flow.states.len()).max().unwrap_or(1);
    let wide = survey_at(workflow, (3_000 / largest.max(1)).clamp(2, 24));
    if wide.unfinished.is_empty() { wide } else { survey_at(workflow, 1) }
}

pub(crate) fn survey_at(workflow: &Workflow, width: usize) -> Survey {
    let (places, waiting) = Default::default();
    let stepper = Stepper::new(workflow, Scope::AllRuns, if width > 1 { MAX_CLEARED } else { 0 });
    let mut surveyor = Surveyor { stepper, width, found: Survey::default(), places, waiting };
    surveyor.stepper.logic.allow(MAX_WORK);
    let mut entries: Vec<usize> = (0..workflow.flows.len()).filter(|flow| is_entry(&workflow.flows[*flow])).collect();
    let mut done = 0;
    while let Some(&flow) = entries.get(done) {
        done += 1;
        if !surveyor.follow(flow) {
            let family = workflow.flows[flow].family.iter().filter_map(|name| workflow.flows.get_index_of(name));
            surveyor.found.unfinished.extend(family);
        }
        // An undo flow is a task of its own, once its write may have been made.
        if done == entries.len() {
            for spot in Spot::all(workflow).filter(|spot| surveyor.found.may_reach(*spot)) {
                let Action::Call(call) = spot.action(workflow) else { continue };
                let undo = call.undo.as_ref().and_then(|undo| workflow.flows.get_index_of(&undo.0));
                entries.extend(undo.filter(|undo| !entries.contains(undo)));
            }
        }
    }
    surveyor.found
}

impl Survey {
    pub(crate) fn may_reach(&self, spot: Spot) -> bool {
        self.states.contains(&spot) || self.unfinished.contains(&spot.flow)
    }

    pub(crate) fn may_take(&self, edge: Edge) -> bool {
        self.edges.contains(&edge) || self.unfinished.contains(&edge.0.flow)
    }
}

struct Node {
    id: usize,
    world: World,
}

/// The worlds that have been followed on from a meeting of paths.
#[derive(Default)]
struct Meeting {
    followed: Vec<Node>,
    visits: usize,
}

struct Surveyor<'a> {
    stepper: Stepper<'a>,
    width: usize,
    found: Survey,
    places: FxHashMap<Location, Meeting>,
    /// In the order of the graph, so that all that leads to a place is there before it is followed.
    waiting: BTreeMap<(Vec<usize>, Location), Vec<Node>>,
}

impl Surveyor<'_> {
    /// False if the work ran out.
    fn follow(&mut self, flow: usize) -> bool {
        (self.places, self.waiting) = Default::default();
        let start = self.stepper.start(flow).0.world;
        self.arrive(start);
        while let Some(((_, location), mut arrived)) = self.waiting.pop_first() {
            if self.stepper.is_meeting(&location) {
                arrived = self.meet(&location, arrived);
            }
            for Node { id, world } in arrived {
                self.stepper.step(world, 0);
                if self.stepper.logic.is_spent() {
                    return false;
                }
                for breach in std::mem::take(&mut self.stepper.breaches) {
                    self.found.breaches.entry(breach.condition).or_insert((self.found.spots[id], breach.unbound));
                }
                self.found.shadowed.extend(self.stepper.shadowed.iter().map(|case| (self.found.spots[id], *case)));
                // With no way on, every run takes the fallback here.
                self.found.endings.extend(self.stepper.moves.is_empty().then_some(id));
                for way in std::mem::take(&mut self.stepper.moves) {
                    self.found.edges.extend(way.edge);
                    match self.arrive(way.world) {
                        Some(next) => _ = self.found.runs.add_edge(id, next, !way.waited && !way.is_bounded),
                        None => self.found.endings.push(id),
                    }
                }
            }
        }
        !self.stepper.logic.is_spent()
    }

    fn node(&mut self, spot: Spot) -> usize {
        self.found.spots.push(spot);
        self.found.runs.add_node(self.found.spots.len() - 1)
    }

    /// `None` if the task has ended.
    fn arrive(&mut self, world: World) -> Option<usize> {
        let spot = *world.location.frames.last()?;
        let id = self.node(spot);
        self.found.states.insert(spot);
        if self.stepper.is_last(&world.location) {
            self.found.endings.push(id);
            return Some(id);
        }
        let ranks = world.location.frames.iter().map(|spot| self.stepper.layouts[spot.flow].rank[spot.state.index()]);
        let order = ranks.chain(world.location.is_resumed.then_some(usize::MAX)).collect();
        self.waiting.entry((order, world.location.clone())).or_default().push(Node { id, world });
        Some(id)
    }

    fn stands_for(&mut self, general: usize, special: usize) {
        self.found.runs.add_edge(special, general, true);
    }

    fn replace(&mut self, ids: &[usize], world: World) -> Node {
        let id = self.node(self.found.spots[ids[0]]);
        ids.iter().for_each(|old| self.stands_for(id, *old));
        Node { id, world }
    }

    /// The fewest worlds to follow on from here, such that they and those followed before cover all that arrived.
    fn meet(&mut self, location: &Location, arrived: Vec<Node>) -> Vec<Node> {
        let mut place = self.places.remove(location).unwrap_or_default();
        place.visits += 1;
        let mut open: Vec<Node> = Vec::new();
        for mut node in arrived {
            if self.stepper.logic.is_spent() {
                break;
            }
            self.stepper.tidy(&mut node.world);
            let logic = &mut self.stepper.logic;
            match place.followed.iter().find(|old| old.world.covers(logic, &node.world, Effort::Proof)) {
                Some(old) => self.stands_for(old.id, node.id),
                None => self.admit(&mut open, node),
            }
        }
        // A loop may come round as often as there are worlds to spare. Then its worlds are made one, and widened.
        if !place.followed.is_empty()
            && (place.followed.len() + open.len() > 2 * self.width || place.visits > self.width)
        {
            open = self.widen(&mut place, open);
        }
        place.followed.extend(open.iter().map(|node| Node { id: node.id, world: node.world.clone() }));
        self.places.insert(location.clone(), place);
        open
    }

    fn admit(&mut self, open: &mut Vec<Node>, mut node: Node) {
        while let Some((at, both)) = open
            .iter()
            .enumerate()
            .find_map(|(at, it)| Some((at, it.world.reunited(&mut self.stepper.logic, &node.world)?)))
        {
            node = self.replace(&[open.remove(at).id, node.id], both);
        }
        if let Some(other) =
            open.iter().find(|it| it.world.covers(&mut self.stepper.logic, &node.world, Effort::Lookup))
        {
            return self.stands_for(other.id, node.id);
        }
        let logic = &mut self.stepper.logic;
        let covered: Vec<Node> =
            open.extract_if(.., |it| node.world.covers(logic, &it.world, Effort::Lookup)).collect();
        covered.iter().for_each(|it| self.stands_for(node.id, it.id));
        open.push(node);
        if open.len() > self.width {
            let pairs = (1..open.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            let logic = &mut self.stepper.logic;
            let closest = pairs.max_by_key(|(first, second)| open[*first].world.likeness(logic, &open[*second].world));
            let (first, second) = closest.unwrap_or((0, 1));
            let (second, first) = (open.remove(second), open.remove(first));
            let mut both = self.stepper.join(&first.world, &second.world).unwrap_or(first.world.clone());
            self.stepper.keep_looser_bounds(&mut both, &first.world, &second.world);
            open.push(self.replace(&[first.id, second.id], both));
        }
    }

    /// Joins each world into the nearest that was followed, which can only lose what that knew, and so ends.
    fn widen(&mut self, place: &mut Meeting, open: Vec<Node>) -> Vec<Node> {
        let mut changed = vec![false; place.followed.len()];
        for node in open {
            let logic = &mut self.stepper.logic;
            let nearest = (0..changed.len()).max_by_key(|at| place.followed[*at].world.likeness(logic, &node.world));
            let at = nearest.unwrap_or(0);
            let old = &mut place.followed[at];
            match self.stepper.join(&old.world, &node.world) {
                None => self.stands_for(old.id, node.id),
                Some(both) if std::mem::replace(&mut changed[at], true) => {
                    *old = self.replace(&[old.id, node.id], both)
                }
                Some(both) => *old = self.replace(&[node.id], both),
            }
        }
        let mut changed = changed.into_iter();
        place.followed.extract_if(.., |_| changed.next() == Some(true)).collect()
    }
}
