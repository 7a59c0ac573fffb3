"""`watch`, `connect` and `lsp`: the commands that start a daemon when none runs."""

import os
import socket as sockets
import sys
import time
from contextlib import suppress

import click
import msgspec

from subagentd.cli import output
from subagentd.cli.options import socket_option, view_options
from subagentd.cli.output import count, say, say_json, text, word
from subagentd.client.blocking import Client
from subagentd.client.calls import View
from subagentd.client.session import dial, lost
from subagentd.protocol.events import DefinitionEvent, Event

_CHUNK = 1 << 16


@click.command()
@view_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON event per line.")
def watch(view: View, socket: str | None, as_json: bool) -> None:
    """Print each change as it happens, until interrupted."""
    with suppress(KeyboardInterrupt), Client(socket, start=True).mirror(**view) as mirror:
        problems = output.tally(mirror.diagnostics) or "no problems"
        say(
            f"Watching {count(len(mirror.effective), 'agent')}, {len(mirror.shadowed):,} shadowed; {problems}.",
            err=True,
        )
        was_connected = True
        while True:
            events = mirror.wait(1)
            if mirror.connected != was_connected:
                say("Connected again." if mirror.connected else "The daemon is gone; trying again.", err=True)
            was_connected = mirror.connected
            for event in events:
                if as_json:
                    _print_as_json(event, mirror.revision)
                else:
                    _print_as_text(event)


def _print_as_json(event: Event, revision: int) -> None:
    plain = msgspec.to_builtins(event)
    plain.get("definition", {}).pop("prompt", None)
    say_json(msgspec.json.encode(plain | {"revision": revision}))


def _print_as_text(event: Event) -> None:
    now = text(time.strftime("%H:%M:%S"), dim=True)
    if isinstance(event, DefinitionEvent):
        agent = event.definition
        fields = ", ".join(name for name in event.fields if name not in ("digest", "state", "shadowed_by"))
        place = f"{text(agent.scope)} {output.path(agent.path)}" if agent.path else text(agent.scope)
        say(
            f"{now} {word(event.type.ljust(8))} {text(agent.name, bold=True)}  {place}"
            + (fields and f"  ({text(fields)})")
        )
    elif event.diagnostics:
        for diagnostic in event.diagnostics:
            say(f"{now} {output.headline(diagnostic)}")
    else:
        say(f"{now} cleared  {output.path(event.path)}")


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
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # editors add it unasked
def lsp(socket: str | None) -> None:
    """Run a language server for agent files, on standard input and output."""
    from subagentd.lsp.server import serve

    serve(socket)


COMMANDS = (watch, connect, lsp)
