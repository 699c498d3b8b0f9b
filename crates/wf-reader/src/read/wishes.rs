//! From what an LLM says a message asks for, to commands, by the rules that the local reader follows.

use wf_engine::{Command, Fills, Question, Reading, Repair};
use wf_lang::{Flow, Json, Name, Type, Word};

use super::assign::Given;
use super::commands::is_courtesy;
use super::{Message, fill};
use wf_text::words::{Kind, Token, stem, words};

/// A longer answer to a question for text may well hold a request too.
const SHORT_TEXT_WORDS: usize = 8;

/// A flow, with the values that the message was found to hold for it.
pub struct Wish<'a> {
    pub flow: &'a Flow,
    /// Otherwise it is the task at hand, and only its values are given.
    pub is_requested: bool,
    pub values: Vec<(Name, Vec<Option<Json>>)>,
}

/// What the parsers alone make of a message, and how far that goes.
pub enum Plainness {
    /// No word is left that a model could make something of.
    Parsed(Reading),
    /// It is the text that was asked for, unless it means something else.
    ShortText(Reading),
    Unclear(Reading),
}

fn fills(command: &Command) -> Vec<(&Name, &Json)> {
    match command {
        Command::Fill { slot, value } => vec![(slot, value)],
        Command::Start { fill, .. } => fill.iter().collect(),
        _ => vec![],
    }
}

impl<'a> Message<'a> {
    pub fn plainness(&self) -> Plainness {
        let reading = Message::new(self.lexicon, self.menu).interpret("parsers", &[]);
        let asked = self.asked();
        let answered = |command: &Command| match command {
            Command::Fill { slot, .. } => asked.iter().find(|it| it.name == *slot),
            _ => None,
        };
        let answers: Vec<_> = reading.commands.iter().filter_map(answered).collect();
        let is_answer = !answers.is_empty() && reading.commands.iter().all(|it| matches!(it, Command::Fill { .. }));
        let is_text = answers.iter().any(|it| !it.slot.chosen && matches!(it.slot.ty.required(), Type::Text(_)));
        let is_baffled = reading.commands.is_empty() && reading.agreement.is_none() && words(&self.text).len() > 2;
        match self.texts_to_classify().is_empty() {
            true if is_baffled && self.settled.is_none() => Plainness::Unclear(reading),
            true => Plainness::Parsed(reading),
            false if is_answer && is_text && words(&self.text).len() <= SHORT_TEXT_WORDS => {
                Plainness::ShortText(reading)
            }
            false if is_answer && !is_text && self.is_accounted_for(&reading.commands) => Plainness::Parsed(reading),
            false => Plainness::Unclear(reading),
        }
    }

    /// Whether each word is filler, or names a slot or the value given for it: "my email address is …".
    fn is_accounted_for(&self, commands: &[Command]) -> bool {
        let mut known: Vec<String> = Vec::new();
        for (name, value) in commands.iter().flat_map(fills) {
            let Some(it) = self.menu.slots.iter().find(|it| it.name == *name) else { continue };
            let is_given = |given: &Json| given == value || value.as_array().is_some_and(|all| all.contains(given));
            let options = it.offered.iter().flat_map(|it| &it.options).filter(|it| is_given(&it.value));
            let labels = if let Type::Enum(all) = super::scalar(&it.slot.ty) { all.variants.as_slice() } else { &[] };
            let labels = labels.iter().filter(|it| is_given(&Json::from(&*it.name)));
            let texts = labels.flat_map(|it| it.examples.iter().cloned().chain([it.name.replace('_', " ")]));
            let texts = texts.chain(options.map(|it| it.label.clone())).chain(it.slot.called.iter().cloned());
            known.extend(texts.flat_map(|text| words(&text)).map(|token| stem(&token.word).to_owned()));
        }
        let is_choice = self.asked().iter().any(|it| it.offered.is_some());
        let is_known = |token: &Token| {
            token.kind != Kind::Word
                || known.iter().any(|it| it == stem(&token.word))
                || is_choice && self.position(std::slice::from_ref(token), usize::from(u8::MAX)).is_some()
        };
        self.words[Word::Becomes].removed_from(&self.words.content(&self.tokens)).iter().all(is_known)
    }

