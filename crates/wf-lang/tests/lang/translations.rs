//! A translation is held to its original, and values print by the session's language.

use wf_lang::{Json, Language, LoadError, Phrase, Type, Value, Word, Workflow};

use crate::support::{errors, files, load, load_files, loaded, refund};

const PAY: &str = r#"Workflow(
    format: 1, name: "pay", translations: ["es.ron"],
    types: {"Bill": Record({"id": "Text", "due": "Money", "owner": "Email", "days": "Int"})},
    tools: {"find": Read(returns: "Bill"), "pay": Write(args: {"amount": "Money"})},
    flows: {"pay": Flow(about: "pay a bill", slots: {"amount": "Money"}, states: {
        "find": Call(tool: "find", into: "bill"),
        "ask": Ask(slot: "amount", say: "{% if bill.days > 1 %}It is late.{% endif %} How much?"),
        "confirm": Confirm(call: "pay", say: "Pay {{ amount }} on {{ bill.id }}, leaving {{ bill.due - amount }}?"),
        "pay": Call(tool: "pay", args: {"amount": "amount"}),
        "done": End(say: "{% if bill.days > 1 %}Receipt to {{ bill.owner }}.{% endif %} {{ bill.id | length }} letters."),
    })},
)"#;
const ASK: &str = "{% if bill.days > 1 %}It is late.{% endif %} How much?";
const CONFIRM: &str = "Pay {{ amount }} on {{ bill.id }}, leaving {{ bill.due - amount }}?";
const DONE: &str = "{% if bill.days > 1 %}Receipt to {{ bill.owner }}.{% endif %} {{ bill.id | length }} letters.";

fn with_file(translation: &str) -> Result<Workflow, LoadError> {
    load_files(&files(&[("main.ron", PAY), ("es.ron", translation)]))
}

fn translated(original: &str, text: &str) -> Result<Workflow, LoadError> {
    with_file(&format!("Translation(language: \"es\", texts: {{{original:?}: {text:?}}})"))
}

fn tag(text: &str) -> Option<Language> {
    Some(text.parse().expect("a tag"))
}

#[test]
fn a_translation_may_put_the_same_values_in_any_order() {
    loaded(translated(CONFIRM, "{{ bill.id }}: quedan {{ bill.due - amount }}. ¿Pago {{ amount }}?"));
    loaded(translated(ASK, "¿Cuánto? {{ 'Va con retraso.' if bill.days > 1 else '' }}"));
    loaded(translated(
        CONFIRM,
        "¿{{ 'Pago' if amount == 1 else 'Pagamos' }} {{ amount }}, {{ bill.id }}, {{ bill.due - amount }}?",
    ));
}

#[test]
fn each_shipped_workflow_passes_as_its_own_translation() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../workflows");
    for name in ["retail.ron", "airline.ron", "shop.ron", "team.ron"] {
        let form =
            wf_lang::load_workflow(&folder.join(name)).expect("a workflow").translation_form(tag("fr").expect("a tag"));
        let mut lines: Vec<String> = form.lines().map(str::to_owned).collect();
        for at in (1..lines.len()).filter(|at| form.lines().nth(*at).is_some_and(|it| it.trim() == "\"\",")) {
            lines[at] = format!("{},", lines[at - 1].trim_end_matches(':'));
        }
        let root = std::fs::read_to_string(folder.join(name)).expect("a file");
        let root = root.replacen("format: 1,", "format: 1, translations: [\"fr.ron\"],", 1);
        let mut read = |path: &str| match path {
            "fr.ron" => Ok(lines.join("\n").into()),
            _ => std::fs::read(folder.join(path)).map_err(|it| it.to_string()),
        };
        let gaps = loaded(wf_lang::load(name, root.as_bytes(), &mut read)).translation_gaps();
        assert!(gaps.len() == 1 && !gaps[0].message.contains("lacks \""), "{name}");
    }
}

