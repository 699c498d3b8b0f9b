//! What the worker counts. A label is a name from a workflow, and never anything that a user wrote.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::text::encode_registry;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use wf_engine::{Outcome, Turn};

use crate::{Error, Worker, lock};

const SECONDS: [f64; 12] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];

type Labels = Vec<(&'static str, String)>;

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}

fn histogram() -> Histogram {
    Histogram::new(SECONDS)
}

pub(crate) struct Metrics {
    turns: Family<Labels, Counter>,
    turn_time: Histogram,
    commit_time: Histogram,
    deadline_delay: Histogram,
    ended: Family<Labels, Counter>,
    calls: Family<Labels, Counter>,
    call_time: Family<Labels, Histogram>,
    denials: Family<Labels, Counter>,
    faults: Family<Labels, Counter>,
    llm_calls: Family<Labels, Counter>,
    llm_tokens: Family<Labels, Counter>,
    llm_cost: Family<Labels, Counter<f64, AtomicU64>>,
    deliveries: Family<Labels, Counter>,
    pub(crate) erased: Counter,
    pub(crate) stuck: Counter,
    pub(crate) streams: Gauge,
    pub(crate) deploy_refused: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let (turns, ended, calls, denials, faults, llm_calls, llm_tokens, llm_cost, deliveries) = Default::default();
        let (erased, stuck, streams, deploy_refused) = Default::default();
        Self {
            turns,
            turn_time: histogram(),
            commit_time: histogram(),
            deadline_delay: histogram(),
            ended,
            calls,
            call_time: Family::new_with_constructor(histogram),
            denials,
            faults,
            llm_calls,
            llm_tokens,
            llm_cost,
            deliveries,
            erased,
            stuck,
            streams,
            deploy_refused,
        }
    }
}

impl Metrics {
    pub(crate) fn turn_ended(&self, workflow: &str, turn: &Turn, took: Duration) {
        let workflow = ("workflow", workflow);
        self.turns.get_or_create(&labels([workflow])).inc();
        self.turn_time.observe(took.as_secs_f64());
        for it in &turn.ended {
            self.ended.get_or_create(&labels([workflow, ("flow", &it.flow), ("outcome", &it.outcome)])).inc();
        }
        turn.denied
            .iter()
            .for_each(|it| _ = self.denials.get_or_create(&labels([workflow, ("target", &it.target)])).inc());
        turn.faults.iter().for_each(|_| _ = self.faults.get_or_create(&labels([workflow])).inc());
        for attempt in &turn.models {
            let model = labels([workflow, ("model", &attempt.model)]);
            self.llm_calls.get_or_create(&model).inc_by(attempt.usage.calls);
            self.llm_tokens.get_or_create(&model).inc_by(attempt.usage.tokens());
            self.llm_cost.get_or_create(&model).inc_by(attempt.usage.cost.billionths() as f64 / 1e9);
        }
    }

    pub(crate) fn called(&self, workflow: &str, tool: &str, outcome: &Outcome, took: Duration) {
        let outcome = match outcome {
            Outcome::Ok(_) => "ok",
            Outcome::Refused(_) => "refused",
            Outcome::Failed(_) => "failed",
            Outcome::Lost(_) | Outcome::Unknown(_) => "lost",
        };
        self.calls.get_or_create(&labels([("workflow", workflow), ("tool", tool), ("outcome", outcome)])).inc();
        self.call_time.get_or_create(&labels([("workflow", workflow), ("tool", tool)])).observe(took.as_secs_f64());
    }

    pub(crate) fn committed(&self, took: Duration) {
        self.commit_time.observe(took.as_secs_f64());
    }

    pub(crate) fn deadline_taken(&self, late_millis: i64) {
        self.deadline_delay.observe(late_millis as f64 / 1e3);
    }

    pub(crate) fn delivery(&self, outcome: &str) {
        self.deliveries.get_or_create(&labels([("outcome", outcome)])).inc();
    }

    fn register(&self, registry: &mut Registry) {
        // An alert on an increase misses the first of a series that was absent.
        drop(self.deliveries.get_or_create(&labels([("outcome", "abandoned")])));
        registry.register("turns", "Turns that have ended", self.turns.clone());
        registry.register("turn_duration_seconds", "From a turn's start to its last commit", self.turn_time.clone());
        registry.register("commit_duration_seconds", "Waiting for the journal", self.commit_time.clone());
        registry.register("deadline_delay_seconds", "From a deadline to its turn", self.deadline_delay.clone());
        registry.register("flows_ended", "Flows that have ended", self.ended.clone());
        registry.register("tool_calls", "Attempts at calls to tools", self.calls.clone());
        registry.register("tool_duration_seconds", "The time of one attempt", self.call_time.clone());
        registry.register("denials", "Calls and states that a rule or a limit stopped", self.denials.clone());
        registry.register("faults", "Dropped commands, and fallbacks taken", self.faults.clone());
        registry.register("llm_calls", "Calls to LLMs", self.llm_calls.clone());
        registry.register("llm_tokens", "Their tokens, in and out", self.llm_tokens.clone());
        registry.register("llm_cost", "Their cost, in the currency of their prices", self.llm_cost.clone());
        registry.register("webhook_deliveries", "Attempts to deliver a turn", self.deliveries.clone());
        registry.register("sessions_erased", "Sessions erased, on request or by age", self.erased.clone());
        registry.register("session_failures", "Times that a session could not be loaded or go on", self.stuck.clone());
        registry.register("event_streams", "Open event streams", self.streams.clone());
        registry.register(
            "deploy_refused",
            "1 while a workflow's changed files are refused",
            self.deploy_refused.clone(),
        );
    }
}

fn gauge(value: usize) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value as i64);
    gauge
}

impl Worker {
    /// In the OpenMetrics text format, without its last line, so that a caller can add its own.
    pub async fn metrics(&self) -> Result<String, Error> {
        let (store, mut registry) = (&self.parts.journal.store, Registry::with_prefix("wf"));
        self.parts.metrics.deploy_refused.set(self.parts.versions.has_refusal().into());
        self.parts.metrics.register(&mut registry);
        let (sessions, versions) = <(Family<Labels, Gauge>, Family<Labels, Gauge>)>::default();
        // The other metrics matter most while the journal is down.
        for (status, count) in self.counts().await.unwrap_or_default() {
            let status = serde_json::json!(status);
            sessions.get_or_create(&labels([("status", status.as_str().unwrap_or_default())])).set(count as i64);
        }
        for it in self.workflows() {
            versions.get_or_create(&labels([("workflow", &it.name), ("version", &it.hash)])).set(1);
        }
        registry.register("sessions", "Sessions by status, counted up to 10000", sessions);
        registry.register("workflow_version", "1 for the version that new tasks run on", versions);
        registry.register(
            "inputs_waiting",
            "Inputs whose turn has not begun",
            gauge(lock(&self.parts.inboxes).waiting()),
        );
        registry.register("webhook_sessions", "Sessions with turns to deliver", gauge(self.parts.outbox.sessions()));
        registry.register("journal_up", "0 while the journal cannot be written", gauge(store.health().is_ok().into()));
        registry.register("overloaded", "1 while it turns new sessions away", gauge(self.is_overloaded().into()));
        let damage = self.damage();
        registry.register(
            "sessions_damaged",
            "Damaged sessions that the worker has come across",
            gauge(damage.sessions),
        );
        registry.register(
            "journal_damaged",
            "1 once it has found the journal's file damaged",
            gauge(damage.is_in_file.into()),
        );
        let mut text = String::new();
        encode_registry(&mut text, &registry).map_err(Error::internal)?;
        Ok(text)
    }
}
