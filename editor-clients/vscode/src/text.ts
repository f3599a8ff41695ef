/** Wording, and keeping other people's text from being read as markup. */

/** For labels, where VS Code would draw `$(name)` as an icon and, in some, `[a](b)` as a link. */
export function plain(text: string): string {
  return text.replace(/\$(?=\()|\](?=\()/g, "$&\u200b").replace(/\s+/g, " ");
}

export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function memories(count: number): string {
  return count === 1 ? "1 memory" : `${count.toLocaleString("en")} memories`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
