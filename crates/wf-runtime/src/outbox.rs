//! Delivers turns to the webhook. A turn enters the outbox in its own commit, and leaves it once it has been taken.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, MissedTickBehavior};
use wf_engine::{Record, Turn};
use wf_lang::Name;

use crate::journal::Journal;
use crate::metrics::Metrics;
use crate::random::hex;
use crate::{Code, Error, Webhook, lock};

const SETTING: &str = "webhook";
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const GIVE_UP_MILLIS: i64 = 24 * 3_600_000;
const MAX_REQUESTS: usize = 32;
/// The sessions beyond these wait in the journal.
const MAX_SESSIONS: usize = 4096;
const SWEEP_EVERY: Duration = Duration::from_secs(5);
/// One of the workers that share a journal delivers for all, and learns of the others' turns only by looking.
const SHARED_SWEEP_EVERY: Duration = Duration::from_millis(250);
const DUTY: &str = "webhook";
const DUTY_EVERY: Duration = Duration::from_secs(1);
/// How long a worker that stops goes on delivering. The next one sends the rest.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Outbox {
    journal: Arc<Journal>,
    metrics: Arc<Metrics>,
    /// The deployment has a webhook, whether or not this process delivers to it.
    pub(crate) is_kept: AtomicBool,
    is_on_duty: AtomicBool,
    sessions: Mutex<BTreeMap<Name, Errand>>,
    news: Notify,
    stopping: watch::Sender<bool>,
    courier: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Errand {
    New,
    Running,
    /// There may be a turn that its task has not seen.
    RunningWithNews,
}

impl Outbox {
    pub(crate) fn new(journal: Arc<Journal>, metrics: Arc<Metrics>) -> Self {
        let (is_kept, is_on_duty, sessions, news, stopping, courier) = Default::default();
        Self { journal, metrics, is_kept, is_on_duty, sessions, news, stopping, courier }
    }

    pub(crate) fn wake(&self, session: &Name) {
        let mut sessions = lock(&self.sessions);
        let has_room = sessions.len() < MAX_SESSIONS && self.is_on_duty.load(Ordering::Relaxed);
        match sessions.get_mut(session) {
            Some(Errand::New) => {}
            Some(running) => *running = Errand::RunningWithNews,
            None if has_room => {
                sessions.insert(session.clone(), Errand::New);
                self.news.notify_one();
            }
            None => {}
        }
    }

    pub(crate) fn sessions(&self) -> usize {
        lock(&self.sessions).len()
    }

    fn take_new(&self) -> Vec<Name> {
        let mut sessions = lock(&self.sessions);
        let new = sessions.iter_mut().filter(|it| *it.1 == Errand::New);
        new.map(|(session, errand)| (*errand = Errand::Running, session.clone()).1).collect()
    }

    /// False if there was news meanwhile.
    fn rest(&self, session: &Name) -> bool {
        let mut sessions = lock(&self.sessions);
        sessions.insert(session.clone(), Errand::Running) == Some(Errand::Running) && sessions.remove(session).is_some()
    }

    /// False if the worker stops first.
    async fn pause(&self, pause: Duration) -> bool {
        tokio::time::timeout(pause, self.stopping.subscribe().wait_for(|it| *it)).await.is_err()
    }

    pub(crate) async fn stop(&self) {
        self.stopping.send_replace(true);
        let Some(mut courier) = lock(&self.courier).take() else { return };
        if tokio::time::timeout(GRACE, &mut courier).await.is_err() {
            courier.abort();
        }
    }

    pub(crate) async fn start(self: &Arc<Self>, webhook: Option<Webhook>) -> Result<(), Error> {
        self.journal.set(SETTING, webhook.as_ref().map(|_| "on")).await?;
        self.is_kept.store(webhook.is_some(), Ordering::Relaxed);
        self.is_on_duty.store(self.journal.sharing().is_none(), Ordering::Relaxed);
        *lock(&self.courier) = webhook.map(|webhook| tokio::spawn(self.clone().dispatch(webhook)));
        Ok(())
    }

