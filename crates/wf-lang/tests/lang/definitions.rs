//! Constants, tables, functions and labels, and what the other checks see of them.

use wf_lang::{Action, Fields, Value};

use crate::support::{load, loaded, messages, table, value, workflow};

const TYPES: &str = r#"types: {
    "Tier": OneOf(["regular", "silver", "gold"]), "Cabin": OneOf(["economy", "business"]),
    "Item": Record(fields: {"name": "Text", "price": "Money"}, label: "{{ it.name }} at {{ with_fee(it.price) }}"),
}, tools: {"pay": Write(args: {"amount": "fact Money"}), "note": Write(args: {"item": "Item"}), "book": Write(args: {"at": "DateTime"})},"#;
const DEFINED: &str = r#"
    "fee": Constant(type: "Money", is: "2 * half"), "half": Constant(type: "Money", is: "25"), "two": Constant(type: "Int", is: "2"),
    "free": Table(by: ["Tier", "Cabin"], rows: {"gold": [2, 4], "regular": [0, 1], "silver": {"business": 3, "economy": 1}}),
    "rate": Table(by: ["Tier"], type: "Money", rows: [10, 7.5, 0]),
    "with_fee": Function(args: {"price": "Money"}, is: "price + fee"),
    "above": Function(args: {"xs": "List<Int>", "least": "Int"}, is: "filter(xs, x => x > least)"),
    "mug": Constant(type: "Item", is: "{name: 'mug', price: 3}"),
"#;

fn with(defined: &str, head: &str, states: &str) -> String {
    workflow(&format!("{TYPES} define: {{{DEFINED} {defined}}},"), head, states)
}

