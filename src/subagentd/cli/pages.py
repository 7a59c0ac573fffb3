"""What `show`, `explain` and `status` print."""

import os

import msgspec

from subagentd.catalog import TITLES
from subagentd.cli import output
from subagentd.cli.output import count, headline, say, text, word
from subagentd.model import Agent, Definition
from subagentd.protocol.messages import Explanation, HostExplanation, Status

_DEFAULTS = Agent(name="", description="")


def _pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs))
    for label, value in pairs.items():
        say(f"{text(label.ljust(width), dim=True)}  " + value.replace("\n", "\n" + " " * (width + 2)))


def _lines(value: str) -> str:
    return "\n".join(text(line.removesuffix("\r").expandtabs(4)) for line in value.split("\n"))


def show_definition(definition: Definition) -> None:
    pairs = {"name": text(definition.name, bold=True), "description": _lines(definition.description.strip())}
    pairs["scope"] = text(definition.scope + (f" ({definition.plugin})" if definition.plugin else ""))
    if definition.path:
        linked = definition.real_path not in (None, definition.path)
        pairs["path"] = output.path(definition.path) + (f" -> {output.path(definition.real_path)}" if linked else "")
    pairs["hosts"] = (
        ", ".join(f"{text(host)} {word(state)}" for host, state in definition.hosts.items()) or "none in use"
    )
    pairs["tools"] = "all" if definition.tools is None else text(", ".join(definition.tools)) or "none"
    for name in Agent.__struct_fields__:
        value = msgspec.to_builtins(getattr(definition, name))
        if name in pairs or value == getattr(_DEFAULTS, name) or value in ([], ()):
            continue
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            value = ", ".join(value)
        pairs[name] = _lines(value if isinstance(value, str) else msgspec.json.encode(value).decode())
    _pairs(pairs)
    if definition.prompt:
        say()
        say(_lines(definition.prompt))


def show_explanation(subject: str, explanation: Explanation, *, is_path: bool) -> None:
    if not is_path:
        nothing = f"finds nothing called {text(subject)}"
    elif os.path.lexists(subject):
        nothing = f"does not read {text(subject)}, which is not an agent file in any folder below"
    else:
        nothing = f"finds no file {text(subject)}"
    for name, host in explanation.hosts.items():
        say(f"{text(TITLES.get(name, name), bold=True)} ({text(name)}): {_verdict(subject, host) or nothing}")
        for candidate in host.candidates:
            definition = candidate.definition
            place = "" if definition.scope == "builtin" else f"  {output.path(definition.path)}"
            say(f"  {word(definition.state.ljust(9))}  {text(definition.name)}  {text(definition.scope)}{place}")
            say(f"{'':13}{text(candidate.reason)}.")
        for diagnostic in (*host.diagnostics, *host.obstacles):
            say(f"  {headline(diagnostic)}")
            for related in diagnostic.related:
                say(f"    see {output.path(related.path)}: {text(related.message)}")
        for at, folder in enumerate(host.searched):
            absent = "" if folder.exists else " (absent)"
            say(text(f"  {'' if at else 'searched':9}  {output.path(folder.path)}{absent}", dim=True))
        say()
    if explanation.suggestions:
        say(text(f"Did you mean {' or '.join(explanation.suggestions)}?"))


def _verdict(subject: str, host: HostExplanation) -> str | None:
    if any(one.code == "host-fails" for one in (*host.diagnostics, *host.obstacles)):
        return "loads no agents at all, because of the errors below"
    if host.candidates:
        winner = host.candidates[0].definition
        return f"loads {output.path(winner.path)}" if winner.path else f"loads its {text(winner.scope)} definition"
    return f"does not load {text(subject)}" if host.diagnostics else None


def show_status(status: Status) -> None:
    watcher, stats = status.watcher, status.stats
    detail = f": {text(watcher.reason)}" if watcher.reason else f" {count(watcher.folders, 'folder')}"
    minutes, seconds = divmod(int(status.uptime_s), 60)
    uptime = f"{minutes // 60}h {minutes % 60}m {seconds}s"
    views = (
        f"{text(view.workspace or '(user level)')} [{text(view.host)}]: {view.effective} effective, "
        f"{view.shadowed} shadowed, {count(view.diagnostics, 'diagnostic')}, {count(view.subscribers, 'subscriber')}"
        for view in status.views
    )
    _pairs(
        {
            "daemon": f"subagentd {text(status.version)}, pid {status.pid}, up {uptime}",
            "socket": text(status.socket or ""),
            "log": text(status.log_file or "standard error"),
            "watcher": word(watcher.state) + detail,
            "work": f"{count(stats.files, 'file')}, {count(stats.parses, 'parse')}, {count(stats.sweeps, 'sweep')}, "
            f"{count(stats.sweep_repairs, 'change')} found only by a sweep",
            "clients": f"{count(stats.connections, 'connection')}, {count(stats.subscriptions, 'subscription')}",
            "views": "\n".join(views) or "none",
        }
    )
