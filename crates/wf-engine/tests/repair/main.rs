//! Random conversations, full of repairs, over random graphs, and the cases that they cannot reach.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cases;
mod conversation;
mod operations;
mod program;

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wf_engine::{Follower, Record, Session};

use conversation::{Conversation, moves};
use program::programs;

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })
}

/// [`Conversation`] checks each write as it is made: against a plain run, its consent, and its key.
#[test]
fn every_write_is_one_that_a_plain_run_makes() {
    let (writes, after_repair) = (Cell::new(0), Cell::new(0));
    let result = runner(300).run(&(programs(), prop::collection::vec(moves(), 4)), |(program, conversations)| {
        let workflow = program.load();
        for moves in conversations {
            let conversation = Conversation::play(&program, &workflow, &moves);
            writes.set(writes.get() + conversation.writes);
            after_repair.set(after_repair.get() + conversation.writes_after_repair);
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    // A campaign that never writes would pass whatever the engine did.
    assert!(writes.get() > 2_000 && after_repair.get() > 500, "{writes:?} writes, {after_repair:?} after a repair");
}

#[test]
fn replay_from_any_checkpoint_equals_replay_from_the_start() {
    let result = runner(60).run(&(programs(), moves()), |(program, moves)| {
        let workflow = program.load();
        let conversation = Conversation::play(&program, &workflow, &moves);
        // Through JSON, as the journal holds them.
        let records: Vec<Record> =
            serde_json::from_str(&serde_json::to_string(&conversation.records).unwrap()).unwrap();
        let checkpoints = records.iter().map(|record| (**record.checkpoint.as_ref().unwrap()).clone());
        for (start, mut session) in [Session::default()].into_iter().chain(checkpoints).enumerate() {
            for (position, record) in (0..).zip(&records).skip(start) {
                prop_assert_eq!(Follower::default().replay(&workflow, &mut session, record, position), Ok(()));
            }
            prop_assert_eq!(&session, &conversation.session);
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
