use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OnceCell, Semaphore};
use wf_engine::{Menu, Reading};
use wf_lang::{Name, Workflow};

use crate::classify::{Classifier, Examples, Similarities};
use crate::minilm::{MiniLm, ModelSource, threads};
use crate::read::{Lexicon, Message};
use crate::search::{Glossary, Shopper, Stock};

/// What reads the words that the parsers leave.
// `wf-test` exports it, so its variants keep their fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// MiniLM, in process. If it cannot be had, [`Model::Lexical`] takes its place.
    Embedded {
        /// Where its files are, or are to be put, in place of the user's cache.
        folder: Option<PathBuf>,
        /// Where to download it from, in place of huggingface.co.
        endpoint: Option<String>,
    },
    /// Matches words and their spelling. It needs no download, and understands no paraphrase.
    Lexical,
}

impl Default for Model {
    fn default() -> Self {
        Self::Embedded { folder: None, endpoint: None }
    }
}

pub struct Reader {
    model: Model,
    keeps_vectors: bool,
    stock: Option<Arc<dyn Stock>>,
    minilm: OnceCell<Option<Arc<MiniLm>>>,
    /// By workflow version.
    trained: Mutex<HashMap<Name, Arc<Trained>>>,
    /// A sentence cannot keep the model's threads busy, so under load they take as many at once as there are threads.
    inferences: Semaphore,
}

pub struct Trained {
    pub lexicon: Lexicon,
    /// By catalogue.
    glossaries: HashMap<Name, Glossary>,
    classifier: OnceCell<Arc<Classifier>>,
}

impl Reader {
    pub fn new(model: Model) -> Self {
        Self {
            model,
            keeps_vectors: false,
            stock: None,
            minilm: OnceCell::new(),
            trained: Mutex::default(),
            inferences: Semaphore::new(threads()),
        }
    }

    /// Without it, the brands and names in a catalogue are words like any others.
    pub fn with_stock(self, stock: Arc<dyn Stock>) -> Self {
        Self { stock: Some(stock), ..self }
    }

    /// For the benchmarks alone: the vector of every message stays in memory, so that no text is embedded twice.
    #[doc(hidden)]
    pub fn keeping_vectors(self) -> Self {
        Self { keeps_vectors: true, ..self }
    }

    /// Gets the model and learns the workflow's examples, which the first message would otherwise wait for.
    pub async fn warm_up(&self, workflow: &Workflow) {
        self.classifier(&self.trained(workflow)).await;
    }

    pub async fn read(&self, menu: &Menu<'_>) -> Reading {
        self.read_and_guess(menu).await.0
    }

    /// Also gives the flow or `faq` entry that the message is nearest to, however far that is.
    pub async fn read_and_guess(&self, menu: &Menu<'_>) -> (Reading, Option<Name>) {
        let shopper = self.shopper(menu, menu.messages.last().map_or("", String::as_str));
        if let Some(reading) = shopper.as_ref().and_then(Shopper::settled) {
            return (reading, shopper.map(|it| it.flow().clone()));
        }
        let (reading, guess) = self.classify(menu).await;
        (shopper.map_or(reading.clone(), |it| it.beside(reading)), guess)
    }

    pub fn shopper<'a>(&self, menu: &'a Menu<'a>, message: &str) -> Option<Shopper<'a>> {
        let trained = (!menu.workflow.catalogues.is_empty()).then(|| self.trained(menu.workflow))?;
        Shopper::read(menu, message, &trained.glossaries, self.stock.as_deref())
    }

    /// How near in meaning each passage is to the question, up to 1. `None` without the embedded model.
    pub async fn relevance(&self, question: String, passages: Vec<String>) -> Option<Vec<f32>> {
        let minilm = self.minilm().await?;
        let _turn = self.inferences.acquire().await;
        let embed =
            move || minilm.embed(&[&question].into_iter().chain(&passages).map(String::as_str).collect::<Vec<_>>());
        let vectors =
            tokio::task::spawn_blocking(embed).await.ok()?.inspect_err(|error| tracing::error!("{error}")).ok()?;
        let (question, passages) = vectors.split_first()?;
        Some(passages.iter().map(|passage| passage.iter().zip(question).map(|(a, b)| a * b).sum()).collect())
    }

    async fn classify(&self, menu: &Menu<'_>) -> (Reading, Option<Name>) {
        let trained = self.trained(menu.workflow);
        let message = Message::new(&trained.lexicon, menu);
        let texts = message.texts_to_classify();
        let (name, similarities) = self.compare(&trained, texts).await;
        let guess = message.best_guess(&similarities);
        (message.interpret(name, &similarities), guess)
    }

    /// Also gives the name of the reader.
    async fn compare(&self, trained: &Trained, texts: Vec<String>) -> (&'static str, Vec<Similarities>) {
        if texts.is_empty() {
            return ("parsers", vec![]);
        }
        let classifier = self.classifier(trained).await;
        let name = classifier.name();
        let _turn = self.inferences.acquire().await;
        let scored =
            tokio::task::spawn_blocking(move || classifier.compare(&texts)).await.map_err(|error| error.to_string());
        match scored.flatten() {
            Ok(similarities) => (name, similarities),
            Err(cause) => {
                tracing::error!("the {name} reader failed: {cause}");
                ("parsers", vec![])
            }
        }
    }

    pub fn trained(&self, workflow: &Workflow) -> Arc<Trained> {
        let mut trained = self.trained.lock().unwrap_or_else(PoisonError::into_inner);
        let train = || {
            let glossaries = workflow.catalogues.iter().map(|(name, it)| (name.clone(), Glossary::new(it))).collect();
            Arc::new(Trained { lexicon: Lexicon::new(workflow), glossaries, classifier: OnceCell::new() })
        };
        trained.entry(workflow.hash.clone()).or_insert_with(train).clone()
    }

    async fn classifier(&self, trained: &Trained) -> Arc<Classifier> {
        let examples: &Arc<Examples> = &trained.lexicon.examples;
        let train = async || {
            if let Some(minilm) = self.minilm().await {
                let examples = examples.clone();
                match tokio::task::spawn_blocking(move || Classifier::embedded(&examples, minilm))
                    .await
                    .map_err(|it| it.to_string())
                    .flatten()
                {
                    Ok(classifier) => return Arc::new(classifier),
                    Err(cause) => go_on_without(&cause),
                }
            }
            let shared = examples.clone();
            let trained = tokio::task::spawn_blocking(move || Classifier::lexical(&shared)).await;
            Arc::new(trained.unwrap_or_else(|_| Classifier::lexical(examples)))
        };
        trained.classifier.get_or_init(train).await.clone()
    }

    async fn minilm(&self) -> Option<Arc<MiniLm>> {
        let Model::Embedded { folder, endpoint } = self.model.clone() else { return None };
        let obtain = async || {
            MiniLm::obtain(&ModelSource { folder, endpoint })
                .await
                .map_err(|error| go_on_without(&error))
                .ok()
                .map(|minilm| Arc::new(if self.keeps_vectors { minilm.keeping_vectors() } else { minilm }))
        };
        self.minilm.get_or_init(obtain).await.clone()
    }
}

fn go_on_without(cause: &dyn std::fmt::Display) {
    tracing::warn!(
        "going on with the lexical reader, which understands less, because the embedded model cannot be had: {cause}"
    );
}
