//! The one verifier. It holds a [`Proposal`] against the menu and the user's words, whoever made it.

mod evidence;
mod queries;
mod sentence;
mod tasks;
mod values;

use wf_engine::{Command, Menu, MenuSlot, Question, Reading, Repair};
use wf_lang::{Json, Name, Type};

use crate::consent::Consent;
use crate::lexicon::Lexicon;
use crate::{Act, Proposal, Request, When, Wish};
use evidence::Evidence;
use tasks::Wanted;
pub(crate) use values::held_options;

/// Far more than any message asks for.
const MAX_ACTS: usize = 64;

pub struct Verified {
    pub reading: Reading,
    /// Each part of the proposal that was dropped or replaced, and why.
    pub dropped: Vec<String>,
}

struct Verifier<'a> {
    menu: &'a Menu<'a>,
    lexicon: &'a Lexicon,
    evidence: Evidence<'a>,
    commands: Vec<Command>,
    wanted: Vec<Wanted<'a>>,
    dropped: Vec<String>,
    /// The reader takes the message for a yes to the pending `Confirm`.
    says_yes: bool,
    /// Some act only repeated what is so already.
    has_restated: bool,
}

/// Also gives the wishes about a catalogue whose words the user has said.
pub(crate) fn verify(lexicon: &Lexicon, menu: &Menu<'_>, Proposal(mut acts): Proposal) -> (Verified, Vec<Wish>) {
    let [is_yes, is_no] = [acts.iter().any(|it| matches!(it, Act::Yes)), acts.iter().any(|it| matches!(it, Act::No))];
    let says_yes = is_yes && matches!(menu.question, Question::Confirm { .. });
    let (commands, wanted, dropped, has_restated) = Default::default();
    let evidence = Evidence::new(lexicon, menu);
    let mut verifier = Verifier { menu, lexicon, evidence, commands, wanted, dropped, says_yes, has_restated };
    if acts.len() > MAX_ACTS {
        acts.truncate(MAX_ACTS);
        acts.push(Act::Repair(Repair::PartMissed));
    }
    let wishes = verifier.take(acts);
    let agreement = match menu.question {
        Question::Description | Question::Extraction(_) | Question::Composition { .. } => {
            verifier.keep_values();
            None
        }
        _ => verifier.conclude((is_yes != is_no).then_some(is_yes)),
    };
    let reading = Reading { commands: verifier.commands, agreement, ..Reading::default() };
    (Verified { reading, dropped: verifier.dropped }, wishes)
}

fn is_courtesy(command: &Command) -> bool {
    use Repair::{Goodbye, Greeting, Help, Remark, Repeat, Skip, Status, Thanks, Wait};
    matches!(command, Command::Repair(Greeting | Thanks | Goodbye | Help | Wait | Repeat | Status | Skip | Remark))
}

impl<'a> Verifier<'a> {
    fn on_menu(&self, slot: &Name) -> Option<&'a MenuSlot<'a>> {
        self.menu.slots.iter().find(|it| it.name == *slot)
    }

    fn take(&mut self, acts: Vec<Act>) -> Vec<Wish> {
        let (mut given, mut wishes) = (Vec::new(), Vec::new());
        for act in acts {
            let command = match act {
                Act::Start(mut request) => {
                    given.extend(self.foreign_values(&mut request));
                    self.request(&request);
                    continue;
                }
                Act::Give(values) => {
                    given.extend(values);
                    continue;
                }
                Act::Choose { slot, options, edit, quote } => {
                    self.choose(&slot, &options, edit, &quote);
                    continue;
                }
                Act::Search(all) => {
                    wishes.extend(all.into_iter().filter(|it| self.evidence.is_in_message(&it.quote)));
                    continue;
                }
                // A workflow that has its own way to a person is taken there.
                Act::Repair(Repair::Person) if let Some(flow) = self.own_way_to_a_person() => {
                    let (values, quote) = Default::default();
                    self.request(&Request { flow, values, when: When::Now, is_another: false, quote });
                    continue;
                }
                Act::Yes | Act::No => continue,
                Act::RuleOut(slot) if self.on_menu(&slot).is_none() => {
                    self.dropped.push(format!("{slot}: no task at hand has this slot"));
                    continue;
                }
                Act::Label(name) if !self.listens_for(&name) => {
                    self.dropped.push(format!("{name}: nothing listens for this label now"));
                    continue;
                }
                Act::RuleOut(slot) => Command::Fill { slot, value: Json::Null },
                Act::Doubt { slot, why } => Command::Doubt { slot, why },
                Act::Unsure { flows, values } => {
                    let first = flows.first().and_then(|it| self.menu.workflow.flows.get(it));
                    Command::Clarify { fill: first.map(|it| self.values_for(it, &values)).unwrap_or_default(), flows }
                }
                Act::Drop(0) => Command::Repair(Repair::Cancel),
                Act::Drop(place) => Command::Drop(place),
                Act::Topic(name) => Command::Topic(name),
                Act::Ask(inquiry) => self.query(&inquiry).map_or(Command::Repair(Repair::Question), Command::Query),
                Act::Label(name) => Command::Label(name),
                Act::Why(slot) => Command::Why(slot),
                Act::Repair(repair) => Command::Repair(repair),
                Act::Acknowledge(sentence) => match self.check_sentence(&sentence) {
                    Ok(()) => Command::Text(sentence),
                    Err(why) => {
                        self.dropped.push(format!("the acknowledgement: {why}"));
                        continue;
                    }
                },
            };
            if !self.commands.contains(&command) {
                self.commands.push(command);
            }
        }
        self.give(given);
        wishes
    }

