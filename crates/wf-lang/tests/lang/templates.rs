//! What templates print. `support::NAMES` has the names that they read.

use crate::support::{rendered, table};

#[test]
fn values_are_printed_for_people() {
    table(
        rendered,
        &[
            ("{{ price * 1000 }} {{ -price }}", "$19,990.00 -$19.99"),
            ("{{ status }}", "on hold"),
            ("{{ [status, status] }}; {{ [status, status] | join(' and ') }}", "on hold, on hold; on hold and on hold"),
            ("{{ day }}", "2024-02-28"),
            ("{{ hours(25) }}", "1 day 1 hour"),
            ("{{ xs }}", "3, 1, 3"),
            ("{{ stock }}", "a: 1, b: 2"),
            ("{{ 0.1 + 0.2 }}", "0.3"),
            ("  a {# b #}{ c }  ", "a { c }"),
            ("{% raw %}{{ n }}{% endraw %}", "{{ n }}"),
            ("a  {{- n -}}  b", "a7b"),
        ],
    );
}

#[test]
fn a_value_is_never_read_as_a_template() {
    table(rendered, &[("{{ words }}", "{{ price }} {% if %}"), ("{{ '{{' ~ ' n }}' }}", "{{ n }}")]);
}

#[test]
fn statements() {
    table(
        rendered,
        &[
            ("{% if n < 0 %}a{% elif price > -1 and not false %}b{% else %}c{% endif %}", "b"),
            ("{% if something is not none %}{{ something }}{% endif %}", "3"),
            (
                "{% for x in xs %}{{ loop.index }}/{{ loop.length }}={{ x }}{{ ',' if not loop.last }}{% endfor %}",
                "1/3=3,2/3=1,3/3=3",
            ),
            ("{% for x in xs if x > 1 %}{{ loop.first }} {% endfor %}", "true false"),
            ("{% for p in no_prices %}{{ p }}{% else %}none{% endfor %}", "none"),
        ],
    );
}

#[test]
fn filters_are_the_functions_of_expressions() {
    table(
        rendered,
        &[
            ("{{ xs | length }} {{ xs | sum }} {{ xs | join('-') }} {{ email | upper }}", "3 7 3-1-3 ANA@EXAMPLE.COM"),
            ("{{ nothing | default(0) }} {{ xs | first | default(0) }} {{ xs | last | default(0) }}", "0 3 3"),
            ("{{ 2 not in xs }} {{ min(n, 2) }} {{ stock['a'] | default(0) }}", "true 2 1"),
        ],
    );
}

#[test]
fn the_rest_of_jinja_is_refused() {
    table(
        rendered,
        &[
            ("{{ nothing }}", "`nothing` can be none here"),
            ("{% if n %}a{% endif %}", "expected Bool, found Int"),
            ("{% set a = 1 %}", "unknown statement `set`"),
            ("{% include 'a' %}", "unknown statement `include`"),
            ("{{ n | safe }}", "unknown function `safe`"),
            ("{% for a, b in xs %}{% endfor %}", "a loop takes one name, and is not recursive"),
            ("{{ n % 2 }}", "a template cannot hold this expression"),
        ],
    );
}
