"""The programs that a rule can name with no quotes, and which of them stand in for one another."""

from msgspec import Struct


class Trade(Struct, frozen=True):
    programs: list[str]
    purposes: list[str]
    """Words for all that these programs are for. "Not pip for dependencies" leaves pip no other use."""
    is_exclusive: bool = False
    """Whether "only this one" rules the others out."""


_PACKAGES = "package packages dependency dependencies deps install installs installing add adding manage"
_PACKAGES += " managing management manager commands"


def _trade(programs: str, purposes: str, *, is_exclusive: bool = False) -> Trade:
    return Trade(programs.split(), purposes.split(), is_exclusive)


_TRADES = [
    _trade("npm pnpm yarn bun", f"{_PACKAGES} node js javascript", is_exclusive=True),
    _trade("pip uv poetry pipenv pdm", f"{_PACKAGES} python environments", is_exclusive=True),
    _trade("conda mamba micromamba", f"{_PACKAGES} python environments"),
    _trade("jest vitest mocha pytest unittest nose", "test tests testing run running runner"),
    _trade(
        "black ruff isort flake8 pylint autopep8 yapf prettier eslint tslint biome",
        "format formatting formatter lint linting linter code python",
    ),
    _trade("mypy pyright", "type types check checks checking checker"),
    _trade("grep rg ag ack find fd", "search searching searches find finding code files"),
    _trade("docker podman nerdctl", "container containers run running"),
    _trade("terraform tofu pulumi", "infra infrastructure"),
]

KNOWN = frozenset(
    """npx pnpx bunx uvx pip3 pipx virtualenv pyenv nvm tox nox twine tsc ts-node tsx webpack vite turbo nx
    git gh svn hg docker-compose kubectl helm kustomize terragrunt ansible-playbook aws gcloud gsutil az cdk
    vercel netlify heroku flyctl wrangler firebase supabase prisma drizzle-kit alembic flyway psql dropdb
    cargo rustup gofmt mvn gradle gradlew cmake bazel dotnet composer rake brew apt apt-get yum dnf pacman
    sudo rm rmdir chmod chown dd mkfs pkill killall systemctl curl wget ssh scp rsync sed awk vim nano
    python2 python3 ripgrep trash mise asdf""".split()  # noqa: SIM905
).union(*(trade.programs for trade in _TRADES)) - {"find", "black", "nose"}
# These are also plain words, so they need a verb before them or a command beside them.
WORDS = frozenset({"make", "just", "find", "black", "nose", "cat", "kill", "cd", "bundle", "gem", "reboot"})
# These are also what code is written in, so they need to be run, or to be given arguments.
LANGUAGES = frozenset({"python", "node", "deno", "go", "ruby", "php", "perl", "java", "bash", "sh", "rails"})
RUNNERS = frozenset({"uv", "uvx", "poetry", "pipenv", "pdm", "npx", "bunx", "pnpm", "yarn", "bundle"})


def trade_of(program: str) -> Trade:
    return next((trade for trade in _TRADES if program in trade.programs), Trade([program], []))
