//! What the words around a value do with it, and which role they give it. Learned from `sentences.txt` and `slots.txt`.
//!
//! A word that those lines lack counts as unknown, and the lines show where an unknown word is a reason to ask.

mod learn;
mod lines;
mod tagger;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use learn::Learned;
pub(crate) use tagger::{Tag, Tagger};

const SENTENCES: &str = include_str!("sentences.txt");
const SLOTS: &str = include_str!("slots.txt");
/// Words further from a value say nothing of it.
const REACH: usize = 7;
/// The share at which a value is taken, and that below which it is not even said back.
const SURE: f32 = 0.6;
const POSSIBLE: f32 = 0.2;
/// The share at which a role is believed.
const CLEAR_ROLE: f32 = 0.7;
/// How many sentences are made of each line, so that one with many choices counts no more than another.
const DRAWS: u64 = 60;
const SLOT_DRAWS: u64 = 150;

static MODEL: LazyLock<Model> = LazyLock::new(Model::train);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stance {
    Gives,
    Denies,
    Asks,
    /// The value is a bound, or part of something else: "after Friday", "a 7 year old".
    Other,
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    None,
    /// Where or when something begins.
    Start,
    End,
    Place,
}

const ROLES: [Role; 4] = [Role::None, Role::Start, Role::End, Role::Place];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Number,
    Amount,
    Date,
    Duration,
    Email,
    /// Also a label.
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    /// It `is_own` if the question or a slot's name has it.
    Word {
        word: &'a str,
        is_own: bool,
    },
    Break(&'a str),
    Value(Sort),
}

impl Sort {
    const ALL: [Self; 6] = [Self::Number, Self::Amount, Self::Date, Self::Duration, Self::Email, Self::Name];

    fn letter(self) -> &'static str {
        ["N", "M", "D", "U", "E", "T"][self as usize]
    }
}

struct Words {
    known: HashSet<&'static str>,
    classes: HashMap<&'static str, Vec<&'static str>>,
}

struct Model {
    words: Words,
    stances: Learned<5>,
    roles: Learned<4>,
    slots: Learned<4>,
}

impl Words {
    /// All that the model sees of a piece.
    fn signs<'a>(&self, piece: Option<&Piece<'a>>) -> Vec<&'a str> {
        match piece {
            None => vec!["."],
            Some(Piece::Break(mark)) => vec![if matches!(*mark, "," | "?" | ":") { mark } else { "." }],
            Some(Piece::Value(sort)) => vec![sort.letter()],
            Some(Piece::Word { word, is_own }) => {
                let mut signs = self.classes.get(word).cloned().unwrap_or_default();
                signs.extend(self.known.contains(word).then_some(*word));
                if signs.is_empty() {
                    signs.push(if *is_own { "*" } else { "_" });
                }
                signs
            }
        }
    }

    fn features(&self, pieces: &[Piece<'_>], at: usize) -> Vec<String> {
        let near = |offset: isize| self.signs(at.checked_add_signed(offset).and_then(|it| pieces.get(it)));
        let is_inside = |piece: &&Piece<'_>| !matches!(piece, Piece::Break(_));
        let before: Vec<_> = pieces[..at].iter().rev().take_while(is_inside).collect();
        let after: Vec<_> = pieces[at + 1..].iter().take_while(is_inside).collect();
        let is_question = pieces.get(at + 1 + after.len()) == Some(&Piece::Break("?"));
        let mut features = vec![String::new()];
        let mut pair = |name: &str, first: &[&str], second: &[&str]| {
            features.extend(
                first.iter().flat_map(|first| second.iter().map(move |second| format!("{name} {first} {second}"))),
            );
        };
        let (sort, left, right) = (near(0), near(-1), near(1));
        pair("left", &left, &["", sort[0]]);
        pair("right", &right, &["", sort[0]]);
        pair("around", &left, &right);
        if !before.is_empty() {
            pair("left two", &near(-2), &[&left[..], &[""]].concat());
            pair("opens", &self.signs(before.last().copied()), &[if is_question { "?" } else { "." }]);
        }
        if !after.is_empty() {
            pair("right two", &near(2), &[&right[..], &[""]].concat());
        }
        // What stands beyond the next value is about that one.
        let is_word = |piece: &&&Piece<'_>| matches!(piece, Piece::Word { .. });
        for (name, side) in [("before", &before), ("after", &after)] {
            for piece in side.iter().take(REACH).take_while(is_word) {
                pair(name, &self.signs(Some(piece)), &[""]);
            }
        }
        features.sort();
        features.dedup();
        features
    }
}

