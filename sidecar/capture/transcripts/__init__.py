"""Agents' transcripts, read as the steps that their hooks would have told. They are never written to."""

from sidecar.capture.transcripts.finding import find_transcripts, is_transcript

__all__ = ["find_transcripts", "is_transcript"]
