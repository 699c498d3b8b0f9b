//! Takes a secret out of an error, in which a service may have escaped it or cut it short.

/// A shorter value would be found in any text.
const MIN_SECRET_BYTES: usize = 6;

/// The length of `letter` at the start of `text`, as it is or as JSON or a URL writes it.
fn spelling(text: &str, letter: char) -> Option<usize> {
    if letter.is_ascii_alphanumeric() {
        return text.starts_with(letter).then_some(1);
    }
    let in_url: String = letter.to_string().bytes().map(|it| format!("%{it:02x}")).collect();
    let in_form = if letter == ' ' { '+' } else { letter };
    let escaped = [format!("\\u{:04x}", u32::from(letter)), format!("\\{letter}"), in_url];
    let mut all = escaped.into_iter().chain([letter, in_form].map(String::from));
    all.find(|it| text.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it))).map(|it| it.len())
}

/// How much of the start of `text` is the secret, or its beginning up to where the text was cut.
fn matched(text: &str, secret: &str) -> Option<usize> {
    let mut length = 0;
    for letter in secret.chars() {
        match spelling(&text[length..], letter) {
            Some(more) => length += more,
            None => return (length >= MIN_SECRET_BYTES && text[length..].starts_with('…')).then_some(length),
        }
    }
    Some(length)
}

pub(crate) fn replace(text: &str, secret: &str, with: &str) -> String {
    if secret.len() < MIN_SECRET_BYTES {
        return text.to_owned();
    }
    let (mut clean, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let found = matched(rest, secret);
        clean.push_str(if found.is_some() { with } else { &rest[..first.len_utf8()] });
        rest = &rest[found.unwrap_or(first.len_utf8())..];
    }
    clean
}
