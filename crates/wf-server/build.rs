//! Lists the inspector's files, which are built into the binary as they are.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files(&path, found)?;
        } else if path.extension().is_some_and(|it| ["css", "js", "svg"].iter().any(|served| it == *served)) {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=inspector");
    let mut found = Vec::new();
    files(Path::new("inspector"), &mut found)?;
    found.sort();
    let entry = |path: &PathBuf| {
        let path = format!("/{}", path.display());
        format!("({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n")
    };
    let list = format!("&[{}]", found.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("files.rs"), list)
}
