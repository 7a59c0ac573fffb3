"""Generated agents: sound ones, with the slips that people make. Each is a recipe, so that it can be shrunk."""

import json
import re
from dataclasses import dataclass, field, replace

import yaml

TOKEN = re.compile(r"ag\d+x")
"""The name of a generated agent, which also shows in whatever a slip makes of it."""

_PHRASES = (
    *("Use when: the tests fail", "Reviews code. Examples: one, two", "Ends with a colon:", "Ratio 3:1 at most"),
    *("Fixes issue #12 quickly", "Knows C# and F#", "#1 reviewer", "It's the team's helper", 'Says "no" often'),
    *('"Quoted" at the start', "'Tis a helper", '"Never closed', '"Wholly quoted: yes"', "'It''s quoted'"),
    *("[draft] helper", "{team} helper", "*Fast* helper", "**Bold** helper", "&more", "!important helper"),
    *("@mention helper", "`code` helper", "% of files", "> quoted helper", "| piped helper", "- dashed helper"),
    *("? asks first", "Reads C:\\Users\\me", '"Reads C:\\Users\\me"', "One\\nTwo", '"One\\nTwo"', "One, two, three"),
    *("Prüft Änderungen — schnell", "审查代码：快速", "Ships it 🚀", "“Curly” helper", "Before --- after"),
    *("<example>Context: a user asks</example>", "yes", "123", "1.0", "null", "2024-01-01", "~", ""),
    *("!important", "*always", "[draft", "[a, b]", "{a} and {b}", "{a: b}", "100%", "=", "<<", ", and more", "a :b"),
    *("Two  spaces", "Has\ta tab", "Ends with a backslash\\", "See https://example.com/a#b", "No\u00a0break"),
    *(
        "Use when: asked # always",
        '"Use when: asked" and more',
        "{{role}} helper",
        "*.py files",
        "[WIP]",
        "${ROLE} aid",
    ),
    *("Steps:\n- one\n- two", "Steps:\n  - one\n  - two", '"Spans\n  two lines"', '"Spans\ntwo lines"', "Q&A: ask"),
)
_GAPS = (":", ":  ", ":\t", " : ", ":\u00a0", "：", " = ", ":\n  ")
_TAILS = (" ", "\t", " # why", "# why", ",", ";")
_INDENTS = (" ", "  ", "    ", "\t")
_BLOCKS = tuple(f"{sign}\n{indent}" for sign in ("|", ">", "|-", ">-", "|+") for indent in ("  ", "  ", " ", "\t", ""))
_STRAYS = (
    *("", " ", "\t", "# a note", "  # a note", "\t# a note", "// a note", "a stray line", "  and more of it"),
    *("  user: more of it", "- an item", "author: me", "version: 1.0"),
)
_OPENINGS = ("--- ", "---\t", "----", "\n---", " ---", "# Title\n---", "```yaml\n---", "---yaml", "+++", "")
_CLOSINGS = ("--- ", "---\t", "----", "...", " ---", "--", "--- # end", "\n---", "---\n---", "")
_BODIES = ("", "{}", "\n\nLook around, {}.\n\n", "One part.\n\n---\n\nAnother: {}.\n", "# Title\n\nLook around, {}.")
_TOML_VALUES = (
    *("Finds files", "'Finds files'", '"Says "no" often"', '"Reads C:\\Users\\me"', "'Reads C:\\Users\\me'", '""'),
    *('"""\nFinds\nfiles\n"""', "'''Finds files'''", '"Finds\nfiles"', "“Finds files”", '"Never closed', '" "', "12"),
    *(
        '"One\\nTwo"',
        '"Matches \\d+"',
        '"Issue #12: fix"',
        '["Finds files"]',
        "true",
        "True",
        '" padded "',
        '"审查 🚀"',
    ),
)
_TOML_GAPS = ("=", "  =  ", "\t=\t", ": ", " == ", " =\u00a0", " =\n")
_TOML_STRAYS = ("", "# a note", "a stray line", "// a note", 'author = "me"', "[agent]", "---", 'tools = ["Read"]')


