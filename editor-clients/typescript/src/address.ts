/** Where the daemon listens: as the program was told, or as `sidecar view` says. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, Socket } from "node:net";
import { text } from "node:stream/consumers";
import { SidecarError } from "./errors.js";

export interface Address {
  origin: URL;
  token: string;
  /** False once the daemon that gave it out has gone, when its port may be anyone's. */
  isCurrent: () => boolean;
  /** Whether there may be another to find. */
  giveUp: () => boolean;
}

export interface Launch {
  command: readonly string[];
  folder: string;
  home: string | undefined;
}

export type Locator = () => Promise<Address>;

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];
const COMMAND_TIMEOUT_MS = 60_000;

export function given(url: string, token: string | undefined, allowRemote: boolean): Locator {
  const origin = URL.canParse(url) ? new URL(url) : undefined;
  if (!origin || !["http:", "https:"].includes(origin.protocol)) {
    throw new SidecarError("invalid", "`url` must be like http://127.0.0.1:7341", "url");
  }
  if (!allowRemote && !LOOPBACK.includes(origin.hostname)) {
    const message = `${origin.hostname} is not this machine; pass \`allowRemote\` to send it the token`;
    throw new SidecarError("invalid", message, "url");
  }
  if (!token) {
    throw new SidecarError("invalid", "a `url` needs the `token` from `sidecar view --json`", "token");
  }
  return () => Promise.resolve({ origin, token, isCurrent: () => true, giveUp: () => false });
}

const found = new Map<string, Promise<Address>>();

/** Clients that would run the same command share an address, so that making one costs nothing. */
export function discovered(launch: Launch): Locator {
  const key = JSON.stringify(launch);
  return () => {
    const forget = () => found.get(key) === address && found.delete(key);
    const address: Promise<Address> = found.get(key) ?? discover(launch, forget);
    found.set(key, address);
    address.catch(forget);
    return address;
  };
}

async function discover(launch: Launch, forget: () => unknown) {
  const served = JSON.parse(await view(launch)) as { api: string; token: string };
  const address = await given(served.api, served.token, false)();
  // Nothing is sent on this connection. The system closes it when the daemon goes, however it goes.
  const watch = connect(Number(address.origin.port), address.origin.hostname).unref();
  let isCurrent = true;
  const giveUp = () => {
    isCurrent = false;
    forget();
    watch.destroy();
    return true;
  };
  await once(watch, "connect");
  watch.on("end", giveUp).on("error", giveUp).resume();
  return { ...address, isCurrent: () => isCurrent, giveUp };
}

async function view({ command: [program = "", ...before], folder, home }: Launch) {
  const child = spawn(program, [...before, "view", "--no-open", "--json"], {
    cwd: folder,
    env: home ? { ...process.env, SIDECAR_HOME: home } : process.env,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  // Only whoever waits for the answer may keep the program from exiting.
  child.unref();
  for (const pipe of [child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.unref();
  const timer = setTimeout(() => child.kill(), COMMAND_TIMEOUT_MS).unref();
  try {
    const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    if (child.exitCode === 0) return output;
    throw new SidecarError("unavailable", `\`${program} view\` failed: ${errors.trim()}`);
  } catch (error) {
    if (error instanceof SidecarError) throw error;
    throw new SidecarError("unavailable", `cannot run ${program}; install sidecar, or set \`command\``);
  } finally {
    clearTimeout(timer);
  }
}
