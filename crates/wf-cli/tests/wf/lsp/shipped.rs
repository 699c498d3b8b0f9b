//! Seeded properties of the workflows that come with wf. `WF_NAMES=100000` tries every name.

use std::collections::BTreeMap;

use serde_json::json;
use wf_lang::index::{Index, Kind, Mention, Role, inspect};

use super::editor::{Editor, position};
use crate::dice::Dice;

const SHIPPED: [&str; 7] = ["minimal", "refund", "retail", "airline", "shop", "team", "triage"];

fn index_of(editor: &Editor, root: &str) -> Index {
    inspect(root, editor.on_disk(root).as_bytes(), &mut |name| Ok(editor.on_disk(name).into_bytes())).1
}

/// Some of each kind.
fn sample<'a>(dice: &mut Dice, mentions: impl Iterator<Item = &'a Mention>) -> Vec<&'a Mention> {
    let count = std::env::var("WF_NAMES").map_or(1, |it| it.parse().unwrap());
    let mut by_kind: BTreeMap<Kind, Vec<&Mention>> = BTreeMap::new();
    mentions.filter(|it| it.file.ends_with(".ron")).for_each(|it| by_kind.entry(it.symbol.kind).or_default().push(it));
    let mut picked = Vec::new();
    for mut all in by_kind.into_values() {
        for _ in 0..all.len().min(count) {
            picked.push(all.swap_remove(dice.below(all.len())));
        }
    }
    picked
}

#[test]
fn renaming_any_name_leaves_a_workflow_that_loads() {
    let (mut dice, mut editor) = (Dice::new(28), Editor::on_copy_of("workflows"));
    let (mut renamed, mut refused) = (0, Vec::new());
    for root in SHIPPED.map(|it| format!("{it}.ron")) {
        let index = index_of(&editor, &root);
        let gaps = editor.load(&root, &BTreeMap::new()).translation_gaps().len();
        let mut names: Vec<&Mention> = index.mentions.iter().filter(|it| it.role != Role::Uses).collect();
        names.sort_by_key(|it| &it.symbol);
        names.dedup_by_key(|it| &it.symbol);
        // A server answers for the files of a workflow of which any is open.
        editor.open(&root);
        for Mention { file, range, symbol, .. } in sample(&mut dice, names.into_iter()) {
            let params = json!({"position": position(&editor.text(file), range.start), "newName": "renamed_"});
            match editor.about("rename", file, params) {
                Ok(edit) => {
                    let texts = editor.renamed(&edit);
                    assert!(texts[&**file].contains("renamed_"), "{symbol:?}");
                    assert_eq!(editor.load(&root, &texts).translation_gaps().len(), gaps, "{symbol:?}");
                    renamed += 1;
                }
                Err(refusal) => {
                    let reasons = ["is not renamed, because", "go by name", "MCP server", "written once for two"];
                    let is_catalogue = root == "shop.ron" && symbol.kind == Kind::Type;
                    if !is_catalogue && !reasons.iter().any(|it| refusal.contains(it)) {
                        refused.push(format!("{root}: {symbol:?}: {refusal}"));
                    }
                }
            }
        }
        editor.close(&root);
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(renamed >= 40, "only {renamed} names were renamed");
}

/// It holds completion's table of places to what the compiler resolves.
#[test]
fn any_name_is_offered_where_it_is_used_though_the_rest_of_its_line_is_missing() {
    let (mut dice, mut editor) = (Dice::new(28), Editor::on_copy_of("workflows"));
    let mut missed = Vec::new();
    for root in SHIPPED.map(|it| format!("{it}.ron")) {
        let index = index_of(&editor, &root);
        let is_completed = |it: &&Mention| {
            let (before, after) = (&index.files[&it.file][..it.range.start], &index.files[&it.file][it.range.end..]);
            // Not the key of a record, a name in SQL, a ranking or a translation, or an enum's value that nothing is compared with.
            let is_apart = match it.symbol.kind {
                Kind::Field => !before.ends_with('.'),
                Kind::Parameter => before.ends_with([':', '{']),
                Kind::Variant => !before.ends_with("= '"),
                _ => after.starts_with(':'),
            };
            it.role == Role::Uses && !is_apart && !it.file.ends_with("/es.ron")
        };
        editor.open(&root);
        for Mention { file, range, symbol, .. } in sample(&mut dice, index.mentions.iter().filter(is_completed)) {
            let text = editor.on_disk(file);
            let (before, after) = text.split_at(range.start);
            editor.set(file, &[before, &after[after.find('\n').unwrap()..]].concat());
            if !editor.completions(file, position(&text, range.start)).iter().any(|it| **it == *symbol.name) {
                missed.push(format!("{file}: {} after {}", symbol.name, before.rsplit('\n').next().unwrap().trim()));
            }
            editor.set(file, &text);
        }
        editor.buffers.clone().into_keys().for_each(|name| editor.close(&name));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
