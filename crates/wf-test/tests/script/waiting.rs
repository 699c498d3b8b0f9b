//! Signals, deadlines and a person who takes over, as conversations.

use crate::support::{RETURNS, edited, fails, load, passes};

const STUBS: &str = "test: waiting
tool: price
  returns: $50
tool: pay
  returns: nothing
tool: close
  returns: nothing
";
const WAITING: &str = "start: refund with id = W1000001\n";
const ARRIVES: &str = "signal: arrived with id = W1000001, worth = $40\n";
const IS_PAID: &str = "called: pay with id = W1000001, amount = $40\n";
const STILL: &str =
    "wf: You wanted to return a parcel (W1000001). I'm still waiting, and will tell you when there is news.\n";

#[track_caller]
fn holds(lines: &str) {
    passes(&load(RETURNS), &format!("{STUBS}{lines}"));
}

#[test]
fn a_signal_wakes_the_task_whose_guard_it_fits() {
    holds(&format!(
        "{WAITING} wf: Send W1000001 back.
        expects: signal
        signal: arrived with id = W1000002, worth = $10
        wf says nothing
        signal: ping
        at: refund.parcel
        {ARRIVES}{IS_PAID} wf: Any comment?"
    ));
}

#[test]
fn an_early_signal_is_kept_for_its_time_and_taken_once() {
    holds(&format!(
        "{ARRIVES} wf says nothing
        wait: 23h 59m
        {WAITING}{IS_PAID} wf: Any comment?
        fill: note = none of it
        {WAITING} at: refund.parcel"
    ));
    holds(&format!("{ARRIVES} wait: 1d\n{WAITING} at: refund.parcel"));
    holds(&format!("{ARRIVES} signal: arrived with id = W1000001, worth = $1\n{WAITING}{IS_PAID}"));
    holds("signal: ping\nsignal: ping\nstart: pings\nended: pings as done");
}

#[test]
fn a_wrong_signal_is_refused_and_changes_nothing() {
    holds(&format!(
        r#"{WAITING} signal: arived
        input refused: did you mean `arrived`
        signal: arrived
        input refused: the payload of `arrived`
        signal: arrived with id = W1000001, worth = lots
        input refused: worth
        {ARRIVES}{IS_PAID}"#
    ));
    fails(&load(RETURNS), &format!("{STUBS} signal: arrived with colour = red\nat: nowhere"), "colour");
}

#[test]
fn a_full_session_still_takes_the_signal_that_it_waits_for() {
    let pings = "signal: ping\n".repeat(64);
    holds(&format!("{WAITING}{pings} signal: ping\ninput refused: keeps 64 signals\n{ARRIVES}{IS_PAID}"));
}

#[test]
fn within_for_and_until_end_at_their_time() {
    holds(&format!(
        "{WAITING} wait: 2d 23h 59m 59s
        at: refund.parcel
        wait: 1s
        wf mentions: did not come in time
        ended: refund as expired
        {ARRIVES} wf says nothing"
    ));
    holds("start: close with id = W1000001\nconfirm: yes\nwait: 59m\nat: close.cool\nwait: 1m\ncalled: close");
    holds(
        "start: remind with day = 2026-01-17
        date: 2026-01-16 23:59
        at: remind.sleep
        wait: 1m
        wf: It is time.
        start: remind with day = yesterday
        wf: It is time.",
    );
    holds("start: pings\nsignal: ping\ndate: 2026-01-16 23:59\nat: pings.two\nwait: 1m\nended: pings as one");
}

#[test]
fn a_user_who_chats_neither_passes_a_wait_nor_lengthens_it() {
    let nonsense = format!("user: hm\n{STILL}").repeat(5);
    holds(&format!(
        "{WAITING} wait: 2d
        {nonsense} confirm: yes
        {STILL} repair: why
        wf: We check it first.
        {STILL} repair: repeat
        wf: Send W1000001 back.
        repair: goodbye
        wf: Goodbye!
        wait: 1d
        ended: refund as expired"
    ));
}

#[test]
fn a_correction_starts_the_wait_again_until_it_is_passed() {
    holds(&format!(
        "start: refund with id = W1000002
        wait: 2d
        fill: id = W1000001
        wf: Send W1000001 back.
        signal: arrived with id = W1000002, worth = $10
        wait: 2d
        at: refund.parcel
        {ARRIVES}{IS_PAID} fill: id = W1000002
        wf mentions: too late
        at: refund.note"
    ));
    holds("start: remind with day = today\nfill: day = yesterday\nwf mentions: too late");
}

#[test]
fn a_correction_or_a_cancel_takes_back_the_consent_before_a_wait() {
    let agreed = "start: close with id = W1000001\nconfirm: yes\n";
    holds(&format!("{agreed} cancel\nwf mentions: Nothing was changed\nwait: 2h\nnever called: close"));
    holds(&format!("{agreed} fill: id = W1000002\nwf: Close W1000002?\nwait: 1h\nat: close.sure\nnever called: close"));
}

