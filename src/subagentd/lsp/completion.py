"""What completion offers in a slot. The daemon supplies the keys and their values.

In most editors Enter accepts from an open list, so none may be open where a line can end. No character triggers one,
a finished word gets none, and one that is open empties by itself as the word is finished.
"""

import os
from collections import Counter
from collections.abc import Collection, Sequence

from lsprotocol import types

from subagentd.lsp.positions import Syntax
from subagentd.lsp.slots import Slot
from subagentd.model import Key

_Choice = tuple[str, str, str | None]
"""A label, the text that it inserts, and a summary."""

_VSCODE_AGENT = "chatagent"
"""The language that VS Code gives a file in which it offers these keys itself, as of 1.114."""
_VSCODE_CLAUDE_KEYS = "name description tools disallowedTools model permissionMode skills mcpServers hooks memory"
_VSCODE_GITHUB_KEYS = "name description tools mcp-servers github infer"
_VSCODE_OWN_KEYS = "name description tools model user-invocable disable-model-invocation github"


def offered_by_editor(language: str, path: str, slot: Slot) -> list[str]:
    if language != _VSCODE_AGENT:
        return []
    if os.path.dirname(path).endswith("/.claude/agents"):
        return _VSCODE_CLAUDE_KEYS.split()
    return (_VSCODE_GITHUB_KEYS if "target: github-copilot" in slot.present else _VSCODE_OWN_KEYS).split()


def was_asked_for(slot: Slot, context: types.CompletionContext | None) -> bool:
    """VS Code keeps such a list open when nothing in it matches. Marked as incomplete, it is asked for again."""
    again = types.CompletionTriggerKind.TriggerForIncompleteCompletions
    return not slot.typed or bool(context and context.trigger_kind == again)


def items(
    keys: Sequence[Key], slot: Slot, syntax: Syntax, *, snippets: bool = False, but: Collection[str] = ()
) -> list[types.CompletionItem]:
    """In the daemon's order, which has the narrowest value first. `but` names keys to leave out."""
    own = next((key for key in keys if key.suggested and slot.key in (key.name, *key.spellings)), Key("", ""))
    finished: list[str] = []
    if slot.kind == "key":
        choices = _keys([key for key in keys if key.name not in but], slot, syntax)
    elif slot.kind == "map key":
        colon = "" if slot.tail.startswith(":") else ":"
        choices = [(one, one + colon, None) for one in own.values if own.is_map and f"{one}:" not in slot.present]
    else:
        choices = _values(own, slot, syntax, "$0" * snippets)
        finished = [word.casefold() for word in (*own.values, *own.other_values)]
    typed = slot.typed.casefold()
    if typed in finished:
        return []
    finished = [word for word in finished if word.startswith(typed)]
    return [
        types.CompletionItem(
            label,
            kind=types.CompletionItemKind.EnumMember if slot.kind == "value" else types.CompletionItemKind.Property,
            detail=summary,
            sort_text=f"{at:03}",
            filter_text=_unfinished(label, finished),
            insert_text=text,
            insert_text_format=types.InsertTextFormat.Snippet if "$0" in text else None,
            text_edit=types.TextEdit(slot.word, text),  # editors disagree on where a word such as `read-only` starts
        )
        for at, (label, text, summary) in enumerate(choices)
        if label.casefold().startswith(typed)
    ]


def _keys(keys: Sequence[Key], slot: Slot, syntax: Syntax) -> list[_Choice]:
    separator = "" if slot.tail.strip() else " = " if syntax == "toml" else ": "
    return [
        (key.name, key.name + separator, key.summary)
        for key in keys
        if key.suggested and slot.present.isdisjoint((key.name, *key.spellings, *key.not_with))
        if not key.only_with or not slot.present.isdisjoint(key.only_with)
    ]


def _values(key: Key, slot: Slot, syntax: Syntax, cursor: str) -> list[_Choice]:
    is_whole_value = not (slot.lead + slot.tail).strip(" \t\n\"'")
    is_in_list = slot.lead.lstrip().startswith(("[", "-"))
    is_in_text = key.splits_text and slot.tail.strip(" \t\n\"'")[:1] in ("", ",")
    opens_list = key.is_list and not (is_in_list or is_in_text)
    quote = next((mark for mark in "\"'" if slot.lead.count(mark) % 2), "")
    if key.is_map or ((opens_list or not key.is_list) and not is_whole_value) or (opens_list and quote):
        return []

    def written(value: str) -> str:
        if quote:
            return value + quote * (quote not in slot.tail)
        is_bare = value in ("true", "false") if syntax == "toml" else value[:1].isalnum()
        text = value if is_bare else f'"{value}"'
        text = f"[{text}{cursor}]" if opens_list else text
        return f" {text}" if not slot.lead or slot.lead.endswith((",", "-")) else text

    return [(value, written(value), None) for value in key.values if value not in slot.present]


def _unfinished(label: str, finished: Sequence[str]) -> str:
    """As much of a label as no finished word can match, however fuzzily. The editor filters by it without asking us."""
    words = [Counter(word) for word in finished]
    while len(label) > 1 and any(word <= Counter(label.casefold()) for word in words):
        label = label[:-1]
    return label
