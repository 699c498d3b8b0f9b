//! `wf wording`.

use wf_lang::{Phrase, Word};

use crate::harness::Deployment;

#[test]
fn every_key_is_printed_with_its_meaning_as_a_file_that_loads() {
    let deployment = Deployment::new();
    for (language, hello) in [("en", "Hello!"), ("es-MX", "¡Hola!"), ("fr", "Bonjour"), ("de", "")] {
        let text = deployment.wf(&["wording", language]).ok();
        let (phrases, words) = text.split_once("\n    words: {").unwrap();
        let keys = Phrase::ALL.iter().map(|it| (phrases, it.key())).chain(Word::ALL.iter().map(|it| (words, it.key())));
        for (section, key) in keys {
            let (above, _) = section.split_once(&format!("\n        \"{key}\":")).unwrap_or_else(|| panic!("{key}"));
            assert!(above.lines().last().unwrap().starts_with("        // "), "{key}");
        }
        assert!(phrases.contains("Variables: tasks (a list).\n        \"greeting\": "), "{phrases}");

        deployment.wf(&["fmt", "--check", deployment.write("wording.ron", &text)]).ok();
        let flows = r#"flows: {"a": Flow(about: "ask", states: {"done": End()})}"#;
        let file =
            deployment.write("w.ron", &format!(r#"Workflow(format: 1, name: "w", include: ["wording.ron"], {flows})"#));
        deployment.wf(&["check", file]).ok();
        assert!(phrases.contains(&format!("\"hello\": \"{hello}")), "{language}");
        assert_eq!(text == deployment.wf(&["wording"]).ok(), language == "en");
    }
    deployment.wf(&["wording", "it"]).refused("only in en, es, fr, de");
}
