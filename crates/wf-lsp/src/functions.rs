//! How the built-in functions are used, for hover and completion.

/// What only a template has.
pub(crate) const FILTERS: [&str; 4] = ["default", "first", "last", "length"];
/// What only a rule has.
pub(crate) const OF_RULES: [&str; 3] = ["answer", "approved", "confirmed"];

/// Its form, and what it gives.
pub(crate) fn described(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "any" => ("any(list, x => condition)", "Whether the condition holds of some element"),
        "all" => ("all(list, x => condition)", "Whether the condition holds of every element"),
        "filter" => ("filter(list, x => condition)", "The elements of which the condition holds"),
        "map" => ("map(list, x => value)", "The value for each element"),
        "find" => ("find(list, x => condition)", "The first element of which the condition holds, or none"),
        "count" => ("count(list, x => condition)", "Of how many elements the condition holds"),
        "sort_by" => ("sort_by(list, x => value)", "The list in the order of that value"),
        "min_by" => ("min_by(list, x => value)", "The first element with the least value, or none"),
        "max_by" => ("max_by(list, x => value)", "The first element with the greatest value, or none"),
        "called" => ("called('tool', call => condition)", "Whether the session has made such a write"),
        "calls" => ("calls('tool')", "The arguments of the session's earlier calls of a write"),
        "range" => ("range(start, end)", "The numbers from the start, or from 0, up to and without the end"),
        "split" => ("split(amount, limits)", "What each payment method pays, in order, each up to its limit"),
        "len" => ("len(value)", "The length of a list, a map or text"),
        "sum" => ("sum(list)", "The sum of numbers, amounts or durations"),
        "min" => ("min(a, b)", "The lesser of two values, or the least of a list"),
        "max" => ("max(a, b)", "The greater of two values, or the greatest of a list"),
        "zip" => ("zip(list, list)", "Records with the fields first and second"),
        "keys" => ("keys(map)", "A map's keys, in order"),
        "values" => ("values(map)", "A map's values, in the order of its keys"),
        "distinct" => ("distinct(list)", "The list without repeats"),
        "flatten" => ("flatten(lists)", "The elements of a list of lists, as one list"),
        "abs" => ("abs(number)", "The number, amount or duration without its sign"),
        "round" => ("round(decimal)", "The nearest Int, halves away from zero"),
        "decimal" => ("decimal(int)", "The number as a Decimal"),
        "days" => ("days(count)", "A duration"),
        "hours" => ("hours(count)", "A duration"),
        "minutes" => ("minutes(count)", "A duration"),
        "date" => ("date(instant)", "Its day in the workflow's time zone"),
        "time" => ("time(instant)", "Its time of day in the workflow's time zone"),
        "at" => ("at(date, time)", "That instant in the workflow's time zone"),
        "weekday" => ("weekday(date)", "The day of the week"),
        "text" => ("text(value)", "The value as it is printed"),
        "lower" => ("lower(text)", "The text in lower case"),
        "upper" => ("upper(text)", "The text in upper case"),
        "capitalize" => ("capitalize(text)", "The text with a capital first letter"),
        "join" => ("join(list, ', ', ' and ')", "Text. The second separator stands before the last element"),
        "default" => ("value | default(other)", "The other value if the first is none"),
        "first" => ("list | first", "The first element, or none"),
        "last" => ("list | last", "The last element, or none"),
        "length" => ("value | length", "The length of a list, a map or text"),
        "answer" => ("answer('slot')", "What the task last took from the user for that slot"),
        "approved" => ("approved('role')", "Whether that role has approved the call"),
        "confirmed" => ("confirmed()", "Whether the user has agreed to the call"),
        _ => return None,
    })
}

/// A template has no `=>`.
pub(crate) fn fits_a_template(name: &str) -> bool {
    described(name).is_none_or(|(form, _)| !form.contains("=>"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_of_the_compiler_is_described() {
        for name in wf_lang::index::built_in_functions().chain(super::FILTERS).chain(super::OF_RULES) {
            assert!(super::described(name).is_some_and(|(form, _)| form.contains(name)), "{name}");
        }
    }
}
