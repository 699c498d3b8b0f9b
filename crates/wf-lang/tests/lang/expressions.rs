//! The values of expressions. `support::NAMES` has the names that they read.

use crate::support::{table, value};

const OVERFLOW: &str = "a number or date is out of range";

#[test]
fn operators_and_their_precedence() {
    table(
        value,
        &[
            ("1 + 2 * 3", "7"),
            ("(1 + 2) * 3", "9"),
            ("10 - 3 - 2", "5"),
            ("12 / 2 / 3", "2"),
            ("7 / 2", "3.5"),
            ("-n + 1", "-6"),
            ("0.1 + 0.2 == 0.3", "true"),
            ("1_000 + 0.5", "1000.5"),
            ("true || false && false", "true"),
            ("!false && false", "false"),
            ("[n < 7, n <= 7, n > 7, n >= 7, n == 7, n != 7]", "[false,true,false,true,true,false]"),
            ("nothing ?? 1 + 1", "2"),
            ("something ?? 1 + 1", "3"),
            ("nothing ?? 1 == 1", "true"),
            ("nothing ?? 0.5", "0.5"),
            ("false && 1 / 0 > 0", "false"),
            ("if n > 5 then 1 else 1 / 0", "1"),
            ("'a' + \"b\"", "\"ab\""),
            ("xs + [4]", "[3,1,3,4]"),
            (
                "[1 in xs, 2 in xs, 'a' in stock, 'z' in stock, 'a' in gaps, 'ana' in email]",
                "[true,false,true,false,true,true]",
            ),
            ("[xs[0], xs[-2], xs[3], xs[-4], stock['b'], stock['z']]", "[3,1,null,null,2,null]"),
            ("{a: 1, b: [n]}.b", "[7]"),
            ("{a: 1} == {a: 1}", "true"),
            ("something == 3", "true"),
        ],
    );
}

