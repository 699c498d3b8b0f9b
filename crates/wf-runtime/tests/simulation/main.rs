//! The real runtime over a virtual clock, with a store, tools and a webhook that can fail or kill the worker on either
//! side of everything that they do. A seed decides it all.
//!
//! Users, backends and operators act side by side, and send again what was not answered. A write can land after its
//! worker has died. In some seeds a list is written with `each`, two versions are deployed in turn and tasks restarted,
//! or the journal is lost and restored from an earlier export. `checks.rs` has what must hold at the end, and a failure
//! prints the seed that repeats it.
//!
//! `WF_SEEDS` is how many to run, and `WF_SEED` the first.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod checks;
mod people;
mod restore;
mod store;
mod tools;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use wf_runtime::{Model, Webhook, Worker, Workflow};

use world::{Sim, World};

const DEFAULT_SEEDS: u64 = 2_000;
/// Longer than any chain of deadlines in the workflow, and than a webhook's pause.
const SETTLING: Duration = Duration::from_secs(600);

/// The second renames the states that sessions wait at, and takes a flow away from users.
fn versions() -> [Arc<Workflow>; 2] {
    let first = include_str!("orders.ron");
    let second = first.replace("\"confirm\":", "\"sure\":").replace("\"packing\":", "\"awaiting\":");
    let second = second.replace("[User, Backend]", "[Backend]");
    [first, &second]
        .map(|text| Arc::new(wf_lang::load("orders.ron", text.as_bytes(), &mut |_| Err("none".into())).unwrap()))
}

async fn start(sim: &Sim, workflow: Arc<Workflow>) -> Option<Worker> {
    let (clock, receiver) = (sim.clone(), sim.clone());
    let builder = Worker::builder("unused")
        .workflow(workflow)
        .model(Model::Lexical)
        .store(Arc::new(sim.clone()))
        .clock(move || jiff::Timestamp::from_millisecond(clock.now()).unwrap())
        .webhook(Some(Webhook::new(move |id, turn| tools::receive(receiver.clone(), id, turn))));
    let with_tool = |builder: wf_runtime::Builder, name| {
        let sim = sim.clone();
        builder.tool(name, move |call| tools::call(sim.clone(), call))
    };
    ["look", "pay", "ship", "bills", "settle"].into_iter().fold(builder, with_tool).start().await.ok()
}

/// One process, until it is killed. True if it got to the end instead.
async fn life(sim: &Sim, versions: &[Arc<Workflow>; 2]) -> bool {
    let deployed = sim.world().versions;
    let pick = || versions[sim.world().roll(deployed) as usize].clone();
    let Some(worker) = start(sim, pick()).await else { return false };
    while !restore::import(sim, &worker).await {}
    let deploy = async {
        if deployed > 1 {
            tokio::time::sleep(sim.up_to(5_000)).await;
            _ = worker.deploy(pick()).await;
        }
    };
    let people = sim.world().people.len();
    tokio::join!(
        join_all((0..people).map(|person| people::act(sim, &worker, person))),
        deploy,
        restore::export_and_lose(sim, &worker)
    );
    if sim.world().calm_down() {
        // Whatever is owed now is owed by this worker, with no restart to find it.
        let is_settled = async {
            while !sim.world().journal.is_settled() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::time::timeout(SETTLING, is_settled).await.expect("a deadline, a turn or a webhook is still owed");
    } else {
        // It has been killed, and its tasks have not noticed yet.
        return false;
    }
    checks::all(sim, &worker, &versions[1].hash).await;
    worker.stop().await;
    true
}

fn run(seed: u64, versions: &[Arc<Workflow>; 2]) -> Sim {
    let sim = Sim::new(World::new(seed));
    loop {
        // Dropping the runtime stops every task where it stands, as `kill -9` does.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let has_ended = runtime.block_on(async {
            let killed = sim.world().boot();
            let has_ended =
                tokio::select! { biased; _ = killed => false, has_ended = life(&sim, versions) => has_ended };
            sim.world().shut_down();
            sim.world().lose_doomed_journal();
            has_ended
        });
        if has_ended {
            return sim;
        }
    }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn no_input_is_lost_no_write_repeated_and_no_timer_missed() {
    let (first, seeds, versions) = (number("WF_SEED", 0), number("WF_SEEDS", DEFAULT_SEEDS), versions());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |thread: u64| {
        let mut seen = BTreeMap::<&str, u64>::new();
        for seed in (first + thread..first + seeds).step_by(threads) {
            let sim = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(seed, &versions)));
            let sim = sim.unwrap_or_else(|_| panic!("to run it again, set WF_SEED={seed} WF_SEEDS=1"));
            sim.world().seen.iter().for_each(|(what, count)| *seen.entry(what).or_default() += count);
        }
        seen
    };
    let mut seen = BTreeMap::<&str, u64>::new();
    std::thread::scope(|scope| {
        let shares: Vec<_> = (0..threads as u64).map(|thread| scope.spawn(move || share(thread))).collect();
        shares
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .for_each(|(what, count)| *seen.entry(what).or_default() += count);
    });
    println!("{seeds} seeds: {seen:#?}");
    // A simulation that never got to the hard cases would pass too.
    for what in checks::HARD_CASES.into_iter().filter(|_| seeds >= DEFAULT_SEEDS) {
        assert!(seen.get(what).is_some_and(|count| *count >= 20), "too few of: {what}");
    }
}

#[test]
fn a_seed_always_runs_the_same() {
    let versions = versions();
    for seed in 0..20 {
        let [one, other] = [run(seed, &versions), run(seed, &versions)].map(|sim| {
            let world = sim.world();
            (world.seen.clone(), world.now(), world.effects.clone())
        });
        assert_eq!(one, other, "{seed}");
    }
}
