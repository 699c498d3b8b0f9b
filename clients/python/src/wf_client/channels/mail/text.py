"""What a mail's sender wrote, without what they quote."""

import re
from email.message import EmailMessage

from bs4 import BeautifulSoup
from bs4.element import NavigableString

_TIME = re.compile(r"\d:\d\d\b")
_CLOSING = re.compile(
    r"(best|(best|kind|warm) (regards|wishes)|regards|(many )?thanks|thank you|cheers|(yours )?sincerely"
    r"|(un )?saludos?|gracias|atentamente|(bien )?cordialement|merci|danke|((viele|beste|liebe) )?grüße"
    r"|mit freundlichen grüßen)[,.!]?",
    re.IGNORECASE,
)
# Outlook marks no lines. It puts a rule, and the earlier mail's From and Date in the user's language, above them.
_EARLIER_MAIL = re.compile(r"^(?:[_-]{4}.{0,80}\n)?\*?\w{2,12} ?:(?=.*@).*\n\*?[\w ]{2,16}:.*\d:\d\d", re.MULTILINE)


def own_words(mail: EmailMessage) -> str:
    """Lines between and below the quotes stay, since they may take back what stands above."""
    body = mail.get_body(("plain", "html"))
    if body is None:
        return ""
    text = str(body.get_content())
    if body.get_content_subtype() == "html":
        text = _plain(text)
    written = _EARLIER_MAIL.split("\n".join(text.splitlines()), maxsplit=1)[0]
    own: list[str] = []
    for line in written.splitlines():
        if line == "-- ":
            break
        if line == ">" or line.startswith(("> ", ">>")):
            _drop_attribution(own)
        else:
            own.append(line)
    return "\n".join(own).strip()


def without_sign_off(text: str, sender_name: str) -> tuple[str, str]:
    """Splits off "Best regards, Ana". Gives the text above, and the name with all below it if anything is below it."""
    lines, names = text.splitlines(), _words(sender_name)
    for index in range(1, len(lines)):
        follows_gap = not lines[index - 1].strip() or _CLOSING.fullmatch(lines[index - 1].strip())
        if follows_gap and _words(lines[index]) and _words(lines[index]) <= names:
            above = "\n".join(lines[:index]).rstrip()
            body, _, last = above.rpartition("\n")
            signature = "\n".join(lines[index:]) if index + 1 < len(lines) else ""
            return body.rstrip() if body and _CLOSING.fullmatch(last.strip()) else above, signature
    return text, ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _drop_attribution(lines: list[str]) -> None:
    """In every language, "On Monday at 9:14, Shop wrote:" has a time and ends in a colon. It may be wrapped once."""
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and lines[-1].rstrip().endswith(":"):
        if _TIME.search(lines[-1]):
            del lines[-1]
        elif len(lines) > 1 and _TIME.search(lines[-2]) and "@" in lines[-2] + lines[-1]:
            del lines[-2:]


def _plain(html: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    for hidden in page.find_all(["head", "style", "script"]):
        hidden.extract()
    for text in page.find_all(string=True):
        if type(text) is NavigableString:
            text.replace_with(re.sub(r"\s+", " ", text))
    for quote in page.find_all("blockquote"):
        quote.replace_with("\n>\n")
    for block in page.find_all(["br", "p", "div", "li", "tr", "h1", "h2", "h3"]):
        block.insert_before("\n")
        block.insert_after("\n")
    return "\n".join(line.strip() for line in page.get_text().splitlines() if line.strip())