#[test]
fn functions() {
    table(
        value,
        &[
            ("[len(xs), len(stock), len('née')]", "[3,2,3]"),
            ("sum(xs)", "7"),
            ("sum(no_prices)", "\"0.00\""),
            (
                "[any(xs, x => x > 2), all(xs, x => x > 2), any(no_prices, p => true), all(no_prices, p => false)]",
                "[true,false,false,true]",
            ),
            ("filter(xs, x => x > 1)", "[3,3]"),
            ("map(xs, x => x * n)", "[21,7,21]"),
            ("distinct(xs)", "[3,1]"),
            ("zip([1], ['a'])", r#"[{"first":1,"second":"a"}]"#),
            ("zip(xs, [1])", "`zip` was given lists of different lengths"),
            ("keys(stock)", r#"["a","b"]"#),
            ("values(stock)", "[1,2]"),
            ("[min(xs), max(xs), min(n, 2), max(n, 2)]", "[1,3,2,7]"),
            ("min(no_prices)", "null"),
            ("[abs(-n), abs(n)]", "[7,7]"),
            ("abs(-price)", "\"19.99\""),
            ("[round(2.5), round(-2.5), round(2.49), round(n)]", "[3,-3,2,7]"),
            ("decimal(n) / 2", "3.5"),
            ("days(1) + hours(2) + minutes(3)", "\"1d2h3m\""),
            ("text(price * 100)", "\"$1,999.00\""),
            ("[lower('ÀB'), upper('àb'), capitalize('àb c')]", r#"["àb","ÀB","Àb c"]"#),
            ("join(xs, ', ', ' and ')", "\"3, 1 and 3\""),
            ("join(xs)", "\"313\""),
        ],
    );
}

#[test]
fn money_is_exact_and_rounds_halves_away_from_zero() {
    table(
        value,
        &[
            ("price + 0.01", "\"20.00\""),
            ("price * 3", "\"59.97\""),
            ("price / 2", "\"10.00\""),
            ("-price / 2", "\"-10.00\""),
            ("price * 0.1", "\"2.00\""),
            ("price * -0.0001", "\"0.00\""),
            ("price / price", "1"),
            ("20 - price", "\"0.01\""),
            ("price + 0.001", "expected an amount in USD with at most 2 decimals, found 0.001"),
            ("price + n", "these do not have one type: Money and Int"),
            ("price * price", "`*` does not apply to Money and Money"),
        ],
    );
}

#[test]
fn arithmetic_is_checked() {
    table(
        value,
        &[
            ("9223372036854775807 + 1", OVERFLOW),
            ("-9223372036854775807 - 2", OVERFLOW),
            ("abs(-9223372036854775807 - 1)", OVERFLOW),
            ("sum([9223372036854775807, 1])", OVERFLOW),
            ("days(9223372036854775807)", OVERFLOW),
            ("price * 9223372036854775807 * 9223372036854775807", OVERFLOW),
            ("round(9223372036854775807 * 2.0)", OVERFLOW),
            ("9223372036854775808", "`9223372036854775808` is not a number that fits"),
            ("n / 0", "division by zero"),
            ("price / 0", "division by zero"),
            ("days(1) / days(0)", "division by zero"),
        ],
    );
}

#[test]
fn dates_move_by_whole_days() {
    table(
        value,
        &[
            ("day + days(1)", "\"2024-02-29\""),
            ("day + hours(48)", "\"2024-03-01\""),
            ("day - days(59)", "\"2023-12-31\""),
            ("(day + days(366)) - day", "\"366d\""),
            ("days(3) / hours(12)", "6"),
            ("2 * days(1) > hours(47)", "true"),
            ("day + hours(1)", "a date can move only by whole days"),
            ("day + days(3000000)", OVERFLOW),
            ("day - days(800000)", OVERFLOW),
            ("day + days(100000000000000)", OVERFLOW),
            ("day + 1", "`+` does not apply to Date and Int"),
        ],
    );
}

#[test]
fn a_literal_takes_the_type_of_its_place() {
    table(
        value,
        &[
            ("price > 19", "true"),
            ("price in [5, 19.99]", "true"),
            ("if n > 0 then 5 else price", "\"5.00\""),
            ("min(no_prices) ?? 0", "\"0.00\""),
            ("[1, 2.5]", "[1,2.5]"),
            ("n == 7.0", "true"),
            ("day < '2024-03-01'", "true"),
            ("days(1) == '24h'", "true"),
            ("email == 'Ana@Example.com'", "true"),
            ("status in ['open', 'on_hold']", "true"),
            ("[{p: price}, {p: 1}]", r#"[{"p":"19.99"},{"p":"1.00"}]"#),
            ("status == 'closed'", "unknown Status `closed`"),
            ("day < '2023-02-29'", r#"expected a date such as "2026-03-31", found "2023-02-29""#),
        ],
    );
}

#[test]
fn what_is_not_well_typed_is_refused() {
    table(
        value,
        &[
            ("words < 'b'", "Text has no order"),
            ("nothing + 1", "`nothing` can be none here"),
            ("!n", "expected Bool, found Int"),
            ("'a' in gaps && gaps['a'] > 0", "`gaps[\"a\"]` can be none here"),
            ("{a: 1, a: 2}", "`a` is given twice"),
            ("map(xs, n => n)", "`n` already means something here"),
            ("len(xs, xs)", "`len` takes one argument, but is given 2"),
            ("lenn(xs)", "unknown function `lenn`"),
            ("'a", "this text has no closing quote"),
            ("", "expected a value, found the end"),
            ("not true", "expected a value, found `not`"),
            ("{{ n }}", "this is an expression, not a template"),
        ],
    );
}

#[test]
fn work_is_bounded_even_when_a_value_shares_its_parts() {
    let nest =
        |open: &dyn Fn(usize) -> String, inner: &str| (0..14).map(open).collect::<String>() + inner + &")".repeat(14);
    let doubled = (0..8).fold("[xs]".to_owned(), |list, _| format!("map({list}, a => [a, a, a, a, a, a, a, a, a, a])"));
    for expression in [nest(&|at| format!("all(xs, x{at} => "), "true"), doubled.clone(), format!("text({doubled})")] {
        assert_eq!(value(&expression), "the expression takes more than 2000000 steps");
    }
}
