"""Every visitor's workspaces, in the server's memory only, within limits of time, number and size."""

from __future__ import annotations

import os
import re
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the server answers before the library is loaded
    from mlr_app.state.workspace import Workspace

COOKIE = "mlr_browser"
MOST_EMPTY_WORKSPACES = 1000


def is_browser_id(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value) is not None


class Address(NamedTuple):
    """Where a tab's workspace is kept in the store."""

    browser: str
    """The secret in the cookie."""
    tab: str
    """The id in the URL, worth nothing without the cookie."""


class OtherTab(NamedTuple):
    """Another tab of the same browser, whose data the server holds."""

    tab: str
    name: str
    """The name of its file, or '' if it holds only a file that could not be read."""
    is_open: bool


@dataclass
class _Entry:
    workspace: Workspace
    session: str
    """The one connection that may change it."""
    last_used: float


@dataclass
class Store:
    """The workspaces of all tabs, by address. Past its limits, those unused for longest are dropped."""

    idle_seconds: float = 3600 * float(os.environ.get("MLR_IDLE_HOURS", "12"))
    most_bytes: float = 2**20 * float(os.environ.get("MLR_MEMORY_MB", "8192"))
    most_workspaces: int = int(os.environ.get("MLR_WORKSPACES", "200"))
    clock: Callable[[], float] = time.monotonic
    on_released: Callable[[str], object] = field(default=lambda session: None)
    """Called with the connection whose workspace was emptied or taken over, since Streamlit holds what it drew."""
    _entries: dict[Address, _Entry] = field(default_factory=dict)
    _offers: dict[str, Workspace] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def get(self, address: Address) -> Workspace | None:
        entry = self._entries.get(address)
        return entry.workspace if entry else None

    def with_token(self, token: str) -> Workspace | None:
        """Return the workspace whose page holds this secret, or None."""
        with self._lock:
            for entry in self._entries.values():
                if secrets.compare_digest(entry.workspace.token.encode(), token.encode()):
                    return entry.workspace
        return None

    def open(
        self, address: Address, session: str, is_connected: Callable[[str], bool], offer: str | None = None
    ) -> tuple[Address, Workspace]:
        """The workspace for a connection, and the address that it now has.

        A refreshed tab takes its workspace over. A duplicated tab, whose original is still connected, gets a copy.
        """
        from mlr_app.state.workspace import Workspace

        with self._lock:
            entry = self._entries.get(address)
            if entry is None:
                workspace = self._offers.pop(offer or "", None) or Workspace()
            elif entry.session != session and is_connected(entry.session):
                workspace = entry.workspace.fork()
            else:
                workspace = entry.workspace
                if entry.session != session:
                    self.on_released(entry.session)
            if entry is None or workspace is not entry.workspace:
                address = Address(address.browser, secrets.token_hex(4))
            self._entries[address] = _Entry(workspace, session, self.clock())
            self._make_room(address)
        return address, workspace

    def other_tabs(self, this_tab: Address, is_connected: Callable[[str], bool]) -> list[OtherTab]:
        """Return the other tabs of the same browser that hold data."""
        tabs = []
        with self._lock:
            for address, entry in self._entries.items():
                if address.browser == this_tab.browser and address != this_tab and not entry.workspace.is_empty:
                    file = entry.workspace.file
                    tabs.append(OtherTab(address.tab, file.name if file else "", is_connected(entry.session)))
        return tabs

    def offer(self, workspace: Workspace) -> str:
        """A token that hands the workspace to the first browser that presents it, and to no other."""
        token = secrets.token_urlsafe(24)
        self._offers[token] = workspace
        return token

    def forget(self, browser: str) -> None:
        """Empty every tab of one browser."""
        with self._lock:
            for address, entry in self._entries.items():
                if address.browser == browser:
                    self._empty(entry)

    def sweep(self) -> None:
        """Drop the workspaces that have been idle for too long."""
        with self._lock:
            oldest = self.clock() - self.idle_seconds
            for address in [address for address, entry in self._entries.items() if entry.last_used < oldest]:
                self._empty(self._entries.pop(address))

    def _make_room(self, in_use: Address) -> None:
        """Drop the workspaces unused for longest, until the rest are within the limits.

        Empty ones are counted separately, so that mere visits push out nobody's work.
        """
        others = sorted(self._entries.keys() - {in_use}, key=lambda address: self._entries[address].last_used)
        filled = [address for address in others if not self._entries[address].workspace.is_empty]
        empty = [address for address in others if self._entries[address].workspace.is_empty]
        for address in empty[:-MOST_EMPTY_WORKSPACES]:
            del self._entries[address]
        most_others = self.most_workspaces if self._entries[in_use].workspace.is_empty else self.most_workspaces - 1
        while filled and (len(filled) > most_others or self._bytes_held() > self.most_bytes):
            oldest = filled.pop(0)
            self._empty(self._entries.pop(oldest))

    def _empty(self, entry: _Entry) -> None:
        if not entry.workspace.is_empty:
            entry.workspace.clear()
            re.purge()  # its cache holds patterns made of the names of columns and levels
            self.on_released(entry.session)

    def _bytes_held(self) -> int:
        """Return the bytes of all files and tables, counting once what duplicated tabs share."""
        sizes: dict[int, int] = {}
        for entry in self._entries.values():
            sizes |= entry.workspace.sizes()
        return sum(sizes.values())


STORE = Store()
