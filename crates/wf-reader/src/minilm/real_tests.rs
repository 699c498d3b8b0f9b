//! The real models.

use crate::minilm::{DIMENSIONS, Kind, MiniLm, ModelSource, form, meaning};

async fn model() -> MiniLm {
    obtain(Kind::English).await
}

async fn obtain(kind: Kind) -> MiniLm {
    let source = ModelSource { folder: None, endpoint: std::env::var("HF_ENDPOINT").ok() };
    MiniLm::obtain(kind, &source).await.unwrap_or_else(|error| panic!("{error}"))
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
    check_odd_texts(&model().await);
}

fn check_odd_texts(model: &MiniLm) {
    let long = ["word ", "x", "!", "\u{301}", "\u{fdfa}", "한"].map(|piece| piece.repeat(65_536 / piece.len()));
    let mut texts = vec!["", " \n", "\0", "İß🙂👩‍👩‍👧", "[SEP] [CLS]", "</s> <mask>"];
    texts.extend(long.iter().map(String::as_str));
    for vector in model.embed(&texts).unwrap() {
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

/// One test, so that the model is loaded once.
#[tokio::test]
#[ignore = "downloads the multilingual model"]
async fn the_multilingual_model_agrees_with_its_makers_libraries() {
    let model = obtain(Kind::Multilingual).await;
    check_multilingual_ids(&model);
    check_multilingual_vectors(&model);
    check_odd_texts(&model);
}

/// As `tokenizers` 0.23 gives them for the text in lower case, less the two markers.
fn check_multilingual_ids(model: &MiniLm) {
    let cases: [(&str, &[i32]); 7] = [
        (
            "¿Dónde está mi pedido? ¡Llegó ROTO!",
            &[3936, 104237, 112, 1570, 324, 39568, 32, 14701, 1229, 9991, 132700, 38],
        ),
        ("Die Größe paßt nicht, Straße 5", &[68, 6, 151948, 249, 87517, 749, 4, 6, 71887, 190]),
        ("j'ai reçu l'œuf cassé: 49,90 €", &[1647, 25, 508, 84882, 96, 25, 222817, 377, 48326, 12, 201, 193328, 2505]),
        ("cafe\u{301}\u{a0}con\u{3000}leche\t \u{fb01}n\n", &[26216, 158, 95, 1430, 2270]),
        ("我想退款。注文はどこ 환불", &[6, 23638, 12461, 7485, 30, 109532, 342, 55325, 232820]),
        ("ok 👍🙂 🫠🫠 ＡＢ１２", &[3664, 6, 118280, 207254, 6, 3, 1563, 1530]),
        ("где мой заказ أين طلبي", &[4851, 20351, 75420, 155138, 15010, 179]),
    ];
    for (text, ids) in cases {
        assert_eq!(model.tokenizer.encode(text).unwrap(), [&[0], ids, &[2]].concat(), "{text}");
    }
}

/// The start of each meaning and form, as `transformers` 5.17 gives it with the weights as floats.
fn check_multilingual_vectors(model: &MiniLm) {
    let texts = ["hola", "el teléfono llegó roto y quiero que me devuelvan el dinero"];
    let expected = [
        [0.023, 0.040, 0.056, 0.030, -0.042, -0.057, 0.112, 0.027, -0.042, 0.057],
        [-0.015, -0.004, 0.071, 0.050, -0.005, -0.056, 0.049, 0.022, -0.104, -0.001],
        [-0.065, 0.078, -0.008, -0.025, -0.056, -0.074, 0.064, 0.049, 0.014, -0.010],
        [-0.012, -0.042, 0.040, -0.017, -0.008, 0.057, -0.018, -0.029, 0.055, -0.087],
    ];
    let vectors = model.embed(&texts).unwrap();
    for (half, expected) in vectors.iter().flat_map(|it| [meaning(it), form(it)]).zip(expected) {
        assert!(half.iter().zip(expected).all(|(own, theirs)| (own - theirs).abs() < 0.015), "{:?}", &half[..10]);
    }
    assert_eq!(model.embed(&texts[1..]).unwrap()[0], vectors[1], "a vector depends on the texts beside it");
}
