"""`sidecar completion`, and what the shell is offered. None of it asks the daemon."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem, get_completion_class

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    Save it where your shell loads it from. Bash must be 4.4 or later. In zsh, `source` it after `compinit`.

    \b
    sidecar completion bash >> ~/.bashrc
    sidecar completion zsh > ~/.sidecar-completion.zsh
    sidecar completion fish > ~/.config/fish/completions/sidecar.fish
    """
    script = get_completion_class(shell)
    assert script is not None
    # As bytes, or Windows would end its lines in a way that no shell reads.
    click.echo(script(context.find_root().command, {}, "sidecar", "_SIDECAR_COMPLETE").source().encode())


def paths(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


def folders(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="dir")]


def among(words: Iterable[str]) -> Completer:
    """For a value that the daemon checks, and so has no `click.Choice`."""
    return lambda context, parameter, start: starting(start, words)


def starting(start: str, words: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(str(word)) for word in words if word.startswith(start.lower())]
