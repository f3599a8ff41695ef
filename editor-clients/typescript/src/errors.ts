export type ErrorCode =
  | "invalid"
  | "no_project"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "method_not_allowed"
  | "conflict"
  | "too_large"
  | "internal"
  | "unavailable";

/** `unavailable` also stands for a daemon that could not be reached, or did not answer in time. */
export class SidecarError extends Error {
  override name = "SidecarError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The argument to blame, if there is one. */
    readonly field?: string,
  ) {
    super(message);
  }
}
