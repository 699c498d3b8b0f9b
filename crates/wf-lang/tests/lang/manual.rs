//! Every RON example in the manual loads, and every link leads somewhere.
//!
//! An example that is not a whole workflow is loaded in a workflow of `tests/docs`, in place of `/* PAGE N */`, where it is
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

/// Without code, in which brackets are no links.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    prose(page).lines().filter(|it| it.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_contents_have_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (pages, mut broken) = (files(&root.join("docs"), "md"), Vec::new());
    for page in pages.iter().chain(&["README.md", "CHANGELOG.md"].map(|it| root.join(it))) {
        let text = prose(page);
        let links = text.split("](").skip(1).filter_map(|it| it.split(')').next()).filter(|it| !it.contains("://"));
        for link in links {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|it| it == anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    let contents = read(&root.join("docs/README.md"));
    let names = pages.iter().filter_map(|it| it.strip_prefix(root.join("docs")).ok()?.to_str());
    broken.extend(names.filter(|it| *it != "README.md" && !contents.contains(it)).map(|it| format!("unlisted: {it}")));
    assert!(broken.is_empty(), "{broken:#?}");
}
