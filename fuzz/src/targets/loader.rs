//! A root file, then any number of others, each after a form feed and a line with its path.

use crate::files;
use wf_lang::Sources;

pub fn run(bytes: &[u8]) {
    let mut parts = bytes.split(|byte| *byte == b'\x0c');
    let root = parts.next().unwrap_or_default();
    let others: Vec<_> = parts.filter_map(path_and_content).collect();
    match files::load(root, &others) {
        Ok(workflow) => {
            let stored = serde_json::to_vec(&workflow.sources).expect("sources can be written");
            let sources: Sources = serde_json::from_slice(&stored).expect("sources can be read back");
            let restored = wf_lang::restore(&sources).unwrap_or_else(|error| panic!("it does not restore: {error}"));
            assert_eq!(restored.hash, workflow.hash);
        }
        Err(error) => {
            assert!(!error.diagnostics.is_empty(), "it failed without saying why");
            for colour in [false, true] {
                error.render(colour);
            }
            serde_json::to_vec(&error.diagnostics).expect("diagnostics can be written");
        }
    }
}

fn path_and_content(part: &[u8]) -> Option<(&str, &[u8])> {
    let end = part.iter().position(|byte| *byte == b'\n')?;
    Some((str::from_utf8(&part[..end]).ok()?, &part[end + 1..]))
}
