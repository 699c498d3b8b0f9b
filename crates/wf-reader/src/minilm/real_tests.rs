//! The real model.

use crate::minilm::{DIMENSIONS, MiniLm, ModelSource, meaning};

async fn model() -> MiniLm {
    let source = ModelSource { folder: None, endpoint: std::env::var("HF_ENDPOINT").ok() };
    MiniLm::obtain(&source).await.unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_model_can_be_shared_between_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<MiniLm>();
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    meaning(a).iter().zip(meaning(b)).map(|(a, b)| a * b).sum()
}

#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn similar_sentences_are_close() {
    let texts = ["how warm will it be tomorrow", "what is the weather forecast", "play some jazz"];
    let vectors = model().await.embed(&texts).unwrap();
    assert!(dot(&vectors[0], &vectors[1]) > 0.5);
    assert!(dot(&vectors[0], &vectors[2]) < 0.2);
}

#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn a_vector_is_the_same_alone_in_company_and_from_the_cache() {
    let model = model().await;
    let texts = ["hello", "a much longer sentence, with 3 clauses, about nothing", "hello"];
    let vectors = model.embed(&texts).unwrap();
    assert_eq!(model.embed(&["Hel\u{200b}lo"]).unwrap()[0], vectors[0]);
    for _ in 0..2 {
        assert_eq!(model.embed_cached(&texts).unwrap(), vectors);
    }
}

#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn any_text_gets_a_unit_vector() {
    let long = ["word ", "x", "!", "\u{301}", "\u{fdfa}", "한"].map(|piece| piece.repeat(65_536 / piece.len()));
    let mut texts = vec!["", " \n", "\0", "İß🙂👩‍👩‍👧", "[SEP] [CLS]"];
    texts.extend(long.iter().map(String::as_str));
    for vector in model().await.embed(&texts).unwrap() {
        assert_eq!(vector.len(), DIMENSIONS);
        assert!((dot(&vector, &vector) - 1.0).abs() < 1e-4);
    }
}

/// The start of each meaning, as onnxruntime 1.32 gives it.
#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn a_vector_is_what_another_runtime_makes_of_the_same_file() {
    let vectors = model().await.embed(&["hello", "my phone arrived broken and i want my money back"]).unwrap();
    let expected = [
        [-0.076, 0.048, 0.036, 0.091, -0.071, -0.085, 0.065, 0.014, -0.066, -0.043],
        [-0.098, 0.006, 0.085, -0.061, -0.062, -0.021, 0.034, 0.069, -0.028, -0.017],
    ];
    for (vector, expected) in vectors.iter().zip(expected) {
        assert!(vector.iter().zip(expected).all(|(own, theirs)| (own - theirs).abs() < 0.005), "{:?}", &vector[..10]);
    }
}