@dataclass
class _Draft:
    """`entries` has each key's text, which may span lines."""

    entries: dict
    gap: str
    opening: str = ""
    closing: str = ""
    body: str = ""
    prefix: str = ""
    newline: str = "\n"

    def value(self, key):
        return self.entries[key].partition(self.gap.rstrip())[2].strip()

    def text(self):
        lines = filter(None, (self.opening, *self.entries.values(), self.closing))
        return self.prefix + ("\n".join(lines) + "\n" + self.body).replace("\n", self.newline)


# Each slip has its variants, and gives an entry's new text.
_COMMON = {
    "tail": (_TAILS, lambda draft, key, tail: draft.entries[key] + tail),
    "indent": (_INDENTS, lambda draft, key, indent: indent + draft.entries[key]),
    "repeat": (("\n",), lambda draft, key, newline: draft.entries[key] + newline + draft.entries[key]),
    "case": (("title", "upper"), lambda draft, key, how: draft.entries[key].replace(key, getattr(key, how)(), 1)),
    "omit": (("",), lambda draft, key, nothing: nothing),
    "blank": (("",), lambda draft, key, _: key + draft.gap.rstrip()),
}
_YAML_SLIPS = _COMMON | {
    "phrase": (_PHRASES, lambda draft, key, phrase: f"{key}: {phrase}"),
    "gap": (_GAPS, lambda draft, key, gap: draft.entries[key].replace(": ", gap, 1)),
    "quote": (('""', "''", "“”", "``"), lambda draft, key, pair: f"{key}: {pair[0]}{draft.value(key)}{pair[1]}"),
    "block": (_BLOCKS, lambda draft, key, sign: f"{key}: {sign}{draft.value(key)}"),
    "nest": (("", *_INDENTS), lambda draft, key, indent: draft.entries[key].replace("\n  ", f"\n{indent}")),
    "wrap": (("", *_INDENTS), lambda draft, key, indent: draft.entries[key].replace(", ", f",\n{indent}")),
    "unclosed": (("]",), lambda draft, key, bracket: draft.entries[key].removesuffix(bracket)),
    "dash": (("-", "-\t", "* "), lambda draft, key, dash: draft.entries[key].replace("  - ", f"  {dash}")),
    "stray": (_STRAYS, lambda draft, key, line: f"{draft.entries[key]}\n{line}"),
}
_TOML_SLIPS = _COMMON | {
    "phrase": (_TOML_VALUES, lambda draft, key, value: f"{key} = {value}"),
    "gap": (_TOML_GAPS, lambda draft, key, gap: draft.entries[key].replace(" = ", gap, 1)),
    "stray": (_TOML_STRAYS, lambda draft, key, line: f"{draft.entries[key]}\n{line}"),
}
# These set a part of the whole file.
_FILE_SLIPS = {"prefix": ("\ufeff",), "newline": ("\r\n",)}
_MARKDOWN_SLIPS = _FILE_SLIPS | {"opening": _OPENINGS, "closing": _CLOSINGS, "body": _BODIES}


def _slips_of(tool):
    return (_TOML_SLIPS, _FILE_SLIPS) if tool.path.endswith(".toml") else (_YAML_SLIPS, _MARKDOWN_SLIPS)


