//! `wf test --junit` and `wf check --github`.

use std::fs;

use roxmltree::{Document, Node};

use crate::harness::Deployment;
use crate::support::Exit;

const TABLE: &str = r#"Workflow(
    format: 1, name: "table",
    flows: {"book": Flow(about: "book a table", states: {"done": End(say: "Booked <&> \u{1b}[0m]]>\u{ffff}")})},
)"#;

fn counts(node: Node<'_, '_>) -> [usize; 3] {
    ["tests", "failures", "errors"].map(|name| node.attribute(name).unwrap().parse().unwrap())
}

/// Each case's file and name, and the tag and text of what went wrong. The counts have to agree with them.
fn cases(deployment: &Deployment) -> Vec<[String; 4]> {
    let text = fs::read_to_string(deployment.path("out/junit.xml")).unwrap();
    let document = Document::parse(&text).unwrap();
    for suite in document.descendants().filter(|it| it.has_tag_name("testsuite") || it.has_tag_name("testsuites")) {
        let found =
            ["testcase", "failure", "error"].map(|tag| suite.descendants().filter(|it| it.has_tag_name(tag)).count());
        assert_eq!(counts(suite), found, "{text}");
    }
    let case = |case: Node<'_, '_>| {
        assert!(case.attribute("time").unwrap().parse::<f64>().is_ok());
        let fault = case.children().find(|it| it.has_attribute("message"));
        let (tag, text) = fault.map_or(("", ""), |it| (it.tag_name().name(), it.text().unwrap()));
        [case.attribute("classname").unwrap(), case.attribute("name").unwrap(), tag, text].map(str::to_owned)
    };
    document.descendants().filter(|it| it.has_tag_name("testcase")).map(case).collect()
}

#[test]
fn junit_has_every_test_and_keeps_users_text_as_text() {
    let deployment = Deployment::new();
    let script = "test: \"a\" <b> & c\nstart: book\n  ended: book as done\n\ntest: fails\nstart: book\n  wf: Refused\n";
    deployment.write("table.test.txt", script);
    let (table, broken) = (deployment.write("table.ron", TABLE), deployment.write("broken.ron", "Workflow(\n<\u{1}"));
    let report = deployment.wf(&["test", table, broken, "--cases", "5", "--junit", "out/junit.xml"]).finding();
    assert!(report.contains("1 passed, 1 failed"), "{report}");
    let all = cases(&deployment);
    assert_eq!(
        all.iter().map(|it| [&*it[0], &*it[1], &*it[2]]).collect::<Vec<_>>(),
        [
            ["table.test.txt", "\"a\" <b> & c", ""],
            ["table.test.txt", "fails", "failure"],
            ["table.ron", "property tests", ""],
            ["broken.ron", "the workflow loads", "error"],
        ]
    );
    assert!(all[1][3].starts_with("table.test.txt:7:") && all[1][3].contains("Booked <&> "), "{all:?}");
    assert!(all[1][3].contains("]]>\\u{ffff}") && all[3][3].contains("broken.ron:"), "{all:?}");
}

#[test]
fn junit_has_whatever_else_fails_the_run() {
    let deployment = Deployment::new();
    let faults = |args: &[&str], code| {
        assert_eq!(deployment.wf(&[&["test", "--junit", "out/junit.xml"], args].concat()).code, Some(code));
        cases(&deployment).into_iter().filter(|it| !it[2].is_empty()).map(|it| it[1].clone()).collect::<Vec<_>>()
    };
    let table = deployment.write("table.ron", TABLE);
    assert_eq!(faults(&[table, "--cases", "5"], 0), [""; 0]);
    assert_eq!(faults(&["missing.ron"], 2), ["the tests run"]);
    let refuted = TABLE.replace("flows:", "rules: [Never(\"book.done\")], flows:");
    assert_eq!(faults(&[deployment.write("refuted.ron", &refuted), "--cases", "5"], 1), ["property tests"]);
    deployment.write("table.test.txt", "test: a\nnonsense\n");
    assert_eq!(faults(&[table, "--cases", "0"], 1), ["the script can be read"]);

    deployment.wf(&["test", "--junit", table, "refuted.ron"]).refused("would write over table.ron");
    assert_eq!(fs::read_to_string(deployment.path(table)).unwrap(), TABLE);
}

fn commands(report: &str) -> Vec<&str> {
    report.lines().filter(|it| it.trim_start().starts_with("::")).collect()
}

#[test]
fn annotations_are_escaped_and_name_files_from_the_root_of_the_repository() {
    let deployment = Deployment::new();
    for folder in [".git", "bots/a,b", "common"] {
        fs::create_dir_all(deployment.path(folder)).unwrap();
    }
    deployment.write("bots/a,b/100%.ron", &TABLE.replace("flows:", "include: [\"../../common/more.ron\"], flows:"));
    deployment.write("common/more.ron", "Workflow(\n  phrases: {\"5%\\n::error::##[error]\": \"\"},\n  tools: 1)");
    let check = |args: &[&str]| {
        Exit::of(deployment.command().current_dir(deployment.path("bots")).args(["check", "a,b/100%.ron"]).args(args))
    };
    let report = check(&["--github"]).finding();
    assert_eq!(
        commands(&report),
        [
            "::error file=common/more.ron,line=3,endLine=3,col=10,endColumn=11::expected a map%0Ahelp: write it as `{\"name\": …}`"
        ]
    );
    assert!(report.ends_with(&check(&[]).finding().replace("##[", "##\\[")), "{report}");

    deployment.write("common/more.ron", "Workflow(phrases: {\"5%\\n::error::x\": \"\"})");
    let report = check(&["--github"]).finding();
    assert!(
        matches!(commands(&report)[..], [only] if only.contains("::unknown phrase `5%25%0A::error::x`")),
        "{report}"
    );

    deployment
        .write("common/more.ron", "Workflow(tools: {\"t\": Read(returns: \"Int\")}, rules: [Never(\"book.done\")])");
    let report = check(&["--github"]).finding();
    let starts: Vec<_> = commands(&report).iter().map(|it| it.split(',').next().unwrap()).collect();
    assert_eq!(starts, ["::warning file=common/more.ron", "::error file=common/more.ron"], "{report}");

    deployment.write("bots/a,b/100%.ron", "");
    assert!(check(&["--github"]).finding().starts_with("::error file=bots/a%2Cb/100%25.ron,line=1,"));
}
