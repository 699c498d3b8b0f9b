//! Tools that read, write and list the files of one folder.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::jobs::came_to;

fn tools(deployment: &Deployment, path: &str) -> &'static str {
    deployment.jobs(
        &format!(r#"folders: {{"own": Folder(path: {path:?})}},"#),
        &[
            ("read", "path: Text", r#"returns: "said Text?", via: ReadFile(folder: "own")"#),
            ("write", "path: Text, content: Text", r#"Write via: WriteFile(folder: "own")"#),
            ("list", "path: Text?", r#"returns: "said List<Text>", via: ListFiles(folder: "own")"#),
        ],
    )
}

#[test]
fn what_is_written_can_be_listed_and_read() {
    let deployment = Deployment::new();
    // They stay local.
    let mut wf = deployment.lines(tools(&deployment, "../own"), &["--tools-at", "http://127.0.0.1:1"]);
    assert_eq!((wf.result("list", json!({})), wf.result("read", json!({"path": "a"}))), (json!([]), Value::Null));
    for (path, content) in [("src/main.py", "old"), ("./src//main.py", "  né\n"), ("README", "")] {
        wf.result("write", json!({"path": path, "content": content}));
    }
    assert_eq!(fs::read_to_string(deployment.path("own/src/main.py")).unwrap(), "  né\n");
    assert_eq!(wf.result("read", json!({"path": "src/main.py"})), "  né\n");
    assert_eq!(wf.result("list", json!({})), json!(["README", "src/main.py"]));
    assert_eq!(wf.result("list", json!({"path": "src"})), json!(["src/main.py"]));
}

#[test]
fn no_path_or_link_leads_out_of_the_folder() {
    let deployment = Deployment::new();
    let (own, secret) = (deployment.path("own"), deployment.path("outside/secret"));
    [&own, &deployment.path("outside")].into_iter().for_each(|it| fs::create_dir(it).unwrap());
    fs::write(&secret, "kept").unwrap();
    for (name, to) in
        [("file", secret.clone()), ("up", "..".into()), ("out", "../outside".into()), ("void", "../outside/new".into())]
    {
        symlink(to, own.join(name)).unwrap();
    }
    fs::hard_link(&secret, own.join("hard")).unwrap();
    let mut wf = deployment.lines(tools(&deployment, "../own"), &[]);
    let (long, deep) = ("x".repeat(2_000), "a/".repeat(40) + "b");
    let paths = ["../outside/secret", "a/../../outside/secret", secret.to_str().unwrap(), "file", "up/outside/secret"];
    for path in
        paths.into_iter().chain(["out/secret", "out/new/deeper", "void", "void/x", "", ".", "a\0b", &long, &deep])
    {
        came_to(&wf.call("write", json!({"path": path, "content": "taken"})), "refused", "");
        came_to(&wf.call("read", json!({"path": path})), "refused", "");
    }
    for path in ["..", "up", "out", "/"] {
        came_to(&wf.call("list", json!({"path": path})), "refused", "");
    }
    wf.result("write", json!({"path": "hard", "content": "taken"}));
    assert_eq!(wf.result("list", json!({})), json!(["hard"]));
    assert_eq!(fs::read_to_string(secret).unwrap(), "kept");
    assert_eq!(fs::read_dir(deployment.path("outside")).unwrap().count(), 1);
}

#[test]
fn only_text_of_a_bounded_size_is_read() {
    let deployment = Deployment::new();
    fs::create_dir(deployment.path("own")).unwrap();
    fs::write(deployment.path("own/large"), vec![b'a'; (1 << 20) + 1]).unwrap();
    fs::write(deployment.path("own/binary"), b"\xff\xfe").unwrap();
    nix::unistd::mkfifo(&deployment.path("own/pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut wf = deployment.lines(tools(&deployment, "../own"), &[]);
    for (path, cause) in [("large", "1 MiB"), ("binary", "UTF-8"), ("pipe", "not a file")] {
        came_to(&wf.call("read", json!({"path": path})), "refused", cause);
    }
}

#[test]
fn a_folder_cannot_hold_the_journal_and_a_file_is_never_a_fact() {
    let deployment = Deployment::new();
    for path in [".", ".."] {
        deployment.wf(&["run", tools(&deployment, path), "--json"]).refused("holds the data folder");
    }
    assert!(deployment.wf(&["check", tools(&deployment, "~/own")]).finding().contains("${HOME}"));
    let read = ("read", "path: Text", r#"returns: "Text?", via: ReadFile(folder: "own")"#);
    let file = deployment.jobs(r#"folders: {"own": Folder()},"#, &[read]);
    assert!(deployment.wf(&["check", file]).finding().contains("said Text?"));
}
