//! How near a piece of text is to each of a workflow's examples, and which flow or topic it is of.

mod embedding;
mod examples;
mod head;
mod keys;
mod lexical;
mod router;
mod vectors;

use std::ops::Range;
use std::sync::Arc;

use embedding::Embedding;
pub(crate) use examples::{Class, Examples, Meaning};
use lexical::Lexical;
use router::Router;
pub(crate) use vectors::dot;

use crate::minilm::MiniLm;

/// A built-in example is a flow's or a topic's if it is this similar to it, and the head gives it this share.
const CLAIM_SIMILARITY: f32 = 0.55;
const CLAIM_SHARE: f32 = 0.4;
/// The share that speaks neither for a route nor against it, on an empty and on a crowded menu. Among few routes, the
/// embedded model gives one of them a large share of any text. Words that no example has give none.
const EMBEDDED_NEUTRAL: (f32, f32) = (0.48, 0.085);
const LEXICAL_NEUTRAL: (f32, f32) = (0.15, 0.2);
const TELLING_SHARE: f32 = 0.6;
const TELLING_SURPLUS: f32 = 0.3;

pub(crate) struct Classifier {
    encoder: Encoder,
    classes: Vec<Members>,
    /// For the routes, and then for each enum that is extracted.
    routers: Vec<Router>,
    neutral_share: f32,
    /// For each example, whether it is a built-in one that the workflow has its own use for.
    claimed: Vec<bool>,
}

enum Encoder {
    Embedded(Arc<MiniLm>, Embedding),
    Lexical(Lexical),
}

/// A class's examples, among those of all classes.
struct Members {
    range: Range<usize>,
    /// Of their vectors. It turns the sum of a text's cosines with them into its cosine with their mean.
    length_of_sum: f32,
}

/// One text against every class, in the order of [`Examples::classes`].
pub(crate) struct Similarities(pub(crate) Vec<Nearness>);

pub(crate) struct Nearness {
    pub(crate) examples: Vec<f32>,
    pub(crate) centroid: f32,
    /// For a route or an extracted label, how much of the text the head puts down to it: about 1 for its examples, and 0 for others.
    pub(crate) share: f32,
    /// By how much that speaks for it, or if negative against it.
    pub(crate) surplus: f32,
    /// The nearest example is built in, and means one of this workflow's flows or topics, as "book me a flight" may.
    pub(crate) is_claimed: bool,
}

impl Nearness {
    /// Whether the head leaves no doubt that the text is of this class.
    pub(crate) fn is_telling(&self) -> bool {
        self.share >= TELLING_SHARE && self.surplus >= TELLING_SURPLUS
    }

    /// `handicap` is what the example at an index loses.
    pub(crate) fn similarity(&self, handicap: impl Fn(usize) -> f32) -> f32 {
        let nearest = self.examples.iter().enumerate().map(|(at, near)| near - handicap(at)).fold(0.0, f32::max);
        0.6 * nearest + 0.4 * self.centroid
    }
}

impl Classifier {
    /// Blocks while it embeds the examples that are not in the cache, and trains.
    pub(crate) fn embedded(examples: &Examples, minilm: Arc<MiniLm>) -> Result<Self, String> {
        let vectors = minilm.embed_cached(&examples.texts()).map_err(|error| error.to_string())?;
        Ok(Self::new(examples, Encoder::Embedded(minilm, Embedding::new(&vectors)), &vectors))
    }

    /// Blocks while it trains.
    pub(crate) fn lexical(examples: &Examples) -> Self {
        Self::new(examples, Encoder::Lexical(Lexical::new(&examples.texts(), examples.filler.clone())), &[])
    }

