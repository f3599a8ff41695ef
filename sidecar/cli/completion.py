"""`sidecar completion`, and what the shell is offered. None of it asks the daemon."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem, get_completion_class

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]

_NEEDS = {
    "bash": "New shells load it, if they have the bash-completion package.",
    "zsh": "New shells load it, if ~/.zshrc has `fpath+=~/.zfunc` before `compinit`.",
    "fish": "New shells load it.",
}


@click.command()
@click.argument("shell", type=click.Choice(list(_NEEDS), case_sensitive=False))
@click.option("--save", is_flag=True, help="Put it where the shell finds it, until `uninstall`.")
@click.pass_context
def completion(context: click.Context, shell: str, save: bool) -> None:
    """Print or save the script that completes commands in a shell.

    Bash must be 4.4 or later.

    \b
    sidecar completion bash --save
    sidecar completion fish
    """
    from sidecar.client.home import Home
    from sidecar.connect import completions
    from sidecar.connect.originals import Originals

    completer = get_completion_class(shell)
    assert completer is not None
    source = completer(context.find_root().command, {}, "sidecar", "_SIDECAR_COMPLETE").source()
    # As bytes, or Windows would end its lines in a way that no shell reads.
    script = f"{source.rstrip()}\n".encode() + completions.MARK
    if save:
        path = completions.save(shell, script, Originals(Home.from_environment()))
        click.echo(f"Saved {path}. {_NEEDS[shell]}")
    else:
        click.echo(script, nl=False)


def paths(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


def folders(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="dir")]


def among(words: Iterable[str]) -> Completer:
    """For a value that the daemon checks, and so has no `click.Choice`."""
    return lambda context, parameter, start: starting(start, words)


def starting(start: str, words: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(str(word)) for word in words if word.startswith(start.lower())]
