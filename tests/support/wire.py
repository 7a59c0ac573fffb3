"""A client written from docs/protocol.md alone."""

import json
import socket
import time

from tests.support.scratch import PATIENCE


class Wire:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.traffic = None
        """Set it to a list, to have every message recorded."""
        self.notifications = []
        self._buffer = bytearray()
        try:
            self.socket.connect(str(path))
        except OSError:
            self.close()
            raise

    def close(self):
        self.socket.close()

    def read_line(self, timeout=PATIENCE):
        self.socket.settimeout(max(timeout, 0.0001))
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if not (chunk := self.socket.recv(1 << 18)):
                raise EOFError
            self._buffer += chunk
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return line

    def read(self, timeout=PATIENCE):
        return self._recorded(json.loads(self.read_line(timeout)))

    def send(self, method, **params):
        request = self._recorded({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        self.socket.settimeout(PATIENCE)
        self.socket.sendall(json.dumps(request, default=str).encode() + b"\n")

    def reply(self, method, **params):
        self.send(method, **params)
        while "method" in (message := self.read()):
            self.notifications.append(message)
        return message

    def call(self, method, **params):
        message = self.reply(method, **params)
        assert "result" in message, message
        return message["result"]

    def _recorded(self, message):
        if self.traffic is not None:
            self.traffic.append(message)
        return message


def contents(listing):
    """A listing in the form in which a `Copy` keeps it."""
    by_path = {"diagnostics": {}, "unloaded": {}}
    for key, groups in by_path.items():
        for one in listing[key]:
            groups.setdefault(one["path"], []).append(one)
    return {one["id"]: one for one in listing["effective"] + listing["shadowed"]}, *by_path.values()


class Copy:
    """A view, kept from its snapshot and events alone. Each event must fit the state that it meets."""

    def __init__(self, listing):
        self.revision = listing["revision"]
        self.definitions, self.diagnostics, self.unloaded = contents(listing)

    def equals(self, listing):
        return (self.definitions, self.diagnostics, self.unloaded) == contents(listing)

    def apply(self, revision, events):
        assert revision > self.revision
        self.revision = revision
        ids = [event["definition"]["id"] for event in events if "definition" in event]
        assert len(ids) == len(set(ids))
        for event in events:
            if "path" in event:
                groups, items = getattr(self, event["type"]), event.get("diagnostics", event.get("definitions"))
                assert items != groups.pop(event["path"], [])
                groups |= {event["path"]: items} if items else {}
                continue
            definition = event["definition"]
            assert (self.definitions.pop(definition["id"], None) is None) == (event["type"] == "added")
            self.definitions |= {} if event["type"] == "removed" else {definition["id"]: definition}

    @property
    def effective(self):
        winners = (
            one for one in self.definitions.values() if one["state"] == "effective" and one["scope"] != "builtin"
        )
        return {one["name"]: one["description"] for one in winners}

    def codes(self, path):
        return {diagnostic["code"] for diagnostic in self.diagnostics.get(str(path), ())}


class Follower(Copy):
    def __init__(self, wire, **view):
        self.wire = wire
        self.events = []
        self.notifications = []
        super().__init__(wire.call("subscribe", **view))

    def step(self, timeout):
        try:
            message = self.wire.notifications.pop(0) if self.wire.notifications else self.wire.read(timeout)
        except TimeoutError:
            return False
        if message["method"] == "changed":
            self.apply(message["params"]["revision"], message["params"]["events"])
            self.events += message["params"]["events"]
            self.notifications.append(message["params"]["events"])
        return True

    def until(self, condition, timeout=PATIENCE):
        deadline = time.monotonic() + timeout
        while not condition():
            left = deadline - time.monotonic()
            assert left > 0, f"stale after {timeout} s: {str(self.effective)[:300]}"
            self.step(left)

    def reaches(self, **effective):
        self.until(lambda: self.effective == effective)

    def take_kinds(self):
        """The type and description of each definition event since the last call."""
        events, self.events = self.events, []
        return sorted((event["type"], event["definition"]["description"]) for event in events if "definition" in event)
