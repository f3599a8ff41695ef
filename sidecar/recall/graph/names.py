"""The files, symbols, packages, commits and issues that a text names, known by their spelling alone."""

import re
from collections.abc import Iterator

from sidecar.model.graph import Entity, EntityType

_READ_CHARS = 8000
_MAX_NAME_CHARS = 200


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EXTENSIONS = _words(
    """
    adoc astro bash bat bazel c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cxx dart ejs el erb erl
    ex exs fs gemspec go gql gradle graphql groovy h hbs hcl hpp hs htm html ini ipynb java jinja jl js json
    json5 jsonc jsonl jsx kt kts less lock lua md mdx mjs mk ml mm mts nix php plist png prisma properties
    proto ps1 py pyi pyx rake rb rs rst sass scala scss sh sol sql svelte svg swift tex tf tfvars toml ts tsv
    tsx txt vim vue xml yaml yml zig zsh
    """
)
_WHOLE_FILE_NAMES = _words(
    """
    Brewfile Caddyfile Containerfile Dockerfile Gemfile Jenkinsfile Justfile Makefile Pipfile Podfile Procfile
    Rakefile Vagrantfile CODEOWNERS go.mod go.sum .babelrc .dockerignore .editorconfig .env .eslintrc
    .gitattributes .gitignore .gitmodules .npmrc .nvmrc .prettierrc
    """
)
_FRAMEWORKS = _words(
    "angular backbone chart d3 ember express nest next node nuxt p5 react solid three vue alpine"
)
_DOMAINS = _words("ai app co com dev edu gov io net org")
# Standards and sizes that are spelled like a tracker's keys.
_NOT_TRACKERS = _words(
    """
    AES AGPL ANSI ARM ASCII BASE BSD CC COVID CP CRC ECMA ES FIPS GB GMT GPL GPT HTTP IEC IEEE INT IPV ISO
    LATIN LGPL MD MPL PEP PKCS RFC RSA SHA SSL TLS TOP UCS USB UTC UTF WIN X86
    """
)
_PRODUCTS = _words(
    """
    AppVeyor ClickHouse CloudFlare CloudFront CocoaPods CoffeeScript CPython DevOps DigitalOcean DuckDB
    DynamoDB ESLint FastAPI FreeBSD GitHub GitLab GraphQL IntelliJ JavaScript JetBrains JRuby LinkedIn MacOS
    MariaDB MongoDB MySQL NetBSD NoSQL NumPy OAuth OpenAI OpenAPI OpenBSD OpenSSL PayPal PostgreSQL PowerShell
    PyPI PyPy PyTorch RabbitMQ SQLAlchemy SQLite TensorFlow TypeScript VSCode WebAssembly WordPress YouTube
    eBay gRPC iOS iPad iPhone macOS x86_64
    """
)
_NOT_NAMES = _words(
    """
    a all also an and any are as async at await be but by class const def dependencies dependency deps each
    else every false first fn for from function if in into is it its latest let main my new nil no none not
    null of old on one only or other our own package packages return same self separate should some standard
    that the their them then these this to true undefined up use var version we when which whole with you your
    """
)