#[test]
fn a_translation_that_shows_less_or_more_or_has_a_wrong_type_does_not_load() {
    let rows = [
        (CONFIRM, "¿Pago {{ bill.id }}, y quedan {{ bill.due - amount }}?", "does not show `amount`"),
        (CONFIRM, "¿Pago {{ amount }}, y quedan {{ bill.due - amount }}?", "does not show `bill.id`"),
        (CONFIRM, "¿Pago {{ amount }} de {{ bill.id }}, y quedan {{ bill.due + amount }}?", "does not show"),
        (CONFIRM, "{% if amount > 9 %}{{ amount }}{% endif %} {{ bill.id }} {{ bill.due - amount }}", "`amount`"),
        (CONFIRM, "¿Pago {{ amount }} de {{ bill.idd }}?", "idd"),
        (CONFIRM, "¿Pago {{ amount ?", "bad template"),
        (ASK, "¿Cuánto, {{ bill.owner }}?", "shows `bill.owner`"),
        (ASK, "Lleva {{ bill.days }} días. ¿Cuánto?", "shows `bill.days`"),
        (ASK, "{% if bill.due > 9 %}Es mucho.{% endif %} ¿Cuánto?", "only one of"),
        (ASK, "{{ bill.id if bill.days > 1 else '' }} ¿Cuánto?", "shows `bill.id`"),
        (ASK, "{% if bill.days < 1 %}Va con retraso.{% endif %} ¿Cuánto?", "only one of"),
        (ASK, "¿Cuánto?", "only one of"),
        (DONE, "Recibo para {{ bill.owner }}. {{ bill.id | length }} letras.", "does not show `bill.owner`"),
        (
            DONE,
            "{% if bill.days < 1 %}Para {{ bill.owner }}.{% endif %} {{ bill.id | length }}",
            "does not show `bill.owner`",
        ),
        (
            DONE,
            "{% if bill.days > 1 %}Para {{ bill.owner }}.{% endif %} {{ bill.id | length }} {{ bill.id }}",
            "shows `bill.id`",
        ),
    ];
    for (original, text, cause) in rows {
        let found = errors(translated(original, text));
        assert!(
            matches!(&found[..], [only] if only.file == "es.ron" && only.message.contains(cause)),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn a_translation_is_for_one_other_language() {
    for (language, cause) in
        [("es-MX", "not for one region"), ("en", "itself is in"), ("español", "not a language tag")]
    {
        let found = errors(with_file(&format!("Translation(language: \"{language}\")")));
        assert!(found.len() == 1 && found[0].message.contains(cause), "{found:?}");
    }
}

#[test]
fn a_text_that_has_changed_loses_its_translation_and_is_reported() {
    let gaps = loaded(translated("Pay it all?", "¿Pago todo?")).translation_gaps();
    let messages: Vec<_> = gaps.iter().map(|it| &*it.message).collect();
    assert_eq!(messages, ["this translation lacks \"pay a bill\", and 5 more", "the workflow shows no such text"]);
}

#[test]
fn the_printed_form_loads_and_keeps_what_was_translated() {
    let mut sources = refund();
    let workflow = loaded(load_files(&sources));
    assert_eq!(workflow.translation_gaps().iter().map(|it| &it.message).collect::<Vec<_>>(), [""; 0]);
    let spanish = tag("es").expect("a tag");
    let form = workflow.translation_form(spanish);
    sources.iter_mut().filter(|it| it.0 == "refund/es.ron").for_each(|it| it.1 = form.clone().into());
    let again = loaded(load_files(&sources));
    assert!(again.translation_gaps().is_empty());
    assert_eq!(again.translation_form(spanish), form);
}

#[test]
fn each_built_in_language_has_its_own_wording_on_the_same_version() {
    let workflow = loaded(load_files(&refund()));
    let stored = loaded(wf_lang::restore(&workflow.sources));
    for language in ["es", "fr", "de"].map(tag) {
        let edition = stored.edition(language);
        assert_eq!((Some(edition.language()), &edition.hash), (language, &workflow.hash));
        assert!(Word::ALL.iter().all(|it| edition.wording.replaces(*it)));
        for phrase in Phrase::ALL {
            let is_list = |name: &str| ["tasks", "done", "options", "conditions"].contains(&name);
            let arg =
                |name: &&str| if is_list(name) { Value::List([Value::text("#")].into()) } else { Value::text("#") };
            let args: Vec<_> = phrase.params().iter().map(arg).collect();
            let [english, own] = [&workflow, edition].map(|it| it.wording.phrase(*phrase, &args).expect("a phrase"));
            assert!(own != english || !own.contains(char::is_alphabetic), "{language:?} has no {phrase:?}");
            assert_eq!(own.matches('#').count(), english.matches('#').count(), "{own}");
        }
    }
}

fn printed(settings: &str, ty: &str, json: Json, language: Option<Language>) -> String {
    let flow = format!(r#""f": Flow(slots: {{"s": "{ty}"}}, states: {{"a": Ask(slot: "s", say: "?")}})"#);
    let workflow = loaded(load(&format!(r#"Workflow(format: 1, name: "w", {settings} flows: {{{flow}}})"#)));
    let ty: &Type = &workflow.flows["f"].slots["s"].ty;
    let text = ty.decode(&json).expect("a value").print(workflow.style(language));
    text.replace(['\u{a0}', '\u{202f}'], " ")
}

#[test]
fn values_print_as_the_language_and_its_region_write_them() {
    let rows = [
        ("", "Money", "12345.50", None, "$12,345.50"),
        ("", "Money", "12345.50", tag("it"), "$12,345.50"),
        ("", "Money", "12345.50", tag("es"), "12.345,50 US$"),
        ("", "Money", "12345.50", tag("es-US"), "$12,345.50"),
        ("currency: \"EUR\",", "Money", "-1234.50", tag("fr"), "-1 234,50 €"),
        ("currency: \"EUR\",", "Money", "1234.50", tag("de_DE"), "1.234,50 €"),
        ("currency: \"EUR\", language: \"de\",", "Money", "1234.50", None, "1.234,50 €"),
        ("", "Decimal", "1.25", tag("de"), "1,25"),
        ("", "Date", "2026-03-04", None, "2026-03-04"),
        ("", "Date", "2026-03-04", tag("en"), "March 4, 2026"),
        ("locale: \"en-GB\",", "Date", "2026-03-04", tag("en"), "4 March 2026"),
        ("", "Date", "2026-03-04", tag("es"), "4 de marzo de 2026"),
        ("", "Date", "2026-03-04", tag("fr-CA"), "4 mars 2026"),
        ("", "Date", "2026-03-04", tag("de"), "4. März 2026"),
        ("", "Time", "15:30", tag("en-US"), "3:30 PM"),
        ("", "DateTime", "2026-03-04T15:30:00Z", tag("de"), "4. März 2026, 15:30 UTC"),
        ("", "Duration", "1h30m", tag("fr"), "1 h 30 min"),
    ];
    for (settings, ty, value, language, expected) in rows {
        assert_eq!(printed(settings, ty, value.into(), language), expected);
    }
}

#[test]
fn no_amount_is_rounded_for_printing() {
    for currency in ["USD", "COP", "HUF", "IDR", "IQD", "ALL", "CHF", "KWD", "ZZZ"] {
        for language in ["en", "es", "es-CO", "de-CH", "fr"] {
            let text = printed(&format!("currency: \"{currency}\","), "Money", "99.97".into(), tag(language));
            assert!(text.contains("99.97") || text.contains("99,97"), "{text} for {currency} in {language}");
        }
    }
}
