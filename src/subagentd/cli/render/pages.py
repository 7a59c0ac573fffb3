"""What `show` and `status` print."""

import msgspec

from subagentd.cli.render import host_words
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import Agent, Definition, Verdict
from subagentd.protocol.messages import Match, Status
from subagentd.wording import decider, describe_access, qualified_title

_DEFAULTS = Agent(name="", description="")


def _pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs))
    for label, value in pairs.items():
        for at, line in enumerate(value.split("\n")):
            layout.paragraph(line, first=text(("" if at else label).ljust(width + 2), dim=True))


def _lines(value: str) -> str:
    return "\n".join(text(line.removesuffix("\r").expandtabs(4)) for line in value.split("\n"))


def _verdict(host: str, verdict: Verdict) -> str:
    why = f". {text(verdict.reason)}" if verdict.reason and verdict.outcome != "loads" else ""
    return f"{text(qualified_title(host))}: {word(verdict.outcome)}{decider(verdict, output.path)}{why}"


def _access(definition: Definition) -> str:
    words = {host: text(describe_access(verdict)) for host, verdict in definition.deciding.items()}
    if len(set(words.values())) == 1:
        return words.popitem()[1]
    return "\n".join(f"{host_words.title(host)}: {access}" for host, access in words.items())


def show_definition(match: Match) -> None:
    definition = match.definition
    pairs = {"name": text(definition.name, bold=True), "description": _lines(definition.description.strip())}
    pairs["scope"] = text(definition.scope + (f" ({definition.plugin})" if definition.plugin else ""))
    if definition.path:
        linked = definition.real_path not in (None, definition.path)
        pairs["path"] = output.path(definition.path) + (f" -> {output.path(definition.real_path)}" if linked else "")
    pairs["hosts"] = "\n".join(_verdict(host, verdict) for host, verdict in definition.verdicts.items())
    pairs["access"] = _access(definition)
    if definition.verdicts[definition.reader].outcome not in ("rejected", "unknown"):
        pairs["tools"] = "all" if definition.tools is None else text(", ".join(definition.tools)) or "none"
    for name in Agent.__struct_fields__:
        value = msgspec.to_builtins(getattr(definition, name))
        if name in (*pairs, "programs", "unknown_tools") or value == getattr(_DEFAULTS, name) or value in ([], ()):
            continue
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            value = ", ".join(value)
        pairs[name] = _lines(value if isinstance(value, str) else msgspec.json.encode(value).decode())
    if match.others:
        pairs["other copies"] = "\n".join(
            f"{output.path(one.path)}, in {host_words.titles(one.deciding)}: " + _access(one).replace("\n", "; ")
            for one in match.others
        )
    _pairs(pairs)
    if definition.prompt:
        say()
        say(_lines(definition.prompt))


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
