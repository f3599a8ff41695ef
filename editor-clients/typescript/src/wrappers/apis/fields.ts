/** Reading and extending messages, which may hold anything. */

export function field(value: unknown, ...path: string[]): unknown {
  return path.reduce((holder, name) => (holder as Record<string, unknown> | undefined)?.[name], value);
}

export function text(value: unknown, ...path: string[]): string {
  const found = field(value, ...path);
  return typeof found === "string" ? found : "";
}

export function items(value: unknown, ...path: string[]): readonly unknown[] {
  const found = field(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** A string, or the text of its blocks. */
export function prose(content: unknown, separator = "\n"): string {
  const blocks = items(content).map((block) => text(block, "text"));
  return text(content) || blocks.filter(Boolean).join(separator);
}

/** Blocks stay as they are, with any mark for caching that they have. */
export function extended(content: unknown, brief: string, blockType = "text"): unknown {
  if (items(content).length) return [...items(content), { type: blockType, text: brief }];
  return text(content) ? `${text(content)}\n\n${brief}` : brief;
}

export function countInstructions(messages: readonly unknown[]): number {
  return [...messages, {}].findIndex((message) => !["system", "developer"].includes(text(message, "role")));
}

/** In the program's own system message if it has one, since some servers refuse a second. */
export function instructed(messages: readonly unknown[], brief: string, blockType: string): unknown[] {
  const last = countInstructions(messages) - 1;
  if (last < 0) return [{ role: "system", content: brief }, ...messages];
  const content = extended(field(messages[last], "content"), brief, blockType);
  return messages.with(last, { ...(messages[last] as object), content });
}

/** Undefined without a code, or with that of a command which was interrupted or killed. */
export function isFailure(exitCode: unknown): boolean | undefined {
  return typeof exitCode === "number" && ![-1, 130, 137, 143].includes(exitCode) ? exitCode !== 0 : undefined;
}
