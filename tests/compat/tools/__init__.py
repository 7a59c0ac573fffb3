"""One module for each tool."""

from tests.compat.tools.claude import Claude
from tests.compat.tools.codex import Codex
from tests.compat.tools.copilot import Copilot
from tests.compat.tools.deepagents import Deepagents
from tests.compat.tools.gemini import Gemini
from tests.compat.tools.opencode import OpenCode
from tests.compat.tools.opencode2 import OpenCode2
from tests.compat.tools.qwen import Qwen
from tests.compat.tools.vscode import VSCode

TOOLS = {tool.name: tool for tool in (Claude, Codex, Deepagents, Gemini, Qwen, OpenCode, OpenCode2, Copilot, VSCode)}
