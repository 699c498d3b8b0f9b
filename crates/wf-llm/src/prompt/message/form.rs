//! The form of an answer, with all that a workflow lets it name. Nothing here depends on a conversation.

use wf_engine::{Comparison, MAX_CONDITIONS};
use wf_lang::{Action, Caller, Flow, Label, Name, Topic, Type, View, Workflow};

use crate::llm::Shape;
use crate::prompt::{Keyed, is_stated};
use crate::repairs;

const MAX_ACTS: usize = 8;
const MAX_VALUES: usize = 24;
const MAX_CHOSEN: usize = 64;
/// More slots than this are not spelt out in the schema, where they would stand three times.
const MAX_ENUMERATED: usize = 100;

pub(super) const TESTS: [(&str, Comparison); 6] = [
    ("is", Comparison::Is),
    ("is_not", Comparison::IsNot),
    ("below", Comparison::Below),
    ("at_most", Comparison::AtMost),
    ("above", Comparison::Above),
    ("at_least", Comparison::AtLeast),
];

pub(super) struct Form<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) flows: Keyed<&'a Flow>,
    /// Those that are stated in words, and the parameters of views.
    pub(super) slots: Keyed<&'a Name>,
    pub(super) topics: Keyed<(&'a Name, &'a Topic)>,
    pub(super) views: Keyed<&'a View>,
    /// Of all the `Listen` states.
    pub(super) labels: Keyed<&'a Label>,
}

fn one_of(values: &[&str]) -> Shape {
    Shape::OneOf(values.iter().map(|it| (*it).to_owned()).collect())
}

fn list(element: Shape, most: usize) -> Shape {
    Shape::List(element.into(), most)
}

impl<'a> Form<'a> {
    pub(super) fn new(workflow: &'a Workflow) -> Self {
        let flows = workflow.flows.values().filter(|it| it.callers.contains(&Caller::User));
        let stated = workflow.flows.values().flat_map(|it| &it.slots).filter(|it| is_stated(it.1)).map(|it| it.0);
        let params = workflow.views.values().flat_map(|view| Self::params(workflow, view)).map(|it| it.0);
        let states = workflow.flows.values().flat_map(|it| &it.states);
        let labels =
            states.flat_map(|it| if let Action::Listen(listen) = &it.action { &listen.labels[..] } else { &[] });
        let (mut seen_slots, mut seen_labels) = (std::collections::HashSet::new(), std::collections::HashSet::new());
        Self {
            workflow,
            flows: Keyed::new(flows.map(|it| (&it.name, it))),
            slots: Keyed::new(stated.chain(params).filter(|it| seen_slots.insert(*it)).map(|it| (it, it))),
            topics: Keyed::new(workflow.topics.iter().map(|it| (it.0, it))),
            views: Keyed::new(workflow.views.iter()),
            labels: Keyed::new(labels.filter(|it| seen_labels.insert(&it.name)).map(|it| (&it.name, it))),
        }
    }

    pub(super) fn params(workflow: &'a Workflow, view: &View) -> Vec<(&'a Name, &'a Type)> {
        let flow = view.flow.as_ref().and_then(|name| workflow.flows.get(name));
        flow.iter().flat_map(|it| &it.params).map(|(name, it)| (name, &it.ty)).collect()
    }

    pub(super) fn has_lists(&self) -> bool {
        self.workflow.flows.values().flat_map(|it| it.slots.values()).any(|it| it.chosen || it.has_fields())
    }

    fn values(&self) -> Shape {
        let is_enumerated = (1..=MAX_ENUMERATED).contains(&self.slots.0.len());
        let slot = if is_enumerated { Shape::OneOf(self.slots.keys()) } else { Shape::Text };
        list(Shape::object([("slot", slot), ("quote", Shape::Text), ("value", Shape::Text)]), MAX_VALUES)
    }

    pub(super) fn shape(&self) -> Shape {
        let mut acts = Vec::new();
        let mut add = |is_possible: bool, names: &[&str], fields: Vec<(&str, Shape)>| {
            if is_possible {
                acts.push(Shape::object([("act", one_of(names))].into_iter().chain(fields)));
            }
        };
        let (quote, texts) = (|| ("quote", Shape::Text), |most| list(Shape::Text, most));
        let (flow, when) = (Shape::OneOf(self.flows.keys()), one_of(&["now", "aside", "afterwards"]));
        let has_flows = !self.flows.0.is_empty();
        let start = vec![quote(), ("flow", flow), ("when", when), ("values", self.values())];
        add(has_flows, &["start", "start_another"], start);
        add(!self.slots.0.is_empty(), &["give"], vec![("values", self.values())]);
        let choice = vec![quote(), ("list", Shape::Text), ("options", texts(MAX_CHOSEN)), ("or", texts(MAX_CHOSEN))];
        add(self.has_lists(), &["choose", "add", "remove"], choice);
        add(true, &["wrong", "anew"], vec![("slot", Shape::Text)]);
        add(true, &["drop"], vec![("task", Shape::Text)]);
        add(has_flows, &["unsure"], vec![("flows", texts(3))]);
        add(!self.topics.0.is_empty(), &["faq"], vec![("topic", Shape::OneOf(self.topics.keys()))]);
        let test = one_of(&TESTS.map(|it| it.0));
        let condition = Shape::object([quote(), ("field", Shape::Text), ("test", test), ("any", texts(MAX_VALUES))]);
        let query = vec![
            ("view", Shape::OneOf(self.views.keys())),
            ("values", self.values()),
            ("where", list(condition, MAX_CONDITIONS)),
            ("take", one_of(&["list", "count", "sum", "least", "greatest", "ascending", "descending", "cell"])),
            ("field", Shape::Text),
            ("into", Shape::Text),
        ];
        add(!self.views.0.is_empty(), &["query"], query);
        let wish = vec![quote(), ("field", Shape::Text), ("wanted", Shape::Text)];
        add(!self.workflow.catalogues.is_empty(), &["search"], wish);
        add(!self.labels.0.is_empty(), &["next"], vec![("label", Shape::OneOf(self.labels.keys()))]);
        add(true, &["yes", "no"].into_iter().chain(repairs::for_llms().map(|it| it.0)).collect::<Vec<_>>(), vec![]);
        let sentence = self.workflow.models.acknowledges.then_some(("say", Shape::Text));
        Shape::object([("acts", list(Shape::Tagged(acts), MAX_ACTS))].into_iter().chain(sentence))
    }
}
