// Where a file names an agent. A definition carries no position, so this is a guess that only places the cursor.

/** The offset of the value of `name`, or else of the name as a key in a config file, or else 0. */
export function findName(text: string, name: string): number {
  const literal = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const asValue = new RegExp(`(?<=^["']?name["']?[ \\t]{0,80}[:=][ \\t]{0,80}["']?)${literal}(?![\\w-])`, "m");
  const asKey = new RegExp(`(?<=[."'])${literal}(?=["']?\\]|"\\s*:\\s*\\{)`);
  return (asValue.exec(text) ?? asKey.exec(text))?.index ?? 0;
}
