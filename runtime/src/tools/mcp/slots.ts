/** Gives each holder a session of its own. There are only so many, and one that is not used is ended. */
import { ToolRefusal } from '@turnkeep/contracts'
import type { ServerSetup } from './setup.ts'
import type { SessionSlot } from './slot.ts'

const MAX_PROCESSES = 16
const MAX_HTTP_SESSIONS = 200

export interface SlotSupply {
  take(): SessionSlot
  giveBack(slot: SessionSlot): void
}

interface Held {
  slot: SessionSlot
  users: number
  idleTimer?: NodeJS.Timeout
}

export class HeldSlots {
  /** By holder, with the least recently used first. */
  readonly #held = new Map<string, Held>()
  readonly #setup: ServerSetup
  readonly #supply: SlotSupply

  constructor(setup: ServerSetup, supply: SlotSupply) {
    this.#setup = setup
    this.#supply = supply
  }

  find(holder: string): SessionSlot | undefined {
    return this.#held.get(holder)?.slot
  }

  /** Rejects with a `ToolRefusal` if the holder has no slot, and all are in use. */
  async use<T>(holder: string, work: (slot: SessionSlot) => Promise<T>): Promise<T> {
    const held = this.#held.get(holder) ?? this.#add()
    this.#held.delete(holder)
    this.#held.set(holder, held)
    clearTimeout(held.idleTimer)
    held.users++
    try {
      return await work(held.slot)
    } finally {
      if (--held.users === 0 && this.#held.get(holder) === held)
        held.idleTimer = setTimeout(() => this.endIfIdle(holder), this.#setup.config.idleTimeout).unref()
    }
  }

  endIfIdle(holder: string): void {
    if (this.#held.get(holder)?.users === 0) this.#end(holder)
  }

  endAll(): void {
    for (const holder of [...this.#held.keys()]) this.#end(holder)
  }

  #end(holder: string): void {
    const held = this.#held.get(holder)
    if (!held) return
    this.#held.delete(holder)
    clearTimeout(held.idleTimer)
    this.#supply.giveBack(held.slot)
  }

  #add(): Held {
    const { name: server, config, context } = this.#setup
    const { maxSessions = 'command' in config ? MAX_PROCESSES : MAX_HTTP_SESSIONS } = config
    if (this.#held.size >= maxSessions) {
      const [oldest] = [...this.#held].find(([, { users }]) => users === 0) ?? []
      if (oldest === undefined) {
        const message = `All ${maxSessions} sessions with the MCP server "${server}" are in use.`
        throw new ToolRefusal(message, { retryable: true })
      }
      context.log('warn', 'An MCP server has reached maxSessions. Its longest unused session is ended.', {
        server,
      })
      this.#end(oldest)
    }
    return { slot: this.#supply.take(), users: 0 }
  }
}
