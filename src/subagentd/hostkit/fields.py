"""Take typed values from a document by a host's table of keys, reporting each fault on the way."""

from typing import Any

from subagentd import limits
from subagentd.formats.document import Document, Fault, KeyPath, Replacement, Span, cite, excerpt
from subagentd.formats.plain import kind_of, plain
from subagentd.formats.text import line_span
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.report import Report
from subagentd.hostkit.spelling import letters, near_miss, one_of
from subagentd.model import Code, Severity

_TOOL_LIMITS = frozenset({"tools", "allowedtools", "enabledtools", "disallowedtools", "disabledtools"})


class Fields:
    """Reads one document's top-level values. Each getter reports a bad value, and then returns its default."""

    def __init__(self, report: Report, document: Document, table: KeyTable, *, strict: bool = False) -> None:
        """With `strict`, a value of the wrong type refuses the file; without, it is ignored."""
        self.report = report
        self.document = document
        self.data = document.data
        self._table = table
        self._strict = strict
        self.explained: set[str] = set()
        report.name_span = document.value_spans.get(("name",))

    def spelling(self, name: str) -> str | None:
        """The first of a key's spellings that is present."""
        key = self.get(name)[0]
        return key if key in self.data else None

    def get(self, name: str) -> tuple[str, Any]:
        """The key as it is written, and its value; None when it is absent."""
        for key in self._table.spellings[name]:
            if key in self.data:
                return key, self.data[key]
        return name, None

    def span(self, path: KeyPath, *, of_key: bool = False) -> Span:
        """Where a value stands, or failing that its key, or whatever contains it."""
        keys, values = self.document.key_spans, self.document.value_spans
        while path:
            for spans in (keys, values) if of_key else (values, keys):
                if (span := spans.get(path)) and span[0] < span[1]:
                    return span
            path = path[:-1]
        return line_span(self.report.text, 0)

    def refuse(self, path: KeyPath, cause: str, remedy: str, code: Code = "invalid-field") -> None:
        self.report.refuse(Fault(code, cause, remedy, self.span(path)))

    def warn_key(self, path: KeyPath, code: Code, cause: str, effect: str, remedy: str) -> None:
        self.report.warn(Fault(code, cause, remedy, self.span(path, of_key=True)), effect)

    def barred_in_plugin(self, key: str) -> None:
        remedy = "Copy the agent into a project or user folder to keep it"
        self.warn_key((key,), "ignored-field", f"A plugin's agent cannot have `{key}`", "ignores it", remedy)

    def wrong_type(self, key: str, wanted: str, severity: Severity = "warning") -> None:
        self.bad_value(key, f"`{key}` is {kind_of(self.data[key])}", f"Make it {wanted}", None, severity)

    def bad_value(self, key: str, cause: str, remedy: str, fix: Replacement | None, severity: Severity) -> None:
        if self._strict or severity == "error":
            self.report.refuse(Fault("invalid-field", cause, remedy, self.span((key,)), fix))
        else:
            self.report.add(severity, Fault("ignored-field", cause, remedy, self.span((key,)), fix), "ignores it")

    def required_text(self, name: str, *, trim: bool = True, mistaken_for: tuple[str, ...] = ()) -> str:
        """Text that must be present and not blank. After a fault it is empty."""
        if name not in self.data:
            self._missing(name, mistaken_for)
            return ""
        value = self.data[name]
        if isinstance(value, str) and (text := value.strip() if trim else value):
            return text
        if value is None or isinstance(value, str):
            self.refuse((name,), f"`{name}` is empty", "Give it a value")
        elif isinstance(value, list | dict):
            self.refuse(
                (name,), f"`{name}` is {kind_of(value)}, not text", "Quote it, or write it as one piece of text"
            )
        else:
            span = self.document.value_spans.get((name,))
            written = self.report.text[slice(*span)] if span else "*"
            fix = Replacement(f"Quote `{name}`", span, quoted(written)) if span and written[0] not in "*&!" else None
            cause = f"`{name}` is read as {kind_of(value)}, not as text"
            self.report.refuse(Fault("invalid-field", cause, "Put it in quotes", self.span((name,)), fix))
        return ""

    def _missing(self, name: str, mistaken_for: tuple[str, ...]) -> None:
        meant = (key for key in self.unknown_keys() if self._table.suggest(key) == name)
        if key := next(meant, None) or next((key for key in mistaken_for if key in self.data), None):
            self.explained.add(key)
            why = "keys are case-sensitive" if key.lower() == name else "that is another key"
            cause = f"`{name}` is written as {excerpt(key)}, and {why}"
            self.report.refuse(self.rename("missing-field", key, name, cause))
        elif nested := next((path for path in self.document.key_spans if path[-1] == name and _is_in_maps(path)), None):
            self.explained.add(str(nested[0]))
            cause = f"`{name}` is not at the top level: it belongs to {excerpt(str(nested[0]))} above it"
            fault = Fault("missing-field", cause, "Move it to the top, unindented", self.span(nested, of_key=True))
            self.report.refuse(fault)
        elif self.document.whole:
            self.refuse((), f"`{name}` is missing", f"Add it: {self._table.by_name[name].summary}", "missing-field")

    def text(self, name: str) -> str | None:
        key, value = self.get(name)
        if value is None or isinstance(value, str):
            return value
        self.wrong_type(key, "text")
        return None

    def flag(self, name: str) -> bool:
        key, value = self.get(name)
        if value is not None and not isinstance(value, bool):
            self.wrong_type(key, "`true` or `false`, without quotes")
        return value is True

    def count(self, name: str, least: int) -> int | None:
        key, value = self.get(name)
        if type(value) is int and least <= value < 2**63:
            return value
        if value is not None:
            self.bad_value(
                key,
                f"`{key}` is not a whole number of {least} or more",
                "Write one, or remove the key",
                None,
                "warning",
            )
        return None

    def choice(self, name: str, *, any_case: bool = False, severity: Severity = "warning") -> str | None:
        """`severity` is that of a string which is not among the key's values."""
        if (value := self.text(name)) is None:
            return None
        key, allowed = self.get(name)[0], tuple(self._table.by_name[name].values)
        if (wanted := value.strip().lower() if any_case else value) in allowed:
            return wanted
        span = self.document.value_spans.get((key,))
        meant = near_miss(value, allowed)
        # Another spelling of a value is plain; a likely typo is only suggested, since values can grant rights.
        plainly = span and meant and letters(meant) == letters(value)
        fix = Replacement(f"Write `{meant}`", span, quoted(meant)) if span and meant and plainly else None
        remedy = f"Write `{meant}`, if you meant that" if meant else f"Use {one_of(allowed)}"
        self.bad_value(key, f"{excerpt(value)} is not a value of `{key}`", remedy, fix, severity)
        return None

    def unknown_keys(self) -> list[str]:
        known = self._table.key_of
        return [key for key in self.data if key not in known][: limits.DIAGNOSTICS_PER_FILE]

    def rename(self, code: Code, key: str, meant: str, cause: str) -> Fault:
        span = self.span((key,), of_key=True)
        free = self.spelling(self._table.key_of[meant].name) is None and (key,) in self.document.key_spans
        fix = Replacement(f"Rename {cite(key)} to `{meant}`", span, meant) if free else None
        return Fault(code, cause, f"If you meant `{meant}`, write that", span, fix)

    def check_keys(self) -> None:
        """Report keys that the host does not read. Unless it is strict, only near misses are worth a word."""
        for key in self.unknown_keys():
            if key in self.explained:
                continue
            meant = self._table.suggest(key)
            cause = f"{excerpt(key)} is not a known key"
            if self._strict:
                unknown = Fault("unknown-field", cause, "Remove it", self.span((key,), of_key=True))
                self.report.refuse(self.rename("unknown-field", key, meant, cause) if meant else unknown)
            elif limit := self._lost_tool_limit(key, meant):
                self.report.warn(self.rename("unrestricted-tools", key, limit, cause), "gives the agent every tool")
            elif meant and (letters(meant) == letters(key) or self.spelling(self._table.key_of[meant].name) is None):
                self.report.warn(self.rename("unknown-field", key, meant, cause), "ignores it")

    def _lost_tool_limit(self, key: str, meant: str | None) -> str | None:
        written = letters(key[:99]) if letters(key[:99]) in _TOOL_LIMITS else letters(meant or "")
        limit = "disallowedTools" if written.startswith("dis") else "tools"
        lost = written in _TOOL_LIMITS and limit in self._table.by_name and self.spelling(limit) is None
        return limit if lost else None

    def extra(self, *kept: str) -> dict[str, Any]:
        """The keys that are not in the table, and those of it that a definition has no field for."""
        known = self._table.key_of
        return {key: plain(value) for key, value in self.data.items() if key not in known or key in kept}


def _is_in_maps(path: KeyPath) -> bool:
    """Whether a key here may have slipped in. An item of a list has a `name` of its own."""
    return all(isinstance(step, str) for step in path)


def mcp_entries(servers: Any) -> list[str | dict[str, Any]] | None:
    """A list of names and maps as it is; a map as one entry per key; None for anything else."""
    if isinstance(servers, dict):
        return [{name: plain(config)} for name, config in servers.items()]
    if isinstance(servers, list) and all(isinstance(server, str | dict) for server in servers):
        return list(plain(servers))
    return None
