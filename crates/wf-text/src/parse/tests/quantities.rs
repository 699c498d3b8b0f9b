use crate::parse::amount::{Denomination, amounts};
use crate::parse::clean;
use crate::parse::number::numbers;

use super::{check, check_none, slot};

fn number(text: &str) -> Vec<String> {
    numbers(text, None).iter().map(|found| found.value.value.to_string()).collect()
}

fn amount(currency: &str) -> impl Fn(&str) -> Vec<String> {
    move |text| {
        amounts(text, currency, None).iter().map(|found| format!("{} {:?}", found.value.0, found.value.1)).collect()
    }
}

#[test]
#[rustfmt::skip]
fn numbers_in_digits() {
    check(number, &[
        ("42.", "42"), ("49.90", "49.90"), ("12,50", "12.50"), ("1,234", "1234"), ("1.234,56", "1234.56"),
        ("1,234,567.8", "1234567.8"), ("1.234.567", "1234567"), ("1,23,456", "123456"), ("1'234.50", "1234.50"),
        ("1 234,56", "1234.56"), ("12\u{202f}000", "12000"), ("0,125", "0.125"), ("about .5", "0.5"), ("um...5", "5"),
        ("-3 or −4", "-3 | -4"), ("+7", "7"), ("rooms - 5", "5"), ("minus five", "-5"), ("1.2k", "1200"),
        ("3 million", "3000000"), ("1½", "1.5"), ("10 1/2", "10.5"), ("1, 2, 3", "1 | 2 | 3"), ("a 3-inch nail", "3"),
        ("qty:4", "4"), ("$50/month", "50"), ("50%", "50"), ("20 may be enough", "20"), ("1\n234", "1 | 234"),
    ]);
}

#[test]
#[rustfmt::skip]
fn numbers_in_words() {
    check(number, &[
        ("twenty-five", "25"), ("Twenty five", "25"), ("a hundred and five", "105"), ("a dozen", "12"), ("zero", "0"),
        ("half a dozen", "6"), ("two dozen", "24"), ("two and a half", "2.5"), ("two and a half million", "2500000"),
        ("a million and a half", "1500000"), ("fifteen hundred", "1500"), ("three point one four", "3.14"),
        ("two million three hundred and five thousand and six", "2305006"), ("one thousand, two hundred", "1200"),
        ("between one hundred and two hundred", "100 | 200"), ("one thousand and two thousand", "1000 | 2000"),
        ("five and six", "5 | 6"), ("just one", "1"), ("2 grand", "2000"), ("a hundred thousand", "100000"),
        ("two hundred point five", "200.5"), ("a quarter million", "250000"), ("5 hundred thousand", "500000"),
    ]);
}

#[test]
#[rustfmt::skip]
fn fractions_and_powers() {
    check(number, &[
        ("three quarters", "0.75"), ("one half", "0.5"), ("half", "0.5"), ("seven tenths", "0.7"), ("7/8", "0.875"),
        ("⅜", "0.375"), ("-1/4", "-0.25"), ("2 3/8", "2.375"), ("1-1/2", "1.5"), ("nine fortieths", "0.225"),
        ("six and two fifths", "6.4"), ("two-and-a-half", "2.5"), ("four and 1/4", "4.25"), ("a thousandth", "0.001"),
        ("two hundred and three quarters", "200.75"), ("three quarters of a million", "750000"), ("9 over 4", "2.25"),
        ("two and a quarter million", "2250000"), ("2 and a third one", "2"), ("600 over 12 months", "600 | 12"),
        ("4e3", "4000"), ("1.5e-3", "0.0015"), ("2^10", "1024"), ("3 x 10^8", "300000000"), ("7M", "7000000"),
        ("3.4b", "3400000000"), ("5 grand for me", "5000"), ("forty - six", "46"), ("three and half", "3.5"),
        ("two hundred K", "200000"), ("point two", "0.2"), ("two billion and a quarter million", "2000250000"),
        ("a million and three quarters", "1750000"), ("2 doz", "24"), ("2 345 678", "2345678"),
    ]);
    check_none(number, &[
        "03/04", "on 3/4", "12/2026", "24/7", "1/0", "a third option", "the second half", "a quarter to five",
        "flat 2b", "a thousand and two fifths", "4 out of 5", "two hundred forty fifths", "thirty fifth",
    ]);
    check_none(slot("Int()", ""), &["10/5", "half", "2.000"]);
    check_none(amount("USD"), &[
        "refund half", "3/4", "two fifths", "1e5", "half of the $80", "10% of $80", "twice $40",
    ]);
}

