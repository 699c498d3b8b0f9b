//! What is drawn of a flow, whatever the format.

use wf_lang::{Action, Exit, Flow, State, StateId, Workflow};

use crate::shape::Shape;
use crate::{Detail, Unreachable, Words, caption, text};

const STATE_COLUMNS: usize = 40;
const EDGE_COLUMNS: usize = 30;
const HEADING_COLUMNS: usize = 60;

pub(crate) const UNREACHABLE: &str = "unreachable";
pub(crate) const NEVER_TAKEN: &str = "never taken";

pub(crate) struct Chart {
    pub(crate) flow: String,
    pub(crate) about: Vec<String>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
    /// A position in `nodes`.
    pub(crate) start: usize,
    omits_failures: bool,
    omits_declining: bool,
}

pub(crate) struct Node {
    /// Of the state in its flow.
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    pub(crate) details: Vec<String>,
    /// The name and the details, uncut.
    pub(crate) tooltip: String,
    pub(crate) is_unreachable: bool,
}

pub(crate) struct Edge {
    /// Positions in `nodes`.
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// `next`, `case-0`.
    pub(crate) exit: String,
    pub(crate) label: Vec<String>,
    pub(crate) tooltip: String,
    /// It is the way on when nothing goes wrong.
    pub(crate) is_usual: bool,
    pub(crate) is_dead: bool,
}

impl Chart {
    pub(crate) fn of(workflow: &Workflow, flow: &Flow, detail: Detail, is_unreachable: Unreachable<'_>) -> Self {
        Self::in_words(workflow, flow, detail, is_unreachable, &|expr| workflow.written(expr.span))
    }

    pub(crate) fn in_words(
        workflow: &Workflow,
        flow: &Flow,
        detail: Detail,
        is_unreachable: Unreachable<'_>,
        words: Words<'_>,
    ) -> Self {
        let (mut omits_failures, mut omits_declining) = (false, false);
        let mut is_drawn: Vec<_> =
            flow.states.iter().map(|state| detail == Detail::All || state.is_written()).collect();
        is_drawn[flow.start.index()] = true;
        let mut drawn_exits = Vec::new();
        for state in &flow.states {
            let mut exits = state.action.exits();
            if detail == Detail::Policy {
                exits.retain(|&(exit, target)| {
                    let is_failure = is_default_failure(flow, state, exit, target);
                    let is_declining = is_plain_declining(flow, state, exit, target);
                    omits_failures |= is_failure;
                    omits_declining |= is_declining;
                    !is_failure && !is_declining
                });
            }
            exits.iter().for_each(|(_, target)| is_drawn[target.index()] = true);
            drawn_exits.push(exits);
        }

        let drawn: Vec<_> = flow.states().filter(|(id, _)| is_drawn[id.index()]).collect();
        let position = |id: StateId| drawn.partition_point(|(other, _)| *other < id);
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        for (from, &(id, state)) in drawn.iter().enumerate() {
            let node = Node::of(workflow, flow, id, state, is_unreachable(flow, id, None), words);
            let exits = &drawn_exits[id.index()];
            let usual = usual_exit(flow, &state.action, exits);
            for &(exit, target) in exits {
                let told = state.action.exit_label(exit, words);
                let is_obvious = exit == Exit::Next && exits.len() == 1;
                let mut label = if is_obvious { vec![] } else { text::wrap(&told, EDGE_COLUMNS) };
                let is_dead = node.is_unreachable || is_unreachable(flow, id, Some(exit));
                // Below an unreachable state it goes without saying.
                if is_dead && !node.is_unreachable {
                    label.push(format!("({NEVER_TAKEN})"));
                }
                edges.push(Edge {
                    from,
                    to: position(target),
                    exit: exit.id(),
                    label,
                    tooltip: text::visible(&told),
                    is_usual: Some(exit) == usual,
                    is_dead,
                });
            }
            nodes.push(node);
        }
        let has_about = flow.about.replace(' ', "_") != *flow.name;
        let about = if has_about { text::wrap(&flow.about, HEADING_COLUMNS) } else { vec![] };
        let start = position(flow.start);
        Self { flow: flow.name.to_string(), about, nodes, edges, start, omits_failures, omits_declining }
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.nodes.iter().any(|node| node.is_unreachable) || self.edges.iter().any(|edge| edge.is_dead)
    }

