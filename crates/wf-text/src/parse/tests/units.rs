use super::{check, slot};

fn unit(symbol: &str) -> impl Fn(&str) -> Vec<String> {
    slot(&format!("Decimal(unit: {symbol:?})"), "")
}

#[test]
#[rustfmt::skip]
fn quantities_are_converted() {
    check(unit("kg"), &[
        ("2.5kg", "2.5"), ("3 lb", "1.36077711"), ("3 pounds", "1.36077711"), ("750 grams", "0.75"),
        ("half a kilo", "0.5"), ("a kilo and a half", "1.5"), ("1 kg 200 g", "1.2"), ("a 5-kilo bag", "5"),
        ("about 7, maybe", "7"), ("2 kg, for $5", "2"), ("3 boxes of 2 kg", "2"), ("1 kg or 500 g", "1 | 0.5"),
        ("4 in total", "4"),
    ]);
    check(unit("in"), &[
        ("5'10\"", "70"), ("5 foot 10", "70"), ("6 ft, 1 in", "73"), ("1 1/2 in", "1.5"), ("27\" wide", "27"),
    ]);
    check(unit("GB"), &[
        ("16gb", "16"), ("2 TB", "2000"), ("512 megs", "0.512"), ("8 gigabits", "1"), ("1 GiB", "1.073741824"),
    ]);
    check(unit("m2"), &[("40 m²", "40"), ("40m2", "40"), ("100 sq. ft", "9.290304"), ("2 hectares", "20000")]);
    check(unit("km/h"), &[("50 km per hour", "50"), ("10 miles an hour", "16.09344")]);
    check(unit("day"), &[("two weeks", "14"), ("36 hours", "1.5"), ("2 months", "Invalid")]);
}

#[test]
#[rustfmt::skip]
fn another_dimension_is_never_a_bare_number() {
    for text in ["3 litres", "3l", "16 GB", "$3", "£3", "3 days", "3%", "3 furlongs", "3 tons", "5k", "2 kg 5"] {
        let found = unit("kg")(text);
        assert_eq!(found.first().map(String::as_str), Some("Invalid"), "{text}");
    }
    check(unit("MB"), &[("5 MB/s", "Invalid"), ("5G", "Invalid")]);
    check(unit("m"), &[("1 m 80", "Invalid"), ("4 square metres", "Invalid")]);
}

#[test]
fn a_conversion_is_rounded_only_where_that_changes_little() {
    check(unit("lb"), &[("1 kg", "2.204622622")]);
    check(unit("t"), &[("1 mcg", "Invalid")]);
    check(slot(r#"Int(unit: "g")"#, ""), &[("3 lb", "1361"), ("1 oz", "28.349523125"), ("150.5 g", "150.5")]);
}

#[test]
fn a_pint_follows_the_slot_and_then_the_locale() {
    let litres = r#"Decimal(unit: "l")"#;
    check(slot(litres, "en-GB"), &[("a pint", "0.56826125"), ("1 US gallon", "3.785411784")]);
    check(slot(litres, "en-US"), &[("a pint", "0.473176473"), ("1 imperial gallon", "4.54609")]);
    check(slot(r#"Decimal(unit: "gal")"#, "en-GB"), &[("2 gallons", "2"), ("64 oz", "0.5")]);
}
