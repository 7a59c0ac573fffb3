"""Tell agent files from files that were meant to be, and from everything else in an agents folder."""

import os
import re
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats import regex
from subagentd.formats.document import Fault
from subagentd.formats.text import decode
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.outline import Outline, outline
from subagentd.hostkit.parsing.report import guess_name
from subagentd.hostkit.result import FixSubject, ParseResult
from subagentd.hostkit.sources import Layout, Source, stem
from subagentd.model import Fix, Severity, encodable

_SUFFIXES = {".md": (".md", ".markdown", ".mdx", ".mdc", ".md.txt"), ".toml": (".toml", ".toml.txt")}
_OTHER_FORMATS = (".yaml", ".yml")
AGENT_SUFFIXES = tuple(suffix for suffixes in _SUFFIXES.values() for suffix in suffixes)
"""The endings of agent files, and of files that only need renaming to be one."""
_FRONTMATTER = regex.deferred(r"\s*---")
_DESCRIBED = regex.deferred(r"^[ \t]{0,9}(?:description ?[:=]|developer_instructions ?=)", re.MULTILINE | re.IGNORECASE)
_TOP_LEVEL_DESCRIPTION = regex.deferred(r"^description ?[:=]", re.MULTILINE)
_PUT_ASIDE = """archived?s? | attic | back-?ups? | bak | deactivated | deleted | deprecated | disabled? | drafts?
    | examples? | graveyard | hidden | ignored? | inactive | legacy | obsolete | off | old | orig | outdated | parked
    | paused | previous | removed | retired | samples? | shelved | stash | te?mp | templates? | trash | unused | wip"""
_PARKING = regex.deferred(
    rf"""[_.].* | (?:agents?[-_ ])?
    (?: {_PUT_ASIDE} | docs? | experimental | fragments | includes | partials | prompts | references? | shared | skills
      | todo )
    (?:[-_ ](?:sub)?agents?)? [-_ .v0-9]*""",
    re.IGNORECASE | re.VERBOSE,
)
"""The names of folders in which people keep what is not meant to load."""
MAYBE_PARKED = regex.deferred(
    rf"^[_.] | (?<![a-z]) (?: {_PUT_ASIDE} | archiv[a-z]* ) (?![a-z])", re.IGNORECASE | re.VERBOSE
)
"""Such a word anywhere in a name is reason enough not to move a file."""
_NEVER_AN_AGENT = regex.deferred(
    r"[_.]|(?:readme|skill|template|example|index|contributing|changelog)\.", re.IGNORECASE
)


class Misplacement(Struct, frozen=True):
    """Why a host does not read a file where it is."""

    cause: str
    remedy: str
    move_to: str | None = None
    certain: bool = False
    """Worth a word whatever the file contains."""
    severity: Severity = "error"
    """If the file is plainly an agent. It is lower where the place may well be meant."""


class Sniffed(Struct, frozen=True):
    """The signs, near the start of a file, that it was meant to be an agent."""

    name: str | None
    described: bool
    fenced: bool
    described_at_top: bool
    fix_subject: FixSubject | None
    outline: Outline


def sniff(data: bytes) -> Sniffed:
    head = decode(data[:8192]).text
    described = bool(_DESCRIBED.search(head))
    fenced, at_top = bool(_FRONTMATTER.match(head)), bool(_TOP_LEVEL_DESCRIPTION.search(head))
    return Sniffed(guess_name(head), described, fenced, at_top, FixSubject(data) if described else None, outline(head))


def relevant_suffixes(layout: Layout) -> tuple[str, ...]:
    """The endings of the files that a host reads in a folder, or that we report there as misplaced."""
    return (*_SUFFIXES[layout.suffix], *_SUFFIXES, *_OTHER_FORMATS)


def classify(source: Source, path: str, siblings: Collection[str]) -> Misplacement | bool:
    """True for a file that the host reads, and False for one that is nobody's business."""
    layout = source.layout
    if layout is None or source.path is None:
        return True
    *folders, name = path[len(source.path.rstrip("/")) + 1 :].split("/")
    if len(folders) > layout.depth or name.startswith(".#"):  # Emacs marks an open file with a dangling link
        return False
    if layout.skips and any(map(layout.skips, (*folders, name))):
        return False
    role = _by_layout(source, layout, folders, path, siblings)
    if isinstance(role, bool):
        return role
    if any(map(_PARKING.fullmatch, folders)):
        return replace(role, remedy=f"{role.remedy}, if it should load", move_to=None, severity="info")
    has_twin = not name.endswith(layout.suffix) and stem(name) + layout.suffix in siblings  # its source, or its prompt
    is_left_out = source.not_searched and not source.not_searched.path  # as by a manifest
    if has_twin or is_left_out or source.origin != source.host or _NEVER_AN_AGENT.match(name):
        return replace(role, severity="warning")
    return role


