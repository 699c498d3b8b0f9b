//! `wf graph`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use roxmltree::{Document, Node};

use crate::harness::{Deployment, repository};
use crate::support::{Exit, refund};

const ORPHAN: &str =
    r#""done": End(), "orphan": Require(that: "n > 1", next: Go("done"), otherwise: End(outcome: "no"))"#;

/// A workflow whose one flow, `f`, has these states.
fn workflow(states: &str) -> String {
    let names = r#"params: {"n": "Int", "t": "Text"}, slots: {"x": "Int"}"#;
    format!(r#"Workflow(format: 1, name: "w", flows: {{"f": Flow({names}, states: {{{states}}})}})"#)
}

fn drawn(states: &str, options: &[&str]) -> String {
    let deployment = Deployment::new();
    deployment.wf(&[&["graph", deployment.write("w.ron", &workflow(states))], options].concat()).ok()
}

fn has_class(node: Node<'_, '_>, class: &str) -> bool {
    node.attribute("class").is_some_and(|classes| classes.split(' ').any(|it| it == class))
}

fn all<'a, 'b>(within: Node<'a, 'b>, class: &str) -> Vec<Node<'a, 'b>> {
    within.descendants().filter(|node| has_class(*node, class)).collect()
}

fn attributes<'a>(nodes: &[Node<'a, '_>], name: &str) -> Vec<&'a str> {
    nodes.iter().filter_map(|node| node.attribute(name)).collect()
}

fn state<'a, 'b>(svg: &'a Document<'b>, name: &str) -> Node<'a, 'b> {
    svg.descendants().find(|node| node.attribute("data-state") == Some(name)).unwrap()
}

/// What is painted, without the tooltips.
fn words(node: Node<'_, '_>) -> String {
    let line = |text: Node<'_, '_>| text.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect();
    node.descendants().filter(|it| it.has_tag_name("text")).map(line).collect::<Vec<String>>().join(" ")
}

fn numbers<const N: usize>(node: Node<'_, '_>, names: [&str; N]) -> [i64; N] {
    names.map(|name| node.attribute(name).unwrap().parse().unwrap())
}

/// Ids are unique, edges join drawn states, and boxes and labels are on the page and clear of each other.
#[track_caller]
fn sound(text: &str) -> Document<'_> {
    let svg = Document::parse(text).unwrap();
    let mut ids = BTreeSet::new();
    svg.descendants().filter_map(|node| node.attribute("id")).for_each(|id| assert!(ids.insert(id), "two of {id}"));
    let [page_width, page_height] = numbers(svg.root_element(), ["width", "height"]);
    let mut boxes = Vec::new();
    for flow in all(svg.root(), "flow") {
        let states: BTreeSet<_> = attributes(&all(flow, "state"), "data-index").into_iter().collect();
        for end in ["data-from", "data-to"] {
            assert!(attributes(&all(flow, "edge"), end).iter().all(|index| states.contains(index)));
        }
        let shift = flow.children().find_map(|node| node.attribute("transform")).unwrap();
        let (left, top) = shift.trim_start_matches("translate(").trim_end_matches(')').split_once(' ').unwrap();
        for rect in flow.descendants().filter(|node| node.has_tag_name("rect")) {
            let [x, y, width, height] = numbers(rect, ["x", "y", "width", "height"]);
            let (x, y) = (x + left.parse::<i64>().unwrap(), y + top.parse::<i64>().unwrap());
            let id = rect.parent().unwrap().attribute("id").unwrap();
            assert!(x >= 0 && y >= 0 && x + width <= page_width && y + height <= page_height, "{id} is off the page");
            boxes.push((y, y + height, x, x + width, id));
        }
    }
    boxes.sort_unstable();
    for (at, (_, bottom, left, right, id)) in boxes.iter().enumerate() {
        for (_, _, other_left, other_right, other) in boxes[at + 1..].iter().take_while(|other| other.0 < *bottom) {
            assert!(right <= other_left || other_right <= left, "{id} overlaps {other}");
        }
    }
    svg
}

#[test]
fn the_committed_picture_is_current() {
    let now = Deployment::new().wf(&["graph", refund(), "--flow", "refund"]).ok();
    assert!(
        fs::read_to_string(repository("docs/pictures/refund.svg")).unwrap() == now,
        "docs/pictures/refund.svg is stale; run: cargo run -- graph workflows/refund.ron --flow refund -o docs/pictures/refund.svg"
    );
}

