/** A conversation with a model, in no provider's format. */

export type Body = Readonly<Record<string, unknown>>;

export interface Call {
  type: "call";
  id: string;
  tool: string;
  input?: unknown;
}

export interface Result {
  type: "result";
  id: string;
  output: string;
  failed?: boolean | undefined;
}

export type Entry = { type: "prompt" | "said"; text: string } | Call | Result;

/** What a request says has happened. */
export interface History {
  entries: readonly Entry[];
  /** The id under which the provider keeps what came before the entries. */
  follows?: string;
  /** Whether that id lasts for the whole conversation, and is not one reply's. */
  isThread?: boolean;
}

/** As much of it as has come. */
export interface Reply {
  text: string;
  calls: Call[];
  id: string;
  /** The call whose arguments are now streaming, unless they are for a tool that the provider runs. */
  openCall?: Call | undefined;
  isWhole: boolean;
}

/** A provider's wire format. */
export interface Api {
  history(body: Body): History;
  /** A copy, with the brief after the program's own instructions. */
  briefed(body: Body, brief: string): Body;
  /** An answer that was not streamed. */
  read(answer: unknown, reply: Reply): void;
  /** The next event of a stream. */
  follow(event: unknown, reply: Reply): void;
}
