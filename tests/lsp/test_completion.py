"""For every host in the catalogue: typing is never disturbed, and whatever is accepted gives a file that loads."""

import re
from collections import Counter

import pytest
from lsprotocol import types

from subagentd.hosts import HOSTS
from subagentd.lsp import completion, positions, slots

SAMPLES = {"name": "helper", "description": "Finds files", "developer_instructions": "Look around."}
every_host = pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)


def syntax(host):
    return positions.syntax_of(host.layout.suffix)


def line(host, key, value):
    return f'{key} = "{value}"' if syntax(host) == "toml" else f"{key}: {value}"


def file(host, marked):
    """A valid agent with these lines too."""
    lines = [line(host, key, value) for key, value in SAMPLES.items() if key in host.keys.by_name]
    text = "\n".join([*lines, marked])
    return f"{text}\n" if syntax(host) == "toml" else f"---\n{text}\n---\nLook around.\n"


def offers(host, marked):
    *above, before = marked.partition("|")[0].split("\n")
    slot = slots.slot_at(marked.replace("|", ""), types.Position(len(above), len(before)), syntax(host))
    return completion.items(host.keys.keys, slot, syntax(host), snippets=True) if slot else []


def accept(marked, item):
    """The text, with `|` where the cursor ends."""
    lines, edit = marked.replace("|", "").split("\n"), item.text_edit
    old, new = lines[edit.range.start.line], edit.new_text
    new = new.replace("$0", "|") if "$0" in new else f"{new}|"
    lines[edit.range.start.line] = old[: edit.range.start.character] + new + old[edit.range.end.character :]
    return "\n".join(lines)


def parse(host, marked):
    return host.parser(marked.replace("|", "").encode())


def faults(host, marked):
    """Not a choice that is legal and unwise, such as denying `Write` beside a shell."""
    unwise = ("unrestricted-tools", "cannot-start")
    return [one.message for one in parse(host, marked).diagnostics if one.severity != "info" and one.code not in unwise]


def slots_of_values(host):
    """Each key on offer, with the text after it has been accepted."""
    empty = file(host, "|")
    return [(host.keys.by_name[item.label], accept(empty, item)) for item in offers(host, empty)]


@every_host
def test_every_key_and_value_on_offer_is_accepted(host):
    for key, keyed in slots_of_values(host):
        assert key.is_map or len(offers(host, keyed)) == len(key.values)
        for item in offers(host, keyed):
            chosen = accept(keyed, item)
            assert (bool(parse(host, chosen).agent), faults(host, chosen)) == (True, []), chosen
            more = chosen.replace("|", ", |")
            assert len(offers(host, more)) == (len(key.values) - 1 if key.is_list else 0), more
            for second in offers(host, more)[:1]:
                assert not faults(host, accept(more, second)), accept(more, second)


@every_host
def test_every_key_on_offer_is_read(host):
    for key, keyed in slots_of_values(host):
        for value in ('"x"', "1", "true", '["x"]', "{}", '"https://a.example"', "'{}'", '"a/b"', '"#112233"'):
            found = parse(host, keyed.replace("|", value)).diagnostics
            if not any(one.code in ("unknown-field", "ignored-field") for one in found):
                break
        else:
            assert key.values, key.name


@every_host
def test_a_key_that_has_its_separator_gets_no_second(host):
    for key, keyed in slots_of_values(host):
        for value in offers(host, keyed)[:1]:
            whole = accept(keyed, value).replace("|", "")
            cut = re.sub(rf"(?m)^{key.name}\b", f"{key.name[:2]}|", whole)
            assert whole in [accept(cut, item).replace("|", "") for item in offers(host, cut)]


@every_host
def test_the_narrowest_value_comes_first(host):
    def powers(text):
        agent = parse(host, text).agent
        default = agent.permissions.default if agent.permissions else "ask"
        return {"write", "run"}.intersection(agent.access or ()), ("deny", "ask", "auto", "allow").index(default)

    for key, keyed in slots_of_values(host):
        each = [powers(accept(keyed, item)) for item in offers(host, keyed)]
        for kinds, leave in each[1:] if key.name in (*host.keys.powers, *host.keys.enforcer.keys) else ():
            assert (kinds < each[0][0], leave < each[0][1]) == (False, False), key.name


def test_a_local_and_a_remote_agent_are_offered_their_own_keys():
    gemini = HOSTS["gemini"]
    labels = [
        {item.label for item in offers(gemini, file(gemini, f"{key}: x\n|"))} for key in ("model", "agent_card_url")
    ]
    assert labels[0] & {"tools", "auth", "agent_card_url"} == {"tools"}
    assert labels[1] == {"display_name", "auth"}


def typed(host, text):
    """What VS Code leaves. A letter opens a list, which it then narrows by itself, and Enter accepts the first row.

    Matching is looser than its own, which allows letters to be skipped and swapped.
    """
    done, rows = "", []
    for character in text:
        if character == "\n" and rows:
            edit, rows = rows[0].text_edit, []
            done = done[: done.rfind("\n") + 1 + edit.range.start.character] + edit.new_text
            continue
        done += character
        last = done.rpartition("\n")[2].casefold()
        word = last[rows[0].text_edit.range.start.character :] if rows else ""
        rows = [row for row in rows if Counter(word) <= Counter(row.filter_text.casefold())]
        if not rows and character.isalpha():
            rows = offers(host, f"{done}|")
    return done


@every_host
def test_typing_any_known_value_gives_exactly_that(host):
    start = "" if syntax(host) == "toml" else "---\n"
    for key in host.keys.keys:
        for value in (*key.values, *key.other_values):
            forms = [line(host, key.name, value)]
            if key.is_list:
                forms += [f"{key.name}:\n  - {value}", f"{key.name}: [\n  {key.values[0]},\n  {value}\n]"]
            elif key.is_map:
                forms = [f"{key.name}:\n  {value}:"]
            for text in (f"{start}{form}\n" for form in forms):
                assert typed(host, text) == text


@every_host
def test_a_word_that_the_host_knows_is_not_taken_for_the_start_of_another(host):
    for key, keyed in slots_of_values(host):
        if key.is_list and faults(host, keyed.replace("|", f"[{key.values[0] if key.values else 'a'}, zzz]")):
            for word in {value[:end] for value in key.values for end in range(1, len(value))}:
                marked = keyed.replace("|", f"[{word}|]")
                assert not offers(host, marked) or parse(host, marked).diagnostics, marked


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("opencode", "---\nmode: subagent\ntemperature: 0.1\npermission:\n  edit: deny\ncolor: \n---\nmode\n"),
        ("claude", "---\ntools: Read,\n  Task, ReadMcpResource\nmodel: opus\ncolor:\nskills:\n---\n"),
        ("claude", "Notes\n\n---\nmo\n"),
        ("codex", 'model_verbosity = "low"\ndeveloper_instructions = """\nmodel\n"""\n[features]\napps = false\n'),
    ],
)
def test_enter_ends_a_line(host, text):
    assert typed(HOSTS[host], text) == text


def test_enter_accepts_for_a_word_that_is_not_finished():
    assert typed(HOSTS["opencode"], "---\nmod\nsub\n") == "---\nmode: subagent"
