/** Holds one session at a time. It opens one when it is needed, and another when that is lost. */
import type { ClientRequest } from '@modelcontextprotocol/sdk/types.js'
import { ToolRefusal } from '@turnkeep/contracts'
import type { CallOptions } from './calls.ts'
import { NotOpened, suggestsLostSession, Unauthorised } from './failures.ts'
import type { Contents } from './listing.ts'
import { Session } from './session.ts'
import type { ServerSetup } from './setup.ts'
import type { Listing } from './tools.ts'
import { withTimeout } from './with-timeout.ts'

/** How long a turn waits for a session. */
export const CONNECTION_WAIT_MS = 15_000

export interface SlotListener {
  /** `isFirst` says that no call can have changed what the session lists. */
  listingOf(contents: Contents, isFirst: boolean): Promise<Listing>
  /** After each try to open a session. */
  onTry(failure: NotOpened | Unauthorised | undefined): void
}

export function unavailable(server: string): ToolRefusal {
  return new ToolRefusal(`The MCP server "${server}" is not available now.`, { retryable: true })
}

export class SessionSlot {
  /** What was last listed, and with which token. It stays while the server is down. */
  known: { listing: Listing; token: string | undefined } | undefined
  readonly #setup: ServerSetup
  readonly #listener: SlotListener
  /** The sessions that are not closed yet: the current one, and earlier ones that still wait for responses. */
  readonly #sessions = new Set<Session>()
  #current: Session | undefined
  #opening: { token: string | undefined; session: Promise<Session> } | undefined
  #isStopped = false

  constructor(setup: ServerSetup, listener: SlotListener) {
    this.#setup = setup
    this.#listener = listener
  }

  get isOpen(): boolean {
    return this.#current?.isLost === false
  }

  /** A session whose tools were listed with this token. Rejects with `Unauthorised` or `NotOpened`. */
  open(token?: string): Promise<Session> {
    if (this.#current?.isReadyFor(token)) return Promise.resolve(this.#current)
    const earlier = this.#opening
    if (earlier && earlier.token === token) return earlier.session
    const open = async (): Promise<Session> => (await this.#reuse(token)) ?? this.#openAnother(token)
    const session = (earlier ? earlier.session.then(open, open) : open()).finally(() => {
      if (this.#opening?.session === session) this.#opening = undefined
    })
    this.#opening = { token, session }
    return session
  }

  /** A call is sent a second time only if the session was lost and certainly never received the call. */
  async call(request: ClientRequest, options: CallOptions): Promise<unknown> {
    // Stop waiting for a session well before the call's own time-out, which would make the outcome unknown.
    const deadline = Date.now() + Math.min(CONNECTION_WAIT_MS, options.timeout / 2)
    const session = await this.#openBy(deadline, options.token)
    try {
      return await session.call(request, options)
    } catch (error) {
      if (!suggestsLostSession(error)) throw error
      await withTimeout(deadline - Date.now(), session.check())
      if (!session.isLost) throw error
      return (await this.#openBy(deadline, options.token)).call(request, options)
    }
  }

  /** Ends the session, so that the next user of the slot finds nothing of the last. */
  clear(): void {
    this.known = undefined
    void this.#current?.close()
    this.#current = undefined
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    await Promise.all([...this.#sessions].map((session) => session.close()))
  }

  async #openBy(deadline: number, token: string | undefined): Promise<Session> {
    const session = await withTimeout(deadline - Date.now(), this.open(token)).catch((error: unknown) => {
      if (error instanceof Unauthorised) throw error
    })
    if (!session) throw unavailable(this.#setup.name)
    return session
  }

  /** A process has its token from its start, and so cannot take another. */
  async #reuse(token: string | undefined): Promise<Session | undefined> {
    const session = this.#current
    if (!session || session.isLost) return undefined
    if (session.isReadyFor(token)) return session
    if ('command' in this.#setup.config) return undefined
    try {
      await session.changeToken(token)
      return session.isLost ? undefined : session
    } catch (error) {
      if (error instanceof Unauthorised) throw error
      // The token may be of another account, which the server does not let into this session.
      return undefined
    }
  }

  async #openAnother(token: string | undefined): Promise<Session> {
    this.#current = undefined
    const retiring = Promise.all([...this.#sessions].map((session) => this.#retire(session)))
    // Two processes of one server may fight over a port or a file.
    if ('command' in this.#setup.config) await retiring
    if (this.#isStopped) throw new NotOpened('It has been stopped.', false)
    let listings = 0
    const session: Session = new Session(this.#setup, async (contents, listedWith) => {
      const listing = await this.#listener.listingOf(contents, listings++ === 0)
      // The next session may have listed newer tools meanwhile.
      if (!session.isLost) this.known = { listing, token: listedWith }
    })
    this.#sessions.add(session)
    void session.lost.then(() => this.#retire(session))
    try {
      await session.open(token)
    } catch (error) {
      const isExpected = error instanceof NotOpened || error instanceof Unauthorised
      if (isExpected && !this.#isStopped) this.#listener.onTry(error)
      throw error
    }
    this.#current = session
    this.#listener.onTry(undefined)
    return session
  }

  async #retire(session: Session): Promise<void> {
    await session.retire()
    this.#sessions.delete(session)
  }
}
