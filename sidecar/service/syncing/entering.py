"""Making a space, or checking an invite to one, before anything is stored. Every call blocks."""

import getpass
import socket
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.drafts import checked_author
from sidecar.capture.git import git
from sidecar.capture.identity import observe
from sidecar.model.errors import GitError, InvalidInput, RemoteError
from sidecar.model.ids import new_change_id
from sidecar.model.sync import Access, Init, Join
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.invites import Space, new_space, read_invite
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.remotes import DRAFT, Remote, folder_of, is_bucket, mount_of

_ROOT_CHARS = 12
_OBJECTS_TRIED = 5

Present = Callable[[bool], Membership | None]
"""The project's membership of a team space, or of a personal one."""
Opener = Callable[[Membership], Remote]


def found(checkout: Checkout, request: Init, present: Present, connect: Opener) -> Membership:
    """Asked again, it keeps the space and takes the new credentials and name."""
    earlier = present(request.team)
    if earlier and earlier.space.url.rstrip("/") != request.url.rstrip("/"):
        raise _is_taken(earlier.space)
    seen = observe(checkout, None)
    space = earlier.space if earlier else new_space(request.url, is_team=request.team)
    space = replace(space, root=(seen.root or "")[:_ROOT_CHARS], repository=seen.remote or "")
    membership = _membership(space, request, earlier, checkout)
    if not is_bucket(space.url):
        try:
            folder_of(space.url).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RemoteError(f"cannot make {error.filename}: {error.strerror}") from None
    remote, probe = connect(membership), f"{new_change_id()}{DRAFT}"
    remote.list()
    remote.put(probe, b"")
    remote.delete([probe])
    return membership


def join(checkout: Checkout, request: Join, present: Present, connect: Opener) -> Membership:
    space = read_invite(request.invite)
    earlier = present(space.is_team)
    if earlier and earlier.space.id != space.id:
        raise _is_taken(earlier.space)
    if not (request.force or earlier):
        _check_repository(space, checkout)
    space = replace(earlier.space, key=space.key) if earlier else space
    membership = _membership(replace(space, url=request.url or space.url), request, earlier, checkout)
    _check_key(membership.space, connect(membership))
    return membership


def _membership(
    space: Space, request: Init | Join, earlier: Membership | None, checkout: Checkout
) -> Membership:
    access = request.access if is_bucket(space.url) else Access(mount=mount_of(folder_of(space.url)))
    space = replace(space, endpoint=access.endpoint or space.endpoint, region=access.region or space.region)
    name = checked_author(request.name) or (earlier.name if earlier else _usual_name(space, checkout))
    return Membership(
        space=space, name=name, access=replace(access, endpoint=space.endpoint, region=space.region)
    )


def _usual_name(space: Space, checkout: Checkout) -> str:
    name = ""
    if space.is_team:
        with suppress(GitError):
            name = git(checkout.root, "config", "user.name").decode(errors="replace")
        with suppress(OSError, KeyError, ImportError):
            name = checked_author(name) or getpass.getuser()
    return checked_author(name or socket.gethostname().partition(".")[0]) or "unnamed"


def _is_taken(space: Space) -> InvalidInput:
    return InvalidInput(
        f"this project is already in a {space.kind} space, at {space.url}; "
        f"`sidecar sync leave --{space.kind}` first"
    )


def _check_repository(space: Space, checkout: Checkout) -> None:
    """Either hint will do: a fork has another remote, and a shallow clone another first commit."""
    seen = observe(checkout, None)
    is_same = (space.root and (seen.root or "").startswith(space.root)) or seen.remote == space.repository
    if (space.root or space.repository or seen.root or seen.remote) and not is_same:
        first = f"the repository whose first commit is {space.root}"
        which = space.repository or (first if space.root else "a folder with no commit or remote")
        raise InvalidInput(
            f"this invite is for {which}, and {checkout.root} does not look like that. "
            "Join from the same project, or add --force if this is it"
        )


def _check_key(space: Space, remote: Remote) -> None:
    listing = remote.list()
    names = sorted(filter(bundles.read_name, listing), key=lambda name: listing[name].bytes)
    why = ""
    for name in names[:_OBJECTS_TRIED]:
        try:
            if listing[name].bytes <= bundles.MAX_BYTES and (encrypted := remote.get(name)) is not None:
                bundles.decrypt(space, name, encrypted)
                return
        except bundles.Unreadable as error:
            why = f"the object {name} {error}"
    raise RemoteError(
        f"the invite's key opens nothing at {space.url}: {why}"
        if why
        else f"this space is not at {space.url}. Wait for it to be copied there, or give its place with --url"
    )
