/**
 * One MCP server on this node. It keeps one session open that has no credential, and that shows whether the server is up
 * and what it lists to anyone. Without `auth`, the first audience takes that session over, so that one user needs only
 * one process. Every other holder gets a session when it first needs one.
 */
import { type McpState, principalId } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import { NotOpened, type Unauthorised } from './failures.ts'
import type { Contents } from './listing.ts'
import { describeUnchecked } from './schemas.ts'
import type { ServerSetup, User } from './setup.ts'
import { CONNECTION_WAIT_MS, SessionSlot, unavailable } from './slot.ts'
import { HeldSlots } from './slots.ts'
import { type Listing, listingOf, type Send } from './tools.ts'
import { withTimeout } from './with-timeout.ts'

const MIN_BACKOFF_MS = 250
const MAX_BACKOFF_MS = 30_000
/** Between checks of a server that opens no session without a credential. */
const LOCKED_PAUSE_MS = 300_000

export class Server {
  readonly setup: ServerSetup
  readonly slots: HeldSlots
  /** What a new session without a credential lists. It stays while the server is down. */
  publicListing: Listing | undefined
  /** Resolves when the first try to connect has ended, or has taken too long. */
  readonly firstTry: Promise<unknown>
  readonly #kept: SessionSlot
  #isKeptHeld = false
  readonly #running: Promise<void>
  readonly #ending = new Set<Promise<void>>()
  readonly #problems = new Map<string, string | null>()
  /** Most sessions list the same, and then share one set of tools. */
  #lastRead: { json: string; listing: Listing } | undefined
  #unchecked: string | null = null
  /** Set while the server is there, and opens no session without a credential. */
  #lockedRemark: string | undefined
  #endBackoff: () => void = () => {}
  #isStopped = false

