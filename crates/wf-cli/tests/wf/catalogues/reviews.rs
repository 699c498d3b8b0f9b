//! Opinions, quoted from reviews.

use super::*;

const REVIEWS: &str = "Product,Review,Reviewer,Stars
H1,Arrived on time. The screen is bright and sharp. The keys rattle.,Ana,4
HP Envy 13,The fan is loud and whines all day.,Ben,2
L1,The display is dim.,Cy,3
Z9,Never heard of it.,Di,1
";

fn asked(model: &str, question: &str) -> String {
    let deployment = Deployment::stocked();
    assert!(
        deployment.ingest(REVIEWS, &[]).ok().contains("now has 4 reviews.\nThe catalogue has no product for 1 review.")
    );
    said(&deployment.lines(SHOP, &["--model", model]).talk("s", &["an HP", "the first one", question]))
        .trim()
        .to_owned()
}

#[test]
fn the_sentence_that_answers_is_quoted_with_its_source() {
    let screen = "HP Envy 13: screen 13.3 in.\n\"The screen is bright and sharp.\" (review on line 2 by Ana, rated 4)";
    assert_eq!(asked("lexical", "does it have a good display?"), screen);
    assert!(
        asked("lexical", "what do people say about the fans?")
            .ends_with("whines all day.\" (review on line 3 by Ben, rated 2)")
    );
    assert_eq!(
        asked("lexical", "how is the webcam?"),
        "HP Envy 13: The catalogue and the reviews say nothing about that."
    );
}

#[test]
#[ignore = "downloads the embedded model"]
fn the_embedded_model_finds_a_sentence_with_none_of_the_words() {
    assert!(asked("embedded", "is it noisy?").contains("\"The fan is loud and whines all day.\""));
    assert!(asked("embedded", "does it have a fingerprint reader?").ends_with("say nothing about that."));
}

#[test]
fn the_samples_reviews_are_not_lent_to_other_products() {
    let deployment = Deployment::new();
    let details = || said(&deployment.shop().talk("s", &["start over", "the cheapest laptop", "the first one"]));
    assert!(details().contains("(review R"));
    deployment.ingest("id,name,price\nL001,Mine,100\n", &[]).ok();
    assert!(details().starts_with("Mine: price $100.00.") && !details().contains("(review"));
}