#[test]
fn another_task_runs_during_a_wait_and_a_signal_interrupts_it() {
    holds(&format!(
        "{WAITING} start: close with id = W1000002
        wf: Close W1000002?
        {ARRIVES}{IS_PAID} at: refund.note
        confirm: yes
        at: refund.note
        fill: note = fine
        wf: Back to where we were: you wanted to close an order (W1000002).
        wf: Close W1000002?"
    ));
}

#[test]
fn a_task_that_comes_to_a_wait_gives_way() {
    holds(&format!("{WAITING} start: remind with day = today\nwf: It is time.\n{STILL}"));
    holds(&format!("start: remind\n{WAITING} wf mentions: Send W1000001\nat: remind.day\n{ARRIVES}{IS_PAID}"));
    holds(&format!("{WAITING} and start: remind\nat: remind.day\nfill: day = today\nwf: It is time.\n{STILL}"));
}

#[test]
fn two_tasks_wait_each_for_its_own_signal_and_deadline() {
    let both = format!("{WAITING} wait: 1d\nstart: refund with id = W1000002\nwf: Send W1000002 back.\n");
    holds(&format!("{both}{ARRIVES}{IS_PAID} fill: note = fine\nslots: id = W1000002"));
    holds(&format!("{both} wait: 2d\nended: refund as expired\nslots: id = W1000002\nwait: 1d\nat: nowhere"));
    // A signal that fits both is for the one whose time is up first.
    holds("start: pings\nwait: 1h\nstart another: pings\nsignal: ping\nsignal: ping\nended: pings\nat: pings.one");
}

#[test]
fn a_stale_read_is_made_again_and_the_deadline_stays() {
    let written = format!(
        "{WAITING} start: close with id = W1000002
        confirm: yes
        tool: price
          returns: $30
        wait: 1h
        called: close
        called: price
        wf does not mention: Send\n"
    );
    holds(&format!("{written}{ARRIVES} called: pay with amount = $30"));
    holds(&format!("{written} wait: 2d 23h\nended: refund as expired"));
}

#[test]
fn a_wait_that_a_second_run_reaches_through_a_write_has_all_its_time() {
    let topping_up = r#""low": Branch(cases: [("price > 40", Go("parcel"))]),
        "top_up": Call(tool: "pay", args: {"id": "id", "amount": "1"}), "parcel": Wait("#;
    let lines = "wait: 2d\nstart: close with id = W1000002\nconfirm: yes\ntool: price\n  returns: $30
        wait: 1h\ncalled: close\ncalled: pay\nwait: 2d 23h\nat: refund.parcel";
    passes(&edited(RETURNS, &[(r#""parcel": Wait("#, topping_up)]), &format!("{STUBS}{WAITING}{lines}"));
}

#[test]
fn a_silent_user_loses_the_tasks_that_wait_for_them() {
    holds(
        "start: refund
        wait: 119m
        repair: wait
        wait: 119m
        signal: ping
        at: refund.id
        wait: 1m
        wf mentions: I haven't heard from you
        ended: refund as idle
        wait: 9d
        wf says nothing",
    );
    holds(&format!(
        "{WAITING} start: close with id = W1000002
        wait: 2h
        ended: close as idle
        wf does not mention: waiting
        confirm: yes
        wait: 1d
        at: refund.parcel
        {ARRIVES}{IS_PAID} wait: 2h
        wf mentions: I have already paid $40.00
        ended: refund as idle
        never called: close"
    ));
}

#[test]
fn a_person_replies_and_hands_back() {
    holds(
        "person says: Hello
        input refused: not with a person
        person hands back
        input refused: not with a person
        repair: person
        user: anybody?
        wf mentions: will see your message
        person says: Shall I cancel it, or refund it?
        wf: Shall I cancel it, or refund it?
        user: cancel
        read as: cancel
        wf says nothing
        expects: person
        person hands back
        wf mentions: handed the conversation back
        start: remind
        wf: When?",
    );
}

#[test]
fn only_new_tries_open_a_spent_counter() {
    holds(
        "start: login with pin = guess
        wf: Locked.
        person hands back
        start: login with pin = lamp
        handed off
        person hands back with new tries
        start: login with pin = lamp
        ended: login as done",
    );
}

#[test]
fn a_write_that_stays_unknown_is_not_sent_again_even_with_a_key() {
    let workflow = edited(RETURNS, &[("consent: [Nobody]", r#"consent: [Nobody], idempotent_for: "1d""#)]);
    for (answer, next) in [("stays unknown", "operator"), ("loses the answer", "slot note")] {
        let stub = format!("tool: pay\n  {answer}\n  then returns: nothing\n");
        passes(&workflow, &format!("{STUBS}{WAITING}{stub}{ARRIVES}{IS_PAID} expects: {next}"));
    }
}