#[test]
fn every_written_state_is_drawn_and_with_all_every_state_and_edge() {
    for file in ["workflows/refund.ron", "tests/workflows/outfitter.ron", "crates/wf-lang/tests/lang/every_state.ron"] {
        let path = repository(file);
        let workflow = wf_lang::load_workflow(&path).unwrap();
        let draw = |options: &[&str]| Exit::of(Deployment::new().command().arg("graph").arg(&path).args(options)).ok();
        let (policy, everything) = (draw(&[]), draw(&["--all"]));
        let (policy, everything) = (sound(&policy), sound(&everything));
        let (policy, everything) = (all(policy.root(), "flow"), all(everything.root(), "flow"));
        assert_eq!((policy.len(), everything.len()), (workflow.flows.len(), workflow.flows.len()));
        for ((flow, policy), everything) in workflow.flows.values().zip(policy).zip(everything) {
            let shown = attributes(&all(policy, "state"), "data-state");
            assert!(flow.states.iter().all(|state| !state.is_written() || shown.contains(&&*state.name)));
            let names: Vec<_> = flow.states.iter().map(|state| &*state.name).collect();
            assert_eq!(attributes(&all(everything, "state"), "data-state"), names);
            let edges: usize = flow.states.iter().map(|state| state.action.exits().len()).sum();
            assert_eq!(all(everything, "edge").len(), edges);
        }
    }
}

#[test]
fn the_refund_policy_reads_from_top_to_bottom() {
    let text = Deployment::new().wf(&["graph", refund(), "--flow", "refund"]).ok();
    let svg = sound(&text);
    let path = [
        ("ask_order", "wait", "Ask order_id"),
        ("look_up", "read", "Call read find_order"),
        ("delivered", "decision", "Require order.status == 'delivered' && order.delivered_on != none"),
        ("approve", "wait", "Approve supervisor allows issue_refund within 3 days"),
        ("pay", "write", "Call write issue_refund"),
        ("done", "ending", "End"),
    ];
    for (name, class, told) in path {
        assert!(has_class(state(&svg, name), class));
        assert_eq!(words(state(&svg, name)), format!("{name} {told}"));
    }
    assert!(path.is_sorted_by_key(|(name, ..)| numbers(all(state(&svg, name), "bounds")[0], ["y"])));
    assert!(all(svg.root(), "edge").into_iter().any(|edge| words(edge) == "order.total > 500"));
    assert!(all(svg.root(), "legend").is_empty() && !text.contains("&lt;fallback"));
}

#[test]
fn a_default_edge_that_is_policy_stays() {
    let states = r#""ask": Ask(slot: "x", say: "?"), "small": Require(that: "x < 9"), "again": Retry(next: Go("ask"))"#;
    let text = drawn(states, &[]);
    let svg = sound(&text);
    assert_eq!(
        attributes(&all(svg.root(), "edge"), "id"),
        ["edge-f-0-next", "edge-f-1-case-0", "edge-f-1-otherwise", "edge-f-2-next", "edge-f-2-exhausted"]
    );
    assert!(text.contains("Not drawn") && !drawn(states, &["--all"]).contains("Not drawn"));
}

#[test]
fn unreachable_states_and_their_edges_are_marked() {
    for options in [&[][..], &["--all"]] {
        let text = drawn(ORPHAN, options);
        let svg = sound(&text);
        assert_eq!(attributes(&all(svg.root(), "unreachable"), "data-state"), ["orphan", "orphan.otherwise"]);
        assert_eq!(attributes(&all(svg.root(), "dead"), "data-exit"), ["case-0", "otherwise"]);
        assert!(words(state(&svg, "orphan")).ends_with("unreachable"));
        assert_eq!(all(svg.root(), "legend").len(), 1);
    }
    for (format, dead_edge) in [("dot", "style=dashed"), ("mermaid", "-.->")] {
        let text = drawn(ORPHAN, &["--format", format]);
        assert_eq!((text.matches("(unreachable)").count(), text.matches(dead_edge).count()), (2, 2), "{text}");
        assert!(text.contains("Dashed"));
    }
}

