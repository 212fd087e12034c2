"""Tell the team, through Apprise. Only the command does, so no notebook or program ever sends."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from ledgerlib.core.config_file import notify_addresses, read_toml
from ledgerlib.core.errors import InputError

_UNSENT = ".unsent"


def tell(config: str, message: str | None, archive: str | None = None) -> Iterator[str]:
    """Send what earlier runs could not, then any `message`. Gives what went wrong, in words.

    A message waits in the `archive`, which a CI job keeps, or with none beside the config.
    """
    addresses = notify_addresses(read_toml(Path(config)))
    outboxes = [Path(archive).expanduser() / _UNSENT] if archive else []
    outboxes.append(Path(config).with_name(f".{Path(config).name}{_UNSENT}"))
    # An address is known by its place in the list, which is no secret and outlives a correction.
    for place, address in enumerate(addresses, 1):
        waiting: dict[Path, str] = {}
        try:
            waiting = _waiting(outboxes, place)
            if message:
                digest = sha256(message.encode(errors="replace")).hexdigest()[:16]
                waiting[path := outboxes[0] / f"{place}-{digest}.md"] = message
                _keep(path, message)
            _send(address, waiting)
        except (InputError, OSError) as error:
            kept = all(path.is_file() for path in waiting)
            fate = "The next run will send it." if kept else f"It cannot be kept in {outboxes[0]}."
            problem = f"No message can reach [notify] address {place}: {error}"
            yield f"{problem} {fate}" if waiting else problem


def _waiting(outboxes: Sequence[Path], place: int) -> dict[Path, str]:
    """Oldest first, each saying when it was meant to arrive."""
    paths = [path for outbox in outboxes for path in outbox.glob(f"{place}-*.md")]
    dated = sorted((datetime.fromtimestamp(path.stat().st_mtime, UTC), path) for path in paths)
    return {
        path: f"Delayed from {time:%Y-%m-%d %H:%M} UTC.\n\n{path.read_text('utf-8', 'replace')}"
        for time, path in dated
    }


def _keep(path: Path, message: str) -> None:
    """Before it is sent, in case the run is killed. One that cannot be kept is still sent."""
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.write_text(message, "utf-8", "replace")


def _send(address: str, messages: dict[Path, str]) -> None:
    service = _service(address)  # on a quiet night too, so that a bad address shows in good time
    for path, message in messages.items():
        if not service.notify(message, title="ledgerlib", body_format="markdown"):
            # Apprise's own account may quote the address.
            raise InputError("the service refused it, or did not answer.")
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()


def _service(address: str) -> Any:
    try:
        from apprise import Apprise
    except ImportError:
        raise InputError('it needs the notify extra: pip install ".[notify]" in a clone.') from None
    if address.startswith("env:") and not (address := os.environ.get(address[4:], "").strip()):
        raise InputError("its environment variable is not set.")
    service = Apprise()
    if not service.add(address):
        raise InputError("it is not an Apprise address.")
    return service
