/**
 * Counts the references to each MCP server. A server whose config is unchanged by a reload keeps its process or
 * session, and stops when the last tool source releases it.
 */
import type { Server } from './server.ts'
import type { ServerSetup } from './setup.ts'

export interface ServerReference {
  server: Server
  release(): Promise<void>
}

export class ServerPool {
  readonly #open = new Map<string, { name: string; server: Server; references: number }>()

  get names(): string[] {
    return [...this.#open.values()].map(({ name }) => name)
  }

  acquire(setup: ServerSetup, start: () => Server): ServerReference {
    const { name, config, env, namespace, context } = setup
    const key = JSON.stringify([name, config, env, namespace, context.folder])
    const entry = this.#open.get(key) ?? { name, server: start(), references: 0 }
    this.#open.set(key, entry)
    entry.references++
    return {
      server: entry.server,
      release: async () => {
        if (--entry.references > 0) return
        this.#open.delete(key)
        await entry.server.stop()
      },
    }
  }
}
