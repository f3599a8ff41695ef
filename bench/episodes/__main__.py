"""Replay editing episodes with recorded diagnostics, and score the fixes kept and the hints given."""

import queue
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import click

from bench.episodes import replay
from bench.episodes.score import FIGURES, Score, score_fixes, score_hints
from bench.episodes.script import HALVES, LANGUAGES, Episode, read_episodes
from bench.episodes.traces import Trace, read_traces
from sidecar.cli.sandbox import Sandbox, open_sandbox

_T = TypeVar("_T")


@click.command(help=__doc__)
@click.option("--only", multiple=True, metavar="NAME", help="An episode, a category, a half, or `hints`.")
@click.option("--held-out", is_flag=True, help="List the failures of the held-out half too.")
@click.option("--jobs", default=12, help="Episodes at once. Each needs a daemon, of about 250 MB.")
def main(only: tuple[str, ...], held_out: bool, jobs: int) -> None:
    episodes, traces = read_episodes(), read_traces()
    _check(episodes, traces)
    chosen = [episode for episode in episodes if not only or {*only} & _names(episode)]
    if not chosen:
        raise click.UsageError(f"nothing is named {' or '.join(only)}")
    scores = _run(chosen, episodes, traces, jobs)
    for half in HALVES if held_out else HALVES[:1]:
        if scores[half].failures:
            print(f"Failures in the {half} half", *scores[half].failures, sep="\n  ", end="\n\n")
    _describe(chosen, traces)
    print(f"\n{'':34}" + "".join(f"{column:>16}" for column in (*HALVES, "all")))
    for figure, label in FIGURES.items():
        shares = [(score.counts[figure], score.totals[figure]) for score in scores.values()]
        shares.append((sum(count for count, _ in shares), sum(total for _, total in shares)))
        cells = (f"{count}/{total} {count / total:4.0%}" if total else "-" for count, total in shares)
        print(f"{label:34}" + "".join(f"{cell:>16}" for cell in cells))


def _names(episode: Episode) -> set[str]:
    return {episode.name, episode.category, episode.half}


def _check(episodes: Sequence[Episode], traces: Mapping[str, Trace]) -> None:
    for episode in episodes:
        if episode.name not in traces or traces[episode.name].fingerprint != episode.fingerprint:
            raise SystemExit(f"{episode.name} has no current trace; see `./dev bench episodes.record --help`")
        taught = {
            fix.family for other in episodes if other.language == episode.language for fix in other.fixes
        }
        for probe in episode.probes:
            if (probe.kind == "recurrence") != (probe.family in taught):
                raise SystemExit(f"{probe.file}: a probe is a recurrence just when a fix has its family")


def _run(
    chosen: Sequence[Episode], episodes: Sequence[Episode], traces: Mapping[str, Trace], jobs: int
) -> dict[str, Score]:
    idle: queue.LifoQueue[Sandbox] = queue.LifoQueue()

    def in_sandbox(play: Callable[..., _T], *arguments: object) -> _T:
        sandbox = idle.get()
        try:
            return play(sandbox, *arguments)
        finally:
            idle.put(sandbox)

    scores = {half: Score() for half in HALVES}
    with ExitStack() as stack:
        for _ in range(jobs):
            idle.put(stack.enter_context(open_sandbox()))
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        hinted = {}
        for language in LANGUAGES:
            lessons = [episode for episode in episodes if episode.language == language and episode.fixes]
            if probes := [episode for episode in chosen if episode.language == language and episode.probes]:
                hinted[language] = pool.submit(in_sandbox, replay.hints, lessons + probes, traces)
        kept = {
            episode.name: pool.submit(in_sandbox, replay.kept_fixes, episode, traces[episode.name])
            for episode in chosen
            if not episode.probes
        }
        for episode in chosen:
            if episode.probes:
                score_hints(scores[episode.half], episode, hinted[episode.language].result(), episodes)
            else:
                score_fixes(scores[episode.half], episode, kept[episode.name].result())
    return scores


def _describe(episodes: Sequence[Episode], traces: Mapping[str, Trace]) -> None:
    real = sum(bool(episode.fixes) for episode in episodes)
    noise = sum(not episode.fixes and not episode.probes for episode in episodes)
    probes = sum(len(episode.probes) for episode in episodes)
    servers = {" ".join(pair) for episode in episodes for pair in traces[episode.name].versions.items()}
    print(f"Model-labelled: {real} episodes with a fix, {noise} of noise, and {probes} hint probes")
    print(f"Recorded from {', '.join(sorted(servers))}")


if __name__ == "__main__":
    main()
