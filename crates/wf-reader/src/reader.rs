use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OnceCell, Semaphore};
use wf_engine::{Command, Menu, MenuSlot, Question, Reading, Repair};
use wf_lang::{Json, Language, Name, Workflow};

use crate::classify::{Classifier, Examples, Similarities, dot};
use crate::consent::Consent;
use crate::context::{Tag, Tagger};
use crate::lexicon::Lexicon;
use crate::minilm::{Kind, MiniLm, ModelSource, blocking, meaning, threads};
use crate::read::{Message, asks_for_names, may_hide_names, written};
use crate::search::{Glossary, Shopper, Stock};
use crate::verify::{Verified, held_options, verify};
use crate::{Act, Proposal, length, plain};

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
    /// [`Model::Embedded`] for English, and the multilingual MiniLM, a download of 480 MB, for other languages.
    Multilingual {
        /// As for [`Model::Embedded`]. The multilingual model's files are in its subfolder `multilingual`.
        folder: Option<PathBuf>,
        /// Where to download both from, in place of huggingface.co.
        endpoint: Option<String>,
    },
}

impl Model {
    /// The model that is to classify this workflow's messages. `None` is the lexical reader.
    fn kind_for(&self, workflow: &Workflow) -> Option<Kind> {
        match self {
            Self::Multilingual { .. } if !workflow.is_english() => Some(Kind::Multilingual),
            // The English model sends such messages to a wrong flow three times as often as matching words does.
            Self::Embedded { .. } if !workflow.is_english() => None,
            Self::Embedded { .. } | Self::Multilingual { .. } => Some(Kind::English),
            Self::Lexical => None,
        }
    }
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
    english: OnceCell<Option<Arc<MiniLm>>>,
    multilingual: OnceCell<Option<Arc<MiniLm>>>,
    tagger: OnceCell<Option<Arc<Tagger>>>,
    /// By workflow version and edition.
    trained: Mutex<HashMap<(Name, Language), Arc<Trained>>>,
    /// One more than there are cores for them, so that a long text never keeps a short one waiting.
    inferences: Semaphore,
}

struct Trained {
    lexicon: Lexicon,
    /// By catalogue.
    glossaries: HashMap<Name, Glossary>,
    kind: Option<Kind>,
    classifier: OnceCell<Arc<Classifier>>,
}

