/** A tool call as a step. Of one that neither runs a command nor touches a file, only its name and outcome. */

import { EDITORS, READERS, SHELLS, WRITERS, type ConversationStep } from "../api.js";
import { field, isFailure, items, text } from "./apis/fields.js";
import type { Call, Result } from "./history.js";

const MAX_NAME_CHARS = 1000;
const MAX_CHARS = 100_000;
const PATCHED = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function stepOf(call: Call, { output, failed }: Result): ConversationStep {
  const step: ConversationStep = { type: "tool", tool: call.tool.slice(0, MAX_NAME_CHARS), failed };
  const [name, input] = [call.tool.toLowerCase().replaceAll("_", ""), parsed(call.input)];
  if (SHELLS.includes(name)) {
    const run = parsed(output);
    const printed = ["output", "stdout", "stderr"].map((key) => text(run, key)).filter(Boolean);
    return {
      ...step,
      command: commandIn(input).slice(0, MAX_CHARS),
      output: bothEnds(printed.join("\n") || output),
      failed:
        failed ?? isFailure(field(run, "returncode") ?? field(run, "exit_code") ?? field(run, "exitCode")),
    };
  }
  const reads = READERS.includes(name) || (EDITORS.includes(name) && text(input, "command") === "view");
  if (!reads && !WRITERS.includes(name)) return step;
  const files = filesIn(input);
  return { ...step, files, writes: !reads && !failed && files.length > 0 };
}

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function commandIn(input: unknown): string {
  const words = items(input, "command").map((word) => text(word));
  if (/^(?:-l?c|-command|\/c)$/i.test(words.at(-2) ?? "") && words.length >= 3) return words.at(-1) ?? "";
  const quoted = words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)));
  return firstOf(input, "command", "command_line", "commandLine") || quoted.join(" ");
}

function filesIn(input: unknown): string[] {
  const patch = text(input) || firstOf(input, "patch_text", "patchText", "patch", "input");
  const file = firstOf(input, "file_path", "filePath", "path", "notebook_path", "absolute_path");
  return file ? [file] : [...patch.matchAll(PATCHED)].map(([, name = ""]) => name.trim());
}

function firstOf(input: unknown, ...keys: string[]): string {
  return keys.map((key) => text(input, key)).find(Boolean) ?? "";
}

/** The daemon keeps less of each end than this, so it sees what it would have seen of the whole. */
function bothEnds(output: string): string {
  return output.length > 2 * MAX_CHARS ? output.slice(0, MAX_CHARS) + output.slice(-MAX_CHARS) : output;
}
