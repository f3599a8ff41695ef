"""Reading the labelled prompts.

A training file has one prompt to a line, with `\\n` for a line break. Under `# KIND`, each line is a
statement of that kind. Under any other heading, what is worth keeping is marked `<<k like this>>`, where `k`
is its kind's first letter.
"""

import re
from pathlib import Path

import msgspec

from sidecar.capture.extraction.classifier import KINDS
from sidecar.model.memory import Kind

FOLDER = Path(__file__).parent

_MARK = re.compile(r"<<([a-z]) (.+?)>>")
_BY_LETTER = {kind[0]: kind for kind in KINDS}


class Label(msgspec.Struct, frozen=True):
    kind: Kind
    says: str


class Example(msgspec.Struct, frozen=True):
    prompt: str
    keep: list[Label]

    @property
    def language(self) -> str:
        return "Chinese" if re.search("[一-鿿]", self.prompt) else "English"


def read_scored(file: Path) -> list[Example]:
    return msgspec.json.Decoder(Example).decode_lines(file.read_text(encoding="utf-8-sig"))


def training_examples() -> list[Example]:
    return [example for file in sorted(FOLDER.glob("training/*.txt")) for example in read_training(file)]


def read_training(file: Path) -> list[Example]:
    examples = []
    heading = ""
    for line in file.read_text(encoding="utf-8").splitlines():
        prompt = line.replace("\\n", "\n")
        if line.startswith("# "):
            heading = line[2:]
        elif heading in KINDS:
            examples.append(Example(prompt, [Label(Kind(heading), prompt)]))
        else:
            labels = [Label(_BY_LETTER[letter], says) for letter, says in _MARK.findall(prompt)]
            examples.append(Example(_MARK.sub(r"\2", prompt), labels))
    return examples
