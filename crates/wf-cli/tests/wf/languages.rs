//! A session in another language runs the same graph, and only its words differ.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines, repository};
use crate::mock::{Answer, Mock};
use crate::service::failure;
use crate::support::{large_refund, payment, reached, refund, small_refund, with};

fn said(turn: &Value) -> String {
    let texts: Vec<_> = turn["say"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    texts.join("\n").replace(['\u{a0}', '\u{202f}'], " ")
}

fn say(worker: &mut Lines, session: &str, text: &str) -> Value {
    worker.send(json!({"session": session, "text": text}))
}

#[test]
fn a_refund_in_spanish_is_paid_replayed_and_saved_as_a_test() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[]);
    let mut worker = deployment.lines(file, &[]);
    let first = worker.send(json!({"session": "s", "text": "quiero un reembolso", "language": "es"}));
    assert_eq!((&*said(&first), &first["language"]), ("¿Cuál es el número de pedido?", &json!("es")));
    say(&mut worker, "s", "es el W1000001");
    worker.finish();

    let mut worker = deployment.lines(file, &[]);
    let reasons = say(&mut worker, "s", "ana@example.com");
    let damaged = &reasons["expects"]["options"][0];
    assert!(damaged["value"] == "damaged" && damaged["label"] != "damaged", "{reasons}");
    let question = said(&say(&mut worker, "s", damaged["label"].as_str().unwrap()));
    assert!(question.contains("49,90 US$") && question.contains(damaged["label"].as_str().unwrap()), "{question}");
    let paid = say(&mut worker, "s", "Sí, por favor");
    assert_eq!(paid["calls"][0]["args"], json!({"order_id": "W1000001", "amount": "49.90", "reason": "damaged"}));
    worker.finish();

    assert_eq!(deployment.wf(&["replay", "s", "--json"]).json()["matches"], true);
    let test = deployment.wf(&["show", "s", "--as-test"]).ok();
    assert!(test.contains("and language: es"), "{test}");
    deployment.write("refund.test.txt", &test);
    deployment.wf(&["test", file, "--cases", "1000"]).ok();
}

#[test]
fn a_yes_counts_in_each_language_and_a_condition_or_a_no_does_not() {
    type Replies = &'static [&'static str];
    let rows: [(&str, Replies, Replies, Replies); 3] = [
        (
            "es",
            &["sí", "Si", "¡Sí, adelante!", "de acuerdo"],
            &["no", "No, gracias", "claro que no"],
            &[
                "sí, pero mañana",
                "si llega hoy",
                "y",
                "gracias",
                "¿Sí",
                "sí, para",
                "quiero vale",
                "si datos bien",
                "¿Sí, claro?",
            ],
        ),
        (
            "fr",
            &["oui", "Oui, merci !", "d’accord"],
            &["non", "non merci"],
            &["oui mais pas maintenant", "oui si c'est gratuit", "merci"],
        ),
        (
            "de",
            &["ja", "Ja, bitte", "einverstanden"],
            &["nein", "Nein danke"],
            &["ja, aber nur die Hälfte", "ja, wenn es kostenlos ist", "danke", "Pay bill"],
        ),
    ];
    let (deployment, mock) = (Deployment::new(), Mock::new(|_| Answer::ok(json!({"id": "R1"}))));
    let mut worker = deployment.lines(deployment.payment(""), &mock.flag());
    for (language, yeses, noes, others) in rows {
        for text in [yeses, noes, others].concat() {
            let session = format!("{language} {text}");
            worker.send(with(payment(&session), "language", language));
            let turn = say(&mut worker, &session, text);
            let expected = if yeses.contains(&text) {
                "done"
            } else if noes.contains(&text) {
                "declined"
            } else {
                "confirm"
            };
            assert_eq!(reached(&turn), expected, "{session}: {turn}");
        }
    }
}

