"""What `config.toml` may say. `docs/settings.md` is generated from these descriptions."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from sidecar.client.wrapper import DEFAULT_TOKENS


class _Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class DaemonSettings(_Section, frozen=True):
    idle_exit_seconds: Annotated[
        float, Meta(ge=0, description="Exit after this long with no client and no work. 0 never exits.")
    ] = 1800
    idle_close_seconds: Annotated[
        float, Meta(gt=0, description="Close a project, and free its memory, after this long without use.")
    ] = 600
    transport: Annotated[
        Literal["auto", "loopback"],
        Meta(description="`auto` is a Unix socket, or on Windows `loopback`: TCP on 127.0.0.1 with a token."),
    ] = "auto"


class WebSettings(_Section, frozen=True):
    port: Annotated[
        int,
        Meta(ge=0, le=65535, description="On 127.0.0.1. 0 is any free one. If set, tokens outlast restarts."),
    ] = 0
    always: Annotated[
        bool, Meta(description="Listen without waiting for `sidecar view`, and never exit for being idle.")
    ] = False


class ModelSettings(_Section, frozen=True):
    name: Annotated[
        str,
        Meta(min_length=1, description="`minilm`, `multilingual`, a Hugging Face name or a folder."),
    ] = "minilm"
    download: Annotated[bool, Meta(description="Download the model if it is not on this machine.")] = True
    enabled: Annotated[
        bool, Meta(description="Off, no model is loaded, and recall and extraction go by words alone.")
    ] = True


class CaptureSettings(_Section, frozen=True):
    agents: Annotated[bool, Meta(description="Learn from agents' hooks and from `sidecar run`.")] = True
    threshold: Annotated[
        float, Meta(ge=0, le=1, description="The least confidence at which something you said is kept.")
    ] = 0.5
    editor: Annotated[bool, Meta(description="Learn from saves and diagnostics.")] = True
    warnings: Annotated[bool, Meta(description="Follow warnings as well as errors.")] = False
    commits: Annotated[bool, Meta(description="Learn from commits.")] = True
    history_commits: Annotated[
        int, Meta(ge=0, description="How many commits to load on first sight of a repository.")
    ] = 2000
    exclude: Annotated[
        tuple[str, ...],
        Meta(description="Globs for files never to capture, matched against the path and each name in it."),
    ] = ()
    exclude_projects: Annotated[
        tuple[str, ...], Meta(description="Folders in which nothing is captured. `sidecar exclude` adds one.")
    ] = ()
    keep_events_days: Annotated[
        float, Meta(gt=0, le=36500, description="How long saves, diagnostics and agents' steps are kept.")
    ] = 14

    def expiry(self, now: datetime) -> datetime:
        """Events from before it are not kept."""
        return now - timedelta(days=self.keep_events_days)


class EditorSettings(_Section, frozen=True):
    hints: Annotated[bool, Meta(description="Mark an error that was fixed before.")] = True
    hover: Annotated[bool, Meta(description="Show a symbol's memories on hover.")] = True
    code_lens: Annotated[bool, Meta(description="Count a file's memories above its first line.")] = True
    symbols: Annotated[bool, Meta(description="List memories in workspace symbol search.")] = True
    remember: Annotated[bool, Meta(description="Offer *Remember this* on a selection.")] = True


class RecallSettings(_Section, frozen=True):
    budget_tokens: Annotated[
        int, Meta(ge=100, description="The size of a brief when the caller names none. At least 100.")
    ] = DEFAULT_TOKENS
    hits_per_prompt: Annotated[
        int, Meta(ge=0, le=20, description="The most memories given with a prompt or for a file.")
    ] = 3


class CurateSettings(_Section, frozen=True):
    automatic: Annotated[
        bool, Meta(description="Consolidate in idle time. Off, only `sidecar consolidate` does.")
    ] = True
    fade: Annotated[bool, Meta(description="Archive memories that have faded.")] = True


class BackupSettings(_Section, frozen=True):
    automatic: Annotated[bool, Meta(description="Back up each store once a day, if it has changed.")] = True
    keep: Annotated[
        int, Meta(ge=1, le=1000, description="How many of a store's backups to keep, for each occasion.")
    ] = 3


class GuardSettings(_Section, frozen=True):
    mode: Annotated[
        Literal["refuse", "warn", "off"],
        Meta(description="For a command that breaks a rule: `refuse` it once, `warn`, or `off`."),
    ] = "refuse"


class SyncSettings(_Section, frozen=True):
    interval_seconds: Annotated[
        float, Meta(ge=0, description="How often to look for others' changes. At 0, only `sync now` syncs.")
    ] = 60


class LlmSettings(_Section, frozen=True):
    provider: Annotated[
        Literal["none", "openai", "anthropic"],
        Meta(description="Extract with a language model. `openai` is any endpoint that speaks its API."),
    ] = "none"
    url: Annotated[
        str, Meta(description="The API's base, such as `http://localhost:11434/v1`. `anthropic` needs none.")
    ] = ""
    model: Annotated[str, Meta(description="The model's name at that endpoint.")] = ""
    key_file: Annotated[
        str, Meta(description="The full path of a file that holds the API key, if one is needed.")
    ] = ""
    key: Annotated[str, Meta(description="The key itself, if there is no `key_file`.")] = ""
    daily_tokens: Annotated[
        int, Meta(ge=0, description="The most tokens, sent and received, in one day by UTC.")
    ] = 100_000
    timeout_seconds: Annotated[
        float, Meta(gt=0, le=600, description="How long to wait for the whole of a reply.")
    ] = 20


class Settings(_Section, frozen=True):
    daemon: DaemonSettings = field(default_factory=DaemonSettings)
    web: WebSettings = field(default_factory=WebSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    editor: EditorSettings = field(default_factory=EditorSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    curate: CurateSettings = field(default_factory=CurateSettings)
    backup: BackupSettings = field(default_factory=BackupSettings)
    guard: GuardSettings = field(default_factory=GuardSettings)
    sync: SyncSettings = field(default_factory=SyncSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
