//! A catalogue of another kind, with other units, an enum, a yes or no, and another currency.

use super::*;

pub(super) const FLATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/workflows/flats.ron");
pub(super) const FILE: &str = "Ref;Title;District;Monthly rent;Bedrooms;Distance to station;Furnished;Type
1;Sunny loft;Kreuzberg;1.250,00 €;2;400 m;yes;Loft
2;Garden flat;Prenzlauer Berg;1.480,50 €;3;1,2 km;no;apartment
3;Tiny studio;Neukölln;640 €;1;150 m;yes;studio
4;Canal view;Kreuzberg;980 €;1;900 m;no;apartment
";

#[test]
fn flats_are_searched_as_laptops_are() {
    let deployment = Deployment::new();
    deployment.wf(&["ingest", FLATS, deployment.write("flats.csv", FILE), "--strict"]).ok();
    let mut wf = deployment.lines(FLATS, &[]);
    for (session, text, shown, understood) in [
        ("a", "a furnished flat under 1300 euros", "3 1", "rent under €1,300.00, furnished: yes"),
        ("a", "at least two bedrooms", "1", "bedrooms at least 2"),
        ("a", "make it 1500, and it doesn't have to be furnished", "1 2", "rent under €1,500.00, bedrooms at least 2."),
        ("b", "Neukolln or Prenzlauer Berg", "3 2", "district Neukolln or Prenzlauer Berg"),
        ("c", "no studios, within half a mile", "1", "distance at most 0.8 km, kind not studio"),
        ("d", "an unfurnished place, the nearest first", "4 2", "furnished: no"),
        ("e", "a cheap loft with a balcony", "3 4", "Unknown: balcony. Left out: kind loft."),
        ("f", "under €500", "", "From €640.00."),
    ] {
        let turn = wf.say(session, text);
        assert_eq!(ids(&turn), shown, "{text}: {turn}");
        mentions(&turn, understood);
    }
}