    pub(crate) fn heading(&self) -> Vec<String> {
        [self.flow.clone()].into_iter().chain(self.about.iter().cloned()).collect()
    }

    pub(crate) fn state_id(&self, position: usize) -> String {
        format!("state-{}-{}", self.flow, self.nodes[position].index)
    }

    pub(crate) fn edge_id(&self, edge: &Edge) -> String {
        format!("edge-{}-{}-{}", self.flow, self.nodes[edge.from].index, edge.exit)
    }
}

impl Node {
    fn of(
        workflow: &Workflow,
        flow: &Flow,
        id: StateId,
        state: &State,
        is_unreachable: bool,
        words: Words<'_>,
    ) -> Self {
        let caption::Caption { shape, kind, mut details } = caption::of_state(workflow, flow, state, words);
        let name = state.name.to_string();
        let known_as = if name.starts_with('<') { state.title() } else { name.clone() };
        let tooltip = text::visible(&format!("{known_as}: {kind} {}", details.join(", ")));
        // An inline ending's name only repeats the edge that leads to it.
        let is_inline = shape == Shape::Ending && !state.is_written();
        let title = if is_inline { details.pop() } else { None }.unwrap_or_else(|| state.title());
        let details = details.iter().flat_map(|detail| text::wrap(detail, STATE_COLUMNS)).collect();
        Self { index: id.index(), name, shape, kind, title, details, tooltip, is_unreachable }
    }

    /// For the formats that have one style of text in a box.
    pub(crate) fn plain_lines(&self) -> Vec<String> {
        let mark = self.is_unreachable.then(|| format!("({UNREACHABLE})"));
        [format!("{} · {}", self.title, self.kind)]
            .into_iter()
            .chain(self.details.iter().cloned())
            .chain(mark)
            .collect()
    }
}

/// A guard that fails, a spent `Retry`, a failed `Extract` and an empty list are policy, also where they lead to the fallback.
fn is_default_failure(flow: &Flow, state: &State, exit: Exit, target: StateId) -> bool {
    target == flow.fallback
        && matches!(exit, Exit::Exhausted | Exit::Refused | Exit::Failed)
        && !matches!(state.action, Action::Retry(_) | Action::Extract(_))
}

/// Any question can be declined. A refusal of consent is policy, and stays.
fn is_plain_declining(flow: &Flow, state: &State, exit: Exit, target: StateId) -> bool {
    let is_plain = |end: &State| {
        !end.is_written() && matches!(&end.action, Action::End { outcome, .. } if **outcome == *"declined")
    };
    exit == Exit::Declined && matches!(state.action, Action::Ask(_)) && flow.state(target).is_some_and(is_plain)
}

/// `next`, or else an edge that does not end the flow early. The cases of a `Branch` are taken to be its exceptions.
fn usual_exit(flow: &Flow, action: &Action, exits: &[(Exit, StateId)]) -> Option<Exit> {
    let goes_on = |target: StateId| {
        flow.state(target).is_some_and(|state| match &state.action {
            Action::End { outcome, .. } => **outcome == *wf_lang::DONE,
            action => !matches!(action, Action::Handoff { .. } | Action::Fallback),
        })
    };
    if matches!(action, Action::Branch { is_requirement: false, otherwise, .. } if goes_on(*otherwise)) {
        return Some(Exit::Otherwise);
    }
    let usual = exits.iter().find(|(exit, target)| *exit == Exit::Next || goes_on(*target));
    usual.or(exits.first()).map(|(exit, _)| *exit)
}

/// Says what was left out, so that the picture is not taken for all that can happen.
pub(crate) fn footnotes(workflow: &Workflow, charts: &[Chart]) -> Vec<String> {
    let then = if workflow.fallback.to_person { "goes to a person" } else { "ends the task" };
    let failures = format!("Not drawn: by default, a failed call or an unanswered question {then}.");
    let declining = "Not drawn: by default, declining to answer ends the flow.".to_owned();
    let failures = charts.iter().any(|chart| chart.omits_failures).then_some(failures);
    failures.into_iter().chain(charts.iter().any(|chart| chart.omits_declining).then_some(declining)).collect()
}

/// The legend, for the formats that cannot draw a sample.
pub(crate) fn legend(charts: &[Chart]) -> Option<String> {
    let has_marks = charts.iter().any(Chart::has_marks);
    has_marks.then(|| format!("Dashed: a state that is {UNREACHABLE}, or an edge that is {NEVER_TAKEN}."))
}
