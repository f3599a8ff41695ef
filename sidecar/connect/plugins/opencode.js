// Long-term memory for OpenCode. `sidecar connect opencode` writes this file, and replaces any change to it.
import { execFile } from "node:child_process";

const SIDECAR = { command: ["sidecar"], env: {} };

// A hook ends itself within a second. This is for a machine too busy to start it.
const TIMEOUT_MS = 10_000;
const TOOLS = new Set(["bash", "read", "edit", "write", "apply_patch"]);
const ANNOUNCED = /^(bash|edit|write|apply_patch)$|memory_coordinate$/;

// OpenCode takes every export for a plugin, so this is the only one.
export const Sidecar = async ({ client, directory }) => {
  const sessions = new Map();
  let queue = Promise.resolve({});

  /** OpenCode does not wait for handlers of events, so the queue keeps steps in order. */
  const tell = (session, event, details) => {
    const payload = { event, session: session.root, subagent: session.subagent, cwd: directory, ...details };
    return (queue = queue.then(() => run(payload)));
  };

  /** A subagent's session is a child, however deep, of the one in which the user speaks. */
  const rootOf = async (id) => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? rootOf(parent) : id;
  };

  /** The brief lives in the system prompt, which is not stored, so a resumed session needs it afresh. */
  const begin = async (id) => {
    if (!sessions.has(id)) {
      const root = await rootOf(id);
      const session = { root, subagent: root === id ? undefined : id, finished: new Set() };
      sessions.set(id, session);
      session.brief = (await tell(session, session.subagent ? "subagent_start" : "start")).context;
    }
    return sessions.get(id);
  };

  const onEvent = {
    "session.idle": (session) => {
      tell(session, session.subagent ? "subagent_stop" : "stop", { text: session.closing });
      session.closing = undefined;
    },
    "session.compacted": async (session) => {
      session.closing = undefined;
      session.brief = (await tell(session, "compact")).context || session.brief;
    },
    "todo.updated": (session, { todos }) => {
      for (const { content, status } of todos) {
        if (status === "completed" && !session.finished.has(content)) {
          session.finished.add(content);
          tell(session, "task_done", { text: content });
        }
      }
    },
  };

  return {
    event: quietly(({ event: { type, properties } }) => {
      const session = sessions.get(properties.sessionID);
      return session && onEvent[type]?.(session, properties);
    }),

    // The message that follows holds the command's template, which the user did not write.
    "command.execute.before": quietly(async (input) => {
      (await begin(input.sessionID)).typed = `/${input.command} ${input.arguments}`;
    }),

    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      const session = await begin(sessionID);
      const said = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const text = session.typed ?? said.map((part) => part.text).join("\n");
      session.typed = undefined;
      const { context } = text ? await tell(session, "prompt", { text }) : {};
      if (context) {
        // Parts are ordered by id.
        const id = `${parts.at(-1).id}s`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
      }
    }),

    "experimental.chat.system.transform": quietly(({ sessionID }, { system }) => {
      const brief = sessions.get(sessionID)?.brief;
      // Some models refuse a second system message.
      if (brief && !system[0].startsWith("You are a title generator")) {
        system[system.length - 1] += `\n\n${brief}`;
      }
    }),

    "tool.execute.before": async (input, output) => {
      const session = sessions.get(input.sessionID);
      if (session && ANNOUNCED.test(input.tool)) {
        const { refusal } = await tell(session, "before_tool", { tool: input.tool, args: output.args });
        if (refusal) throw new Error(refusal);
      }
    },

    "tool.execute.after": quietly(async ({ tool, sessionID, args }, output) => {
      if (TOOLS.has(tool)) {
        const result = tool === "bash" ? { output: output.output, exit: output.metadata?.exit } : {};
        const { context } = await tell(await begin(sessionID), "after_tool", { tool, args, result });
        if (context) output.output += `\n\n${context}`;
      }
    }),

    "experimental.text.complete": quietly(async ({ sessionID }, { text }) => {
      (await begin(sessionID)).closing = text;
    }),

    // OpenCode waits for this before it exits, and so for every step still in the queue.
    dispose: async () => {
      for (const session of sessions.values()) {
        if (!session.subagent) tell(session, "end");
      }
      await queue;
    },
  };
};

/** A handler that throws would end the turn, or fail the tool. */
function quietly(handler) {
  return (...given) => (async () => handler(...given))().catch(() => {});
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
    const child = execFile(program, [...options, "hook", "opencode"], settings, (_, out) => resolve(out));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((out) => JSON.parse(out) ?? {})
    .catch(() => ({}));
}
