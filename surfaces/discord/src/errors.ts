/** Turns Discord's errors into refusals for the outbox, and into sentences for an operator. */
import { RESTJSONErrorCodes as Code } from '@discordjs/core'
import { DiscordAPIError, RateLimitError } from '@discordjs/rest'
import { SurfaceRefusal } from '@turnkeep/contracts'

export const BAD_TOKEN =
  'Discord does not accept botToken. In the Developer Portal, open Bot, press Reset Token, and restart with the new one.'

/** With a bad token, deliveries are retried at this interval until the token is replaced or they expire. */
const BAD_TOKEN_WAIT_MS = 60_000

const LACKS_PERMISSION =
  'Give the bot the permissions of "turnkeep discord invite", also in the channel’s own settings.'
const IS_LOCKED = 'Someone who manages threads can unlock it.'

const FIXES: Record<string | number, string> = {
  [Code.UnknownChannel]: 'The channel was deleted, or its id is wrong.',
  [Code.UnknownMessage]: 'The message, or the one that its thread starts from, was deleted.',
  [Code.MissingAccess]: LACKS_PERMISSION,
  [Code.MissingPermissions]: LACKS_PERMISSION,
  [Code.CannotSendMessagesToThisUser]: 'They must share a server with the bot, and allow DMs from it.',
  [Code.CannotExecuteActionOnThisChannelType]: 'This kind of channel has no threads: set replyIn to channel.',
  [Code.InvalidActionOnArchivedThread]: IS_LOCKED,
  [Code.ThreadLocked]: IS_LOCKED,
}

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof DiscordAPIError && codes.some((code) => code === error.code)
}

/** A handler for `catch` that turns these errors into undefined. */
export function ignoring(...codes: Code[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
  }
}

export function isBadToken(error: unknown): boolean {
  return error instanceof DiscordAPIError && error.status === 401
}

export function isTooLarge(error: unknown): boolean {
  return error instanceof DiscordAPIError && error.status === 413
}

export function describeError(error: unknown): string {
  if (isBadToken(error)) return BAD_TOKEN
  if (error instanceof RateLimitError) return 'Discord’s rate limit is reached.'
  if (error instanceof DiscordAPIError)
    return `Discord says: ${error.message} (${error.code ?? error.status}). ${FIXES[error.code] ?? ''}`.trim()
  return error instanceof Error ? error.message || error.name : String(error)
}

/** Turns a 4xx into a `SurfaceRefusal`. Only such an answer proves that Discord did nothing. */
export function withRefusals<Result>(call: Promise<Result>): Promise<Result> {
  return call.catch((error: unknown) => {
    if (error instanceof RateLimitError)
      throw new SurfaceRefusal(describeError(error), { retryAfterMs: Math.ceil(error.retryAfter) })
    if (isBadToken(error)) throw new SurfaceRefusal(BAD_TOKEN, { retryAfterMs: BAD_TOKEN_WAIT_MS })
    throw error instanceof DiscordAPIError && error.status !== 408
      ? new SurfaceRefusal(describeError(error))
      : error
  })
}