    /// `asides` are the topics, labels and repairs. Where the model has nothing to say, the parsers' reading stands.
    pub fn carry_out(&self, wishes: Vec<Wish<'a>>, mut asides: Vec<Command>, by_parsers: &Reading) -> Vec<Command> {
        let mut commands = Vec::new();
        for (index, wish) in wishes.iter().enumerate() {
            let mut earlier = wishes[..index].iter().filter(|it| it.flow.name == wish.flow.name);
            match earlier.clone().any(|it| it.is_requested) && wish.is_requested {
                // A model that repeats itself has not been asked twice.
                true if wish.values.is_empty() || earlier.any(|it| it.values == wish.values) => {}
                true => commands.push(self.another(wish)),
                false => commands.extend(self.commands_of(wish)),
            }
        }
        let is_idle = commands.is_empty() && asides.is_empty();
        let is_leaving = |it: &Command| {
            matches!(it, Command::Repair(Repair::Cancel | Repair::CancelAll | Repair::Skip | Repair::Person))
        };
        let is_answering = !asides.iter().any(is_leaving);
        let is_used = |commands: &[Command], slot: &Name, value: &Json| {
            commands.iter().flat_map(fills).any(|it| it.0 == slot || it.1 == value)
        };
        for command in &by_parsers.commands {
            let is_kept = match command {
                Command::Fill { slot, value } if self.answers_question(slot) => {
                    is_answering && !is_used(&commands, slot, value)
                }
                Command::Start { flow, .. } => is_idle && self.matches_pattern(flow),
                Command::Fill { .. } | Command::Doubt { .. } | Command::Clarify { .. } => is_idle,
                _ => false,
            };
            commands.extend(is_kept.then(|| command.clone()));
        }
        let is_busy = !commands.is_empty() || !asides.iter().all(is_courtesy);
        let is_correction = commands.iter().any(|it| matches!(it, Command::Fill { .. }));
        asides.retain(|it| !(is_busy && is_courtesy(it) || is_correction && *it == Command::Repair(Repair::Cancel)));
        asides.into_iter().chain(commands).collect()
    }

    /// Whether the parsers found a value for this slot, and it is being asked for.
    fn answers_question(&self, slot: &Name) -> bool {
        matches!(self.menu.question, Question::Slots)
            && self.asked().iter().any(|it| it.name == *slot)
            && self.mentions.iter().any(|it| it.slots.contains(slot))
    }

    fn matches_pattern(&self, flow: &Name) -> bool {
        self.menu
            .workflow
            .flows
            .get(flow)
            .is_some_and(|it| it.patterns.iter().any(|it| it.0.is_match(self.text.trim())))
    }

    fn commands_of(&self, wish: &Wish<'a>) -> Vec<Command> {
        let is_current = self.menu.running && self.menu.flow.is_some_and(|it| it.name == wish.flow.name);
        let (mut given, mut choices) = (Vec::new(), Vec::new());
        for (name, values) in &wish.values {
            match self.menu.slots.iter().find(|it| it.name == *name).and_then(|it| it.offered) {
                Some(offered) if offered.many => choices.push(fill(name, values.iter().flatten().cloned().collect())),
                Some(_) => choices.extend(values.iter().flatten().take(1).map(|value| fill(name, value.clone()))),
                None => given.extend(values.iter().map(|value| Given::of(name, value.clone()))),
            }
        }
        choices.retain(|_| is_current);
        let referred = if wish.is_requested { self.referred_in(wish.flow, &given) } else { vec![] };
        let [own, shared] = [&given, &referred].map(|all| all.iter().collect::<Vec<_>>());
        let is_requested = wish.is_requested && choices.is_empty();
        choices
            .into_iter()
            .chain(self.commands_for(wish.flow, &own, &shared, is_requested).into_iter().flatten())
            .collect()
    }

    fn another(&self, wish: &Wish<'a>) -> Command {
        let slots = self.menu.workflow.slots_of(wish.flow);
        let value = |(name, values): &(Name, Vec<Option<Json>>)| {
            let (_, slot) = slots.iter().find(|it| it.0 == name && !it.1.chosen)?;
            fills(&super::extracted(name, slot, values.clone())?)
                .pop()
                .map(|(name, value)| (name.clone(), value.clone()))
        };
        Command::Start {
            flow: wish.flow.name.clone(),
            fill: wish.values.iter().filter_map(value).collect::<Fills>(),
            another: true,
        }
    }
}
