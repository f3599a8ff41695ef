import re
import tomllib

import msgspec
import pytest

from sidecar.model.settings import Settings
from tests.reference import DOCS, pages


@pytest.mark.parametrize("path", pages(), ids=lambda path: path.name)
def test_a_generated_page_is_current(path):
    assert path.read_text("utf-8") == pages()[path], "run `./dev docs`"


def test_the_documented_settings_are_the_defaults():
    [example] = re.findall(r"```toml\n(.*?)```", (DOCS / "settings.md").read_text("utf-8"), re.DOTALL)
    assert msgspec.convert(tomllib.loads(example), Settings) == Settings()


def test_links_between_pages_lead_somewhere():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md"), *DOCS.parent.glob("editor-clients/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors_in(target), f"{page.name}: {name}#{anchor}"


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_test_that_a_page_names_exists():
    pages_text = "\n".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    named = set(re.findall(r"`(tests/[\w/]+\.py)::(\w+)`", pages_text))
    assert len(named) > 50
    for file, name in named:
        assert f"def {name}(" in (DOCS.parent / file).read_text("utf-8"), f"{file}::{name}"
