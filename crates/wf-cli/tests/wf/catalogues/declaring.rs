//! Mistakes in a registry, and a registry that changes after an ingest.

use super::flats::{FILE, FLATS};
use super::*;
use crate::support::edited;

#[test]
fn a_mistake_in_a_registry_is_named() {
    let deployment = Deployment::new();
    for (from, to, message) in [
        ("\"< 1000\"", "\"little\"", "write a limit such as"),
        ("{\"rent\": -1}", "{\"rnet\": -1}", "numeric field `rnet`"),
        ("{\"rent\": -1}", "{\"rent\": 0}", "a weight is from -1000 to 1000, and not 0"),
        ("hard: true", "hard: true, relax: 1", "a hard field is never relaxed"),
        ("\"Bool\"", "\"Date\"", "a field is a number, `Text`, `Bool` or an enum"),
        ("\"district\": Field", "\"rank\": Field", "a filter has `rank` already"),
        ("catalogue: \"flats\"", "catalogue: \"flat\"", "catalogue `flat`"),
        ("returns: \"FlatPage\"", "returns: \"Flat\"", "FlatPage"),
        ("item: \"Flat\",", "item: \"Flat\", products: \"gone.csv\",", "gone.csv"),
    ] {
        let exit = deployment.wf(&["check", deployment.write("flats.ron", &edited(FLATS, &[(from, to)]))]);
        assert!(exit.code == Some(1) && format!("{}{}", exit.out, exit.err).contains(message), "{message}: {exit:?}");
    }
}

#[test]
fn stored_numbers_are_never_read_in_another_unit() {
    let deployment = Deployment::new();
    deployment.wf(&["ingest", FLATS, deployment.write("flats.csv", FILE)]).ok();
    let miles = deployment.write("flats.ron", &edited(FLATS, &[("unit: \"km\"", "unit: \"mi\"")]));
    deployment.wf(&["run", miles, "--say", "a flat"]).refused("`distance` was ingested as Decimal in km");
    deployment.wf(&["ingest", miles, "flats.csv"]).ok();
    assert_eq!(ids(&deployment.lines(miles, &[]).say("s", "within 0.2 miles")), "3");
}
