//! JSON to typed values, and back.

use crate::support::{load, loaded, table, workflow};

const TYPES: &str = r#"types: {
    "Count": Int(min: 1, max: 9), "Rate": Decimal(max: 0.5), "Tip": Money(min: "0.10"), "Short": Text(max: 2),
    "Code": Pattern("a|b[0-9]"), "Size": OneOf(["s", "m"]), "Line": Record({"count": "Count", "note": "Text?"}),
},"#;

/// From a type, a space and JSON, to the value's JSON or the mismatch.
fn decoded_in(currency: &str, row: &str) -> String {
    let (ty, json) = row.split_once(' ').expect("a type and JSON");
    let text =
        workflow(&format!("currency: {currency:?}, {TYPES}"), &format!("params: {{\"x\": {ty:?}}},"), "\"a\": End()");
    let workflow = loaded(load(&text));
    let ty = &workflow.flows["main"].params["x"].ty;
    match ty.decode(&wf_lang::read_json(json).expect("JSON")) {
        Ok(value) => {
            assert_eq!(ty.admit(&value).as_ref(), Ok(&value));
            value.to_json().to_string()
        }
        Err(mismatch) => mismatch.to_string(),
    }
}

fn decoded(row: &str) -> String {
    decoded_in("USD", row)
}

#[test]
fn numbers_are_exact_and_within_bounds() {
    table(
        decoded,
        &[
            ("Int 9223372036854775807", "9223372036854775807"),
            ("Int 2.0", "2"),
            ("Int 1e3", "1000"),
            ("Int 9223372036854775808", "expected a whole number, found 9223372036854775808"),
            ("Int 2.5", "expected a whole number, found 2.5"),
            ("Int \"2\"", "expected a whole number, found \"2\""),
            ("Count 9", "9"),
            ("Count 0", "expected a whole number, from 1 to 9, found 0"),
            ("Decimal \"25e-3\"", "0.025"),
            ("Decimal \"1e100\"", "expected a number, found \"1e100\""),
            ("Decimal \"1_0\"", "expected a number, found \"1_0\""),
            ("Rate 0.51", "expected a number, at most 0.5, found 0.51"),
            ("Money 90071992547409.93", "\"90071992547409.93\""),
            ("Money \"-4.900\"", "\"-4.90\""),
            ("Money 1234567890123456789012.34", "\"1234567890123456789012.34\""),
            ("Money 536.6500000000001", "\"536.65\""),
            ("Money 536.65000000000009", "\"536.65\""),
            ("Money -0.0", "\"0.00\""),
            ("Money 0.005", "expected an amount in USD with at most 2 decimals, found 0.005"),
            ("Tip 0.09", "expected an amount in USD with at most 2 decimals, at least 0.10, found 0.09"),
        ],
    );
    // It is a number or text, as serde_json was built.
    assert_eq!(decoded("Decimal 0.1000000000000000000000000001").trim_matches('"'), "0.1000000000000000000000000001");
    assert_eq!(decoded_in("JPY", "Money 500.0"), "\"500\"");
    assert_eq!(decoded_in("KWD", "Money 1.5"), "\"1.500\"");
}

#[test]
fn text_has_the_form_that_its_type_says() {
    table(
        decoded,
        &[
            ("Bool true", "true"),
            ("Bool 1", "expected true or false, found 1"),
            ("Text 1", "expected text, found 1"),
            (r#"Short "éé""#, r#""éé""#),
            (r#"Short "abc""#, r#"expected text of at most 2 characters, found "abc""#),
            (r#"Code "b1""#, r#""b1""#),
            (r#"Code "ab1""#, r#"expected text that matches a|b[0-9], found "ab1""#),
            (r#"Code "a\n""#, r#"expected text that matches a|b[0-9], found "a\n""#),
            (r#"Email " Ana@Example.COM ""#, r#""ana@example.com""#),
            (r#"Email "a@b""#, r#"expected an email address, found "a@b""#),
            // In lower case it has a combining dot, so it could not be read a second time.
            (r#"Email "İ@b.co""#, r#"expected an email address, found "İ@b.co""#),
            (r#"Date "2024-02-29""#, r#""2024-02-29""#),
            (r#"Date "2024-02-29T10:00""#, r#""2024-02-29""#),
            (r#"Duration "90m""#, r#""1h30m""#),
            (r#"Duration "-1d 1s""#, r#""-1d1s""#),
            (r#"Duration "-9223372036854775807s 1s""#, r#""-106751991167300d15h30m8s""#),
            (r#"Duration "3""#, r#"expected a duration such as "3d" or "1h30m", found "3""#),
            (r#"Size "m""#, r#""m""#),
            (r#"Size "M""#, r#"expected one of s, m, found "M""#),
        ],
    );
}

#[test]
fn a_mismatch_names_its_place() {
    table(
        decoded,
        &[
            ("Line? null", "null"),
            (r#"Line {"count": 1, "extra": 2}"#, r#"{"count":1,"note":null}"#),
            ("Line {}", "at `count`: expected a whole number, from 1 to 9, found null"),
            (
                r#"Map<List<Line>> {"a": [{"count": 1}, {"count": 1, "note": 2}]}"#,
                "at `a[1].note`: expected text, found 2",
            ),
            ("List<Int> {}", "expected a list (List<Int>), found {}"),
        ],
    );
}

#[test]
fn a_map_has_no_key_that_json_would_not_give_back() {
    assert_eq!(
        decoded(r#"Map<Int> {"a": 1, "$serde_json::private::Number": 2}"#),
        r#"expected an object (Map<Int>), found {"$serde_json::private::Number":2,"a":1}"#
    );
}
