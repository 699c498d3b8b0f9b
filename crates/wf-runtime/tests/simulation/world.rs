//! What outlives a worker: the time, the journal, what the tools did, what people were told, and the dice.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::people::{Person, Sent};
use crate::restore::Restore;
use crate::store::Journal;
use crate::tools::{Effect, Write};

const EPOCH: i64 = 1_800_000_000_000;

pub(crate) struct World {
    dice: u64,
    /// Of a thousand boundaries, how many fail or kill.
    hazard: u64,
    /// How many are deployed in turn. Loading an old one is slow, so most seeds have one.
    pub(crate) versions: u64,
    /// The one that users start.
    pub(crate) flow: &'static str,
    /// The time when the process started, on both clocks.
    booted: (i64, Option<Instant>),
    kill: Option<oneshot::Sender<()>>,
    /// Since when nothing has failed or been slow, if so.
    pub(crate) calm_since: Option<i64>,
    pub(crate) journal: Journal,
    pub(crate) restore: Restore,
    pub(crate) effects: Vec<Effect>,
    pub(crate) keys: BTreeMap<String, Write>,
    /// The id, session and number of each turn that the webhook took.
    pub(crate) delivered: Vec<(String, String, u64)>,
    pub(crate) people: Vec<Person>,
    pub(crate) sent: Vec<Sent>,
    /// A panic within a tool would only fail its call.
    pub(crate) violations: Vec<String>,
    pub(crate) seen: BTreeMap<&'static str, u64>,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let (journal, effects, keys, delivered, people, sent, violations, seen) = Default::default();
        let (booted, kill, calm_since) = ((EPOCH, None), None, None);
        let mut world = Self {
            dice: seed,
            hazard: 0,
            versions: 1,
            flow: "order",
            booted,
            kill,
            calm_since,
            journal,
            restore: Restore::Never,
            effects,
            keys,
            delivered,
            people,
            sent,
            violations,
            seen,
        };
        world.hazard = [0, 10, 30, 60, 120][world.roll(5) as usize];
        world.calm_since = (world.hazard == 0).then_some(0);
        world.versions += u64::from(world.roll(10) == 0);
        world.flow = ["order", "order", "bills"][world.roll(3) as usize];
        if world.hazard > 0 && world.roll(3) == 0 {
            world.restore = Restore::ToExport;
        }
        world.people = (0..1 + u64::from(world.roll(4) == 0)).flat_map(Person::around).collect();
        world
    }

    /// SplitMix64.
    pub(crate) fn roll(&mut self, sides: u64) -> u64 {
        self.dice = self.dice.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.dice ^ (self.dice >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % sides
    }

    pub(crate) fn is_unlucky(&mut self, times: u64) -> bool {
        self.calm_since.is_none() && self.roll(1000) < self.hazard * times
    }

    pub(crate) fn note(&mut self, what: &'static str) {
        *self.seen.entry(what).or_default() += 1;
    }

    pub(crate) fn now(&self) -> i64 {
        self.booted.0 + self.booted.1.map_or(0, |booted| booted.elapsed().as_millis() as i64)
    }

    /// Resolves when the process is killed.
    pub(crate) fn boot(&mut self) -> oneshot::Receiver<()> {
        let (kill, killed) = oneshot::channel();
        (self.booted.1, self.kill) = (Some(Instant::now()), Some(kill));
        killed
    }

    /// Deadlines fall due while no worker runs.
    pub(crate) fn shut_down(&mut self) {
        let longest = [10, 1_000, 7_000][self.roll(3) as usize];
        self.booted = (self.now() + self.roll(longest) as i64, None);
    }

    pub(crate) fn pass_time(&mut self, millis: i64) {
        self.booted.0 += millis;
    }

    pub(crate) fn kill(&mut self) {
        self.kill = None;
    }

    /// False if it is too late for this process.
    pub(crate) fn calm_down(&mut self) -> bool {
        let now = self.now();
        self.calm_since = self.calm_since.or(self.kill.as_ref().map(|_| now));
        self.kill.is_some()
    }
}

#[derive(Clone)]
pub(crate) struct Sim(Arc<Mutex<World>>);

impl Sim {
    pub(crate) fn new(world: World) -> Self {
        Self(Arc::new(Mutex::new(world)))
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    pub(crate) fn now(&self) -> i64 {
        self.world().now()
    }

    pub(crate) fn up_to(&self, millis: u64) -> Duration {
        Duration::from_millis(self.world().roll(millis))
    }

    /// One side of a commit or an effect. It takes a while, and the worker may die here. True if it is to fail.
    pub(crate) async fn boundary(&self, if_killed: &'static str) -> bool {
        tokio::time::sleep(self.up_to(4)).await;
        let (is_dead, fails) = {
            let mut world = self.world();
            let is_unlucky = world.kill.is_some() && world.is_unlucky(1);
            if is_unlucky && world.roll(2) == 0 {
                world.note(if_killed);
                world.kill = None;
            }
            (world.kill.is_none(), is_unlucky)
        };
        if is_dead { std::future::pending().await } else { fails }
    }
}
