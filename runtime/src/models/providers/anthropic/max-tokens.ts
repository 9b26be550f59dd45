/** The first pattern that matches decides. */
const limits: [RegExp, number][] = [
  // The most that these models can write.
  [/claude-3-5/, 8192],
  [/claude-3-[a-z]/, 4096],
  // Before version 4.5, the API refuses a limit that does not fit in the window beside the prompt.
  [/claude-(3|[a-z]+-4([-.][01])?(-\d{8}|$))/, 16_000],
  [/claude-/, 64_000],
]
/** Another model behind the same API, such as on a local server. */
const OTHER_MODEL_TOKENS = 16_000

/** The limit on output for an agent that sets none. The API requires one, and thinking counts towards it. */
export function defaultMaxTokens(model: string): number {
  return limits.find(([pattern]) => pattern.test(model))?.[1] ?? OTHER_MODEL_TOKENS
}
