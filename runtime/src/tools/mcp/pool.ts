/** A server that a reload leaves as it was keeps its process or session. It stops with the last source that has it. */
import type { Server } from './server.ts'
import type { Setup } from './setup.ts'

export interface Loan {
  server: Server
  giveBack(): Promise<void>
}

export class Pool {
  readonly #open = new Map<string, { name: string; server: Server; loans: number }>()

  get names(): string[] {
    return [...this.#open.values()].map(({ name }) => name)
  }

  borrow(setup: Setup, start: () => Server): Loan {
    const { name, config, env, namespace, context } = setup
    const key = JSON.stringify([name, config, env, namespace, context.folder])
    const entry = this.#open.get(key) ?? { name, server: start(), loans: 0 }
    this.#open.set(key, entry)
    entry.loans++
    return {
      server: entry.server,
      giveBack: async () => {
        if (--entry.loans > 0) return
        this.#open.delete(key)
        await entry.server.stop()
      },
    }
  }
}