fn slot_features<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words: Vec<&str> = words.collect();
    words.iter().map(|it| (*it).to_owned()).chain([format!("={}", words.join(" ")), String::new()]).collect()
}

impl Model {
    fn train() -> Self {
        let mut words = Words { known: HashSet::new(), classes: HashMap::new() };
        let mut members = HashMap::<&str, Vec<&str>>::new();
        for (word, class) in lines::classes(SENTENCES) {
            words.classes.entry(word).or_default().push(class);
            members.entry(class).or_default().push(word);
        }
        let all = lines::templates(SENTENCES).flat_map(|it| it.split(|c: char| !c.is_ascii_alphabetic()));
        words.known.extend(all.filter(|it| it.starts_with(char::is_lowercase)));
        let (mut stances, mut roles) = (Vec::new(), Vec::new());
        for (template, mut dice) in lines::draws(SENTENCES, DRAWS) {
            let line = dice.line(template);
            let (mut pieces, values) = lines::sentence(&line, dice.pick(&Sort::ALL).unwrap_or(Sort::Name));
            for piece in &mut pieces {
                // A message has a class's words, and never its name.
                if let Piece::Word { word, .. } = piece {
                    *word = members.get(word).and_then(|it| dice.pick(it)).unwrap_or(word);
                }
            }
            for (at, stance, role) in values {
                let features = words.features(&pieces, at);
                roles.extend((stance == Stance::Gives).then(|| (features.clone(), role as usize)));
                stances.push((features, stance as usize));
            }
        }
        let slot = |line: String| (slot_features(line[1..].split_whitespace()), lines::role(&line[..1]) as usize);
        let slots = lines::draws(SLOTS, SLOT_DRAWS).map(|(template, mut dice)| slot(dice.line(template)));
        let slots = Learned::train(slots.collect());
        Self { words, stances: Learned::train(stances), roles: Learned::train(roles), slots }
    }
}

fn likeliest(shares: [f32; 4]) -> Role {
    ROLES.into_iter().find(|role| shares[*role as usize] >= CLEAR_ROLE).unwrap_or(Role::None)
}

/// Trains the model, which the first message would otherwise wait for.
pub(crate) fn warm_up() {
    LazyLock::force(&MODEL);
}

/// Of the value at this place.
pub(crate) fn judge(pieces: &[Piece<'_>], at: usize) -> (Stance, Role) {
    let features = MODEL.words.features(pieces, at);
    let shares = MODEL.stances.shares(&features);
    let share = |stance: Stance| shares[stance as usize];
    let stance = if share(Stance::Gives) >= SURE {
        Stance::Gives
    } else if share(Stance::Gives) + share(Stance::Unclear) >= POSSIBLE {
        Stance::Unclear
    } else {
        let against = [Stance::Denies, Stance::Asks, Stance::Other].into_iter();
        against.max_by(|one, other| share(*one).total_cmp(&share(*other))).unwrap_or(Stance::Unclear)
    };
    (stance, likeliest(MODEL.roles.shares(&features)))
}

/// The role that a slot's name or question asks for.
pub(crate) fn role_of<'a>(words: impl Iterator<Item = &'a str>) -> Role {
    likeliest(MODEL.slots.shares(&slot_features(words)))
}

/// Whether the training lines have this word, so that it is hardly a name.
pub(crate) fn is_known(word: &str) -> bool {
    MODEL.words.known.contains(word) || MODEL.words.classes.contains_key(word)
}

/// Whether it is one of the many ways to say a common thing, as "find" is.
pub(crate) fn is_in_a_class(word: &str) -> bool {
    MODEL.words.classes.contains_key(word)
}