impl Reader {
    pub fn new(model: Model) -> Self {
        Self {
            model,
            keeps_vectors: false,
            stock: None,
            english: OnceCell::new(),
            multilingual: OnceCell::new(),
            tagger: OnceCell::new(),
            trained: Mutex::default(),
            inferences: Semaphore::new(threads() + 1),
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
        let _ = tokio::task::spawn_blocking(crate::context::warm_up).await;
        self.classifier(&self.trained(workflow)).await;
        if asks_for_names(workflow) {
            self.tagger().await;
        }
        // Any session may ask for another language, even of a workflow that has no translation.
        if let Model::Multilingual { .. } = self.model {
            self.minilm(Kind::Multilingual).await;
        }
    }

    pub async fn read(&self, menu: &Menu<'_>) -> Reading {
        self.read_and_guess(menu).await.0
    }

    /// Also gives the flow or `faq` entry that the message is nearest to, however far that is.
    pub async fn read_and_guess(&self, menu: &Menu<'_>) -> (Reading, Option<Name>) {
        if let Some(reading) = length::reading(menu) {
            return (reading, None);
        }
        let shopper = self.shopper(menu);
        if let Some(reading) = shopper.as_ref().and_then(Shopper::settled) {
            return (reading, shopper.map(|it| it.flow().clone()));
        }
        let (reading, guess) = self.classify(menu).await;
        (shopper.map_or(reading.clone(), |it| it.beside(reading)), guess)
    }

    /// The reading of a message that needs no other reader: the parsers read it whole, or it is too long for any.
    pub fn read_plain(&self, menu: &Menu<'_>) -> Option<Reading> {
        length::reading(menu).or_else(|| self.shopper(menu)?.settled()).or_else(|| {
            let lexicon = &self.trained(menu.workflow).lexicon;
            let (verified, _) = verify(lexicon, menu, plain::proposal(lexicon, menu)?);
            Some(Reading { reader: "parsers".into(), ..verified.reading })
        })
    }

    /// Whether the user only wants out of the running task. No other reader gets to keep them in it.
    pub fn is_way_out(&self, menu: &Menu<'_>) -> bool {
        menu.running && plain::is_way_out(&self.trained(menu.workflow).lexicon, menu)
    }

    /// What stands of another reader's proposal.
    pub fn verify(&self, menu: &Menu<'_>, proposal: Proposal) -> Verified {
        let (Verified { reading, mut dropped }, wishes) = verify(&self.trained(menu.workflow).lexicon, menu, proposal);
        let Some(mut shopper) = self.shopper(menu) else { return Verified { reading, dropped } };
        dropped.extend(wishes.iter().filter_map(|it| shopper.add(it).err()));
        Verified { reading: shopper.beside(reading), dropped }
    }

    /// The keys of the options that a slot has now.
    pub fn held_options(slot: &MenuSlot<'_>) -> Vec<Json> {
        slot.offered.map(|offered| held_options(slot, offered)).unwrap_or_default()
    }

    fn shopper<'a>(&self, menu: &'a Menu<'a>) -> Option<Shopper<'a>> {
        let trained = (!menu.workflow.catalogues.is_empty()).then(|| self.trained(menu.workflow))?;
        Shopper::read(menu, &written(menu), &trained.glossaries, self.stock.as_deref())
    }

    /// How near in meaning each passage is to the question, up to 1. `None` without the embedded model.
    pub async fn relevance(&self, question: String, passages: Vec<String>) -> Option<Vec<f32>> {
        let minilm = self.minilm(Kind::English).await?;
        let _turn = self.inferences.acquire().await;
        let embed =
            move || minilm.embed(&[&question].into_iter().chain(&passages).map(String::as_str).collect::<Vec<_>>());
        let vectors = blocking(embed).await.inspect_err(|error| tracing::error!("{error}")).ok()?;
        let (question, passages) = vectors.split_first()?;
        Some(passages.iter().map(|passage| dot(meaning(passage), meaning(question))).collect())
    }

    async fn classify(&self, menu: &Menu<'_>) -> (Reading, Option<Name>) {
        let trained = self.trained(menu.workflow);
        // This reader cannot tell whether a remark bears on a yes, so with one it reads the message as no yes.
        if let Some(consent) = Consent::find(&trained.lexicon, menu).filter(|it| !it.has_remarks)
            && let Some(reading) = self.beside_yes(&trained, menu, &consent).await
        {
            return (reading, None);
        }
        let text = written(menu);
        let message = Message::new(&trained.lexicon, menu, &text, self.name_tags(menu, &text).await);
        let (name, similarities) = self.compare(&trained, message.texts_to_classify()).await;
        let (guess, when) = (message.best_guess(&similarities), message.when());
        let Reading { reader, commands, agreement, .. } = message.interpret(name, &similarities);
        if let Question::Composition { .. } = menu.question {
            return (Reading { reader, ..Reading::default() }, guess);
        }
        let mut proposal = Proposal::of_commands(commands, when);
        proposal.0.extend(agreement.map(|is_yes| if is_yes { Act::Yes } else { Act::No }));
        (Reading { reader, ..verify(&trained.lexicon, menu, proposal).0.reading }, guess)
    }

    /// A yes, with what the rest of its message asks for. `None` if that rest may be about what the yes is for.
    async fn beside_yes(&self, trained: &Trained, menu: &Menu<'_>, consent: &Consent) -> Option<Reading> {
        let message = Message::new(&trained.lexicon, menu, &consent.rest, vec![]);
        let (name, similarities) = self.compare(trained, message.texts_to_classify()).await;
        let (refers_back, when) = (message.refers_back(), message.when());
        let mut commands = message.interpret(name, &similarities).commands;
        commands.retain(|it| match it {
            Command::Start { flow, .. } => consent.asks_for_more || menu.flow.is_none_or(|own| own.name != *flow),
            Command::Repair(repair) => !matches!(repair, Repair::Status | Repair::Repeat | Repair::Help | Repair::Why),
            _ => true,
        });
        if commands.is_empty() && consent.asks_for_more && refers_back {
            return None;
        } else if commands.is_empty() && !consent.rest.is_empty() {
            commands.push(Command::Repair(if consent.asks_for_more { Repair::PartMissed } else { Repair::Question }));
        }
        let mut proposal = Proposal::of_commands(commands, when);
        proposal.0.push(Act::Yes);
        Some(Reading { reader: name.into(), ..verify(&trained.lexicon, menu, proposal).0.reading })
    }

    /// None where capitals show the names, or without the embedded model.
    async fn name_tags(&self, menu: &Menu<'_>, text: &str) -> Vec<Tag> {
        let text = wf_text::parse::clean(text);
        if !may_hide_names(menu, &text) {
            return vec![];
        }
        let Some(tagger) = self.tagger().await else { return vec![] };
        let _turn = self.inferences.acquire().await;
        blocking(move || tagger.tags(&text)).await.inspect_err(|error| tracing::error!("{error}")).unwrap_or_default()
    }

    async fn tagger(&self) -> Option<Arc<Tagger>> {
        let learn = async || {
            let minilm = self.minilm(Kind::English).await?;
            blocking(move || Tagger::learn(minilm))
                .await
                .inspect_err(|error| tracing::error!("{error}"))
                .ok()
                .map(Arc::new)
        };
        self.tagger.get_or_init(learn).await.clone()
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

    fn trained(&self, workflow: &Workflow) -> Arc<Trained> {
        let mut trained = self.trained.lock().unwrap_or_else(PoisonError::into_inner);
        let train = || {
            let glossaries = workflow.catalogues.iter().map(|(name, it)| (name.clone(), Glossary::new(it))).collect();
            let kind = self.model.kind_for(workflow);
            Arc::new(Trained { lexicon: Lexicon::new(workflow), glossaries, kind, classifier: OnceCell::new() })
        };
        trained.entry((workflow.hash.clone(), workflow.language())).or_insert_with(train).clone()
    }

    async fn classifier(&self, trained: &Trained) -> Arc<Classifier> {
        let examples: &Arc<Examples> = &trained.lexicon.examples;
        let train = async || {
            if let Some(kind) = trained.kind
                && let Some(minilm) = self.minilm(kind).await
            {
                let examples = examples.clone();
                match tokio::task::spawn_blocking(move || Classifier::embedded(&examples, minilm))
                    .await
                    .map_err(|it| it.to_string())
                    .flatten()
                {
                    Ok(classifier) => return Arc::new(classifier),
                    Err(cause) => go_on_without(kind, &cause),
                }
            }
            let shared = examples.clone();
            let trained = tokio::task::spawn_blocking(move || Classifier::lexical(&shared)).await;
            Arc::new(trained.unwrap_or_else(|_| Classifier::lexical(examples)))
        };
        trained.classifier.get_or_init(train).await.clone()
    }

    async fn minilm(&self, kind: Kind) -> Option<Arc<MiniLm>> {
        let (Model::Embedded { folder, endpoint } | Model::Multilingual { folder, endpoint }) = self.model.clone()
        else {
            return None;
        };
        let obtain = async || {
            MiniLm::obtain(kind, &ModelSource { folder, endpoint })
                .await
                .map_err(|error| go_on_without(kind, &error))
                .ok()
                .map(|minilm| Arc::new(if self.keeps_vectors { minilm.keeping_vectors() } else { minilm }))
        };
        let cell = match kind {
            Kind::English => &self.english,
            Kind::Multilingual => &self.multilingual,
        };
        cell.get_or_init(obtain).await.clone()
    }
}

fn go_on_without(kind: Kind, cause: &dyn std::fmt::Display) {
    let name = kind.name();
    tracing::warn!(
        "going on with the lexical reader, which understands less, because the {name} model cannot be had: {cause}"
    );
}
