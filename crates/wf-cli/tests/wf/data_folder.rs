//! A data folder that cannot be used: exit 2, the cause, and the files as they were.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::harness::Deployment;
use crate::support::{Exit, reached, refund, small_refund, yes};

fn used() -> Deployment {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.edited_refund(&[]), &[]);
    wf.send(small_refund("s"));
    wf.finish();
    deployment
}

fn files(deployment: &Deployment) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(deployment.path(".wf")).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

const RUNS: [&[&str]; 3] = [
    &["run", "refund.ron", "--json"],
    &["run", "refund.ron", "--listen", "127.0.0.1:0"],
    &["run", "refund.ron", "--say", "yes", "--session", "s"],
];
const REPORTS: [&[&str]; 3] = [&["sessions"], &["replay", "s"], &["approve", "s"]];

#[track_caller]
fn check(deployment: &Deployment, commands: &[&[&str]], cause: &str, command: impl Fn() -> Command) {
    let before = files(deployment);
    for args in commands {
        Exit::of(command().args(*args)).refused(cause);
        let after = files(deployment);
        let changed: Vec<_> =
            before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)).collect();
        assert!(changed.is_empty(), "{args:?} changed {changed:?}");
    }
}

#[track_caller]
fn check_all(deployment: &Deployment, cause: &str) {
    check(deployment, &[RUNS, REPORTS].concat(), cause, || deployment.command());
}

#[test]
fn a_folder_in_use() {
    let deployment = used();
    let service = deployment.serve("refund.ron", &[]);
    check(&deployment, &RUNS[..2], "in use", || deployment.command());
    assert_eq!(reached(&service.send(yes("s"))), "done");
    deployment.show("s");
}

#[test]
fn a_damaged_journal() {
    let deployment = used();
    let path = deployment.path(".wf/journal.redb");
    let whole = fs::read(&path).unwrap();
    for bytes in [&[][..], b"not a journal", &whole[..whole.len() / 2], &[&[0; 4096], &whole[4096..]].concat()] {
        fs::write(&path, bytes).unwrap();
        check_all(&deployment, "damaged");
    }
}

#[test]
fn a_journal_in_a_newer_format() {
    let deployment = used();
    let (path, draft) = (deployment.path(".wf/journal.redb"), deployment.path("draft.redb"));
    let database = redb::Database::create(&draft).unwrap();
    let change = database.begin_write().unwrap();
    change.open_table(redb::TableDefinition::<&str, u64>::new("meta")).unwrap().insert("format", 99).unwrap();
    change.commit().unwrap();
    drop(database);
    fs::copy(draft, path).unwrap();
    check_all(&deployment, "newer format 99");
}

#[test]
fn a_damaged_database() {
    let deployment = used();
    let database = deployment.path(".wf/refund.store.sqlite");
    let damage = "not a database ".repeat(100);
    fs::write(&database, &damage).unwrap();
    for args in RUNS {
        deployment.wf(args).refused("refund.store.sqlite): file is not a database");
    }
    assert_eq!(fs::read_to_string(database).unwrap(), damage);
    assert_eq!(deployment.show("s")["turn"], 1);
}

#[test]
fn a_file_in_place_of_the_folder() {
    let deployment = Deployment::new();
    deployment.write(".wf", "mine");
    deployment.wf(&["run", refund(), "--json"]).refused("it is a file");
    deployment.wf(&["run", refund(), "--json", "--data", ".wf/below"]).refused("Not a directory");
    assert_eq!(fs::read_to_string(deployment.path(".wf")).unwrap(), "mine");
}

/// Root may write anywhere, so under root this runs `wf` as `nobody`, from a copy that `nobody` can reach.
fn unprivileged(deployment: &Deployment) -> impl Fn() -> Command {
    let (folder, binary) = (deployment.folder.path().to_owned(), deployment.path("wf"));
    if fs::hard_link(env!("CARGO_BIN_EXE_wf"), &binary).is_err() {
        // By another process: a file that this one had open for writing could not be run yet.
        assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_wf")).arg(&binary).status().unwrap().success());
    }
    assert!(Command::new("chmod").args(["-R", "a+rX"]).arg(&folder).status().unwrap().success());
    move || {
        let mut command = Command::new(&binary);
        command.current_dir(&folder).env_clear().env("WF_MODEL", "lexical").stdin(Stdio::null());
        if fs::metadata(&folder).unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        command
    }
}

#[test]
fn an_unwritable_folder() {
    let deployment = used();
    let command = unprivileged(&deployment);
    let set_modes = |folder, each_file| {
        fs::set_permissions(deployment.path(".wf"), Permissions::from_mode(folder)).unwrap();
        files(&deployment).keys().for_each(|it| fs::set_permissions(it, Permissions::from_mode(each_file)).unwrap());
    };
    set_modes(0o555, 0o444);
    check(&deployment, &[RUNS, REPORTS].concat(), "Permission denied", &command);
    set_modes(0o555, 0o666);
    check(&deployment, &RUNS, "Permission denied", &command);
    Exit::of(command().args(RUNS[0]).args(["--data", ".wf/new"])).refused("Permission denied");
    // SQLite would open it for reading only, and the first customer would find out.
    set_modes(0o777, 0o666);
    fs::set_permissions(deployment.path(".wf/refund.store.sqlite"), Permissions::from_mode(0o444)).unwrap();
    Exit::of(command().args(RUNS[0])).refused("cannot be written");
}
