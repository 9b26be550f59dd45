import { Cache } from './cache.ts'

const TTL_MS = 600_000

/**
 * Maps the bot's recent messages to their posts' nonces. It is filled from Discord's responses and the socket's
 * echoes.
 */
export class Nonces {
  readonly #messages = new Cache<string>(TTL_MS)
  readonly #nonces = new Cache<string>(TTL_MS)

  remember(message: string, nonce: string): void {
    this.#messages.set(nonce, message)
    this.#nonces.set(message, nonce)
  }

  messageWith(nonce: string): string | undefined {
    return this.#messages.get(nonce)
  }

  nonceOf(message: string): string | undefined {
    return this.#nonces.get(message)
  }
}