fn computed(expression: &str) -> String {
    match load(&with("", "", &format!(r#""s": Set(name: "v", to: {expression:?})"#))) {
        Err(error) => error.diagnostics[0].message.clone(),
        Ok(workflow) => {
            let Action::Set { to, .. } = &workflow.flows["main"].states[0].action else { unreachable!() };
            to.eval(&Fields(&Value::None, workflow.currency))
                .map_or_else(|it| it.to_string(), |it| it.to_json().to_string())
        }
    }
}

#[test]
fn definitions_have_their_values_and_types() {
    table(
        computed,
        &[
            ("with_fee(1)", r#""51.00""#),
            (
                "[free('regular', 'economy'), free('silver', 'business'), free('gold', 'economy'), free('gold', 'business')]",
                "[0,3,2,4]",
            ),
            ("rate('silver') * two", r#""15.00""#),
            // The caller's `x` is not the function's.
            ("map([1, 2], x => above([1, 2, 3], x))", "[[2,3],[3]]"),
            ("above(above([1, 2, 3], 1), 2)", "[3]"),
            ("text([mug, mug])", r#""mug at $53.00, mug at $53.00""#),
            ("fee + two", "these do not have one type: Money and Int"),
            ("free('gold')", "`free` is not used like this"),
            ("fee(1)", "`fee` is not used like this"),
            ("free('platinum', 'economy')", "unknown Tier `platinum`"),
        ],
    );
}

#[test]
fn a_mistake_in_a_definition_is_reported_once_and_where_it_is() {
    for (defined, message) in [
        (r#""f": Function(is: "g()"), "g": Function(is: "f()")"#, "`f` is defined by itself"),
        (r#""f": Function(is: "nobody")"#, "unknown name `nobody`"),
        (r#""f": Function(is: "called('pay')")"#, "only a flow or a rule can ask about the calls of a write"),
        (r#""f": Function(is: "1"), "len": Function(is: "1")"#, "`len` is built in"),
        (r#""f": Table(by: ["Tier"], rows: {"gold": 1, "silver": 2})"#, "there is no row for `regular`"),
        (r#""f": Table(by: ["Tier"], rows: [1, 2])"#, "expected one entry for each of regular, silver, gold"),
        (r#""f": Table(by: ["Int"], rows: [1])"#, "a table cannot go by Int"),
        (r#""f": Constant(type: "Int", is: "round(1 / 0)")"#, "division by zero"),
    ] {
        assert_eq!(messages(&with(defined, "", r#""s": Say(say: "{{ f() }}")"#)), [message], "{defined}");
    }
}

#[test]
fn functions_that_double_at_each_step_are_refused() {
    let doubling =
        (1..30).map(|n| format!(r#""f{n}": Function(args: {{"n": "Int"}}, is: "f{0}(n) + f{0}(n)"),"#, n - 1));
    let defined = doubling.collect::<String>() + r#""f0": Function(args: {"n": "Int"}, is: "n")"#;
    let found = messages(&with(&defined, "", r#""s": Say(say: "{{ f29(1) }}")"#));
    assert!(!found.is_empty() && found.iter().all(|it| it.ends_with("is too large")), "{found:?}");
}

#[test]
fn a_function_or_a_label_hides_nothing_from_the_checks() {
    let head = r#"slots: {"amount": "Money", "tier": "Tier", "item": "Item"},"#;
    let found =
        |slot: &str, rest: &str| messages(&with("", head, &format!(r#""a": Ask(slot: "{slot}", say: "?"), {rest}"#)));
    let pay =
        |amount: &str, say: &str| format!(r#""d": Do(tool: "pay", args: {{"amount": "{amount}"}}, confirm: "{say}")"#);
    assert_eq!(
        found("amount", &pay("with_fee(amount)", "{{ amount }}")),
        ["`amount` takes only a fact, and this is something that was said"]
    );
    assert_eq!(found("tier", &pay("rate(tier)", "{{ rate(tier) }}")), [""; 0]);
    assert_eq!(
        found("tier", &pay("rate(tier)", "OK?")),
        ["the user is not shown `tier`, which decides the argument `amount`"]
    );
    assert_eq!(
        found("item", r#""d": Do(tool: "note", pass: ["item"], confirm: "{{ item }}")"#),
        ["the user is not shown `item.price`, which decides the argument `item`"]
    );
    assert_eq!(
        found("tier", r#""d": Do(tool: "book", args: {"at": "now + hours(1)"}, confirm: "OK?")"#),
        ["this moves with `now`, so it would have changed by the time of a yes"]
    );
}

#[test]
fn a_workflow_keeps_its_own_now_and_time() {
    let top = r#"types: {"Time": Pattern("[0-9]+h"), "DateTime": Alias("Int")},"#;
    let states = r#""a": Ask(slot: "now", say: "?"), "s": Say(say: "{{ upper(now) }} {{ at + 1 }}")"#;
    loaded(load(&workflow(top, r#"params: {"at": "DateTime"}, slots: {"now": "Time"},"#, states)));
}

#[test]
fn lists_are_searched_sorted_and_shared_out() {
    table(
        value,
        &[
            ("[find(xs, x => x < 3), find(xs, x => x > 3)]", "[1,null]"),
            ("count(xs, x => x == 3)", "2"),
            ("sort_by(keys(stock), k => -(stock[k] ?? 0))", r#"["b","a"]"#),
            ("[min_by(['bb', 'a', 'c'], t => len(t)), max_by(['b', 'a'], t => len(t))]", r#"["a","b"]"#),
            ("min_by(no_prices, p => p)", "null"),
            ("[range(3), range(2, 4), range(4, 2)]", "[[0,1,2],[2,3],[]]"),
            ("range(9000000)", "the expression takes more than 2000000 steps"),
            ("split(price, [5, 0, none, 7])", r#"["5.00","0.00","14.99","0.00"]"#),
            ("split(price, [5, 6])", r#"["5.00","6.00"]"#),
            ("price + 50 * n", r#""369.99""#),
            ("price > n * 2 + 5", "true"),
            ("price + n * n", "these do not have one type: Money and Int"),
        ],
    );
}

#[test]
fn instants_follow_the_clocks_of_their_zone() {
    let in_new_york = |expression: &str| {
        let text =
            workflow(r#"time_zone: "America/New_York","#, "", &format!(r#""s": Set(name: "v", to: {expression:?})"#));
        let workflow = loaded(load(&text));
        let Action::Set { to, .. } = &workflow.flows["main"].states[0].action else { unreachable!() };
        let value = to.eval(&Fields(&Value::None, workflow.currency)).unwrap();
        assert_eq!(serde_json::from_value::<Value>(serde_json::to_value(&value).unwrap()).unwrap(), value);
        value.to_json().to_string().replace('"', "")
    };
    table(
        in_new_york,
        &[
            ("at('2026-03-07', '12:00') + days(1)", "2026-03-08T13:00:00-04:00"),
            ("at('2026-03-08', '12:00') - at('2026-03-07', '12:00')", "23h"),
            ("at('2026-03-08', '02:30')", "2026-03-08T03:30:00-04:00"),
            ("at('2026-11-01', '01:30')", "2026-11-01T01:30:00-04:00"),
            ("[text(date('2026-04-01T02:00:00Z')), text(time('2026-04-01 02:00+00:00'))]", "[2026-03-31,22:00]"),
            ("at('2026-04-01T02:00:00.5Z', '09:00') == '2026-03-31T09:00'", "true"),
            ("at('1990-04-05T00:00:00.000Z', '09:00')", "1990-04-05T09:00:00-04:00"),
            ("weekday('2026-03-08')", "sunday"),
        ],
    );
}

#[test]
fn a_schedule_keeps_its_time_of_day_and_makes_up_only_for_a_recent_run() {
    let top = r#"time_zone: "America/New_York", schedules: {"s": Schedule(flow: "main", at: "09:00", on: ["monday", "last"])},"#;
    let workflow = loaded(load(&workflow(top, "", r#""e": End()"#)));
    let (schedule, second) =
        (&workflow.schedules["s"], |text: &str| text.parse::<jiff::Timestamp>().unwrap().as_second());
    assert_eq!(schedule.next_after(second("2026-02-27T00:00Z")), Some(second("2026-02-28T14:00Z")));
    assert_eq!(schedule.next_after(second("2026-03-02T14:00Z")), Some(second("2026-03-09T13:00Z")));
    assert_eq!(schedule.due_at(second("2026-03-09T13:59Z")), Some(second("2026-03-09T13:00Z")));
    assert_eq!(schedule.due_at(second("2026-03-09T14:01Z")), None);
}
