//! A document's names as a workflow's.

/// With room for a number, in the 64 that a name may have.
const MAX_CHARS: usize = 60;

/// `getHTTPOrder_v2` has `get`, `http`, `order` and `v2`.
pub(super) fn words(name: &str) -> Vec<String> {
    let (letters, mut spaced): (Vec<char>, _) = (name.chars().collect(), String::new());
    for (at, letter) in letters.iter().enumerate() {
        let follows_upper = at > 0 && letters[at - 1].is_ascii_uppercase();
        if letter.is_ascii_uppercase() && (!follows_upper || letters.get(at + 1).is_some_and(char::is_ascii_lowercase))
        {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(Into::into).collect()
}

fn valid(name: String, start: &str) -> String {
    let start = if name.starts_with(char::is_alphabetic) { "" } else { start };
    start.chars().chain(name.chars()).take(MAX_CHARS).collect()
}

pub(super) fn snake(name: &str) -> String {
    valid(words(name).join("_"), "_")
}

pub(super) fn pascal(name: &str) -> String {
    valid(words(name).iter().map(|word| word[..1].to_uppercase() + &word[1..]).collect(), "Type")
}

/// `name`, then `name2`, `name3` and so on, until one is free.
pub(super) fn free(name: &str, is_free: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|it| is_free(it)).unwrap_or_default()
}

/// For a `//` comment.
pub(super) fn one_line(text: &str) -> String {
    text.split(char::is_control).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
