use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The words by which a text is found: in lower case, without accents or marks, with letters and digits apart.
pub fn searchable(text: &str) -> String {
    let (mut words, mut previous) = (String::with_capacity(text.len() + 4), None);
    let mut add = |c: char| {
        let kind = c.is_alphanumeric().then(|| c.is_numeric());
        words.extend((kind.is_some() && kind != previous && !words.is_empty()).then_some(' '));
        words.extend(c.to_lowercase().filter(|_| kind.is_some()));
        previous = kind;
    };
    match text.is_ascii() {
        true => text.chars().for_each(&mut add),
        false => text.nfkd().filter(|c| !is_combining_mark(*c)).for_each(&mut add),
    }
    words
}