#[test]
#[rustfmt::skip]
fn separators_follow_the_locale() {
    check(slot("Decimal()", "de-DE"), &[
        ("1.299", "1299"), ("1,299", "1.299"), ("1.5", "1.5"), ("1,5", "1.5"), ("1,299.50", "1299.5"), ("2,000", ""),
    ]);
    check(slot("Decimal()", "en-US"), &[("1.299", "1.299"), ("1,299", "1299"), ("1,5", ""), ("12,50", "12.5")]);
    check(slot("Money()", "de-DE"), &[("$1.299", "1299"), ("$1,500", ""), ("1.299,50 $", "1299.50")]);
    check(slot("Money()", "en-US"), &[("$1.500", ""), ("$1,500", "1500")]);
}

#[test]
#[rustfmt::skip]
fn a_bare_number_is_a_rival_amount_unless_it_is_something_else() {
    check(slot("Money()", ""), &[
        ("$30 for 2 tickets", "30"), ("$30 in 2024", "30"), ("the $30 one from 2024", "30"),
        ("$30 for a 2 kg bag", "30"), ("send $30 at 10 to 6", "30"), ("I called 3 times about the 45", "45"),
        ("$30 for the three - seat sofa", "30"), ("40 KEUR", ""), ("KEUR 40", ""), ("May the 2nd 1999", ""),
        ("I paid $80, send back 50", "80 | 50"), ("$80, no, 50 instead", "80 | 50"),
        ("$80 with a 50 refund", "80 | 50"), ("$80, but give me 50 compensation", "80 | 50"),
        ("it was $3000 but I want 2025", "3000 | 2025"),
    ]);
}

fn spell(value: u64, and: &str) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
    let word = |index: u64| SMALL.split(' ').nth(index as usize).unwrap_or_default().to_owned();
    let scales = [(1_000_000_000, "billion"), (1_000_000, "million"), (1_000, "thousand"), (100, "hundred")];
    let (head, rest, link) = match scales.into_iter().find(|(size, _)| value >= *size) {
        Some((size, name)) => {
            (format!("{} {name}", spell(value / size, and)), value % size, if value % size < 100 { and } else { " " })
        }
        None if value >= 20 => (word(18 + value / 10), value % 10, "-"),
        None => return word(value),
    };
    if rest == 0 { head } else { format!("{head}{link}{}", spell(rest, and)) }
}

#[test]
fn whole_numbers_read_back_from_their_words() {
    let groups = [0, 1, 12, 40, 99, 100, 105, 300, 721];
    let append = |heads: Vec<u64>| heads.iter().flat_map(|head| groups.map(|group| head * 1000 + group)).collect();
    for value in append(append(append(vec![0, 2]))) {
        for and in [" ", " and "] {
            check(number, &[(&spell(value, and), &value.to_string())]);
        }
    }
}

#[test]
#[rustfmt::skip]
fn what_only_looks_like_a_number() {
    check_none(number, &[
        "W1000001", "#1234", "AB-1234", "ana_li_3668", "12.ana@x.com", "ana+5@x.com", "2026-03-03", "3/4/2026",
        "3 March 2026", "March 3rd, 2026", "Sept. 3, 2026", "10:30", "5 pm", "5.30pm", "half past five", "3rd",
        "twenty-first", "1.2.3", "192.168.100.200", "1,2345", "1, 000", "2 . 5", "2 100", "555 123 4567", "555-1234",
        "00123", "5²", "1 ⅐", "16GB", "twelve fifty", "nineteen ninety-nine", "the blue one", "no one", "a few hundred",
        "three and seven fifths", "2 hours and a half", "half of 80", "1e999", "2^0.5", "hundreds", "a grand total",
        "99999999999999999999999999999999", "9999999999999999999999999999 trillion",
    ]);
}

