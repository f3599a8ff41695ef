"""Holding what sidecar kept and hinted against the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.episodes.replay import Hinted
from bench.episodes.script import Episode, Fix
from sidecar.model.memory import Memory
from sidecar.model.text import diff_in


@dataclass
class Score:
    """Each figure is a count of cases, `totals`, and of those among them that it is true of, `counts`."""

    counts: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def add(self, figure: str, true: bool) -> bool:
        self.totals[figure] += 1
        self.counts[figure] += true
        return true


FIGURES = {
    "precision": "kept fixes that are real",
    "recall": "real fixes that are kept",
    "suppressions": "suppressions labelled",
    "clean": "diffs free of unrelated lines",
    "clean-mixed": "  of those saved with other edits",
    "unrelated": "wrong hints, look-alikes aside",
    "other-cause": "wrong hints, look-alikes included",
    "look-alikes": "look-alikes that got a hint",
    "recurrences": "recurrences that got a hint",
}


def score_fixes(score: Score, episode: Episode, kept: Sequence[Memory]) -> None:
    def fail(problem: str) -> None:
        score.failures.append(f"{episode.name} ({episode.category}): {problem}")

    spare = list(kept)
    for fix in episode.fixes:
        memory = next((memory for memory in spare if _is_of(fix, memory)), None)
        score.add("recall", memory is not None)
        if memory is None:
            fail("the fix was not kept")
            continue
        spare.remove(memory)
        score.add("precision", True)
        labelled = memory.title.startswith("Suppressed")
        if fix.suppressed:
            score.add("suppressions", labelled)
        if labelled != fix.suppressed:
            fail(f"wrongly titled: {memory.title}")
        unrelated = [line for line in _changed_lines(memory) if any(text in line for text in fix.lacks)]
        if fix.lacks:
            score.add("clean-mixed", not unrelated)
        if not score.add("clean", not unrelated):
            fail(f"the diff holds {unrelated[0]!r}")
    for memory in spare:
        score.add("precision", False)
        again = any(_is_of(fix, memory) for fix in episode.fixes)
        fail(f"{'kept twice' if again else 'wrongly kept'}: {memory.title}")


def score_hints(score: Score, episode: Episode, hinted: Hinted, lessons: Sequence[Episode]) -> None:
    families = {memory.id: _family(memory, lessons) for memory in hinted.fixes}
    for probe in episode.probes:
        given = [families.get(id) for id in sorted(hinted.ids[f"{episode.name}/{probe.file}"])]
        name = f"{probe.file} ({probe.kind}, {probe.family})"
        for family in given:
            # A look-alike has a learned error's code, and often its very message, but not its cause.
            score.add("unrelated", family != probe.family and probe.kind != "look-alike")
            if score.add("other-cause", family != probe.family):
                score.failures.append(f"{name}: hinted a fix for {family or 'no labelled error'}")
        if probe.kind == "look-alike":
            score.add("look-alikes", bool(given))
        if probe.kind == "recurrence" and not score.add("recurrences", probe.family in given):
            score.failures.append(f"{name}: no hint of its family")


def _family(memory: Memory, lessons: Sequence[Episode]) -> str | None:
    labels = (
        fix.family for lesson in lessons for fix in lesson.fixes if _is_of(fix, memory, f"{lesson.name}/")
    )
    return next(labels, None)


def _is_of(fix: Fix, memory: Memory, folder: str = "") -> bool:
    changed = _changed_lines(memory)
    return any(folder + file in memory.files for file in fix.files) and all(
        any(line[0] == wanted[0] and wanted[1:] in line for line in changed) for wanted in fix.holds
    )


def _changed_lines(memory: Memory) -> list[str]:
    return [line for line in diff_in(memory.text) if line.startswith(("+", "-"))]
