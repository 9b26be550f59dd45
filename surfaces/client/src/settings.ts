import type { TurnkeepError } from './errors.ts'

export interface CallOptions {
  signal?: AbortSignal
  /** How long a call is tried again after its first failure, in milliseconds. The default is 30 s. */
  retryFor?: number
  /** Called before each pause between tries. */
  onRetry?: (error: TurnkeepError) => void
}

export interface ClientOptions extends Omit<CallOptions, 'signal'> {
  /** The server's address, such as `http://127.0.0.1:7420`. It may end in a proxy's path. */
  url: string
  /** A page on the server's own origin may leave it out and use the cookie that `session.open` sets. */
  token?: string
  /**
   * The milliseconds of silence after which a connection counts as dead. The default is 40 s; the server
   * writes to an idle stream every 15 s.
   */
  timeout?: number
  fetch?: typeof fetch
}

export interface Settings extends CallOptions {
  url: string
  headers: Record<string, string>
  retryFor: number
  timeout: number
  fetch: typeof fetch
}

function parseBaseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new TypeError('The URL must look like http://127.0.0.1:7420, with no user or password in it.')
  }
  return url.origin + url.pathname.replace(/\/+$/, '')
}

export function settingsOf(options: ClientOptions): Settings {
  const token = options.token?.trim()
  // `fetch` would report this mistake with the token in its message.
  if (token && !/^[\x20-\x7e]+$/.test(token)) throw new TypeError('The token must be one line of ASCII.')
  return {
    url: parseBaseUrl(options.url),
    headers: token ? { authorization: `Bearer ${token}` } : {},
    retryFor: options.retryFor ?? 30_000,
    onRetry: options.onRetry,
    timeout: options.timeout ?? 40_000,
    // Browsers refuse a fetch that is called as another object's method.
    fetch: (input, init) => (options.fetch ?? fetch)(input, init),
  }
}

export function withOptions(settings: Settings, options: CallOptions = {}): Settings {
  const { signal, retryFor = settings.retryFor, onRetry = settings.onRetry } = options
  return { ...settings, signal, retryFor, onRetry }
}
