import { z } from 'zod'

/** Every code that the API refuses a request with, and its HTTP status. */
export const problemStatus = {
  invalid_json: 400,
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  origin_not_allowed: 403,
  not_found: 404,
  unknown_agent: 404,
  method_not_allowed: 405,
  conflict: 409,
  id_conflict: 409,
  too_large: 413,
  queue_full: 429,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const

export type ProblemCode = keyof typeof problemStatus

/** An `application/problem+json` body. */
export const Problem = z.object({
  // Object.keys forgets the key type.
  code: z.enum(Object.keys(problemStatus) as ProblemCode[]),
  status: z.int(),
  title: z.string(),
  detail: z.string().describe('What is wrong and what to do about it.'),
  retryAfter: z.int().optional().describe('Seconds to wait before trying again.'),
})
export type Problem = z.infer<typeof Problem>

/** A problem that whoever runs Turnkeep can mend. The message says all that they need, so no stack trace is shown. */
export class SetupError extends Error {
  override readonly name = 'SetupError'
}

export function notGivenInCode(section: 'tools' | 'providers', name: string): SetupError {
  return new SetupError(
    `${section}.${name}: Its type is "code", so an application must give it to startTurnkeep under "${section}".`,
  )
}

/** Puts the config key before a `SetupError`'s message. Any other error is returned as it is. */
export function underKey(key: string, error: unknown): unknown {
  return error instanceof SetupError ? new SetupError(`${key}: ${error.message}`) : error
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
