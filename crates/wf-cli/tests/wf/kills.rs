//! The real binary under HTTP load, killed again and again. `WF_KILLS` is how often.

use std::time::Duration;

use crate::harness::Deployment;
use crate::load::{Load, bank};

const DEFAULT_KILLS: u64 = 20;

/// Gives how many payments were sent again, and how many had an unknown outcome.
fn kill_under_load(settings: &str) -> (usize, usize) {
    let kills = std::env::var("WF_KILLS").map_or(DEFAULT_KILLS, |text| text.parse().unwrap());
    let (deployment, load, bank) = (Deployment::new(), Load::default(), bank());
    let file = deployment.timed_payment(settings);
    let start = || {
        let service = deployment.serve(file, &bank.flag());
        load.addresses.write().unwrap().push(service.address.clone());
        service
    };
    let service = std::thread::scope(|scope| {
        let mut service = start();
        let _running = load.start(scope);
        for kill in 0..kills {
            bank.wait_for("pay", bank.count() + 1);
            std::thread::sleep(Duration::from_millis(kill * 37 % 100));
            // Clients must not reach whoever gets the port next.
            let mut address = load.addresses.write().unwrap();
            drop(service);
            address.clear();
            drop(address);
            service = start();
        }
        service
    });

    load.check(&deployment, &service, &bank)
}

#[test]
fn with_an_idempotent_tool_a_payment_is_sent_again_under_its_key() {
    let (repeats, _) = kill_under_load(r#"idempotent_for: "24h""#);
    assert!(repeats > 0, "no kill caught a payment in flight");
}

#[test]
fn with_any_other_tool_it_is_never_sent_again() {
    let (repeats, unknown) = kill_under_load("");
    assert!(repeats == 0 && unknown > 0, "{repeats} were sent again, and {unknown} are unknown");
}
