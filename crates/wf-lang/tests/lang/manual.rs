//! Every RON example in the manual loads.
//!
//! One that is not a whole workflow is loaded in a workflow of `tests/docs`, in place of `/* PAGE N */`, where it is
//! the page's Nth.

use std::fs;
use std::path::{Path, PathBuf};

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).expect("a folder").map(|it| it.expect("an entry").path());
    let paths = paths.flat_map(|it| if it.is_dir() { files(&it, extension) } else { vec![it] });
    paths.filter(|it| it.extension().is_some_and(|it| it == extension)).collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).expect("a text file")
}

#[test]
fn every_example_loads() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = root.join("tests/docs");
    let mut workflows: Vec<_> = files(&folder, "ron").iter().map(|it| (it.display().to_string(), read(it))).collect();
    // The binary's tests follow the tutorial step by step.
    let pages = files(&root.join("docs"), "md").into_iter().filter(|it| !it.ends_with("tutorial.md"));
    let mut translation = Vec::new();
    for page in pages.chain([root.join("README.md")]) {
        let text = read(&page);
        for (index, example) in text.split("```ron\n").filter_map(|it| it.split("```").next()).enumerate().skip(1) {
            let marker = format!("/* {} {index} */", page.file_name().expect("a name").display());
            if example.starts_with("Workflow(") {
                workflows.push((marker, example.into()));
                continue;
            }
            if example.starts_with("Translation(") {
                translation = example.into();
                continue;
            }
            assert!(workflows.iter().any(|it| it.1.contains(&marker)), "no workflow in tests/docs has {marker}");
            workflows.iter_mut().for_each(|(_, host)| *host = host.replace(&marker, example));
        }
    }
    let mut beside = |path: &str| match path {
        "es.ron" => Ok(translation.clone()),
        _ => fs::read(folder.join(path)).map_err(|it| it.to_string()),
    };
    let mut errors = Vec::new();
    for (name, text) in &workflows {
        assert!(!text.contains("/* "), "{name} has a marker for no example");
        errors.extend(wf_lang::load("main.ron", text.as_bytes(), &mut beside).err().map(|it| format!("{name}: {it}")));
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
