import { Cache } from './cache.ts'

const LIFE_MS = 600_000

/** Which post each of the bot's recent messages is, from Discord's answers and from the socket's echoes. */
export class Nonces {
  readonly #messages = new Cache<string>(LIFE_MS)
  readonly #nonces = new Cache<string>(LIFE_MS)

  learn(message: string, nonce: string): void {
    this.#messages.set(nonce, message)
    this.#nonces.set(message, nonce)
  }

  messageWith(nonce: string): string | undefined {
    return this.#messages.get(nonce)
  }

  of(message: string): string | undefined {
    return this.#nonces.get(message)
  }
}
