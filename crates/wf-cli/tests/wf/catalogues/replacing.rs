//! A catalogue that is replaced, lost or damaged while a worker runs.

use super::*;

const PRODUCTS: &str = ".wf/shop.laptops.products.sqlite";

/// As many products as each costs.
fn priced(price: usize) -> String {
    (0..price).fold("name,price\n".into(), |file, at| format!("{file}Model {at},{price}\n"))
}

#[test]
fn a_search_sees_one_whole_ingest() {
    let deployment = Deployment::new();
    deployment.ingest(priced(1_000), &[]).ok();
    let (mut wf, mut turns) = (deployment.shop(), 0);
    let mut total = || {
        turns += 1;
        let turn = wf.say(&turns.to_string(), "the best laptop");
        let total = turn["data"][0]["total"].as_u64().unwrap_or_else(|| panic!("{turn}"));
        assert_eq!(each(&items(&turn).into(), "price"), vec![format!("{total}.00"); 5]);
        total
    };
    for price in 1_001..1_006 {
        std::thread::scope(|scope| {
            let ingest = scope.spawn(|| deployment.ingest(priced(price), &[]).ok());
            while !ingest.is_finished() {
                assert!([price - 1, price].contains(&(total() as usize)));
            }
        });
        assert_eq!(total() as usize, price);
    }
}

#[test]
fn a_catalogue_that_is_down_shows_nothing_and_keeps_the_request() {
    let damages: [fn(&std::path::Path); 2] =
        [|path| std::fs::remove_file(path).unwrap(), |path| std::fs::write(path, "no database").unwrap()];
    for damage in damages {
        let deployment = Deployment::stocked();
        let mut wf = deployment.shop();
        assert_eq!(ids(&wf.say("s", "an HP")), "H1 H2");
        damage(&deployment.path(PRODUCTS));
        for text in ["how much is the first one?", "under $500"] {
            let turn = wf.say("s", text);
            assert!(said(&turn).starts_with("I can't reach the catalogue") && turn["data"].is_null(), "{turn}");
        }
        wf.finish();
        mentions(&deployment.shop().say("t", "under $500"), "I can't reach the catalogue");
        deployment.ingest(LAPTOPS, &[]).ok();
        assert_eq!(ids(&deployment.shop().say("s", "try again")), "H2");
    }
}

#[test]
fn a_backup_holds_the_catalogue() {
    let deployment = Deployment::stocked();
    deployment.shop().say("s", "an HP");
    deployment.wf(&["backup", "copy"]).ok();
    assert_eq!(ids(&deployment.lines(SHOP, &["--data", "copy"]).say("s", "under $500")), "H2");
}
