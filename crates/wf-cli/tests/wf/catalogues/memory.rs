//! References to what was shown.

use super::*;

#[test]
fn references_resolve_with_a_restart_before_each() {
    let deployment = Deployment::stocked();
    for (text, shown, answer) in [
        ("laptops under $1000", "H1 L1 D2 H2 A2", "I found 5"),
        ("does it have a good screen?", "", "Which laptop do you mean?"),
        ("the first one", "H1", "HP Envy 13: screen 13.3 in. The reviews say nothing about that."),
        ("compare the second and the third", "L1 D2", "The lowest weight: Lenovo Yoga Slim (1.37 kg)."),
        ("the cheaper of those two", "D2", "price $479.00"),
        ("is it under 1.5 kg?", "D2", "No (I checked for weight under 1.5 kg). Dell Inspiron 15: weight 1.8 kg."),
        ("how heavy is the last one?", "A2", "The catalogue doesn't give its weight."),
        ("does it have a fingerprint reader?", "A2", "The catalogue and the reviews say nothing about that."),
        ("tell me about the ninth one", "", "Which laptop do you mean?"),
        ("only Lenovo", "L1", "I found 1"),
        ("how much was the first one from the previous list?", "H1", "price $899.00"),
        ("compare the Nitro and the Stream", "H2 A1", "The lowest price: HP Stream 11 ($229.00)."),
        ("which is better?", "H2 A1", "The highest rating: HP Stream 11 (3.9)."),
    ] {
        let turn = deployment.shop().say("s", text);
        assert_eq!(ids(&turn), shown, "{text}: {turn}");
        mentions(&turn, answer);
    }
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn an_item_that_was_shown_is_read_afresh() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    assert_eq!(ids(&wf.say("s", "an HP")), "H1 H2");
    deployment.ingest("id,name,price\nH1,HP Envy 13,949\n", &[]).ok();
    mentions(&wf.say("s", "how much is the first one?"), "HP Envy 13: price $949.00.");
    assert_eq!(said(&wf.say("s", "and the second one?")).trim(), "That one is no longer in the catalogue.");
}

#[test]
fn no_other_item_stands_in_for_one_that_is_not_there() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    assert_eq!(ids(&wf.talk("s", &["compare the Nitro and the Stream", "compare them"])), "A1 H2");
    for name in ["Envy 17", "Zenbook Duo", "Yoga K9"] {
        let turn = wf.say("s", &format!("how much is the {name}?"));
        assert_eq!(said(&turn).trim(), format!("I have no laptop called {name}."));
    }
    assert_eq!(ids(&wf.talk("s", &["an HP", "start over", "the first one"])), "");
}

#[test]
fn a_question_carries_over_to_the_next_item() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    let stock = wf.talk("s", &["an HP", "is the second one in stock?"]);
    assert!(ids(&stock) == "H2" && !said(&stock).contains("checked"), "{stock}");
    let next = wf.talk("s", &["how heavy is the first one?", "what about the second?"]);
    assert_eq!(said(&next).trim(), "HP Stream 11: weight 1.05 kg.");
}
