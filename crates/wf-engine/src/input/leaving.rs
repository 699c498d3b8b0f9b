//! Tasks follow the user. One that they disown is dropped, and one that they walk away from is offered once.

use wf_lang::Phrase;

use super::admit::Admitted;
use crate::session::{Proposal, Proposed};
use crate::step::Engine;
use crate::task::Presence;
use crate::{Command, Repair};

impl<'a> Engine<'a> {
    /// The user turns from the running task to another request.
    pub(super) fn walk_away(&mut self) {
        let turn = self.session.turn;
        if let Some(task) = self.session.tasks.last_mut().filter(|it| it.wait.is_some() && !it.is_held()) {
            task.attention.left_at = Some(turn);
        }
    }

    /// Offers the task in front, if the user has walked away from it. One request that was dealt with at once is only an
    /// aside, after which the task goes on.
    pub(crate) fn offers_to_resume(&mut self) -> bool {
        let turn = self.session.turn;
        let Some(task) = self.session.tasks.last_mut() else { return false };
        let (Some(left_at), Presence::Suspended) = (task.attention.left_at.take(), task.attention.presence) else {
            return false;
        };
        let was_left_before = std::mem::replace(&mut task.attention.has_come_back, true);
        if left_at == turn && !was_left_before {
            return false;
        }
        task.attention.presence = Presence::Recalled;
        self.session.proposal = Some(Proposal::new(vec![task.flow.clone()], Proposed::Resume));
        let about = self.session.tasks.last().map(|task| self.describe(task));
        self.tell(Phrase::OfferResume, about.as_slice());
        true
    }

    /// Takes up the task that was offered, or drops it. Gives whether the input has been dealt with by that.
    pub(super) fn settle_offer(&mut self, commands: &mut Vec<Admitted<'a>>, agreement: Option<bool>) -> bool {
        let Some(offer) = self.session.proposal.take_if(|it| it.kind == Proposed::Resume) else { return false };
        let takes_up = |command: &Admitted<'_>| match command {
            Admitted::Start(start) => offer.flows.contains(&start.flow.name) && !start.another,
            Admitted::Fill(..) | Admitted::Doubt(..) | Admitted::Other(Command::Label(_)) => true,
            // These are about the task, and know what to do with it.
            Admitted::Other(Command::Repair(repair)) => {
                matches!(repair, Repair::Cancel | Repair::CancelAll | Repair::Person | Repair::Why | Repair::Repeat)
            }
            _ => false,
        };
        if agreement == Some(true) || commands.iter().any(takes_up) {
            return agreement == Some(true);
        }
        if matches!(commands[..], [Admitted::Other(Command::Repair(Repair::Wait))]) {
            self.session.proposal = Some(offer);
            commands.clear();
            self.tell(Phrase::Wait, &[]);
            return true;
        }
        if agreement == Some(false) {
            self.tell(Phrase::Cancelled, &[]);
        }
        self.drop_tasks(1, "cancelled");
        commands.retain(|it| !matches!(it, Admitted::Other(Command::Leave)));
        agreement.is_some()
    }

    /// Drops tasks that wait behind the running one, by their places from the bottom.
    pub(super) fn disown(&mut self, mut places: Vec<usize>) {
        places.sort_unstable();
        places.dedup();
        for place in places.into_iter().rev() {
            let task = self.session.tasks.get(place);
            let Some(task) = task.filter(|it| !it.has_unknown_outcome()) else { continue };
            self.tell(Phrase::Dropped, &[self.describe(task)]);
            self.session.tasks[place..].rotate_left(1);
            self.drop_tasks(1, "cancelled");
        }
    }
}