_URL = re.compile(r"\b[a-z]{2,10}://[^\s<>\"')\]]+|\b[\w.+-]{1,64}@[a-z][\w-]{0,60}\.[a-z.]{2,20}", re.ASCII)
_ISSUE_URL = re.compile(
    r"/([\w.-]+/[\w.-]+)(?:/-)?/(?:issues|pull|merge_requests)/(\d{1,7})\b|/browse/([A-Z]{2,10}-\d{1,7})\b"
)
# A bracket marks a call, but not in "file(s)" or in a subject such as "fix(api): ...".
_TOKEN = re.compile(r"`?[\w$@#./][\w$@#./:\\-]*+(?:`|\((?!e?s\)|[\w ,/-]{1,30}\)!?: ))?", re.ASCII)
_PLAIN = re.compile(r"[A-Za-z][a-z]*+(?:-[a-z]++)*+[.:]*|\d[\d.:]*")
_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$|#L\d+(?:-L?\d+)?$")
_NUMBERED_ISSUE = re.compile(r"(?:([\w.-]+/[\w.-]+)|PR|[Ii]ssue)?#([1-9]\d{0,5})|(?:GH|gh)-([1-9]\d{0,5})")
_KEYED_ISSUE = re.compile(r"CVE-\d{4}-\d{4,7}|([A-Z][A-Z\d]{1,9})-[1-9]\d{0,6}")
_KEY_IN_BRANCH = re.compile(r"(?:^|/)([A-Z]{2,10}-[1-9]\d{0,6})-[a-z]")
_SPELLED_ISSUE = re.compile(r"\b(?:issue|ticket|pr|pull request) ([1-9]\d{0,5})\b(?![.,]\d)")
_COLOUR = re.compile(r"(?:colou?r|background|border|fill|stroke)[\w-]{0,12}\s?[:=][^#;\n]{0,20}#\d+")
_HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])(?:[0-9a-f]{7,12}|[0-9a-f]{40})")
_PATH = re.compile(r"/?(?:[\w.@$-]+/)*[\w.@-]+")
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*")
_QUALIFIER = re.compile(r"::|#")
_RECEIVER = re.compile(r"^(?:self|this|cls)\.")
_CODE_NAME = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z\d]|^_+[A-Za-z]|^[A-Z]{2,}[a-z]{2}|^[A-Z]\w+\.[a-z]")

_PACKAGE = r"(?:@[a-z\d][\w.-]{0,60}/)?[a-z][\w.-]{0,60}(?<![.-])"
_INSTALL = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|gem|bundle|composer|go)"
    r" (?:install|uninstall|add|remove|require|get|i)((?: +-[\w-]{1,20})*) +([^\s`'\";&|]{2,100})"
)
# Each pattern comes with words of which a text must hold one, since most texts need none of them.
_PACKAGE_PATTERNS = [
    (cues.split(), re.compile(pattern.replace("NAME", f"({_PACKAGE})"), re.MULTILINE | re.ASCII))
    for cues, pattern in {
        "== >= ~= @": r"(?<![\w./@-])NAME(?:\[\w+\])?(?:[=>~]=|@[~^v]?)\d+\.\d",
        "@": r"(?<![\w./@-])(@[a-z\d][\w.-]{0,60}/[a-z][\w-]{0,60})(?![\w/]|\.\w)",
        "bump upgrad updat downgrad pin": (
            r"\b(?:bump|upgrade|update|downgrade|pin)(?:e?d|ned|s)? `?NAME`?(?: requirement| dependency)?"
            r" (?:from|to|at) [v~^=>< ]{0,4}\d+\.\d"
        ),
        "package crate gem library dependency": (
            r"(?:\bthe |`)NAME`? (?:package|crate|gem|library|dependency)\b"
        ),
        "module": r"\b(?:no module named|cannot find module) ['\"]NAME['\"/]",
        "import": r"^[-+ \t]{0,12}(?:from (?=[\w.]+ import )|import (?=[\w.]+(?: as \w+)?$))(\w{2,60})",
        "import require": r"(?:\bimport\b[^\n'\"]{0,200}\bfrom |\brequire[( ])['\"]NAME['\"/]",
    }.items()
]
_VERSION = re.compile(r"(?<=.)[@=<>~\[].*|[.,:)]+$")


def named_in(text: str) -> list[Entity]:
    """In order, without repeats. Only the start of a long text is read."""
    text = text[:_READ_CHARS]
    found = list(_issues_in_links(text)) if "://" in text else []
    if "://" in text or "@" in text:
        text = _URL.sub(" ", text)
    if "#" in text:
        text = _COLOUR.sub(" ", text)
    lowered = text.lower()
    packages = dict.fromkeys(name for name in _packages(lowered) if name not in _NOT_NAMES)
    marked = " ".join([word for word in text.split() if not (word.isalpha() and word.islower())])
    for token in dict.fromkeys(_TOKEN.findall(marked)):
        if not _PLAIN.fullmatch(token) or token.rstrip(".:") in _WHOLE_FILE_NAMES:
            found += (entity for entity in _read(token) if entity.name.lower() not in packages)
    found += (Entity(EntityType.PACKAGE, name) for name in packages)
    found += (Entity(EntityType.ISSUE, f"#{number}") for number in _SPELLED_ISSUE.findall(lowered))
    return list(dict.fromkeys(found))


