"""The command that shows what is linked to what."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import click

from sidecar.cli import completion, output
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import call
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.graph import Graph, Link, LinkType, Node
from sidecar.model.memory import State
from sidecar.model.text import plural, shorten, valid_unicode
from sidecar.model.times import age, utc_now

_NAME_WIDTH = 200
# Each link as its source and its target see it, in the order that they are printed.
_HEADINGS = {
    LinkType.CHANGES_WITH: ("Changes with", "Changes with"),
    LinkType.SUPERSEDES: ("Supersedes", "Superseded by"),
    LinkType.FIXES: ("Fixes", "Fixed by"),
    LinkType.MENTIONS: ("Mentions", "Mentioned by"),
}


@click.command()
@click.argument("name", shell_complete=completion.paths)
@click.option(
    "--limit", type=int, metavar="N", help=f"How many memories, up to {requests.MAX_HITS}. By default, 20."
)
@project_option
@json_option
def graph(name: str, as_json: bool, **arguments: Any) -> None:
    """Show what is linked to a file, symbol, issue or memory.

    NAME may also be a package, or seven digits or more of a commit's hash.

    \b
    sidecar graph src/order.ts
    sidecar graph '#123' --json
    """
    given = valid_unicode(os.path.abspath(name) if os.path.isfile(name) else name)
    found = call("graph", decode(arguments | {"name": given}, requests.Graph), Graph)
    if as_json:
        output.print_json(found)
    elif not found.centres:
        output.say("No memory mentions that.")
    else:
        nodes = {node.id: node for node in found.nodes}
        for position, centre in enumerate(found.centres):
            if position:
                output.say()
            _print_node(nodes[centre], 0)
            _print_links(centre, found.links, nodes)
        if found.omitted:
            output.notices([f"{plural(found.omitted, 'more memory')} left out; --limit shows more."])
    output.notices(found.notices)


def _print_links(centre: str, links: Sequence[Link], nodes: Mapping[str, Node]) -> None:
    for link_type, (outward, inward) in _HEADINGS.items():
        typed = [link for link in links if link.type is link_type]
        for heading, ends in (
            (outward, [(link.target, link.count) for link in typed if link.source == centre]),
            (inward, [(link.source, link.count) for link in typed if link.target == centre]),
        ):
            if ends:
                output.say((heading, "bold"))
            for end, count in ends:
                _print_node(
                    nodes[end], 2, plural(count, "commit") if link_type is LinkType.CHANGES_WITH else ""
                )
                if nodes[centre].type != "memory" and link_type is not LinkType.CHANGES_WITH:
                    _print_beyond(
                        [link for link in links if link.source == end and link.target != centre], nodes
                    )


def _print_beyond(links: Sequence[Link], nodes: Mapping[str, Node]) -> None:
    parts = [
        f"{link_type} {', '.join(names)}"
        for link_type in _HEADINGS
        if (names := [nodes[link.target].name for link in links if link.type is link_type])
    ]
    if parts:
        output.say("    ", (shorten("; ".join(parts), _NAME_WIDTH), "dim"))


def _print_node(node: Node, indent: int, remark: str = "") -> None:
    details = [node.kind or node.type, remark, age(node.time, utc_now()) if node.time else ""]
    output.line(
        " " * indent,
        (shorten(node.name, _NAME_WIDTH), "cyan"),
        (f"  {' · '.join(filter(None, details))}", "dim"),
        (f"  ({node.state})" if node.state not in (None, State.ACTIVE) else "", "yellow"),
        (f"  (pack {node.pack})" if node.pack else "", "yellow"),
        f"  {node.title}" if node.title else "",
    )
