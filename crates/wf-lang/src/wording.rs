//! What the engine says by itself, and the words that readers listen for. A workflow can replace all of it.

use crate::{Currency, EvalError, Fields, Name, Template, Value};

macro_rules! keyed {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $key:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// Its key in a workflow file.
            pub fn key(self) -> &'static str {
                match self { $($name::$variant => $key),* }
            }
        }
    };
}

keyed! {
    /// Something that the engine says. `english.ron` has the defaults.
    Phrase {
        Greeting "greeting", Hello "hello", Help "help", Thanks "thanks", Goodbye "goodbye", LeftOpen "left_open", Ready "ready",
        Unclear "unclear", NotUnderstood "not_understood", Clarify "clarify", Ambiguous "ambiguous", WhichEnd "which_end",
        Invalid "invalid", WrongCurrency "wrong_currency", AskFor "ask_for", Option "option", WhichOne "which_one",
        NoSuchOption "no_such_option", YesOrNo "yes_or_no", NothingToConfirm "nothing_to_confirm",
        Answer "answer", NoAnswer "no_answer", Why "why", Wait "wait", GoBack "go_back", StartAgain "start_again",
        Resume "resume", Next "next", Queued "queued", TooMany "too_many",
        Cancelled "cancelled", NothingChanged "nothing_changed", NothingToCancel "nothing_to_cancel",
        AlreadyDone "already_done", TooLate "too_late", OfferUndo "offer_undo", OfferPerson "offer_person", Fixed "fixed",
        Person "person", WithPerson "with_person", StillWaiting "still_waiting", Withdrawn "withdrawn",
        Declined "declined", CannotGoOn "cannot_go_on", Rejected "rejected", Expired "expired", Unmet "unmet",
        Failed "failed", UnknownOutcome "unknown_outcome", NotDone "not_done",
        Waiting "waiting", NoNews "no_news", Idle "idle", HandedBack "handed_back", Stopped "stopped", Restarted "restarted",
        NotSent "not_sent", Dropped "dropped", OfferResume "offer_resume", Again "again", TakenAs "taken_as",
        CheckValues "check_values", ValueFor "value_for", Changed "changed", Slowed "slowed",
        Remark "remark", Beyond "beyond", PartMissed "part_missed", TooLong "too_long",
        Found "found", Done "done", NothingDone "nothing_done", Row "row", MoreRows "more_rows", Total "total",
        Lowest "lowest", Highest "highest", Is "is", IsNot "is_not", Below "below", AtMost "at_most", Above "above",
        AtLeast "at_least", LookUp "look_up",
    }
}

keyed! {
    /// A list of words, or of example sentences, that readers use. `english.ron` has the defaults.
    Word {
        Yes "yes", Acknowledgement "acknowledgement", Contrast "contrast",
        No "no", Unsure "unsure", Polite "polite", Filler "filler", Negation "negation",
        Correction "correction", Different "different", Also "also", Instead "instead", Switch "switch",
        Refusal "refusal", Bygone "bygone", Wish "wish", Same "same",
        Joiner "joiner", Or "or",
        Question "question", Becomes "becomes", Ordinal "ordinal", Last "last", All "all", NotAll "not_all", Both "both", Except "except",
        Toward "toward", Turn "turn", Containing "containing", Ending "ending", Numbered "numbered", Lacking "lacking", Pronoun "pronoun",
        Removal "removal", Addition "addition", Alike "alike", Introduction "introduction",
        Cheapest "cheapest", Dearest "dearest", Newest "newest", Oldest "oldest", Least "least", Most "most",
        Approval "approval", Agreeing "agreeing", Loose "loose", Condition "condition", Delay "delay", Hedge "hedge",
        Change "change", Changing "changing", Article "article", Further "further", Asking "asking", Requesting "requesting", Aware "aware", Only "only",
        NameCue "name_cue", ProseCue "prose_cue", NameLead "name_lead", Sympathy "sympathy", Sequel "sequel", Naming "naming", Linking "linking", Magnitude "magnitude",
        Greeting "greeting", Thanks "thanks", Goodbye "goodbye", Help "help", Why "why", Repeat "repeat", Wait "wait",
        Skip "skip", Cancel "cancel", CancelAll "cancel_all", Person "person", Status "status", Unrelated "unrelated",
    }
}

impl Phrase {
    /// Whether one of the [`Self::params`] is a list of texts, and not a text.
    pub fn is_list(param: &str) -> bool {
        matches!(param, "tasks" | "done" | "options" | "conditions")
    }

    /// The names that its template may read.
    pub fn params(self) -> &'static [&'static str] {
        match self {
            Phrase::Greeting | Phrase::Help | Phrase::Unclear | Phrase::Clarify => &["tasks"],
            Phrase::ValueFor => &["name", "value"],
            Phrase::Ambiguous
            | Phrase::WhichEnd
            | Phrase::Invalid
            | Phrase::AskFor
            | Phrase::CannotGoOn
            | Phrase::TooLate => &["name"],
            Phrase::Why
            | Phrase::LeftOpen
            | Phrase::Resume
            | Phrase::Next
            | Phrase::Queued
            | Phrase::OfferUndo
            | Phrase::Waiting
            | Phrase::Idle
            | Phrase::Dropped
            | Phrase::OfferResume
            | Phrase::Again
            | Phrase::Stopped => &["task"],
            Phrase::LookUp => &["view"],
            Phrase::NotSent => &["call"],
            Phrase::WrongCurrency => &["currency"],
            Phrase::Option => &["number", "label"],
            Phrase::WhichOne | Phrase::CheckValues => &["options"],
            Phrase::Answer => &["answer", "source"],
            Phrase::AlreadyDone => &["done"],
            Phrase::TakenAs => &["words", "value"],
            Phrase::Found => &["view", "conditions", "count", "total"],
            Phrase::Done => &["conditions"],
            Phrase::Row => &["label"],
            Phrase::MoreRows => &["count"],
            Phrase::Total
            | Phrase::Lowest
            | Phrase::Highest
            | Phrase::Below
            | Phrase::AtMost
            | Phrase::Above
            | Phrase::AtLeast => &["name", "value"],
            Phrase::Is | Phrase::IsNot => &["name", "options"],
            _ => &[],
        }
    }
}

#[derive(Debug)]
pub struct Wording {
    /// In the order of [`Phrase::ALL`].
    pub(crate) phrases: Vec<Template>,
    /// In the order of [`Word::ALL`].
    pub(crate) words: Vec<Vec<String>>,
    /// The lists that are not the English ones.
    pub(crate) replaced: Vec<Word>,
    pub(crate) currency: Currency,
}

impl Wording {
    /// Renders a phrase. `args` follow [`Phrase::params`].
    pub fn phrase(&self, phrase: Phrase, args: &[Value]) -> Result<String, EvalError> {
        let named = phrase.params().iter().map(|name| Name::from(*name)).zip(args.iter().cloned());
        self.template(phrase).render(&Fields(&Value::record(named), self.currency))
    }

    pub(crate) fn template(&self, phrase: Phrase) -> &Template {
        &self.phrases[phrase as usize]
    }

    pub fn replaces(&self, list: Word) -> bool {
        self.replaced.contains(&list)
    }

    pub fn words(&self, list: Word) -> &[String] {
        &self.words[list as usize]
    }
}
