"""The `sidecar` command."""

import sys

from sidecar.client.surroundings import settle_in


def main() -> None:
    settle_in(passes_arguments_on=sys.argv[1:2] in (["hook"], ["run"], ["tap"]))

    # These are started all day, so they skip the command-line framework.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["--help"], ["-h"]):
        sys.dont_write_bytecode = False  # Compiling them each time would double a hook's cost.
        from sidecar.client.hooks.main import hook

        hook(sys.argv[2:])

    if sys.argv[1:3] == ["run", "--"] and sys.argv[3:]:
        from sidecar.client.run import run

        run(sys.argv[3:])

    if sys.argv[1:3] == ["tap", "--"] and sys.argv[3:]:
        from sidecar.client.tap import tap

        tap(sys.argv[3:])

    # Many editors add `--stdio` to whatever language server they launch.
    arguments = [argument for argument in sys.argv[1:] if argument != "--stdio"]
    if arguments in (["mcp"], ["lsp"]):
        from sidecar.client.forwarder import forward

        forward(arguments[0])

    import gc

    # Imports make many objects and little garbage, and what is left at the exit needs no collecting.
    gc.set_threshold(100_000)

    from sidecar.cli.app import app

    try:
        app(prog_name="sidecar")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