    fn listens_for(&self, label: &Name) -> bool {
        matches!(self.menu.question, Question::Listen(labels) if labels.iter().any(|it| it.name == *label))
    }

    fn own_way_to_a_person(&self) -> Option<Name> {
        self.lexicon.examples.person.clone().filter(|_| !self.menu.is_with_person)
    }

    /// Where there is no message, only values mean anything.
    fn keep_values(&mut self) {
        let is_cut_short = |value: &Json| value.as_array().is_some_and(|all| all.len() >= values::MAX_ELEMENTS);
        let is_extraction = matches!(self.menu.question, Question::Extraction(_));
        // One value that cannot be read makes a list incomplete, and there is nobody to ask.
        let doubted: Vec<Name> = self
            .commands
            .iter()
            .filter_map(|it| if let Command::Doubt { slot, .. } = it { Some(slot.clone()) } else { None })
            .collect();
        self.commands.retain(|it| match it {
            Command::Fill { slot, value } if is_extraction => {
                !value.is_null() && !is_cut_short(value) && !doubted.contains(slot)
            }
            Command::Fill { .. } => true,
            Command::Doubt { .. } => !is_extraction,
            _ => false,
        });
    }

    fn changes_the_task(&self) -> bool {
        self.commands.iter().any(|it| matches!(it, Command::Fill { .. } | Command::Doubt { .. } | Command::Label(_)))
    }

    /// Settles the yes or the no, and puts the requests in their place.
    fn conclude(&mut self, answer: Option<bool>) -> Option<bool> {
        self.merge_steps();
        let holds_back =
            |it: &Command| matches!(it, Command::Repair(Repair::Cancel | Repair::CancelAll | Repair::Wait));
        let is_withheld = self.changes_the_task() || self.commands.iter().any(holds_back);
        let consent = self.says_yes.then(|| Consent::find(self.lexicon, self.menu)).flatten();
        let agreement = match (self.menu.question, answer) {
            (Question::Confirm { .. }, Some(true)) if consent.is_none() => {
                self.dropped.push("yes: the message is no clear yes, and no reader can make it one".into());
                None
            }
            (Question::Confirm { .. }, _) if is_withheld => None,
            (Question::Slots, Some(is_yes)) if !is_withheld => self.answer_question(is_yes),
            (Question::Slots | Question::Listen(_), _) => None,
            (Question::Open { .. } | Question::Waiting, _) if !self.commands.is_empty() || !self.wanted.is_empty() => {
                None
            }
            _ => answer,
        };
        self.start_tasks(agreement, agreement.is_some() && consent.is_some_and(|it| it.asks_for_more));
        // A courtesy beside something else needs no answer of its own.
        let is_sentence = |it: &Command| matches!(it, Command::Text(_));
        if agreement.is_some() || self.says_yes || self.commands.iter().any(|it| !is_courtesy(it) && !is_sentence(it)) {
            self.commands.retain(|it| !is_courtesy(it));
        } else if self.commands.iter().filter(|it| is_courtesy(it)).count() > 1 {
            self.commands.retain(|it| *it != Command::Repair(Repair::Remark));
        }
        if self.commands.iter().all(is_sentence) && agreement.is_none() {
            // Nothing was understood, so there is nothing to acknowledge.
            self.commands.clear();
            if self.has_restated && !self.says_yes {
                self.commands.push(Command::Repair(Repair::Repeat));
            }
        }
        agreement
    }

    /// A yes or a no to a value that was said back or to a question for a `Bool`, or a yes to the only option.
    fn answer_question(&mut self, is_yes: bool) -> Option<bool> {
        if let Some(values) = self.menu.suggestion {
            if is_yes {
                self.commands.extend(values.iter().cloned().map(|(slot, value)| Command::Fill { slot, value }));
            } else {
                self.commands.push(Command::Repair(Repair::Repeat));
            }
            return None;
        }
        let asked = self.menu.slots.iter().find(|it| it.asked == Some(0))?;
        let value = match asked.offered.map(|it| it.shown()).as_deref() {
            Some([only]) if is_yes => only.value.clone(),
            None if *asked.slot.ty.required() == Type::Bool => is_yes.into(),
            _ => return None,
        };
        self.commands.push(Command::Fill { slot: asked.name.clone(), value });
        None
    }
}
