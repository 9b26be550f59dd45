/** Slack's Web API: one try for each call, since a hidden retry could double a post. */
import { type Logger, LogLevel, WebClient, type WebClientOptions } from '@slack/web-api'
import { type SlackConfig, SurfaceRefusal } from '@turnkeep/contracts'
import { z } from 'zod'
import { Cache } from './cache.ts'
import { CallWindow } from './call-window.ts'
import { ignoring, rateLimitRefusal, toSurfaceError } from './errors.ts'

/** A signal that aborts after 15 s, for the calls that no delivery's time-out covers. */
export function timeoutSignal(outer?: AbortSignal): AbortSignal {
  // Inside `AbortSignal.any`, Node 20 may collect an `AbortSignal.timeout` before it fires.
  const limit = new AbortController()
  setTimeout(() => limit.abort(new Error('it did not answer within 15 s')), 15_000).unref()
  return outer ? AbortSignal.any([outer, limit.signal]) : limit.signal
}

/** The SDKs would otherwise write to the console. Whatever matters also comes back as an error. */
export const silentLogger: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setName() {},
  setLevel() {},
  getLevel: () => LogLevel.ERROR,
}

export function clientOptions(apiUrl: string | undefined, signal: AbortSignal): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    logger: silentLogger,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: (url, init) => fetch(url, { ...init, signal }),
  }
}

const Identity = z.object({
  user_id: z.string(),
  bot_id: z.string().optional(),
  team_id: z.string().optional(),
  response_metadata: z.object({ scopes: z.array(z.string()).optional() }),
})
export type Identity = z.infer<typeof Identity>

const Opened = z.object({ channel: z.object({ id: z.string() }).optional() })

/** What Slack allows for each of the two methods that read history. */
const HISTORY_CALLS_PER_MINUTE = 50

export class Api {
  readonly config: SlackConfig
  readonly #limitedUntil = new Map<string, number>()
  readonly #windows = new Map(
    ['conversations.history', 'conversations.replies'].map((method) => [
      method,
      new CallWindow(HISTORY_CALLS_PER_MINUTE),
    ]),
  )
  readonly #identity = new Cache<Identity>()
  readonly #directChannels = new Cache<string>()

  constructor(config: SlackConfig) {
    this.config = config
  }

  /** A call that would pass a limit is refused here, with the time to wait. */
  async call(method: string, args: Record<string, unknown>, signal: AbortSignal): Promise<unknown> {
    const waitMs = this.limitedForMs(method) || this.#windows.get(method)?.take()
    if (waitMs) throw rateLimitRefusal(method, Math.ceil(waitMs) / 1000)
    // The SDK takes no signal for a call, so each call has a client of its own.
    const client = new WebClient(this.config.botToken, clientOptions(this.config.apiUrl, signal))
    try {
      return await client.apiCall(method, args)
    } catch (cause) {
      const error = toSurfaceError(method, cause)
      if (error instanceof SurfaceRefusal && error.retryAfterMs !== undefined)
        this.#limitedUntil.set(method, performance.now() + error.retryAfterMs)
      throw error
    }
  }

  async read<T>(
    schema: z.ZodType<T>,
    method: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<T> {
    const parsed = schema.safeParse(await this.call(method, args, signal))
    if (parsed.success) return parsed.data
    throw new Error(`Slack’s answer to ${method} has no usable "${parsed.error.issues[0]?.path.join('.')}".`)
  }

  /** The rest of the last wait that Slack asked for on this method. */
  limitedForMs(method: string): number {
    return Math.max(0, (this.#limitedUntil.get(method) ?? 0) - performance.now())
  }

  /** The bot's identity. Callers resume in the order in which they asked, which keeps messages in order. */
  self(): Promise<Identity> {
    return this.#identity.get('self', () => this.testToken(timeoutSignal()))
  }

  async testToken(signal: AbortSignal): Promise<Identity> {
    return this.read(Identity, 'auth.test', {}, signal)
  }

  directChannel(user: string): Promise<string> {
    return this.#directChannels.get(user, async () => {
      const opening = this.read(Opened, 'conversations.open', { users: user }, timeoutSignal())
      // A user's id is enough to post, though not to read or edit.
      return (await opening.catch(ignoring('unknown_method')))?.channel?.id ?? user
    })
  }
}
