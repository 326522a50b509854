"""What a control's name or address gives away about it."""

import re
from urllib.parse import unquote

LEAVING = re.compile(
    r"\b((log|sign) ?(me )?(out|off)|abmelden|ausloggen|d[ée]conne(xion|cter)|cerrar sesi.n|quit)\b",
    re.I,
)
DESTROYING = re.compile(
    r"\b(delete|remove|destroy|erase|purge|drop|trash|wipe|discard|revoke|deactivate|disable|unsubscribe|reset"
    r"|clear|empty|archive|shut ?down|restart|l[öo]schen|entfernen|supprimer|eliminar|borrar"
    r"|(close|cancel) (my )?account)\b|^[×✕✖🗑]",
    re.I,
)
SUBMITTING = re.compile(
    r"^\W*(save|submit|send|search|find|go$|apply|create|add$|add (?!another)|update|ok$|next|continue"
    r"|confirm|finish|done|run|execute|filter|post|publish|register|subscribe|order|pay|book|change|calculate|convert"
    r"|place|invite|(log|sign) ?(in|up)|speichern|senden|suchen|enregistrer|envoyer|guardar|enviar)",
    re.I,
)
DISMISSING = re.compile(r"^\W*(accept|agree|i agree|allow|got it|ok|close|dismiss|skip|no thanks)\b", re.I)
SKIPPING = re.compile(r"^\W*(skip|jump) (to|navigation)\b", re.I)
THEMING = re.compile(r"\b(dark|night|theme)\b", re.I)
_PLACE_OF_RECORD = re.compile(r"^\W*(archive|trash)\W*$", re.I)


def leaves(name: str, url: str | None = None) -> bool:
    return bool(LEAVING.search(_words(name, url)))


def destroys(name: str, url: str | None = None) -> bool:
    """A link that is called no more than "Archive" or "Trash" leads to that place."""
    if url and _PLACE_OF_RECORD.match(name) and not re.search(r"\d", url):
        return False
    return bool(DESTROYING.search(_words(name, url)))


def masked(name: str) -> str:
    """Without the counts, dates and ids that change from one visit to the next."""
    return re.sub(r"\d+", "#", name)[:60]


def _words(name: str, url: str | None) -> str:
    return re.sub(r"[_-]", " ", f"{name} {unquote(url or '')}")