@dataclass(frozen=True)
class Sample:
    fields: dict = field(default_factory=dict)
    """Those beyond a sound agent's."""
    slips: tuple = ()
    """Each is (kind, key, variant)."""
    style: str = "flow"
    """How a list is written."""
    settings: dict = field(default_factory=dict)
    started: bool = False
    turn: int = 0
    """How many keys go from the top to the bottom."""
    builtin: str | None = None
    """It stands for this built-in under `settings`, and has no file."""

    @property
    def key(self):
        return repr(self)

    def smaller(self):
        """The samples that lack some of this one, the likeliest and cheapest to try first."""
        if self.settings:
            yield replace(self, settings={})
        if len(self.slips) + len(self.fields) > 1:
            yield from (replace(self, fields={}, slips=(slip,)) for slip in self.slips)
        yield from (replace(self, slips=self.slips[:at] + self.slips[at + 1 :]) for at in range(len(self.slips)))
        yield from (replace(self, fields=less) for less in _smaller(self.fields))
        if self.turn:
            yield replace(self, turn=0)
        yield from (replace(self, settings=less) for less in _smaller(self.settings))

    def text(self, tool, name):
        fields = {key: value.format(name=name) for key, value in tool.sound.items()} | self.fields
        items, turn = list(fields.items()), self.turn % len(fields)
        fields = dict(items[turn:] + items[:turn])
        if tool.path.endswith(".toml"):
            draft = _Draft({key: f"{key} = {_toml(value)}" for key, value in fields.items()}, " = ")
        else:
            entries = {key: _yaml(key, value, self.style) for key, value in fields.items()}
            draft = _Draft(entries, ": ", "---", "---", f"Look around, {name}.\n")
        of_entries, _ = _slips_of(tool)
        for kind, key, variant in self.slips:
            if kind not in of_entries:
                setattr(draft, kind, variant.format(name))
            elif key in draft.entries:
                draft.entries[key] = of_entries[kind][1](draft, key, variant)
        return draft.text()

    def settings_files(self):
        return {
            path: "".join(f"{key} = {_toml(value)}\n" for key, value in data.items())
            if path.endswith(".toml")
            else json.dumps(data)
            for path, data in self.settings.items()
        }


def _smaller(value):
    """Nothing inside is emptied, since an empty list means something else."""
    if isinstance(value, dict):
        yield from ({key: item for key, item in value.items() if key != gone} for gone in value)
        for key, item in value.items():
            yield from (value | {key: less} for less in _smaller(item) if less)
    elif isinstance(value, list):
        yield from ([item] for item in value if len(value) > 2)
        yield from (value[:at] + value[at + 1 :] for at in range(len(value)))


def _yaml(key, value, style):
    if isinstance(value, str):
        return f"{key}: {value}"
    if isinstance(value, list) and value and style == "commas" and all(isinstance(item, str) for item in value):
        return f"{key}: {', '.join(value)}"
    if not value or not isinstance(value, dict | list) or (style != "block" and isinstance(value, list)):
        return f"{key}: {yaml.safe_dump([value], default_flow_style=True, width=999, sort_keys=False).strip()[1:-1]}"
    return f"{key}:" + "".join(f"\n  {line}" for line in yaml.safe_dump(value, sort_keys=False).splitlines())


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def _slips(tool, random, fields, count):
    of_entries, of_file = _slips_of(tool)
    keys = [*tool.sound, *fields]
    for kind in random.choices([*of_entries, *of_file], k=count):
        if kind in of_file:
            variants = [one for one in of_file[kind] if one or not (kind == "body" and tool.distinct)]
            yield kind, None, random.choice(variants)
        else:
            key = "description" if kind == "phrase" or random.random() < 0.3 else random.choice(keys)
            yield kind, key, random.choice(of_entries[kind][0])


def _habits(tool, random):
    """These are common, and most faults need one of them together with another slip."""
    of_entries, _ = _slips_of(tool)
    if random.random() < (0.25 if of_entries is _TOML_SLIPS else 0.6):
        yield "phrase", "description", random.choice(of_entries["phrase"][0])
    if random.random() < 0.3:
        yield "newline", None, "\r\n"
    if random.random() < 0.08:
        yield "prefix", None, "\ufeff"


def _style(random):
    return random.choice(("flow", "flow", "block", "block", "commas"))


def slipped(tool, random, count):
    """Files to load, each with a few slips."""
    for _ in range(count):
        fields = tool.fields(random) | (tool.limits(random) if random.random() < 0.5 else {})
        slips = (*_habits(tool, random), *_slips(tool, random, fields, random.choice((0, 1, 1, 1, 2))))
        yield Sample(fields, slips, _style(random), turn=random.randrange(4))


def limited(tool, random, count, group):
    """Agents to start. Each `group` of them shares its settings, and the first has none."""
    for first in range(0, count, group):
        settings = tool.settings(random) if first else {}
        yield from (Sample(settings=settings, started=True, builtin=name) for name in tool.builtins)
        for _ in range(min(group, count - first)):
            fields = tool.limits(random)
            slips = tuple(_slips(tool, random, fields, int(random.random() < 0.2)))
            yield Sample(fields, slips, _style(random), settings, started=True)
