"""The few words that channels add to a workflow's own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    yes: str
    no: str
    reply_with: str
    not_taken: str


_BY_LANGUAGE = {
    "en": Wording("Yes", "No", "Reply {yes} or {no}.", "Sorry, I couldn't take that message. It may be too long."),
    "es": Wording("Sí", "No", "Responde {yes} o {no}.", "No he podido aceptar ese mensaje. Quizá sea demasiado largo."),
    "fr": Wording(
        "Oui", "Non", "Répondez {yes} ou {no}.", "Je n'ai pas pu accepter ce message. Il est peut-être trop long."
    ),
    "de": Wording(
        "Ja",
        "Nein",
        "Antworten Sie mit {yes} oder {no}.",
        "Diese Nachricht konnte ich nicht annehmen. Vielleicht ist sie zu lang.",
    ),
}

AGREES = {"si": True} | {
    word.lower(): agrees for it in _BY_LANGUAGE.values() for word, agrees in ((it.yes, True), (it.no, False))
}


def wording_for(language: str | None) -> Wording:
    return _BY_LANGUAGE.get((language or "en").split("-")[0].lower(), _BY_LANGUAGE["en"])
