//! What the command cannot show: marks that come from the caller, and many pictures drawn by one process.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use wf_graph::{Detail, Format, Unreachable, draw};
use wf_lang::{Exit, Workflow};

fn load(states: &str) -> Workflow {
    let text = format!(
        r#"Workflow(format: 1, name: "w", signals: {{"paid": Signal(payload: "Int")}}, flows: {{"f": Flow(params: {{"n": "Int"}}, states: {{{states}}})}})"#
    );
    wf_lang::load("w.ron", text.as_bytes(), &mut |_| Err(String::new())).unwrap()
}

fn picture(workflow: &Workflow, format: Format, is_unreachable: Unreachable<'_>) -> String {
    draw(workflow, &workflow.flows.values().collect::<Vec<_>>(), format, Detail::Policy, is_unreachable)
}

#[test]
fn a_dead_edge_between_live_states_is_marked() {
    let workflow = load(r#""a": Branch(cases: [("n != n", Go("b"))]), "b": End()"#);
    let is_dead: Unreachable<'_> = &|_, _, exit| exit == Some(Exit::Case(0));
    let svg = picture(&workflow, Format::Svg, is_dead);
    assert!(svg.contains(r#"id="edge-f-0-case-0" class="edge dead""#), "{svg}");
    assert!(svg.contains(r#"id="edge-f-0-otherwise" class="edge""#), "{svg}");
    assert!(svg.contains(r#"class="legend""#) && !svg.contains(r#" unreachable" data-state"#), "{svg}");
    for format in [Format::Svg, Format::Dot, Format::Mermaid] {
        assert_eq!(picture(&workflow, format, is_dead).matches("(never taken)").count(), 1);
        assert!(!picture(&workflow, format, &|_, _, _| false).contains("never taken"));
    }
}

#[test]
fn a_wait_shows_for_what_and_how_long() {
    let workflow = load(
        r#""a": Wait(signal: "paid", where: "it == n", within: "3d"), "b": Wait(for: "90m"), "c": Wait(until: "started")"#,
    );
    for format in [Format::Svg, Format::Dot, Format::Mermaid] {
        let picture = picture(&workflow, format, &|_, _, _| false);
        for part in
            ["signal paid", "where it == n", "within 3 days", "for 1 hour 30 minutes", "until started", "expired"]
        {
            assert!(picture.contains(part), "no `{part}` in {picture}");
        }
    }
}

/// dagre names its own nodes from a counter that the whole process shares.
#[test]
fn a_picture_does_not_depend_on_those_drawn_before() {
    let state = |at: usize| {
        format!(r#""s{at}": Branch(cases: [("n > 1", Go("s{}")), ("n > 0", Go("s{}"))]),"#, at * 5 % 7, at / 2)
    };
    let workflow = load(&(0..7).map(state).collect::<String>());
    let first = picture(&workflow, Format::Svg, &|_, _, _| false);
    (0..30).for_each(|_| assert_eq!(picture(&workflow, Format::Svg, &|_, _, _| false), first));
}

/// dagre recurses along a path, and this is the longest that it is given.
#[test]
fn the_deepest_layout_fits_the_stack_of_an_ordinary_thread() {
    let workflow = load(&(0..998).map(|at| format!(r#""s{at}": Say(say: "x"),"#)).collect::<String>());
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(move || picture(&workflow, Format::Svg, &|_, _, _| false)).unwrap().join().unwrap();
}
