"""What other parsers take and libyaml refuses, spelled so that libyaml reads it. No character changes its offset.

Such text has tabs that are not indentation, an anchor or a tag with signs in its name, or a leading comma.
"""

from subagentd.formats import regex

HIDDEN_TAB = "\U0010f009"
"""Stands for a tab that starts the text of a block scalar."""
HIDDEN_COMMA = "\U0010f02c"
"""Stands for a comma that starts an unquoted scalar."""

_LINE = regex.deferred(r"( *)([ \t]*)([^\r\n]*)(\r\n?|\n|\Z)")
_KEY = r"""(?:"[^"]*+"|'[^']*+'|[^\s"'\[{#](?:(?![ \t]#)[^\r\n])*?)[ \t]?:(?:[ \t]++|\Z)"""
_OPENING = regex.deferred(rf"(?P<hyphens>(?:-(?:[ \t]++|\Z))*+)(?P<key>{_KEY})?")
_PROPERTY = regex.deferred(r"[&*][^ \t,\[\]{}]++|![A-Za-z0-9#-]++")
_BLOCK_HEADER = regex.deferred(r"(?:[&!]\S*+[ \t]++){0,2}[|>](?P<signs>[-+1-9]{0,2})(?:[ \t]++#.*|[ \t]*+)")
_NO_VALUE = regex.deferred(r"(?:[&!]\S*+[ \t]*+){0,2}(?:#.*)?")
_BEFORE_SCALAR = regex.deferred(rf"(?:-[ \t]++)*+(?:(?!,){_KEY})?(?:[&!]\S*+[ \t]++){{0,2}}")
_SIGN = regex.deferred(r"[^A-Za-z0-9_-]")


def as_js_yaml(source: str) -> str:
    """js-yaml takes tabs on any line that has no content."""
    return _Respeller().run(source)


def as_npm_yaml(source: str) -> str:
    """The `yaml` package takes those only between entries: not inside a scalar, nor right after a block or no value."""
    respeller = _Respeller()
    respelled = respeller.run(source)
    return source if respeller.has_tab_in_value else respelled


def with_leading_commas(source: str) -> str:
    """For a parser to which a comma is a letter like any other, except in brackets."""
    pieces, depth = [], 0
    for line in _LINE.finditer(source) if "," in source else ():
        head = _BEFORE_SCALAR.match(line[3])
        assert head
        before, rest = line[1] + line[2] + head[0], line[3][head.end() :]
        if depth or rest.startswith(("[", "{")):
            depth = max(depth + sum(map(line[3].count, "[{")) - sum(map(line[3].count, "]}")), 0)
        elif rest.startswith(","):
            rest = HIDDEN_COMMA + rest[1:]
        pieces.append(before + rest + line[4])
    return "".join(pieces) or source


class _Respeller:
    def __init__(self) -> None:
        self.has_tab_in_value = False
        self._follows_tab = False
        """Whether a blank line with a tab for indentation has come since the latest content."""
        self._in_flow = False
        self._parent = -1
        """The column of the latest key or hyphen."""
        self._awaits_value = True
        self._in_block = False
        self._block_indent: int | None = None

    def run(self, source: str) -> str:
        respelled = _LINE.sub(lambda line: line[1] + self._line(len(line[1]), line[2], line[3]) + line[4], source)
        self.has_tab_in_value |= self._follows_tab and self._awaits_value
        return respelled

    def _line(self, indent: int, tabs: str, text: str) -> str:
        """`tabs` is the white space from the first tab on. Returns what follows the indent."""
        if not (tabs or text):
            return ""
        if self._in_block and (inside := self._block_line(indent, tabs, text)) is not None:
            return inside
        if not text or text.startswith("#"):
            self._follows_tab |= not text and indent <= self._parent
            return " " * len(tabs) + text
        opening = _OPENING.match(text)
        assert opening
        if tabs and (opening[0] or indent <= self._parent):  # there a tab is indentation
            return tabs + text
        if self._follows_tab and not self._in_flow:
            is_deeper = indent > self._parent or (self._awaits_value and bool(opening["hyphens"]))
            self.has_tab_in_value |= is_deeper != self._awaits_value
        self._follows_tab, self._in_flow = False, text.rstrip().endswith((",", "[", "{"))
        head, value = opening[0], text[opening.end() :]
        if opening["key"]:
            self._parent = indent + opening.end("hyphens")
        elif head:
            self._parent, head = indent + head.rindex("-"), head.replace("\t", " ")
        if head or self._awaits_value:
            value = self._value(value)
        return " " * len(tabs) + head + value

    def _value(self, text: str) -> str:
        self._awaits_value = _NO_VALUE.fullmatch(text) is not None
        if header := _BLOCK_HEADER.fullmatch(text):
            digit = header["signs"].strip("+-")
            self._in_block, self._block_indent = True, max(self._parent, 0) + int(digit) if digit else None
        if named := _PROPERTY.match(text):
            return text[0] + _SIGN.sub("_", named[0][1:]) + text[named.end() :]
        return text

    def _block_line(self, indent: int, tabs: str, text: str) -> str | None:
        """None for a line that follows the block."""
        if self._block_indent is None and indent > self._parent:
            self._block_indent = indent
            return tabs.replace("\t", HIDDEN_TAB, 1) + text
        if self._block_indent is not None and indent >= self._block_indent:
            return tabs + text
        self._in_block = False
        if not tabs:
            return None
        self.has_tab_in_value = True
        return (tabs if text and not text.startswith("#") else "#" + tabs[1:]) + text
