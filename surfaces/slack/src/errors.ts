/** Classifies a failed call: refused permanently, refused for now, or with an unknown outcome. */
import {
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
} from '@slack/web-api'
import { SurfaceRefusal, slackCredentials } from '@turnkeep/contracts'
import { z } from 'zod'
import { ADD_SCOPE } from './scopes.ts'

/** A permanent refusal: a retry would get the same answer. */
export class SlackRefusal extends SurfaceRefusal {
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

/** Whether this is a permanent refusal with one of these codes. Without codes, any permanent refusal matches. */
export function isRefused(error: unknown, ...codes: string[]): error is SlackRefusal {
  return error instanceof SlackRefusal && (codes.length === 0 || codes.includes(error.code))
}

/** A handler for `catch` that turns such a refusal into undefined. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefused(error, ...codes)) throw error
    return undefined
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** After these errors, Slack may or may not have carried out the call. */
const OUTAGES = ['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout']
const RATE_LIMITS = ['ratelimited', 'rate_limited']
const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/
const NOT_A_MEMBER = /^(not_in_channel|channel_not_found)$/

const Failure = z.object({ error: z.string().regex(/^\w{1,80}$/), needed: z.string().optional() })

function fixFor(method: string, { error, needed }: z.infer<typeof Failure>): string {
  const token = method === 'apps.connections.open' ? 'appToken' : 'botToken'
  if (BAD_TOKEN.test(error) || (error === 'missing_scope' && token === 'appToken'))
    return ` Set ${token} to ${slackCredentials[token]}.`
  if (error === 'missing_scope') return ` The bot token lacks ${needed ?? 'a scope'}. ${ADD_SCOPE}`
  return NOT_A_MEMBER.test(error) ? ' Check the channel’s id, and /invite the bot there.' : ''
}

export function rateLimitRefusal(method: string, seconds: number): SurfaceRefusal {
  return new SurfaceRefusal(`Slack’s rate limit for ${method} is reached.`, { retryAfterMs: seconds * 1000 })
}

function innermost(error: Error): Error {
  return error.cause instanceof Error ? innermost(error.cause) : error
}

/** Turns an error of the SDK into one that the outbox understands and an operator can act on. */
export function toSurfaceError(method: string, error: unknown): Error {
  if (error instanceof WebAPIRateLimitedError) return rateLimitRefusal(method, error.retryAfter)
  if (error instanceof WebAPIRequestError)
    return new Error(`Slack could not be reached for ${method}: ${innermost(error).message}`)
  if (error instanceof WebAPIHTTPError) {
    const { statusCode: status } = error
    const message = `Slack answered ${method} with HTTP ${status}.`
    if (status >= 500 || status === 408) return new Error(message)
    return new SlackRefusal(status === 404 ? 'unknown_method' : `http_${status}`, `${message} Check apiUrl.`)
  }
  if (!(error instanceof WebAPIPlatformError)) return new Error(`${method} failed: ${messageOf(error)}`)
  const failure = Failure.safeParse(error.data).data
  if (!failure) return new Error(`Slack’s answer to ${method} could not be read.`)
  const { error: code } = failure
  if (OUTAGES.includes(code)) return new Error(`Slack failed at ${method}: ${code}.`)
  if (RATE_LIMITS.includes(code))
    return rateLimitRefusal(method, error.data.response_metadata?.retryAfter ?? 1)
  return new SlackRefusal(code, `Slack refused ${method}: ${code}.${fixFor(method, failure)}`)
}