def _by_layout(
    source: Source, layout: Layout, folders: list[str], path: str, siblings: Collection[str]
) -> Misplacement | bool:
    name = os.path.basename(path)
    if layout.shape == "folder-each":
        return _in_folder_each(source, layout, folders, path, siblings)
    if reason := source.not_searched:
        return name.endswith(layout.suffix) and Misplacement(reason.cause, reason.remedy)
    if not (name.endswith(layout.suffix) or name.lower().endswith(layout.in_any_case)) or name == layout.suffix:
        return _wrong_suffix(layout, path)
    if folders and layout.shape == "flat":
        move_to = ospath.join(source.path, name) if source.path and source.origin == source.host else None
        return Misplacement("This file is in a subfolder of the agents folder", "Move it up into that folder", move_to)
    return True


def _wrong_suffix(layout: Layout, path: str) -> Misplacement | bool:
    cause = f"This file's name does not end in `{layout.suffix}`"
    for suffix in _SUFFIXES[layout.suffix]:
        if path.lower().endswith(suffix):
            return Misplacement(cause, "Rename it", path[: -len(suffix)] + layout.suffix)
    if path.lower().endswith((*_SUFFIXES, *_OTHER_FORMATS)):
        wanted = "TOML" if layout.suffix == ".toml" else "Markdown with frontmatter"
        remedy = f"Rewrite it as {wanted}, or move it to the folder of the tool that it is for"
        # Markdown among TOML files is a prompt in the wrong format even without frontmatter, unless it is a README.
        is_markdown = path.lower().endswith(".md")
        is_prompt = layout.suffix == ".toml" and is_markdown and not stem(path).upper().startswith("README")
        return Misplacement(cause, remedy, certain=is_prompt)
    return False


def _in_folder_each(
    source: Source, layout: Layout, folders: list[str], path: str, siblings: Collection[str]
) -> Misplacement | bool:
    folder, name = os.path.split(path)
    if folders and name == layout.entry_file:
        if reason := source.not_searched:
            move_to = reason.path and ospath.join(reason.path, *folders, name)
            return Misplacement(reason.cause, reason.remedy, move_to, certain=True)
        return True
    if source.not_searched or not name.lower().endswith(layout.suffix) or (folders and layout.entry_file in siblings):
        return False
    if not folders:
        own_folder = name[: -len(layout.suffix)]
        move_to = ospath.join(folder, own_folder, layout.entry_file) if name != layout.entry_file else None
        remedy = f"Move it to `<name>/{layout.entry_file}`"
        return Misplacement("This file is directly in the agents folder", remedy, move_to, certain=True)
    alone = len(siblings) < 100 and sum(other.lower().endswith(layout.suffix) for other in siblings) == 1
    move_to = ospath.join(folder, layout.entry_file) if alone else None
    remedy = f"Rename the definition to `{layout.entry_file}`"
    return Misplacement(f"This file's folder has no `{layout.entry_file}`", remedy, move_to, certain=True)


def misplaced(source: Source, path: str, misplacement: Misplacement, seen: Sniffed) -> ParseResult | None:
    is_markdown = not path.lower().endswith((".toml", ".toml.txt", *_OTHER_FORMATS))
    like_an_agent = seen.described and (seen.fenced if is_markdown else seen.name is not None)
    if not (like_an_agent or misplacement.certain):
        return None
    is_plain = like_an_agent and seen.described_at_top
    severity = "warning" if misplacement.severity == "error" and not is_plain else misplacement.severity
    fault = Fault("misplaced", misplacement.cause, misplacement.remedy)
    diagnostic = diagnose(source.host, severity, fault, "does not read it")
    if like_an_agent and misplacement.move_to:
        shown = ospath.relpath(misplacement.move_to, os.path.dirname(path))
        diagnostic = replace(
            diagnostic, fix=Fix(encodable(f"Move to {shown}"), move_to=encodable(misplacement.move_to))
        )
    return ParseResult(
        name=seen.name if like_an_agent else None, diagnostics=(diagnostic,), fix_subject=seen.fix_subject
    )
