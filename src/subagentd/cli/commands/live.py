"""`watch`, `connect` and `lsp`: the commands that start a daemon when none runs."""

import os
import socket as sockets
import sys
import time
from contextlib import suppress

import click
import msgspec

from subagentd.cli.commands.options import socket_option, view_options
from subagentd.cli.terminal.output import say, say_json
from subagentd.client.blocking import Client, Mirror
from subagentd.client.calls import View
from subagentd.client.session import dial, lost
from subagentd.protocol.events import Event

_CHUNK = 1 << 16
_LARGE_BURST = 10
_SMALL_BURST_GAP, _LARGE_BURST_GAP, _LONGEST_BURST = 0.25, 1.0, 5.0


@click.command()
@view_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON event per line.")
@click.option("-v", "--verbose", is_flag=True, help="Show notes too, and never sum up a large change.")
def watch(view: View, socket: str | None, as_json: bool, verbose: bool) -> None:
    """Print each change as it happens, until interrupted."""
    from subagentd.cli.render import changes

    with suppress(KeyboardInterrupt), Client(socket, start=True).mirror(**view) as mirror:
        printer = changes.ChangePrinter(mirror, verbose=verbose)
        printer.show_start()
        was_connected = True
        while True:
            events = mirror.wait(1)
            if mirror.connected != was_connected:
                say("Connected again." if mirror.connected else "The daemon is gone; trying again.", err=True)
            was_connected = mirror.connected
            if as_json:
                for event in events:
                    _print_as_json(event, mirror.revision)
            elif events:
                printer.show(_whole_burst(mirror, events))


def _whole_burst(mirror: Mirror, first: list[Event]) -> list[Event]:
    """A branch switch arrives as several notifications. Only a large change is worth a longer wait for its end."""
    events = list(first)
    deadline = time.monotonic() + _LONGEST_BURST
    while time.monotonic() < deadline:
        if not (more := mirror.wait(_LARGE_BURST_GAP if len(events) > _LARGE_BURST else _SMALL_BURST_GAP)):
            break
        events += more
    return events


def _print_as_json(event: Event, revision: int) -> None:
    plain = msgspec.to_builtins(event)
    for definition in plain.get("definitions") or [plain.get("definition", {})]:
        definition.pop("prompt", None)
    say_json(msgspec.json.encode(plain | {"revision": revision}))


@click.command()
@socket_option
def connect(socket: str | None) -> None:
    """Join standard input and output to the socket.

    When the input ends, the outstanding replies are still delivered.
    """
    import threading

    with Client(socket, start=True) as client:
        client.status()  # says so if the daemon is of another version
    with suppress(KeyboardInterrupt), dial(client.socket_path, start=True) as connection:
        connection.settimeout(None)
        input_ended = threading.Event()

        def forward_input() -> None:
            with suppress(OSError):
                while chunk := os.read(0, _CHUNK):
                    connection.sendall(chunk)
                input_ended.set()
                connection.shutdown(sockets.SHUT_WR)

        threading.Thread(target=forward_input, daemon=True).start()
        last = b""
        with suppress(ConnectionResetError):
            while chunk := connection.recv(_CHUNK):
                last = (last + chunk)[-200:]
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
        if not input_ended.is_set() and b'"method":"closing"' not in last:
            raise lost()


@click.command()
@socket_option
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors always add it
def lsp(socket: str | None) -> None:
    """Run a language server for agent files, on standard input and output."""
    from subagentd.lsp.server import serve

    serve(socket)
