//! `wf fmt`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::service::ADMIN;
use crate::support::{Exit, eventually, reached, small_refund, yes};

const ROUGH: &str = "Workflow(name:\"é\" // c\n)";
const NEAT: &str = "Workflow(\n    name: \"é\", // c\n)\n";

fn read(deployment: &Deployment, name: &str) -> String {
    fs::read_to_string(deployment.path(name)).unwrap()
}

fn hash(deployment: &Deployment, file: &str) -> Value {
    deployment.wf(&["check", file, "--json"]).json()["hash"].clone()
}

/// Takes away the indentation, and each comma before a closing line.
fn roughen(deployment: &Deployment, name: &str) {
    let text = read(deployment, name).lines().map(str::trim).collect::<Vec<_>>().join("\n");
    fs::write(deployment.path(name), text.replace(",\n)", ")").replace(",\n]", "]").replace(",\n}", "}")).unwrap();
}

#[test]
fn a_workflow_is_formatted_with_its_includes_and_translations_and_keeps_its_hash() {
    let deployment = Deployment::new();
    // An included file need not be called `.ron`.
    let file = deployment.edited_refund(&[("refund/faq.ron", "refund/faq.inc")]);
    fs::rename(deployment.path("refund/faq.ron"), deployment.path("refund/faq.inc")).unwrap();
    let names = [file, "refund/faq.inc", "refund/es.ron"];
    let (before, texts) = (hash(&deployment, file), names.map(|it| read(&deployment, it)));
    names.iter().for_each(|it| roughen(&deployment, it));
    let rough = names.map(|it| read(&deployment, it));
    assert_eq!(hash(&deployment, file), before);

    let report = deployment.wf(&["fmt", "--check", file]).finding();
    let named: Vec<_> = report.lines().map(|it| it.split(':').next().unwrap()).collect();
    assert_eq!(named, names, "{report}");
    assert!(report.starts_with("refund.ron:8: not formatted\n"), "{report}");
    assert_eq!(names.map(|it| read(&deployment, it)), rough);

    assert_eq!(
        deployment.wf(&["fmt", file, "refund/es.ron"]).ok(),
        names.map(|it| format!("formatted {it}\n")).concat()
    );
    assert_eq!(names.map(|it| read(&deployment, it)), texts);
    assert_eq!(hash(&deployment, file), before);
    assert_eq!(deployment.wf(&["fmt", "--check", file]).ok(), "");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_others_are_formatted() {
    let deployment = Deployment::new();
    let broken = "Workflow(\n    flows: {\"a\": Flow(},\n)";
    fs::create_dir(deployment.path("w")).unwrap();
    deployment.write("w/broken.ron", broken);
    deployment.write("w/good.ron", ROUGH);
    let root = deployment
        .write("w/root.ron", r#"Workflow(include: ["broken.ron", "root.ron", "good.ron"], no_such_field: 1)"#);
    let exit = deployment.wf(&["fmt", root]);
    assert!(exit.err.contains("w/broken.ron:2:") && exit.err.contains("is not closed"), "{exit:?}");
    assert_eq!(exit.finding(), "formatted w/root.ron\nformatted w/good.ron\n");
    assert_eq!([read(&deployment, "w/broken.ron"), read(&deployment, "w/good.ron")], [broken, NEAT]);

    deployment.wf(&["fmt", "missing.ron", "w/good.ron"]).refused("cannot read missing.ron");
    deployment.wf(&["fmt", "w"]).refused("cannot read w");
    fs::write(deployment.path("latin.ron"), b"Workflow(name:\"caf\xe9\")").unwrap();
    assert!(deployment.wf(&["fmt", "latin.ron"]).err.contains("not UTF-8"));
    assert_eq!(fs::read(deployment.path("latin.ron")).unwrap(), b"Workflow(name:\"caf\xe9\")");
}

#[test]
fn a_write_keeps_the_link_the_permissions_and_the_encoding() {
    let deployment = Deployment::new();
    let windows = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let real = deployment.path("real.ron");
    fs::write(&real, windows(ROUGH)).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("real.ron", deployment.path("link.ron")).unwrap();
    deployment.wf(&["fmt", "link.ron"]).ok();
    assert!(deployment.path("link.ron").is_symlink());
    let written = fs::metadata(&real).unwrap();
    assert_eq!((fs::read(&real).unwrap(), written.mode() & 0o777), (windows(NEAT), 0o640));

    // A formatted file is not written again, and no temporary one is left.
    assert_eq!(deployment.wf(&["fmt", "link.ron"]).ok(), "");
    assert_eq!(fs::metadata(&real).unwrap().ino(), written.ino());
    assert_eq!(fs::read_dir(deployment.path("")).unwrap().count(), 2);
}

#[test]
fn stdin_goes_to_stdout() {
    let deployment = Deployment::new();
    let piped = |text: &str, args: &[&str]| {
        let input = File::open(deployment.path(deployment.write("in", text))).unwrap();
        Exit::of(deployment.command().args(["fmt", "-"]).args(args).stdin(input))
    };
    assert_eq!(piped(ROUGH, &[]).ok(), NEAT);
    assert_eq!(piped(NEAT, &["--check"]).ok(), "");
    assert_eq!(piped(ROUGH, &["--check"]).finding(), "<stdin>:1: not formatted\n");
    assert_eq!(piped("Workflow(", &[]).finding(), "");
    piped(ROUGH, &["a.ron"]).refused("cannot be given with files");
}

#[test]
fn what_wf_ships_and_prints_is_formatted() {
    let deployment = Deployment::new();
    for name in ["minimal", "refund", "triage", "shop", "team", "retail", "airline"] {
        deployment.wf(&["init", name]).ok();
        deployment.wf(&["fmt", "--check", &format!("{name}.ron")]).ok();
    }
    let api = repository("tests/api/openapi.yaml");
    for command in
        [&["tools", api.to_str().unwrap()][..], &["translate", "refund.ron", "es"], &["translate", "retail.ron", "it"]]
    {
        deployment.wf(&["fmt", "--check", deployment.write("printed.ron", &deployment.wf(command).ok())]).ok();
    }
}

#[test]
fn formatting_under_a_worker_makes_no_version_and_moves_the_line_numbers() {
    let deployment = Deployment::new();
    // Its verdict is unknown, so it has a line and does not stop the worker.
    let rule = r#"Before(call: "issue_refund", holds: {"squares": "decimal(len(args.order_id)) * decimal(len(args.order_id)) >= 0"}),"#;
    let file = deployment.edited_refund(&[("rules: [", &format!("rules: [{rule}"))]);
    roughen(&deployment, file);
    let service = deployment.serve(file, &[]);
    let rules = || service.request("GET /v1/workflows/refund/rules", &[ADMIN], "").1;
    let line = || json!(1 + read(&deployment, file).lines().position(|it| it.contains("squares")).unwrap());
    let before = rules();
    assert_eq!(before["rules"][0]["diagnostic"]["line"], line(), "{before}");
    service.send(small_refund("s"));

    deployment.wf(&["fmt", file]).ok();
    assert_ne!(before["rules"][0]["diagnostic"]["line"], line());
    let after = eventually(|| Some(rules()).filter(|it| it["rules"][0]["diagnostic"]["line"] == line()));
    assert_eq!(after["version"], before["version"]);
    assert_eq!(deployment.sessions(&["--outdated"]), [""; 0]);
    assert_eq!(reached(&service.send(yes("s"))), "done");
    assert!(!service.stop().contains("deployed"));
    deployment.wf(&["replay", "--all"]).ok();
    let export = deployment.write("export.jsonl", &deployment.wf(&["export"]).ok());
    deployment.wf(&["import", export, "--data", "elsewhere"]).ok();
}
