"""The types in a plugin's manifest. One wrong type refuses it, and keys that are not here are ignored."""

from msgspec import Struct


class _Author(Struct):
    name: str
    email: str | None = None
    url: str | None = None


class _CommandHook(Struct, tag="command"):
    command: str


class _PromptHook(Struct, tag="prompt"):
    prompt: str


class _AgentHook(Struct, tag="agent"):
    agent: str


class _HookGroup(Struct):
    hooks: list[_CommandHook | _PromptHook | _AgentHook]
    matcher: str | None = None


class _Hooks(Struct):
    hooks: dict[str, list[_HookGroup]]


class _Server(Struct, kw_only=True):
    command: str
    args: list[str] | None = None
    env: dict[str, str] | None = None


class _McpServer(_Server):
    cwd: str | None = None


class _LanguageServer(_Server):
    extension_to_language: dict[str, str]


class Manifest(Struct):
    name: str
    version: str | None = None
    description: str | None = None
    author: _Author | None = None
    homepage: str | None = None
    repository: str | None = None
    license: str | None = None
    keywords: list[str] | None = None
    commands: list[str] | None = None
    agents: list[str] | None = None
    skills: list[str] | None = None
    output_styles: list[str] | None = None
    hooks: str | _Hooks | None = None
    mcp_servers: str | dict[str, _McpServer] | None = None
    lsp_servers: str | dict[str, _LanguageServer] | None = None
