"""The names that Claude Code knows. They change between releases: update them with the version in `catalog.py`."""

from subagentd.catalog import CATALOG
from subagentd.hostkit.powers.tool_limit import Purpose
from subagentd.model import Access


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


VERSION = CATALOG["claude"].version

BY_PURPOSE: dict[Purpose, str] = {
    "read": "Read",
    "write": "Write",
    "edit": "Edit",
    "shell": "Bash",
    "grep": "Grep",
    "glob": "Glob",
    "list": "LS",
    "fetch": "WebFetch",
    "search": "WebSearch",
    "todo": "TodoWrite",
    "agent": "Agent",
    "skill": "Skill",
    "ask": "AskUserQuestion",
}

TOOL_KINDS: dict[str, Access] = {
    **dict.fromkeys(("Read", "Grep", "Glob"), "read"),
    **dict.fromkeys(("Write", "Edit", "NotebookEdit"), "write"),
    **dict.fromkeys(("Bash", "Monitor", "PowerShell"), "run"),
}

OFFERED_TOOLS = _words("""
    Read Grep Glob Write Edit NotebookEdit Bash Monitor Agent Skill WebFetch WebSearch TaskStop SendMessage ListAgents
    ReportFindings EnterWorktree ExitWorktree CronCreate CronDelete CronList
""")
"""A subagent can have these in any session."""

SESSION_TOOLS = _words("""
    PowerShell TodoWrite TaskCreate TaskGet TaskList TaskUpdate ToolSearch ListMcpResourcesTool ReadMcpResourceTool
    ReadMcpResourceDirTool
""")
"""It has these only with some flag, model, server or platform."""

PLAN_MODE_TOOL = "ExitPlanMode"
"""It has this only with `permissionMode: plan`."""

MAIN_SESSION_TOOLS = ("Workflow", "ScheduleWakeup", "AskUserQuestion", "EnterPlanMode", PLAN_MODE_TOOL)

UNSEEN_TOOLS = _words("""
    AgentOutput AgentOutputTool AppifactRepl Artifact ArtifactCheck ArtifactComments ArtifactData AutofixPr BashOutput
    BashOutputTool Brief Cd ClaudeDesign CodeHost DesignSync EndConversation Eval FetchInboxMessage Frame FrameRead
    GetGoal GetTask GitStatusCheck LSP ListConnectors ListPlugins ListSkills MarkChapter McpEvents McpTaskCheck
    McpTaskResumePolling McpTaskShowQuestion NoReplyNeeded OfferChromeSetup OtherAgentsCheck PauseGoal Poll Projects
    ProposeGoal PublishPlugin PushNotification REPL ReadCloudSession ReadNotifications ReadWidgetContext RemoteTrigger
    SavePlugin SearchMcpRegistry SearchPlugins SearchSkills SendFeedback SendFile SendToProject SendToProjectContext
    SendUserFile SendUserMessage SetGoal ShareOnboardingGuide ShowOnboardingRolePicker SuggestBackgroundPR
    SuggestConnectors SuggestPluginInstall SuggestSkills SwitchModel TaskOutput TeamCreate TeamDelete
    ThreadsReadMessages ThreadsSendMessage WaitForMcpServers WrapUp Yield
""")
"""Claude Code accepts these in a deny rule, but was never seen to offer them. Some session may."""

TOOL_ALIASES = {
    "Task": "Agent",
    "KillShell": "TaskStop",
    "KillBash": "TaskStop",
    "ListPeers": "ListAgents",
    "ListMcpResources": "ListMcpResourcesTool",
    "ReadMcpResource": "ReadMcpResourceTool",
    "ReadMcpResourceDir": "ReadMcpResourceDirTool",
}

RETIRED_TOOLS = {
    "LS": "Glob",
    "MultiEdit": "Edit",
    "NotebookRead": "Read",
    "TodoRead": "TaskList",
    "SlashCommand": "Skill",
}
"""These are no aliases: they grant and deny nothing. Each has the tool that does its job now, for suggestions."""

SUGGESTED_TOOLS = (*OFFERED_TOOLS, *SESSION_TOOLS)

PERMISSION_MODES = ("plan", "dontAsk", "default", "manual", "acceptEdits", "auto", "bypassPermissions")

HOOK_EVENTS = _words("""
    PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion
    SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch
    PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
    ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged
    DirectoryAdded MessageDisplay PreSkillShellCommand
""")

GUARD_EVENTS = ("PreToolUse", "PermissionRequest")
"""Hooks at these events can block a tool call, so Claude Code will not run an agent without them."""

HOOK_SHELLS = ("bash", "powershell")

TOOLS_OF_UNKNOWN_POWER = frozenset(
    {*_words("Agent Skill SendMessage CronCreate EnterWorktree ExitWorktree"), *UNSEEN_TOOLS}
).difference(_words("AgentOutput AgentOutputTool BashOutput BashOutputTool TaskOutput LSP"))
"""They set other agents to work, run a skill's commands, make or remove a checkout, or could not be tried."""
