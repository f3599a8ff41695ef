// Long-term memory for OpenClaw. `sidecar connect openclaw` writes this file, and replaces any change to it.
import { execFile } from "node:child_process";

const SIDECAR = { command: ["sidecar"], env: {} };

// A hook ends itself within a second. This is for a machine too busy to start it.
const TIMEOUT_MS = 10_000;
const TOOLS = new Set(["exec", "read", "edit", "write", "apply_patch"]);
const ANNOUNCED = /^(exec|edit|write|apply_patch)$|memory_coordinate$/;

// OpenClaw loads this file several times over, and takes some handlers from one copy and some from another.
const sessions = (globalThis[Symbol.for("sidecar.sessions")] ??= new Map());

export default {
  id: "sidecar",
  name: "sidecar",
  register(api) {
    api.on("before_prompt_build", quietly(onPrompt));
    api.on("before_tool_call", inSession(beforeTool));
    api.on("after_compaction", inSession(onCompaction));
    api.on("agent_end", inSession(onStop));
    api.on("session_end", inSession(onEnd));
    // Unlike `after_tool_call`, this can add to what the model reads.
    api.registerAgentToolResultMiddleware(inSession(afterTool), { runtimes: ["openclaw"] });
  },
};

async function onPrompt(event, { sessionId, sessionKey = "", workspaceDir, trigger, inputProvenance }) {
  // In a room, others speak and read. Their words are not the user's, nor the user's memories theirs.
  if (!sessionId || /:(group|channel):/.test(sessionKey)) return undefined;
  if (!sessions.has(sessionId)) {
    const subagent = sessionKey.includes(":subagent:") ? sessionKey : undefined;
    const begun = { id: sessionId, subagent, cwd: workspaceDir };
    sessions.set(sessionId, begun);
    begun.brief = (await tell(begun, subagent ? "subagent_start" : "start")).context;
  }
  const session = sessions.get(sessionId);
  // Timers and other sessions start turns too.
  const isSpoken =
    (trigger ?? "user") === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
  const text = event.currentUserMessage ?? event.prompt;
  const { context } = isSpoken && text ? await tell(session, "prompt", { text }) : {};
  return { appendSystemContext: session.brief, prependContext: context || undefined };
}

async function beforeTool(session, { toolName, params }) {
  if (!ANNOUNCED.test(toolName)) return undefined;
  const { refusal } = await tell(session, "before_tool", { tool: toolName, args: params });
  return refusal ? { block: true, blockReason: refusal } : undefined;
}

async function afterTool(session, { toolName, args, result, isError }) {
  if (!TOOLS.has(toolName)) return undefined;
  const details = { tool: toolName, args, is_error: isError, result: toolName === "exec" ? result : {} };
  const { context } = await tell(session, "after_tool", details);
  if (!context) return undefined;
  return { result: { ...result, content: [...result.content, { type: "text", text: context }] } };
}

async function onCompaction(session) {
  session.brief = (await tell(session, "compact")).context || session.brief;
}

async function onStop(session, { messages }) {
  const last = messages.at(-1);
  const text = last?.role === "assistant" ? last.content : "";
  await tell(session, session.subagent ? "subagent_stop" : "stop", { text });
}

async function onEnd(session) {
  sessions.delete(session.id);
  await tell(session, "end");
}

/** A handler for sessions that have begun. */
function inSession(handler) {
  return quietly((event, { sessionId }) =>
    sessions.has(sessionId) ? handler(sessions.get(sessionId), event) : undefined,
  );
}

/** A handler that throws would block the tool, or hide its result. */
function quietly(handler) {
  return (...given) => (async () => handler(...given))().catch(() => {});
}

function tell({ id, subagent, cwd }, event, details) {
  return run({ event, session: id, subagent, cwd, ...details });
}

/** Run `sidecar hook` on one step. Whatever goes wrong, the answer is an empty reply. */
function run(payload) {
  return new Promise((resolve) => {
    const [program, ...options] = SIDECAR.command;
    const settings = {
      env: { ...process.env, ...SIDECAR.env },
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      windowsHide: true,
    };
    const input = JSON.stringify(payload);
    const child = execFile(program, [...options, "hook", "openclaw"], settings, (_, out) => resolve(out));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((out) => JSON.parse(out) ?? {})
    .catch(() => ({}));
}
