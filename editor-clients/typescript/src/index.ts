export type {
  Brief,
  Captured,
  Forgotten,
  Hit,
  Kind,
  Listed,
  Memory,
  Recalled,
  Scope,
  Source,
  State,
  Status,
  ConversationStep,
  Written,
} from "./api.js";
export { Client, type ClientOptions } from "./client.js";
export { SidecarError, type ErrorCode } from "./errors.js";
export { flush } from "./wrappers/outbox.js";
export { wrapAnthropic, wrapOpenAI, type WrapOptions } from "./wrappers/wrapping.js";
