//! What requests are taken to mean, and what is done when nothing meets them.

use super::*;

/// Messages, with `|` between them, and what the last is understood as.
const MEANINGS: &[(&str, &str)] = &[
    ("under $500", "price under $500.00"),
    ("no more than 1.2k", "price at most $1,200.00"),
    ("eighty bucks tops", "price at most $80.00"),
    ("less than seven fifty", "price under $750.00"),
    ("between eight hundred and a thousand", "price from $800.00 to $1,000.00"),
    ("between one hundred and fifty and 300 dollars", "price from $150.00 to $300.00"),
    ("around $1000", "price from $900.00 to $1,100.00"),
    ("undr 750", "price under $750.00"),
    ("cheap, with good battery life", "price under $800.00; battery life over 8 h"),
    ("10+ hrs battery & 1TB+ SSD", "storage at least 1000 GB; battery life at least 10 h"),
    ("16GB and 512GB", "RAM at least 16 GB; storage at least 512 GB"),
    ("a 14 inch, lighter than 3 lbs", "screen at least 14 in and under 15 in; weight under 1.36 kg"),
    ("not Dell", "brand not Dell"),
    ("HP or Lenovo", "brand HP or Lenovo"),
    ("anything but Dell, HP or Acer", "brand not Dell, HP or Acer"),
    ("with a GPU", "graphics RTX, GTX, GeForce or RX"),
    ("under 500|make it 700", "price under $700.00"),
    ("a Dell under 500|any brand", "price under $500.00"),
    ("under 1000|cheaper", "price under $229.00"),
    ("a 13 inch|bigger", "screen over 13.3 in"),
    ("HP|Lenovo too", "brand HP or Lenovo"),
    ("HP or Lenovo|take out HP", "brand Lenovo"),
    ("HP|switch to Acer and add 16GB of RAM", "brand Acer; RAM at least 16 GB"),
    (
        "over 8 hours and a 13 inch screen|make that over 11",
        "screen at least 13 in and under 14 in; battery life over 11 h",
    ),
    ("show me the Envy|what about Acer", "brand Acer"),
    ("a Dell under 500|start over|light", "weight at most 1.4 kg"),
    (
        "a Dell under 900|I need a light laptop with 16GB of RAM",
        "price under $900.00; RAM at least 16 GB; weight at most 1.4 kg",
    ),
    ("nothing over 2kg or over $800", "price at most $800.00; weight at most 2 kg"),
    ("not above 900 nor heavier than 3 lbs", "price at most $900.00; weight at most 1.36 kg"),
    ("between five and seven hundred dollars", "price from $500.00 to $700.00"),
    ("budget is 700|oops I meant 900 not 700", "price at most $900.00"),
    ("8GB is not enough", "RAM over 8 GB"),
    ("under 500|$900 is too much", "price under $500.00"),
    ("2 kg is too heavy", "weight under 2 kg"),
    ("512GB SSD under 900|I don't need that much storage", "price under $900.00"),
    ("a Dell under 900|money is no object", "brand Dell"),
    ("under 1000|the second one is too expensive", "price under $749.99"),
    ("under 1000|something like the first one but cheaper", "price under $899.00"),
    ("under 1000|not the first one", "name not HP Envy 13; price under $1,000.00"),
    ("under 600|what do you sell", "price under $600.00"),
    ("under 600|what are my filters?|16GB RAM", "price under $600.00; RAM at least 16 GB"),
    ("Dell or Envy", "name Dell or Envy"),
    // A dear laptop that was asked about does not raise the budget.
    ("under 500|tell me about the Precision|something cheaper", "price under $500.00"),
];

fn listed(turn: &Value, part: &str) -> String {
    let list = turn["calls"][0]["result"][part].as_array().unwrap_or_else(|| panic!("{turn}"));
    list.iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join("; ")
}

#[test]
fn requests_and_edits_become_filters() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    for (session, (messages, meaning)) in MEANINGS.iter().enumerate() {
        let turn = wf.talk(&session.to_string(), &messages.split('|').collect::<Vec<_>>());
        assert_eq!(
            (listed(&turn, "understood").as_str(), listed(&turn, "unknown").as_str()),
            (*meaning, ""),
            "{messages}"
        );
    }
}

