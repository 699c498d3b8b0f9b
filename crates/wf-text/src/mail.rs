//! A message that came by mail, without what its writer did not write.
//!
//! The well-kept mail crates parse MIME, and do not tell a reply from what it quotes. Hence these few patterns.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A quoted line, the line that introduces a quote (which may be wrapped once), and a mail program's own signature.
static ADDED: LazyLock<Regex> = LazyLock::new(|| {
    let quote = r">(?:[ >].*)?";
    let attribution = r"On .*\d.*(?:\r?\n.*)?\bwrote:";
    let signature = r"(?:Sent from|Get Outlook for) (?:my )?(?:[\w-]+ ?){1,4}";
    Regex::new(&format!(r"(?mR)^[ \t]*(?:{quote}|{attribution}|{signature})[ \t]*$"))
        .expect("the pattern is a constant")
});
/// Everything below it is the earlier mail, which has no marks of its own.
static EARLIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?miR)^[ \t]*(?:-{2,} ?Original Message ?-{2,}|From: .*@.*\r?\n(?:Sent|Date): .*)$")
        .expect("the pattern is a constant")
});

/// Lines between and below the quotes stay, since they may take back what stands above. A message that is nothing but
/// a quote stays whole.
pub fn own_words(message: &str) -> Cow<'_, str> {
    if !message.contains('\n') {
        return message.into();
    }
    let reply = &message[..EARLIER.find(message).map_or(message.len(), |it| it.start())];
    let own = ADDED.replace_all(reply, "");
    if own.trim().is_empty() || own.len() == message.len() { message.into() } else { own.trim().to_owned().into() }
}

#[cfg(test)]
mod tests {
    use super::own_words;

    #[test]
    fn quotes_and_signatures_go_and_the_writers_lines_stay() {
        let quote = "On Mon, Dec 28, 2026 at 9:14 AM Shop\r\n<help@shop.example> wrote:\r\n> Refund $49.90?\r\n>";
        assert_eq!(own_words(&format!("Yes\r\n\r\n{quote}")), "Yes");
        assert!(own_words(&format!("Yes\n{quote}\nbut not today")).ends_with("but not today"));
        assert_eq!(own_words("yes\n\nSent from my iPhone"), "yes");
        assert_eq!(own_words("Friday\n\nFrom: Shop <a@b.example>\nSent: Monday\n\nWhich day?"), "Friday");
        for whole in [">500 dollars\nplease", "> 16 GB", "On Monday I wrote: nothing\nreally"] {
            assert_eq!(own_words(whole), whole);
        }
    }
}
