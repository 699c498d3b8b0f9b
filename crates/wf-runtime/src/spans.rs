//! The spans of a turn and of its readings. docs/guides/tracing.md lists what they hold.

use std::sync::Arc;

use wf_engine::{Event, Operation, Reading, Turn};
use wf_lang::{Name, Purpose, Workflow};
use wf_trace::{Parent, Span, SpanKind};

use crate::Error;
use crate::job::{Delivery, Job};
use crate::live::Live;
use crate::parts::Parts;
use crate::turn::Progress;

/// Why there is a turn.
pub(crate) struct Occasion {
    cause: &'static str,
    kind: SpanKind,
    parent: Parent,
}

fn cause_of(event: &Event) -> &'static str {
    match event {
        Event::Message { .. } => "message",
        Event::Signal { .. } => "signal",
        Event::Approval { .. } => "approval",
        Event::Resolution { .. } => "resolution",
        Event::Operation { operation: Operation::Reply(_), .. } => "reply",
        Event::Operation { operation: Operation::HandBack { .. }, .. } => "hand_back",
        Event::Operation { operation: Operation::Cancel, .. } => "cancel",
        Event::Operation { operation: Operation::Restart, .. } => "restart",
        Event::Late { .. } => "late_outcome",
        _ => "command",
    }
}

impl Occasion {
    /// `None` if the job has no turn of its own, or was refused before it reached the session.
    pub(crate) fn of_job(job: &Result<Job, Error>, parent: &Parent) -> Option<Self> {
        let job = job.as_ref().ok()?;
        let cause = match job {
            Job::Input(Delivery { input, .. }) if input.signal.is_some() => "signal",
            Job::Input(Delivery { input, .. }) if input.text.is_some() => "message",
            Job::Input(_) => "command",
            Job::Create(..) => "greeting",
            Job::Act(act) => cause_of(&act.event),
            Job::Fork(_) => "fork",
            Job::CatchUp => return None,
        };
        let is_awaited = !matches!(job, Job::Input(Delivery { receipt: Some(_), .. }));
        Some(Self {
            cause,
            kind: if is_awaited { SpanKind::Server } else { SpanKind::Consumer },
            parent: parent.clone(),
        })
    }

    /// In the order in which a session takes the turns that it owes.
    pub(crate) fn of_owed_turn(live: &Live, is_due: bool) -> Self {
        let unasked = |cause| Self { cause, kind: SpanKind::Internal, parent: Parent::default() };
        match live.backlog.front() {
            _ if live.session.is_mid_turn() => unasked("recovery"),
            Some(owed) if !is_due => {
                Self { cause: cause_of(&owed.queued.event), kind: SpanKind::Consumer, parent: owed.parent.clone() }
            }
            _ => unasked("deadline"),
        }
    }
}

/// What a span says of its session.
struct Subject {
    workflow: Arc<Workflow>,
    alias: Option<Name>,
}

impl Subject {
    fn of(live: &Live) -> Self {
        Self { workflow: live.workflow.clone(), alias: live.alias.clone() }
    }
}

#[derive(Default)]
pub(crate) struct TurnSpan {
    span: Span,
    /// From before the turn, since one that fails leaves no session in memory.
    subject: Option<Subject>,
}

impl TurnSpan {
    pub(crate) fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        self.span.around(work)
    }

    pub(crate) fn end(self, seat: Option<&Live>, result: Result<Option<&Turn>, &Error>) {
        let Self { span, subject } = self;
        if !span.is_recording() {
            return;
        }
        if let Some(Subject { workflow, alias }) = seat.map(Subject::of).or(subject) {
            span.rename(format_args!("turn {}", workflow.name));
            span.set_name("wf.workflow", &workflow.name);
            span.set_name("wf.version", &workflow.hash);
            alias.iter().for_each(|alias| span.set_name("gen_ai.conversation.id", alias));
        }
        match result {
            Ok(turn) => turn.into_iter().for_each(|turn| describe(&span, turn)),
            // It is the sender's mistake, and should set off no alert.
            Err(error) if error.code.http_status() < 500 => span.set_variant("wf.refused", error.code),
            Err(error) => span.fail(error.code),
        }
        span.end();
    }
}

fn describe(span: &Span, turn: &Turn) {
    span.set_count("wf.turn", turn.turn);
    turn.flow.iter().for_each(|flow| span.set_name("wf.flow", flow));
    turn.state.iter().for_each(|state| span.set_name("wf.state", state));
    span.set_variant("wf.expects", turn.expects.kind);
    span.set_names("wf.ended", turn.ended.iter().map(|it| format!("{}: {}", it.flow, it.outcome)));
    span.set_names("wf.denied", turn.denied.iter().map(|it| it.target.to_string()));
    if !turn.faults.is_empty() {
        span.set_count("wf.faults", turn.faults.len());
    }
}

/// The current turn is one that was taken before, and is only answered again.
pub(crate) fn note_resend() {
    Span::current().set("wf.resent", true);
}

pub(crate) fn note_purpose(purpose: Purpose) {
    let word = match purpose {
        Purpose::Extract => "extract",
        Purpose::Compose => "compose",
        _ => "understand",
    };
    Span::current().set("wf.purpose", word);
}

impl Parts {
    pub(crate) async fn begin_span(&self, id: &Name, seat: Option<&mut Live>, occasion: Option<Occasion>) -> TurnSpan {
        let Some(occasion) = occasion else { return TurnSpan::default() };
        let span = Span::under(&occasion.parent, "turn", occasion.kind);
        let mut subject = None;
        span.set("wf.cause", occasion.cause);
        if let Some(live) = seat.filter(|_| span.is_recording()) {
            // It was loaded from a checkpoint. If its first record cannot be read, the turn goes on without an alias.
            if live.alias.is_none() {
                let records = Box::pin(self.journal.turn_from(id, 0)).await.unwrap_or_default();
                live.alias = records.first().and_then(|first| wf_history::alias(id, first));
            }
            subject = Some(Subject::of(live));
        }
        TurnSpan { span, subject }
    }

    pub(crate) async fn read_in_span(&self, progress: &mut Progress<'_>) -> Result<Reading, Error> {
        let span = Span::child("read", SpanKind::Internal);
        let reading = span.around(self.read(progress)).await;
        match &reading {
            Ok(reading) => span.set_name("wf.reader", &reading.reader),
            Err(error) => span.fail(error.code),
        }
        span.end();
        reading
    }
}
