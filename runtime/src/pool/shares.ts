/**
 * Decides whose task gets a thread. Neither a principal nor a workspace can have all threads, and those who wait take
 * turns: first the workspaces, then the principals of each. So the length of one's queue costs the others nothing.
 */
import { type Principal, principalId } from '@turnkeep/contracts'

export const MAX_THREADS = 4
const MAX_THREADS_PER_WORKSPACE = 3
const MAX_THREADS_PER_PRINCIPAL = 2

/** Whose share a task counts against. */
export interface TaskOwner {
  workspace: string
  principal: Principal
}

/** One task's claim on a thread. */
interface Ticket {
  workspace: string
  principal: string
  admit(): void
}

export class Shares {
  readonly #running = new Set<Ticket>()
  /** By workspace and principal. A map's order is that of their turns. */
  readonly #waiting = new Map<string, Map<string, Set<Ticket>>>()

  /** Waits for a thread, and gives the function that frees it. Rejects with the signal's reason if that aborts first. */
  take({ workspace, principal }: TaskOwner, signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const giveUp = (): void => {
        this.#stopWaiting(ticket)
        reject(signal.reason)
      }
      const ticket: Ticket = {
        workspace,
        principal: principalId(principal),
        admit: () => {
          signal.removeEventListener('abort', giveUp)
          resolve(() => this.#free(ticket))
        },
      }
      signal.addEventListener('abort', giveUp)
      const principals = this.#waiting.get(workspace) ?? new Map<string, Set<Ticket>>()
      principals.set(ticket.principal, (principals.get(ticket.principal) ?? new Set<Ticket>()).add(ticket))
      this.#waiting.set(workspace, principals)
      this.#admitWaiting()
    })
  }

  #free(ticket: Ticket): void {
    this.#running.delete(ticket)
    this.#sendToBack(ticket)
    this.#admitWaiting()
  }

  #admitWaiting(): void {
    for (let next = this.#next(); next; next = this.#next()) {
      this.#stopWaiting(next)
      this.#sendToBack(next)
      this.#running.add(next)
      next.admit()
    }
  }

  #next(): Ticket | undefined {
    if (this.#running.size >= MAX_THREADS) return undefined
    for (const [workspace, principals] of this.#waiting) {
      const running = [...this.#running].filter((ticket) => ticket.workspace === workspace)
      if (running.length >= MAX_THREADS_PER_WORKSPACE) continue
      for (const [principal, [oldest]] of principals) {
        const own = running.filter((ticket) => ticket.principal === principal)
        if (own.length < MAX_THREADS_PER_PRINCIPAL) return oldest
      }
    }
    return undefined
  }

  #stopWaiting(ticket: Ticket): void {
    const principals = this.#waiting.get(ticket.workspace)
    const tickets = principals?.get(ticket.principal)
    tickets?.delete(ticket)
    if (tickets?.size === 0) principals?.delete(ticket.principal)
    if (principals?.size === 0) this.#waiting.delete(ticket.workspace)
  }

  #sendToBack({ workspace, principal }: Ticket): void {
    const principals = this.#waiting.get(workspace)
    if (!principals) return
    moveToEnd(this.#waiting, workspace)
    moveToEnd(principals, principal)
  }
}

function moveToEnd<Value>(map: Map<string, Value>, key: string): void {
  const value = map.get(key)
  if (value !== undefined && map.delete(key)) map.set(key, value)
}