    /// `vectors` are the examples', for the embedded encoder.
    fn new(examples: &Examples, encoder: Encoder, vectors: &[Vec<f32>]) -> Self {
        let texts = examples.texts();
        let members = |(_, range): (_, Range<usize>)| Members {
            length_of_sum: match &encoder {
                Encoder::Embedded(_, embedding) => embedding.length_of_sum(range.clone()),
                Encoder::Lexical(lexical) => lexical.length_of_sum(&texts[range.clone()]),
            },
            range,
        };
        let embedding = if let Encoder::Embedded(_, embedding) = &encoder { Some(embedding) } else { None };
        let labels = examples
            .extracted
            .iter()
            .map(|name| Router::train(examples, embedding, |it| matches!(it, Meaning::Variant(of, _) if of == name)));
        let routers =
            [Router::train(examples, embedding, |it| it.route().is_some())].into_iter().chain(labels).collect();
        let classes = examples.ranges().map(members).collect();
        let (empty, crowded) = if embedding.is_some() { EMBEDDED_NEUTRAL } else { LEXICAL_NEUTRAL };
        let neutral_share = empty + examples.crowding() * (crowded - empty);
        let mut classifier = Self { encoder, classes, routers, neutral_share, claimed: vec![false; texts.len()] };
        for at in examples.ranges().filter(|(class, _)| class.meaning.is_built_in()).flat_map(|(_, range)| range) {
            let vector = vectors.get(at).map_or(&[][..], Vec::as_slice);
            let claims = |it: &Nearness| it.share >= CLAIM_SHARE && it.similarity(|_| 0.0) >= CLAIM_SIMILARITY;
            let all = classifier.similarities(texts[at], vector).0;
            classifier.claimed[at] =
                examples.classes.iter().zip(&all).any(|(class, it)| class.meaning.route().is_some() && claims(it));
        }
        classifier
    }

    pub(crate) fn name(&self) -> &'static str {
        match &self.encoder {
            Encoder::Embedded(minilm, _) => minilm.kind.name(),
            Encoder::Lexical(_) => "lexical",
        }
    }

    /// Blocks for some milliseconds a text.
    pub(crate) fn compare(&self, texts: &[String]) -> Result<Vec<Similarities>, String> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let vectors = match &self.encoder {
            Encoder::Embedded(minilm, _) => minilm.embed(&texts).map_err(|error| error.to_string())?,
            Encoder::Lexical(_) => vec![vec![]; texts.len()],
        };
        Ok(texts.iter().zip(&vectors).map(|(text, vector)| self.similarities(text, vector)).collect())
    }

    /// The lexical encoder needs no `vector`.
    fn similarities(&self, text: &str, vector: &[f32]) -> Similarities {
        let (cosines, rescale): (Vec<f32>, fn(f32) -> f32) = match &self.encoder {
            Encoder::Embedded(minilm, embedding) => (embedding.cosines(vector), embedding::rescale(minilm.kind)),
            Encoder::Lexical(lexical) => (lexical.cosines(text), lexical::rescale),
        };
        let embedded = match &self.encoder {
            Encoder::Embedded(_, embedding) => Some(embedding.kernels(vector, &cosines)),
            Encoder::Lexical(_) => None,
        };
        let each = self.routers.iter().map(|router| router.shares(text, embedded.as_deref()));
        let shares = each.reduce(|sum, it| sum.iter().zip(it).map(|(sum, it)| sum + it).collect()).unwrap_or_default();
        let nearness = |(class, share): (&Members, f32)| {
            let own = &cosines[class.range.clone()];
            let nearest = class.range.clone().max_by(|left, right| cosines[*left].total_cmp(&cosines[*right]));
            Nearness {
                examples: own.iter().copied().map(rescale).collect(),
                centroid: rescale(own.iter().sum::<f32>() / class.length_of_sum.max(f32::MIN_POSITIVE)),
                share,
                surplus: share - self.neutral_share,
                is_claimed: nearest.is_some_and(|at| self.claimed[at]),
            }
        };
        Similarities(self.classes.iter().zip(shares).map(nearness).collect())
    }
}