def readings_of(name: str) -> list[Entity]:
    """What a name given on its own could be: `redis` may be a package, a symbol or a file."""
    plain = name.strip("` ").removesuffix("()")
    spelled = named_in(f"`{plain}`") if len(plain.split()) == 1 else []
    if plain.isdecimal():
        spelled.append(Entity(EntityType.ISSUE, f"#{plain}"))
    types = {entity.type for entity in spelled}
    return spelled + [Entity(other, plain) for other in EntityType if other not in types]


def _issues_in_links(text: str) -> Iterator[Entity]:
    for link in _URL.findall(text):
        if match := _ISSUE_URL.search(link):
            yield Entity(EntityType.ISSUE, match[3] or f"{match[1]}#{match[2]}")


def _packages(lowered: str) -> Iterator[str]:
    for options, argument in _INSTALL.findall(lowered):
        name = _VERSION.sub("", argument)
        if not {"-r", "-e"} & set(options.split()) and re.fullmatch(r"@?[a-z][\w./-]+", name):
            yield name
    for cues, pattern in _PACKAGE_PATTERNS:
        if any(cue in lowered for cue in cues):
            yield from pattern.findall(lowered)


def _read(token: str) -> Iterator[Entity]:
    is_marked = token[0] == "`" == token[-1] or token[-1] == "("
    word = _LINE_NUMBER.sub("", token.strip("`(").rstrip(".:-").replace("\\", "/"))
    if not 1 < len(word) <= _MAX_NAME_CHARS:
        return
    path, _, inside = word.partition("::")
    if issue := _issue(word):
        yield Entity(EntityType.ISSUE, issue)
    elif _HASH.fullmatch(word):
        yield Entity(EntityType.COMMIT, word)
    elif word.lower().endswith(".js") and word[:-3].lower() in _FRAMEWORKS:
        yield Entity(EntityType.PACKAGE, word[:-3].lower())
    elif _is_file(path):
        yield Entity(EntityType.FILE, re.sub(r"^(?:\.{1,3}/)+", "", path))
        if symbol := _symbol(inside, is_marked=True):
            yield Entity(EntityType.SYMBOL, symbol)
    elif symbol := _symbol(word.lstrip("@.:#"), is_marked=is_marked):
        yield Entity(EntityType.SYMBOL, symbol)


def _issue(word: str) -> str | None:
    if match := _NUMBERED_ISSUE.fullmatch(word):
        return f"{match[1] or ''}#{match[2] or match[3]}"
    if match := _KEY_IN_BRANCH.search(word):
        word = match[1]
    match = _KEYED_ISSUE.fullmatch(word)
    return (
        word
        if match and _NOT_TRACKERS.isdisjoint([match[1], word.partition("-")[0].rstrip("0123456789")])
        else None
    )


def _is_file(word: str) -> bool:
    folder, _, name = word.rpartition("/")
    stem, _, extension = name.rpartition(".")
    if not _PATH.fullmatch(word) or folder.partition("/")[0].partition(".")[2].rpartition(".")[2] in _DOMAINS:
        return False
    if name in _WHOLE_FILE_NAMES or name.startswith(".env."):
        return True
    if extension in _EXTENSIONS:
        return bool(stem) and stem not in ("self", "this", "res", "response", "request")
    return bool(folder and stem) and extension.isalpha() and extension.islower() and len(extension) <= 5


def _symbol(word: str, *, is_marked: bool) -> str | None:
    if len(word) < 3 or not _IDENTIFIER.fullmatch(word) or word in _PRODUCTS or word.lower() in _NOT_NAMES:
        return None
    name = _RECEIVER.sub("", _QUALIFIER.sub(".", word))
    if not is_marked and "." in word and name.rpartition(".")[2] in _DOMAINS:
        return None
    return name if is_marked or name != word or _CODE_NAME.search(name) else None
