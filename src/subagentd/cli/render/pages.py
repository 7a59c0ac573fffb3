"""What `show`, `hosts` and `status` print."""

from collections.abc import Collection

import msgspec

from subagentd.catalog import CATALOG, TITLES
from subagentd.cli.render import host_words
from subagentd.cli.terminal import layout, masking, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import Agent, Definition, describe_access
from subagentd.protocol.messages import Status

_DEFAULTS = Agent(name="", description="")
_EVIDENCE = {"run": "running it", "source": "its source", "docs": "documentation only"}


def _pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs))
    for label, value in pairs.items():
        for at, line in enumerate(value.split("\n")):
            layout.paragraph(line, first=text(("" if at else label).ljust(width + 2), dim=True))


def _lines(value: str) -> str:
    return "\n".join(text(line.removesuffix("\r").expandtabs(4)) for line in value.split("\n"))


def _state(definition: Definition, host: str) -> str:
    label = "merged into another definition" if host in definition.merged_in else None
    return f"{host_words.qualified_title(host)}: {word(definition.hosts[host], label)}"


def _access(definition: Definition) -> str:
    if not definition.other_access:
        return describe_access(definition.access)
    loading = (host for host, state in definition.hosts.items() if state in ("effective", "shadowed"))
    return "\n".join(
        f"{TITLES.get(host, host)}: {describe_access(definition.other_access.get(host, definition.access))}"
        for host in loading
    )


def show_definition(definition: Definition) -> None:
    pairs = {"name": text(definition.name, bold=True), "description": _lines(definition.description.strip())}
    pairs["scope"] = text(definition.scope + (f" ({definition.plugin})" if definition.plugin else ""))
    if definition.path:
        linked = definition.real_path not in (None, definition.path)
        pairs["path"] = output.path(definition.path) + (f" -> {output.path(definition.real_path)}" if linked else "")
    pairs["hosts"] = "\n".join(_state(definition, host) for host in definition.hosts) or "none in use"
    pairs["access"] = _access(definition)
    pairs["tools"] = "all" if definition.tools is None else text(", ".join(definition.tools)) or "none"
    for name in Agent.__struct_fields__:
        value = msgspec.to_builtins(getattr(definition, name))
        if name in pairs or value == getattr(_DEFAULTS, name) or value in ([], ()):
            continue
        value = masking.masked(value)
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            value = ", ".join(value)
        pairs[name] = _lines(value if isinstance(value, str) else msgspec.json.encode(value).decode())
    _pairs(pairs)
    if definition.prompt:
        say()
        say(_lines(definition.prompt))


def show_hosts(in_use: Collection[str]) -> None:
    rows = [["HOST", "TOOL", "VERSION", "RULES FROM", "IN USE HERE"]]
    for name, entry in CATALOG.items():
        rows.append([name, entry.title, entry.version, _EVIDENCE[entry.evidence], "yes" if name in in_use else "no"])
    widths = layout.column_widths(rows)
    for row in rows:
        say(layout.row(row, widths))


def show_status(status: Status) -> None:
    watcher, stats = status.watcher, status.stats
    detail = f": {text(watcher.reason)}" if watcher.reason else f" {count(watcher.folders, 'folder')}"
    detail += f" (mode: {text(watcher.mode)})"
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
