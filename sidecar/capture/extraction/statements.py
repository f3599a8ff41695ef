"""The statements in a prompt that will still matter in the next conversation."""

from sidecar.capture.extraction.asked import after_asking
from sidecar.capture.extraction.cues import cues_in
from sidecar.capture.extraction.sentences import pieces_of
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Kind
from sidecar.model.statements import Statement


def statements_in(prompt: str, encoder: Encoder | None) -> list[Statement]:
    found = []
    for piece in pieces_of(prompt):
        cues = cues_in(piece.text)
        kind = (
            Kind.PREFERENCE if cues & {"always", "never", "prohibits", "likes", "henceforth"} else Kind.FACT
        )
        if asked := after_asking(piece.text):
            found.append(Statement(text=asked, kind=kind, confidence=1))
        elif cues & {"always", "never", "prohibits", "likes", "henceforth", "we do", "lives"} and not cues & {
            "work", "asks", "question", "passing", "guesses", "broken",
        }:  # fmt: skip
            found.append(Statement(text=piece.text, kind=kind, confidence=0.6))
    return found
