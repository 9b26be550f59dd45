/** Finds out what a server with `auth` lists for a turn's principal, using that principal's credential and no other. */
import { isToolRefusal, quote } from '@turnkeep/contracts'
import type { Credential, CredentialLink } from '../credentials.ts'
import type { Obstacle } from '../stand-in.ts'
import { NotOpened, Unauthorised } from './failures.ts'
import type { Server } from './server.ts'
import type { User } from './setup.ts'
import { CONNECTION_WAIT_MS, unavailable } from './slot.ts'
import type { Listing } from './tools.ts'
import { withTimeout } from './with-timeout.ts'

/** For this long after a failure, a holder's steps do not wait for the server again. */
const PAUSE_MS = 10_000

export type Access = { listing: Listing } | { obstacle: Obstacle }

interface Failure {
  reason: string
  /** That of the credential which was tried. Undefined if none could be had. */
  version: string | undefined
}

export class Authoriser {
  /** By workspace, what was last listed with a shared credential. Operators may see that. */
  readonly sharedListings = new Map<string, Listing>()
  readonly #failures = new Map<string, Failure>()
  #hasAlerted = false
  readonly #server: Server
  readonly #credentials: CredentialLink
  readonly #connection: string

  constructor(server: Server, credentials: CredentialLink, connection: string) {
    this.#server = server
    this.#credentials = credentials
    this.#connection = connection
  }

  async accessOf(user: User): Promise<Access> {
    const holder = this.#server.holderOf(user)
    const { name, config } = this.#server.setup
    const failure: Failure = { reason: unavailable(name).message, version: undefined }
    const listing = this.#list(user, holder, failure).catch((error: unknown) => {
      if (error instanceof NotOpened) return undefined
      if (!isToolRefusal(error)) throw error
      Object.assign(failure, { reason: error.message, version: undefined })
      if (config.auth?.identity === 'shared') this.#alert(error.message)
      return undefined
    })
    const access = await withTimeout(CONNECTION_WAIT_MS, listing)
    if (!access) {
      this.#failures.set(holder, failure)
      setTimeout(
        () => this.#failures.get(holder) === failure && this.#failures.delete(holder),
        PAUSE_MS,
      ).unref()
      return this.#despite(failure, holder)
    }
    if ('listing' in access && config.auth?.identity === 'shared')
      this.sharedListings.set(user.workspace, access.listing)
    return access
  }

  /** Null closes only an alert that was raised here. */
  #alert(problem: string | null): void {
    if (problem || this.#hasAlerted) this.#server.report('.sessions', problem)
    this.#hasAlerted = problem !== null
  }

  /** While the server is down, the holder's known tools stay listed. */
  #despite({ reason }: Failure, holder: string): Access {
    const listing = this.#server.slots.find(holder)?.known?.listing
    return listing ? { listing } : { obstacle: { reason } }
  }

  #lacking(reason: string, scopes?: string[]): Access {
    return { obstacle: { reason, connection: { name: this.#connection, scopes } } }
  }

  /** It notes in `tried` which credential it has come to. */
  async #list({ workspace, principal }: User, holder: string, tried: Failure): Promise<Access> {
    const { slots } = this.#server
    const request = { workspace, principal, connection: this.#connection }
    const recent = this.#failures.get(holder)
    if (recent && recent.version === undefined) return this.#despite(recent, holder)
    let credential = await this.#credentials.find(request)
    for (let refusals = 0; credential; refusals++) {
      const { token, version }: Credential = credential
      tried.version = version
      if (recent?.version === version) return this.#despite(recent, holder)
      try {
        const listing = await slots.use(holder, async (slot) => {
          if (slot.known?.token !== token) await slot.open(token)
          return slot.known?.listing
        })
        if (!listing) throw new NotOpened('The session has ended.', false)
        this.#alert(null)
        return { listing }
      } catch (error) {
        if (!(error instanceof Unauthorised) || refusals > 2) throw error
        if (error.scopes) return this.#lacking(error.message, error.scopes)
        credential = await this.#credentials.renew(request, credential, refusals > 0)
      }
    }
    // Nothing of an account outlasts its connection.
    slots.endIfIdle(holder)
    return this.#lacking(`${quote(this.#connection)} is not connected.`)
  }
}