#[test]
fn a_number_that_is_no_wish_changes_no_filter() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    let asides =
        ["my friend paid 1400 for hers", "Windows 11 please", "a 2 in 1", "I need it in 2 days", "my old one had 4GB"];
    for (session, aside) in asides.into_iter().enumerate() {
        let turn = wf.talk(&session.to_string(), &["over 13 inches, under 900", aside, "what did I ask for?"]);
        assert_eq!(said(&turn), "You asked for price under $900.00 and screen over 13 in.", "{aside}");
    }
}

#[test]
fn a_criterion_with_no_field_is_named() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    for unknown in ["touchscreen", "1080p webcam", "2-in-1 hinge", "backlit keyboard"] {
        let turn = wf.say(unknown.split(' ').next().unwrap(), &format!("a laptop under $500 with a {unknown}"));
        mentions(&turn, &format!("The catalogue has nothing on \"{unknown}\", so I can't filter by that."));
        assert_eq!(ids(&turn), "D2 H2 A2");
    }
    let foreign = wf.say("euros", "a laptop under 500 euros");
    assert!(said(&foreign).contains("USD") && items(&foreign).is_empty(), "{foreign}");
}

#[test]
fn soft_filters_are_relaxed_in_their_order_and_disclosed() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    let turn = wf.say("brand", "a light Dell under $800");
    mentions(&turn, "Nothing has all of that, so I left out brand Dell.");
    assert_eq!((ids(&turn).as_str(), &turn["data"][0]["relaxed"]), ("L1 H2", &json!(["brand"])));
    // The brand comes earlier in the order, but leaving it out would not help.
    let turn = wf.say("least", "a Dell with 32GB of RAM under $500");
    assert_eq!((ids(&turn).as_str(), listed(&turn, "relaxed").as_str()), ("D2", "ram_gb"));
    assert_eq!(ids(&wf.say("excluded", "not HP, under $300")), "");
}

#[test]
fn the_budget_is_only_raised_when_the_user_agrees() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    for (answer, shown) in [("yes", "H2"), ("no", "")] {
        let turn = wf.say(answer, "a laptop under eighty bucks");
        assert_eq!(
            said(&turn),
            "I have no laptop with price under $80.00. The nearest price is $229.00. Shall I show you that?"
        );
        assert_eq!((ids(&turn).as_str(), ids(&wf.say(answer, answer)).as_str()), ("", shown));
    }
    assert_eq!(ids(&wf.say("no", "yes")), "");
}

#[test]
fn a_limit_beyond_the_range_is_clamped() {
    let deployment = Deployment::new();
    deployment.ingest("name,price,ram\nBig,900,256\nSmall,300,8\n", &[]).ok();
    let turn = deployment.shop().say("s", "900 GB of RAM");
    mentions(&turn, "That is beyond any laptop, so I used RAM at least 256 GB. I found 1,");
}

#[test]
fn rankings_order_all_that_was_found() {
    let deployment = Deployment::stocked();
    let mut wf = deployment.shop();
    for (text, shown) in [
        ("the best laptop", "D1 H1 L1 D2 H2"),
        ("more", "A1 A2"),
        ("which is the lightest?", "H2 H1 L1 D2 A1"),
        ("best value", "H2 D2 L1 H1 A1"),
        // Three tie, and go by their ids.
        ("most RAM", "D1 A1 H1 L1 A2"),
    ] {
        assert_eq!(ids(&wf.say("s", text)), shown, "{text}");
    }
    let why = wf.talk("s", &["best value", "why is that first?"]);
    mentions(&why, "weighs rating 40%, RAM 25%, storage 20%, battery life 15%, divided by price");
    mentions(
        &why,
        "Beside Dell Inspiron 15, HP Stream 11 is ahead on battery life (10 h against 7 h), price ($229.00 against $479.00)",
    );
}

#[test]
fn the_sample_and_its_scripts_need_no_ingest() {
    let deployment = Deployment::new();
    let turn = deployment.shop().say("s", "the best laptop under $500");
    assert_eq!((items(&turn).len(), &turn["data"][0]["total"]), (5, &json!(66)));
    assert!(deployment.wf(&["test", SHOP, "--cases", "50"]).ok().contains("4 passed"));
}