  constructor(setup: ServerSetup) {
    this.setup = setup
    this.#kept = new SessionSlot(setup, {
      listingOf: (contents, isFirst) => this.#read(contents, isFirst || !this.#isKeptHeld),
      onTry: (failure) => this.#takeTryOfKept(failure),
    })
    this.slots = new HeldSlots(setup, { take: () => this.#take(), giveBack: (slot) => this.#giveBack(slot) })
    this.firstTry = withTimeout(CONNECTION_WAIT_MS, Promise.allSettled([this.#kept.open()]))
    this.#running = this.#keepConnected()
  }

  get state(): McpState {
    const problem = this.#problems.get(`mcpServers.${this.setup.name}`)
    const isUp = this.#kept.isOpen || this.#lockedRemark !== undefined
    const remark = isUp ? (this.#lockedRemark ?? this.#unchecked) : null
    return {
      status: isUp ? 'ok' : problem ? 'down' : 'starting',
      detail: problem ?? remark,
      tools: this.publicListing?.tools.length ?? 0,
    }
  }

  /** Two turns share a session only if this is the same for both. */
  holderOf({ workspace, scope, principal }: User): string {
    const { shared, auth } = this.setup.config
    return JSON.stringify([
      workspace,
      !shared && scope,
      auth?.identity === 'person' && principalId(principal),
    ])
  }

  /** Logs a problem and raises its alert, once however often it is found. Null closes the alert. */
  report(key: '' | '.toolSettings' | '.sessions', problem: string | null): void {
    const { name, context, secrets } = this.setup
    const subject = `mcpServers.${name}${key}`
    const shown = problem && redact(problem, secrets)
    if (this.#problems.get(subject) === shown) return
    this.#problems.set(subject, shown)
    if (shown) context.log('warn', `${subject}: ${shown}`)
    context.alert(subject, shown)
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    this.#endBackoff()
    this.slots.endAll()
    await Promise.all([this.#running, this.#kept.stop(), ...this.#ending])
  }

  async #keepConnected(): Promise<void> {
    const { name: server, context } = this.setup
    let backoffMs = MIN_BACKOFF_MS
    while (!this.#isStopped) {
      const session = await this.#kept.open().catch(() => undefined)
      if (session) {
        context.log('info', 'An MCP server is connected.', { server, tools: this.state.tools })
        const connectedAt = Date.now()
        const reason = await session.lost
        if (this.#isStopped) break
        // A session that was ended for being idle leaves nothing known, and is replaced at once.
        if (!this.#kept.known) continue
        context.log('warn', 'The connection to an MCP server was lost.', { server, reason })
        if (Date.now() - connectedAt > MAX_BACKOFF_MS) backoffMs = MIN_BACKOFF_MS
      }
      if (this.#isStopped) break
      const backoffEnded = new Promise<void>((resolve) => {
        this.#endBackoff = resolve
      })
      const pauseMs = this.#lockedRemark ? LOCKED_PAUSE_MS : backoffMs
      await withTimeout(pauseMs * (0.75 + Math.random() / 4), backoffEnded)
      backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)
    }
  }

  #takeTryOfKept(failure: NotOpened | Unauthorised | undefined): void {
    const { config } = this.setup
    const isLocked = config.auth && failure && (!(failure instanceof NotOpened) || failure.mayWantCredential)
    const remark =
      'command' in config
        ? 'It does not start without a token, so it is first tried when someone has connected.'
        : 'It lists its tools only with a credential.'
    this.#lockedRemark = isLocked ? remark : undefined
    if (isLocked) this.publicListing = undefined
    this.report('', failure && !isLocked ? `The MCP server is not available. ${failure.message}` : null)
    if (!failure) this.#endBackoff()
  }

  #takeTryOfOther(failure: NotOpened | Unauthorised | undefined): void {
    const { name: server, config, context } = this.setup
    if (!failure) this.report('.sessions', null)
    if (!(failure instanceof NotOpened)) return
    // One person's account is no matter for an alert, and a server that is down has its own.
    if (config.auth?.identity === 'person' || this.state.status === 'down') {
      context.log('warn', 'A session with an MCP server could not be opened.', {
        server,
        reason: failure.message,
      })
      return
    }
    const advice = config.auth ? '' : ' If the server keeps no state, set shared: true.'
    this.report('.sessions', `A session could not be opened.${advice} ${failure.message}`)
  }

  #take(): SessionSlot {
    if (!this.#isKeptHeld && !this.setup.config.auth) {
      this.#isKeptHeld = true
      return this.#kept
    }
    return new SessionSlot(this.setup, {
      listingOf: (contents, isFirst) => this.#read(contents, isFirst && !this.setup.config.auth, true),
      onTry: (failure) => this.#takeTryOfOther(failure),
    })
  }

  #giveBack(slot: SessionSlot): void {
    if (slot === this.#kept) {
      this.#isKeptHeld = false
      slot.clear()
      return
    }
    const ending = slot.stop().finally(() => this.#ending.delete(ending))
    this.#ending.add(ending)
  }

  async #read(contents: Contents, isPublic: boolean, isHeld = false): Promise<Listing> {
    const { name, config, context } = this.setup
    const json = JSON.stringify(contents)
    const listing =
      this.#lastRead?.json === json
        ? this.#lastRead.listing
        : await listingOf(this.setup, contents, this.#send)
    this.#lastRead = { json, listing }
    // Only a list that is complete, and nobody's own, shows that a name in the config is wrong.
    if (config.auth ? config.auth.identity === 'shared' && isHeld : isPublic)
      this.report('.toolSettings', listing.problem)
    if (!isPublic) return listing
    this.publicListing = listing
    const unchecked = describeUnchecked(listing.tools)
    // It raises no alert, because the tools work and an operator has nothing to mend.
    if (unchecked && unchecked !== this.#unchecked) context.log('warn', `mcpServers.${name}: ${unchecked}`)
    this.#unchecked = unchecked
    return listing
  }

  readonly #send: Send = async (user, request, options) => {
    const { name, config } = this.setup
    if (this.#isStopped) throw unavailable(name)
    if (config.shared && !config.auth) return this.#kept.call(request, options)
    return this.slots.use(this.holderOf(user), (slot) => slot.call(request, options))
  }
}