#[test]
fn an_authors_text_stays_text() {
    let states = r#"
        "end": Require(that: "t != '<b>&lt;\"\\N#;-->]]>'", next: Go("graph")),
        "graph": Require(that: "t != '\u{1b}\u{ffff}\u{202e}'\n&& true"),
        "返金": Require(that: "t != 'direction LR %% `_a_`'"),
        "class": Listen(labels: {"exhausted": (["enough"], End())}, exhausted: End(outcome: "other")),"#;
    let text = drawn(states, &[]);
    let svg = sound(&text);
    assert_eq!(words(state(&svg, "end")), r#"end Require t != '<b>&lt;"\N#;-->]]>'"#);
    assert_eq!(words(state(&svg, "graph")), r"graph Require t != '\u{1b}\u{ffff}\u{202e}' && true");
    assert!(words(state(&svg, "返金")).starts_with("返金"));

    let dot = drawn(states, &["--format", "dot"]);
    assert!(dot.contains(r#"label="end · Require\nt != '<b>&amp;lt;\"\\N#;-->]]>'""#), "{dot}");
    let mermaid = drawn(states, &["--format", "mermaid"]);
    for label in [
        r#"f0s0{{"end · Require<br>t != '#60;b#62;#38;lt#59;#34;#92;N#35;#59;#45;#45;#62;#93;#93;#62;'"}}"#,
        "'direction#32;LR #37;#37; #96;#95;a#95;#96;'",
    ] {
        assert!(mermaid.contains(label), "{mermaid}");
    }
    for text in [&text, &dot, &mermaid] {
        assert!(!text.contains(['\u{1b}', '\u{ffff}', '\u{202e}']));
    }
}

#[test]
fn a_long_guard_is_cut_and_its_tooltip_is_whole() {
    let guard = format!("t != '{}'", "語".repeat(1000));
    let text = drawn(&format!(r#""long": Require(that: "{guard}")"#), &[]);
    let svg = sound(&text);
    let shown = words(state(&svg, "long"));
    assert!(shown.ends_with('…') && shown.chars().count() < 200, "{shown}");
    assert!(state(&svg, "long").first_child().unwrap().text().unwrap().ends_with(&guard));
}

/// `count` states, each with a case for each of its `targets`, and otherwise leading to the next.
fn branches(count: usize, targets: impl Fn(usize) -> Vec<usize>) -> String {
    let case = |target: usize| format!(r#"("n > {target}", Go("s{target}")),"#);
    let cases = |at| targets(at).into_iter().map(case).collect::<String>();
    (0..count).map(|at| format!(r#""s{at}": Branch(cases: [{}]),"#, cases(at))).collect()
}

#[test]
fn awkward_and_huge_graphs_are_drawn() {
    let graphs = [
        (1, r#""only": End()"#.to_owned()),
        (1, r#""spin": Say(say: "x", next: Go("spin"))"#.to_owned()),
        (40, (0..40).map(|at| format!(r#""s{at}": End(),"#)).collect()),
        (4, branches(3, |at| vec![at; 5])),
        (4, branches(3, |at| vec![(at + 1) % 3; 6])),
        (11, branches(10, |at| (0..=at).collect())),
        (61, branches(60, |at| (0..=at).collect())),
        (2001, branches(2000, |at| vec![at / 2, at])),
    ];
    for (count, states) in graphs {
        let text = drawn(&states, &[]);
        assert_eq!(all(sound(&text).root(), "state").len(), count);
        assert!(text == drawn(&states, &[]));
    }
}

#[test]
fn the_format_follows_the_option_and_then_the_extension() {
    let deployment = Deployment::new();
    let file = deployment.write("w.ron", &workflow(ORPHAN));
    let (svg, dot, mermaid) = ("<svg", "digraph", "flowchart");
    let names = [("a.svg", svg), ("a", svg), ("a.dot", dot), ("a.GV", dot), ("a.mmd", mermaid), ("a.mermaid", mermaid)];
    for (name, start) in names {
        assert_eq!(deployment.wf(&["graph", file, "-o", name]).ok(), "");
        assert!(fs::read_to_string(deployment.path(name)).unwrap().starts_with(start), "{name}");
    }
    deployment.wf(&["graph", file, "--output", "a.svg", "--format", "dot"]).ok();
    assert!(fs::read_to_string(deployment.path("a.svg")).unwrap().starts_with(dot));
}

#[test]
fn flows_are_drawn_once_in_the_order_asked() {
    let text = Deployment::new().wf(&["graph", refund(), "--flow=cancel_order", "--flow=refund", "--flow=refund"]).ok();
    assert_eq!(attributes(&all(sound(&text).root(), "flow"), "data-flow"), ["cancel_order", "refund"]);
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let deployment = Deployment::new();
    let (old, good) = (deployment.write("old.svg", "old"), deployment.write("good.ron", &workflow(ORPHAN)));
    let bad = deployment.write("bad.ron", &workflow(r#""a": Say(say: "x", next: Go("nowhere"))"#));
    let invalid = deployment.wf(&["graph", bad, "-o", old]);
    assert!(invalid.code == Some(1) && invalid.out.is_empty() && invalid.err.contains("nowhere"), "{invalid:?}");
    deployment.wf(&["graph", refund(), "--flow", "refnd", "-o", old]).refused("did you mean `refund`?");
    deployment.wf(&["graph", "missing.ron", "-o", old]).refused("cannot read missing.ron");
    deployment.wf(&["graph", good, "-o", "missing/a.svg"]).refused("cannot write missing/a.svg");
    deployment.wf(&["graph", good, "-o", "."]).refused("cannot write .");
    deployment.wf(&["graph", good, "-o", good]).refused("it is the workflow itself");
    assert_eq!(fs::read_to_string(deployment.path(old)).unwrap(), "old");
    assert_eq!(fs::read_dir(deployment.path("")).unwrap().count(), 3);
}

#[test]
fn replacing_a_file_keeps_its_permissions_and_a_link_to_it() {
    let deployment = Deployment::new();
    let old = deployment.path(deployment.write("old.svg", "old"));
    fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&old, deployment.path("link.svg")).unwrap();
    deployment.wf(&["graph", deployment.write("w.ron", &workflow(ORPHAN)), "-o", "link.svg"]).ok();
    assert!(fs::read_to_string(&old).unwrap().starts_with("<svg"));
    assert_eq!(fs::metadata(&old).unwrap().permissions().mode() & 0o777, 0o640);
}