#[test]
fn a_figure_fills_nothing_beside_words_that_may_change_it() {
    let (deployment, mock) = (Deployment::new(), Mock::new(|_| Answer::ok(json!({"id": "R1"}))));
    let mut worker = deployment.lines(deployment.payment(""), &mock.flag());
    let rows = [
        ("es", "20,50", Some("20.50")),
        ("es-MX", "1,250.00", Some("1250.00")),
        ("de", "1.250", Some("1250.00")),
        ("fr", "1 250,50", Some("1250.50")),
        ("es", "son 20 dólares, por favor", Some("20.00")),
        ("de-US", "1.250", Some("1250.00")),
        ("es", "20 dólares con 50", None),
        ("es", "menos 20", None),
        ("fr", "la moitié de 100", None),
        ("de", "12 Dollar fünfzig", None),
        ("de", "50 Franken", None),
        ("es", "5 mil", None),
        ("es", "mil 500", None),
        ("es", "ten", None),
        ("fr", "2 mille", None),
        ("de", "3 Tausend", None),
    ];
    for (language, text, amount) in rows {
        let session = format!("{language} {text}");
        worker.send(json!({"session": session, "start": "pay", "language": language}));
        let turn = say(&mut worker, &session, text);
        assert_eq!(turn["slots"]["amount"].as_str(), amount, "{session}: {turn}");
    }
}

#[test]
fn a_search_takes_no_limit_from_words_that_only_a_model_could_read() {
    let deployment = Deployment::new();
    let mut worker = deployment.lines(repository("workflows/shop.ron"), &[]);
    for (language, text) in [
        ("es", "laptop que cueste más de $1500"),
        ("es", "laptop 2 mil"),
        ("de", "laptop ab $1500"),
        ("fr", "laptop, pas plus de 16 GB"),
    ] {
        let query = worker.send(json!({"session": text, "language": language, "text": text}))["slots"]["query"].take();
        assert_eq!(query.as_object().unwrap().keys().collect::<Vec<_>>(), ["unknown"], "{text}: {query}");
    }
}

#[test]
fn the_language_can_change_at_a_question_and_holds_for_unprompted_turns() {
    let deployment = Deployment::new();
    let mut worker = deployment.lines(refund(), &[]);
    assert!(worker.send(large_refund("s")).get("language").is_none());
    let again = worker.send(json!({"session": "s", "language": "es-MX"}));
    assert!(said(&again).starts_with('¿') && said(&again).contains("649.00"), "{again}");
    // A refused input changes nothing.
    assert_eq!(
        worker.send(json!({"session": "s", "start": "nothing", "language": "de"}))["error"]["code"],
        "unknown_flow"
    );
    assert_eq!(say(&mut worker, "s", "sí")["expects"]["kind"], "approval");
    worker.finish();
    assert_eq!(deployment.wf(&["approve", "s", "--json"]).json()["language"], "es-MX");
    assert_eq!(deployment.refunds().len(), 1);
}

#[test]
fn a_session_is_created_in_a_language_and_one_that_is_lacking_gets_the_workflows_own() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let create = |language: &str| service.request("POST /v1/sessions", &[], json!({"language": language}).to_string());
    assert!(said(&create("es").1["turn"]).starts_with("¡Hola"));
    assert!(said(&create("pt-BR").1["turn"]).starts_with("Hello!"));
    assert_eq!(failure(create("en español")), "400 invalid_input");
    assert!(said(&service.send(with(small_refund("s"), "language", "it"))).contains("$49.90"));
}

