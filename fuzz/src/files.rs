//! The repository's workflows, built in, so that no input can make a target read the disk.

use std::sync::LazyLock;

use wf_lang::{LoadError, Workflow};

macro_rules! built_in {
    ($($folder:literal $path:literal),* $(,)?) => {
        &[$(($path, include_bytes!(concat!("../../", $folder, $path)))),*]
    };
}

const FILES: &[(&str, &[u8])] = built_in![
    "workflows/" "refund.ron",
    "workflows/" "refund/cancel_order.ron",
    "workflows/" "refund/es.ron",
    "workflows/" "refund/faq.ron",
    "workflows/" "refund/issue_refund.sql",
    "workflows/" "refund/order_status.ron",
    "workflows/" "refund/store.sql",
    "tests/workflows/" "outfitter.ron",
    "tests/workflows/" "outfitter/help.md",
    "tests/workflows/" "outfitter/shop.sql",
    "tests/workflows/" "tangles.ron",
];

/// Loads `root`, whose includes are among `others` or built in.
pub fn load(root: &[u8], others: &[(&str, &[u8])]) -> Result<Workflow, LoadError> {
    wf_lang::load("main.ron", root, &mut |path| read(path, others))
}

fn read(path: &str, others: &[(&str, &[u8])]) -> Result<Vec<u8>, String> {
    let found = others.iter().chain(FILES).find(|(known, _)| *known == path);
    found.map(|(_, bytes)| bytes.to_vec()).ok_or_else(|| "no such file".into())
}

/// The workflow of this name, or else `refund`.
pub fn workflow(name: &[u8]) -> &'static Workflow {
    static WORKFLOWS: LazyLock<[Workflow; 3]> = LazyLock::new(|| {
        ["refund.ron", "outfitter.ron", "tangles.ron"]
            .map(|path| load(&read(path, &[]).expect("it is built in"), &[]).unwrap_or_else(|error| panic!("{error}")))
    });
    WORKFLOWS.iter().find(|it| it.name.as_bytes() == name).unwrap_or(&WORKFLOWS[0])
}