#[test]
#[rustfmt::skip]
fn amounts_in_dollars() {
    check(amount("USD"), &[
        ("$49.90", "49.90 Own"), ("49.90 USD", "49.90 Own"), ("usd49.90", "49.90 Own"), ("50$", "50 Own"),
        ("eighty bucks", "80 Own"), ("50 cents", "0.50 Own"), ("99¢", "0.99 Own"), ("$.99", "0.99 Own"),
        ("5 dollars and 20 cents", "5.20 Own"), ("five dollars twenty", "5.20 Own"),
        ("a dollar and ten cents", "1.10 Own"), ("US$20", "20 Own"), ("20 U.S. dollars", "20 Own"),
        ("20 us dollars", "20 Own"), ("A $20 card", "20 Own"), ("it's $20", "20 Own"), ("for$20", "20 Own"),
        ("$1.5m", "1500000 Own"), ("-$5", "-5 Own"), ("$-5", "-5 Own"), ("a 50-dollar card", "50 Own"),
        ("20 more dollars", "20 Own"), ("broken—$50", "50 Own"), ("$10-$20", "10 Own | 20 Own"),
        ("2 $50 cards", "50 Own"), ("50 USD 3 days ago", "50 Own"),
        ("1234567 USD 50", "1234567 Unmarked | 50 Unmarked"), ("ALL 50 DOLLARS", "50 Own"),
        ("a $500 AMD laptop", "500 Own"), ("$20 in Canadian stores", "20 Own"), ("49.90", "49.90 Unmarked"),
        ("try 50", "50 Unmarked"), ("W1000001 USD 50", "50 Own"), ("2 ( $ 50 )", "2 Unmarked | 50 Own"),
        ("50 won't do", "50 Unmarked"), ("a 75 refund", "75 Unmarked"), ("$5, not €6", "5 Own | 6 Foreign"),
    ]);
    check_none(amount("USD"), &[
        "50%", "ten per cent", "3 days ago", "$1.500", "0.50 cents", "$5.50 cents", "5€50", "half a dollar", "$10-20",
        "75 USD million", "a dollar amount", "twelve fifty dollars", "two dollars and a half",
        "a hundred and fifty cents",
    ]);
}

#[test]
#[rustfmt::skip]
fn another_currency_is_never_ours() {
    for text in [
        "€50", "50€", "50 euros", "50eur", "£5", "50 quid", "50p", "C$ 20", "c $ 20", "CA$20", "A$20", "$A20", "NZ $20",
        "20 CAD", "$20 CAD", "$20CAD", "CAD $20", "$20 (CAD)", "20$ cad", "20 C$", "20 Canadian dollars",
        "$20 Canadian", "20 dollars Canadian", "Canadian $20", "20 dollars in Canadian money", "20 Fijian dollars",
        "20 Hong Kong dollars", "R$ 5", "J$5", "500 yen", "¥500", "50 in euros", "50 in €", "₹500", "Rs. 500", "₡5",
        "50 zł", "500 won", "50 TRY", "TRY 50", "50 try", "$50 pesos", "50 Swiss francs", "50 euro cents",
        "5 euros and 20 cents", "in euros, 50", "50 or 60 euros", "EUR: 50", "$20, and that is in CAD",
        "$20. Canadian dollars, I mean", "1234 EUR 50", "€1.500", "50 dollars, Canadian", "50 ZWL", "50 AED", "5k eur",
        "fifty euros", "€ -5",
    ] {
        let found = amounts(&clean(text), "USD", None);
        assert!(!found.is_empty() && found.iter().all(|found| found.value.1 == Denomination::Foreign), "{text}: {found:?}");
    }
}

#[test]
#[rustfmt::skip]
fn what_is_foreign_depends_on_the_workflow() {
    check(amount("CAD"), &[
        ("$20", "20 Own"), ("C$20", "20 Own"), ("20 Canadian dollars", "20 Own"), ("give us $20", "20 Own"),
        ("US$20", "20 Foreign"), ("$20 US", "20 Foreign"), ("20 American dollars", "20 Foreign"),
    ]);
    check(amount("EUR"), &[("12,50 €", "12.50 Own"), ("50 cents", "0.50 Own"), ("$5", "5 Foreign")]);
    check(amount("GBP"), &[("£5", "5 Own"), ("50p", "0.50 Own"), ("5 Egyptian pounds", "5 Foreign")]);
    check(amount("KWD"), &[("1.500 KWD", "1.500 Own")]);
}

#[test]
fn a_range_covers_the_marks() {
    let text = "née: US$ 20, 5 dollars and 20 cents, or $3 (CAD).";
    let spans: Vec<_> = amounts(text, "USD", None).into_iter().map(|found| &text[found.range]).collect();
    assert_eq!(spans, ["US$ 20", "5 dollars and 20 cents", "$3 (CAD)"]);
}