const NOTE: &str = r#"Workflow(
    format: 1, name: "note", currency: "EUR", translations: ["de.ron"],
    types: {"Bill": Record(fields: {"due": "Money"}, label: "bill of {{ it.due }}")},
    tools: {"note": Write(args: {"text": "Text"}, consent: [Nobody])},
    flows: {"note": Flow(about: "note it", slots: {"pay": "sensitive Money", "day": "Date"}, states: {
        "pay": Ask(slot: "pay", say: "Pay?"),
        "day": Ask(slot: "day", say: "Day?"),
        "bill": Set(name: "bill", type: "Bill", to: "{due: pay}"),
        "note": Call(tool: "note", args: {"text": "text(bill) + ' on ' + text(day)"}),
        "done": End(say: "Noted: {{ bill }} on {{ day }}"),
    })},
)"#;
const GERMAN: &str = r#"Translation(language: "de", texts: {
    "bill of {{ it.due }}": "Rechnung über {{ it.due }}",
    "Noted: {{ bill }} on {{ day }}": "Notiert: {{ bill }} am {{ day }}",
})"#;

#[test]
fn a_tool_gets_the_same_text_in_every_language_and_a_secret_is_masked_in_each() {
    let (deployment, mock) = (Deployment::new(), Mock::new(|_| Answer::ok(Value::Null)));
    deployment.write("de.ron", GERMAN);
    let mut worker = deployment.lines(deployment.write("note.ron", NOTE), &mock.flag());
    let fill = json!({"pay": "4321.75", "day": "2026-03-04"});
    let turn = worker.send(json!({"session": "s", "start": "note", "fill": fill, "language": "de"}));
    assert_eq!(said(&turn), "Notiert: Rechnung über 4.321,75 € am 4. März 2026");
    assert_eq!(mock.requests("note")[0].args["text"], "bill of €4,321.75 on 2026-03-04");
    worker.finish();
    let shown = deployment.wf(&["show", "s"]).ok();
    assert!(shown.contains("Notiert") && !shown.contains("321"), "{shown}");
}

const SIGN_IN: &str = r#"Workflow(
    format: 1, name: "sign_in", translations: ["es.ron"],
    flows: {"sign_in": Flow(about: "sign in", slots: {"password": "sensitive Text", "at": "Time"}, states: {
        "at": Ask(slot: "at", say: "When?"),
        "password": Ask(slot: "password", say: "Password?"),
    })},
)"#;

#[test]
fn a_secret_is_spotted_by_its_translated_name_and_a_german_am_is_no_morning() {
    let deployment = Deployment::new();
    deployment.write("es.ron", r#"Translation(language: "es", called: {"password": ["contraseña"]})"#);
    let mut worker = deployment.lines(deployment.write("sign_in.ron", SIGN_IN), &[]);
    worker.send(json!({"session": "s", "text": "mi contraseña es swordfish", "language": "es"}));
    say(&mut worker, "s", "marlin es mi contraseña");
    worker.send(json!({"session": "t", "start": "sign_in", "language": "de"}));
    assert_eq!(reached(&say(&mut worker, "t", "um 3 am Nachmittag")), "at");
    assert!(say(&mut worker, "t", "um 15:30 Uhr")["slots"]["at"].as_str().unwrap().starts_with("15:30"));
    worker.finish();
    let shown = deployment.wf(&["show", "s"]).ok();
    assert!(shown.contains("contraseña") && !shown.contains("swordfish") && !shown.contains("marlin"), "{shown}");
}

#[test]
fn check_names_what_a_translation_lacks_and_translate_makes_room_for_it() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[("What went wrong with the {{ order.item }}?", "What is wrong?")]);
    let report = deployment.wf(&["check", file]).ok();
    assert!(report.contains("lacks \"What is wrong?\"") && report.contains("shows no such text"), "{report}");
    deployment.wf(&["translate", file, "es", "--output", "refund/es.ron"]).ok();
    let form = std::fs::read_to_string(deployment.path("refund/es.ron")).unwrap();
    assert!(form.contains("\"What is wrong?\": \"\",") && form.contains("¿Cuál es el número de pedido?"));
    let reply = deployment
        .wf(&["run", file, "--language", "es", "--say", "reembolso del pedido W1000001, ana@example.com"])
        .ok();
    assert_eq!(reply.trim(), "What is wrong?");
}
