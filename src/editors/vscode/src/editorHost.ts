// Whether this editor is itself a tool that loads agents.

/** A fork, such as Cursor, keeps VS Code's settings and has a loader of its own. */
const VS_CODE_BUILDS = /^(Visual Studio Code|Code - OSS|VSCodium|code-server|OpenVSCode Server)\b/;

/** `hasChat` is false where the build has no agents, or the user has turned chat off. */
export function hostsOfEditor(appName: string, hasChat: boolean): string[] {
  return hasChat && VS_CODE_BUILDS.test(appName) ? ["vscode"] : [];
}