    /// For a command that runs while no worker does: its turns wait for the next worker.
    pub(crate) async fn follow(&self) -> Result<(), Error> {
        self.is_kept.store(self.journal.store.setting(SETTING).await?.is_some(), Ordering::Relaxed);
        Ok(())
    }

    async fn dispatch(self: Arc<Self>, webhook: Webhook) {
        let (requests, mut errands) = (Arc::new(Semaphore::new(MAX_REQUESTS)), JoinSet::new());
        let mut sweeps = tokio::time::interval(self.journal.sharing().map_or(SWEEP_EVERY, |_| SHARED_SWEEP_EVERY));
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut stopping, mut asked) = (self.stopping.subscribe(), None::<Instant>);
        while !*stopping.borrow() {
            let is_sweep = tokio::select! {
                biased;
                _ = stopping.changed() => false,
                _ = sweeps.tick() => true,
                () = self.news.notified() => false,
            };
            if let Some(sharing) =
                self.journal.sharing().filter(|_| is_sweep && asked.is_none_or(|it| it.elapsed() >= DUTY_EVERY))
            {
                asked = Some(Instant::now());
                let is_ours = sharing.take_duty(DUTY).await.unwrap_or(false);
                if self.is_on_duty.swap(is_ours, Ordering::Relaxed) && !is_ours {
                    errands.shutdown().await;
                    lock(&self.sessions).clear();
                }
            }
            if is_sweep && self.is_on_duty.load(Ordering::Relaxed) {
                let waiting = self.journal.store.outbox(None, MAX_SESSIONS).await.unwrap_or_default();
                waiting.iter().for_each(|(session, _)| self.wake(session));
            }
            while errands.try_join_next().is_some() {}
            for session in self.take_new() {
                errands.spawn(self.clone().deliver_all(session, webhook.clone(), requests.clone()));
            }
        }
        while errands.join_next().await.is_some() {}
    }

    async fn deliver_all(self: Arc<Self>, session: Name, webhook: Webhook, requests: Arc<Semaphore>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let permit = requests.acquire().await;
            let delivered = self.deliver_next(&session, &webhook).await;
            drop(permit);
            match delivered {
                Ok(false) if self.rest(&session) => return,
                Ok(_) => pause = FIRST_PAUSE,
                Err(error) => {
                    tracing::warn!(session = &*session, "webhook: {error}; next try in {} s", pause.as_secs());
                    if !self.pause(pause).await {
                        return;
                    }
                    pause = LONGEST_PAUSE.min(pause * 2);
                }
            }
        }
    }

    /// False if the session has nothing in the outbox. The turn is read for each attempt, so an erasure ends them.
    async fn deliver_next(&self, session: &Name, webhook: &Webhook) -> Result<bool, Error> {
        let Some(&(_, position)) = self.journal.store.outbox(Some(session), 1).await?.first() else { return Ok(false) };
        let records = match self.journal.turn_ending_at(session, position).await {
            Err(error) if error.code == Code::SessionDamaged => {
                self.metrics.delivery("abandoned");
                tracing::error!(session = &**session, "webhook: a turn is given up: {error}");
                Vec::new()
            }
            records => records?,
        };
        if let Some(time) = records.iter().find_map(Record::time) {
            // With the time, because a session that was erased may begin again under its name.
            let id = format!("turn_{}", hex(&Sha256::digest(format!("{position} {time} {session}"))[..16]));
            match (webhook.0)(id, Turn::of_records(session.clone(), records.iter()).for_client()).await {
                Ok(()) => self.metrics.delivery("ok"),
                Err(cause) if self.journal.now().as_millisecond() - time < GIVE_UP_MILLIS => {
                    self.metrics.delivery("failed");
                    return Err(Error::new(Code::Unavailable, cause));
                }
                Err(cause) => {
                    self.metrics.delivery("abandoned");
                    tracing::error!(session = &**session, "webhook: {cause}; the turn is a day old, and is given up");
                }
            }
        }
        self.journal.store.dismiss(session, position).await?;
        Ok(true)
    }
}
