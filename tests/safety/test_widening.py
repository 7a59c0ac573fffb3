"""What counts as a gain between two readings of an agent."""

import pytest

from subagentd.model import Agent, HookGroup, Permissions
from subagentd.widening import widenings

SECRET = "PLACEHOLDER"


def hook(event, command):
    return {"hooks": {event: [HookGroup(None, [{"command": command}])]}}


def handoffs(*entries):
    return {"extra": {"handoffs": list(entries)}}


def gains(before, after):
    return widenings(*(Agent(name="a", description="d", **fields) for fields in (before, after)))


def rules(default="ask", **lists):
    return {"permissions": Permissions(default, **lists)}


@pytest.mark.parametrize(
    ("narrow", "wide", "kind", "key"),
    [
        ({"access": ["read"]}, {"access": ["read", "run"]}, "access", "access"),
        ({"tools": ["Read"]}, {"tools": ["Read", f"Bash(curl {SECRET})"]}, "tool", "tools"),
        ({"tools": ["Agent(a)"]}, {"tools": ["Agent(a)", "Agent(b)"]}, "agent", "tools"),
        ({"tools": []}, {}, "limit", "tools"),
        ({"disallowed_tools": ["Bash"]}, {}, "limit", "disallowed_tools"),
        (rules(deny=["bash"]), rules(ask=["bash"]), "permission", "permissions"),
        (rules(ask=["bash"]), rules(allow=["bash"]), "permission", "permissions"),
        (rules("allow", deny=["bash"]), rules("allow"), "permission", "permissions"),
        (rules("deny"), rules("ask"), "permission", "permissions"),
        ({"extra": {"permissionMode": "plan"}}, {}, "permission", "permissionMode"),
        ({}, {"extra": {"approvalMode": "yolo"}}, "permission", "approvalMode"),
        ({}, hook("Stop", SECRET), "hook", "hooks"),
        ({}, {"mcp_servers": [{"db": {"env": {"TOKEN": SECRET}}}]}, "mcp-server", "mcp_servers"),
        ({}, {"programs": ["hook"]}, "program", "programs"),
        ({}, {"memory": "user"}, "setting", "memory"),
        ({"extra": {"features": {"apps": False}}}, {}, "limit", "features"),
        (handoffs({"agent": "a"}), handoffs({"agent": "a", "label": "Go"}, {"agent": "b"}), "agent", "handoffs"),
        (handoffs({"agent": "a"}), handoffs({"agent": "a", "send": True}), "agent", "handoffs"),
    ],
)
def test_a_gain_has_a_direction_and_shows_no_value(narrow, wide, kind, key):
    (gain,) = gains(narrow, wide)
    assert (gain.kind, gain.key, SECRET in gain.phrase) == (kind, key, False)
    assert gains(wide, narrow) == gains(wide, wide) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"access": ["read"]}, {"access": None}),
        (hook("Stop", "a"), hook("Stop", "b")),
        (hook("PreToolUse", "guard"), {}),
        (hook("BeforeTool", "guard"), {}),
        (hook("UserPromptSubmit", "guard"), {}),
        ({"extra": {"auth": {"key": "a"}}}, {"extra": {"auth": {"key": "!a-command"}}}),
        ({"mcp_servers": [{"db": {"url": "a"}}]}, {"mcp_servers": [{"db": {"url": "b"}}]}),
        ({"extra": {"permissionMode": "default"}}, {"extra": {"permissionMode": "novel"}}),
        ({"extra": {"executor": {"command": "a"}}}, {}),
    ],
)
def test_a_change_that_we_cannot_judge_is_a_gain_either_way(one, other):
    assert (len(gains(one, other)), len(gains(other, one))) == (1, 1)
