"""How soon the viewer shows a large store, and how smoothly it scrolls. It needs Chromium on the path."""

import json
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urldefrag, urlencode

import click
from playwright.sync_api import Browser, Page, sync_playwright

from bench import machine
from bench.markdown import table
from sidecar.cli.measuring.stopwatch import latency_of
from sidecar.cli.measuring.workload import Workload
from sidecar.cli.sandbox import Sandbox, open_sandbox

_YEAR_S = 365 * 86_400
_NEW_YEAR = 1_767_225_600
_FRAMES = 600
_SPEEDS_PX = {"reading": 20, "flicking": 200}

# Each time is taken a frame after the rows are in the page, by when they have been painted.
_PROBES = """
const frame = () => new Promise(requestAnimationFrame);
const scroller = () => document.querySelector(".feed .scroller");

function isFilled() {
  const box = scroller()?.getBoundingClientRect();
  const rows = [...document.querySelectorAll(".feed .row:not(.awaited)")];
  if (!box || !rows.length) return false;
  const [first, last] = [rows[0], rows.at(-1)];
  const isUnbroken = last.ariaPosInSet - first.ariaPosInSet === rows.length - 1;
  const reachesEnd = last.getBoundingClientRect().bottom >= box.bottom - 1;
  return isUnbroken && reachesEnd && first.getBoundingClientRect().top <= box.top + 1;
}

async function filled() {
  do await frame();
  while (!isFilled());
  await frame();
  return performance.now();
}

window.firstScreen = filled();

window.jump = async (share) => {
  const started = performance.now();
  scroller().scrollTop = share * scroller().scrollHeight;
  return (await filled()) - started;
};

window.glide = async ([pixels, frames]) => {
  const [gaps, blanks] = [[], []];
  for (let last = await frame(); gaps.length < frames; ) {
    scroller().scrollTop += pixels;
    const now = await frame();
    gaps.push(now - last);
    blanks.push(!isFilled());
    last = now;
  }
  return { gaps, blank: blanks.filter(Boolean).length };
};
"""


@click.command(context_settings={"show_default": True})
@click.option("--memories", type=click.IntRange(3000), default=100_000)
@click.option("--rounds", type=click.IntRange(1), default=5)
def main(memories: int, rounds: int) -> None:
    """Measure the viewer on made-up memories, in a throwaway home and without embeddings."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise click.ClickException("this needs `chromium` on the path")
    with open_sandbox() as sandbox, sync_playwright() as playwright:
        _build(sandbox, memories)
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        with playwright.chromium.launch(executable_path=chromium, args=[loopback_only]) as browser:
            print(f"{machine.describe()}, Chromium {browser.version}. {memories:,} memories.\n")
            print(
                table(
                    ["Until the rows are on screen, ms", "Median", "Worst"], _waits(browser, sandbox, rounds)
                )
            )
            head = ["Scrolling", "Frame p50, ms", "p95", "p99", "Frames with rows missing"]
            print("\n" + table(head, _scrolling(browser, sandbox)))


def _build(sandbox: Sandbox, memories: int) -> None:
    print(f"Importing {memories:,} memories", file=sys.stderr)
    sandbox.home.create()
    Path(sandbox.home.settings).write_text("[model]\nenabled = false\n[curate]\nautomatic = false\n")
    sandbox.git("init", "--quiet")
    workload, chance = Workload(), random.Random(0)
    sandbox.load(workload.memory() | {"time": _NEW_YEAR - chance.randrange(_YEAR_S)} for _ in range(memories))
    if sandbox.settle().memories != memories:
        raise click.ClickException("not every memory was imported")


def _waits(browser: Browser, sandbox: Sandbox, rounds: int) -> Iterator[list[str]]:
    times_ms: dict[str, list[float]] = {}
    # `sidecar view` begins to open its own project. Run elsewhere, it leaves all of that to the page.
    elsewhere = sandbox.project.with_name("elsewhere")
    elsewhere.mkdir(exist_ok=True)
    for _ in range(rounds):
        sandbox.stop()
        with _page(browser, sandbox, served_in=elsewhere) as page:
            closed_ms = page.evaluate("firstScreen")
        sandbox.stop()
        with _page(browser, sandbox, served_in=sandbox.project) as page:
            opening_ms = page.evaluate("firstScreen")
        sandbox.settle()
        with _page(browser, sandbox, served_in=sandbox.project) as page:
            taken = {
                "First screen, project open": page.evaluate("firstScreen"),
                "First screen, project that `sidecar view` has just begun to open": opening_ms,
                "First screen, project that has to be opened": closed_ms,
                "A jump to the end": page.evaluate("jump(1)"),
                "A jump to the middle": page.evaluate("jump(0.5)"),
            }
        for name, ms in taken.items():
            times_ms.setdefault(name, []).append(ms)
    for name, some in times_ms.items():
        yield [name, f"{median(some):.0f}", f"{max(some):.0f}"]


def _scrolling(browser: Browser, sandbox: Sandbox) -> Iterator[list[str]]:
    for name, pixels in _SPEEDS_PX.items():
        with _page(browser, sandbox, served_in=sandbox.project) as page:
            page.evaluate("firstScreen")
            glide = page.evaluate("(given) => glide(given)", [pixels, _FRAMES])
        frames = latency_of(glide["gaps"])
        figures = map(str, (frames.p50, frames.p95, frames.p99))
        yield [f"{name.title()}, {pixels} px a frame", *figures, f"{glide['blank']} of {_FRAMES}"]


def _page(browser: Browser, sandbox: Sandbox, *, served_in: Path) -> Page:
    """The project's feed, with an empty cache."""
    served = sandbox.client.call("view", {"project": str(served_in)})
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(f"localStorage.setItem('token', {json.dumps(served['token'])});{_PROBES}")
    link = f"{urldefrag(served['url']).url}#/memories?{urlencode({'project': sandbox.project})}"
    page.goto(link, wait_until="commit")
    return page


if __name__ == "__main__":
    main()
