//! Durations are whole seconds, written `3d`, `1h30m` or `45s`.

const UNITS: [(char, &str, i64); 4] =
    [('d', "day", 86_400), ('h', "hour", 3_600), ('m', "minute", 60), ('s', "second", 1)];

/// Seconds, from text such as `3d` or `1h 30m`.
pub fn parse_duration(text: &str) -> Option<i64> {
    let (sign, mut rest) = text.trim().strip_prefix('-').map_or((1, text.trim()), |rest| (-1, rest));
    let mut total = None;
    while !rest.is_empty() {
        let (count, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (letter, _, seconds) = UNITS.iter().find(|(letter, ..)| after.starts_with(*letter))?;
        let part = count.parse::<i64>().ok()?.checked_mul(seconds * sign)?;
        total = Some(part.checked_add(total.unwrap_or(0))?);
        rest = after.strip_prefix(*letter)?.trim_start();
    }
    total
}

pub(super) fn compact(seconds: i64) -> String {
    write(seconds, "", |count, letter, _| format!("{count}{letter}"))
}

pub(super) fn spoken(seconds: i64) -> String {
    write(seconds, " ", |count, _, word| format!("{count} {word}{}", if count == 1 { "" } else { "s" }))
}

/// As in `1 h 30 min`, which needs no translation.
pub(super) fn in_symbols(seconds: i64) -> String {
    write(seconds, " ", |count, letter, _| format!("{count}\u{a0}{letter}{}", if letter == 'm' { "in" } else { "" }))
}

fn write(seconds: i64, separator: &str, part: impl Fn(u64, char, &str) -> String) -> String {
    let mut left = seconds.unsigned_abs();
    let mut parts = Vec::new();
    for (letter, word, size) in UNITS {
        let count = left / size.unsigned_abs();
        left %= size.unsigned_abs();
        if count > 0 || (size == 1 && parts.is_empty()) {
            parts.push(part(count, letter, word));
        }
    }
    format!("{}{}", if seconds < 0 { "-" } else { "" }, parts.join(separator))
}
