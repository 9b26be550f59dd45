/** Keeps one MCP server connected until it is stopped. While it is disconnected, its last known tools stay listed. */
import { type McpState, type Tool, ToolRefusal } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import { suggestsLostSession } from './failures.ts'
import type { ListedTool } from './listing.ts'
import { describeUnchecked } from './schemas.ts'
import { Session } from './session.ts'
import type { ServerSetup } from './setup.ts'
import { type CallTool, toolsOf } from './tools.ts'
import { withTimeout } from './with-timeout.ts'

/** How long a turn waits for a connection. */
const CONNECTION_WAIT_MS = 15_000
const MIN_BACKOFF_MS = 250
const MAX_BACKOFF_MS = 30_000

export class Server {
  tools: readonly Tool[] = []
  /** Resolves when the first try to connect has ended, or has taken too long. */
  readonly firstTry: Promise<unknown>
  readonly #setup: ServerSetup
  readonly #running: Promise<void>
  /** The sessions that are not closed yet: the current one, and lost ones that still wait for responses. */
  readonly #sessions = new Set<Session>()
  readonly #problems = new Map<string, string | null>()
  #unchecked: string | null = null
  #ready: Session | undefined
  #waiting: (() => void)[] = []
  #endBackoff: () => void = () => {}
  #isStopped = false

  constructor(setup: ServerSetup) {
    this.#setup = setup
    this.firstTry = withTimeout(CONNECTION_WAIT_MS, this.#nextTry())
    this.#running = this.#keepConnected()
  }

  get state(): McpState {
    const { name, secrets } = this.#setup
    const problem = this.#problems.get(`mcpServers.${name}`)
    const status = this.#ready?.isLost === false ? 'ok' : problem ? 'down' : 'starting'
    const remark = status === 'ok' ? this.#unchecked : null
    return { status, detail: problem ? redact(problem, secrets) : remark, tools: this.tools.length }
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    this.#endBackoff()
    await Promise.all([this.#running, ...[...this.#sessions].map((session) => session.close())])
  }

  async #keepConnected(): Promise<void> {
    const { name: server, config, context, secrets } = this.#setup
    let backoffMs = MIN_BACKOFF_MS
    while (!this.#isStopped) {
      const session: Session = new Session(this.#setup, (list) => this.#setTools(list, session))
      this.#sessions.add(session)
      const problem = await session.open()
      this.#ready = problem === undefined ? session : undefined
      this.#wakeWaiters()
      if (this.#isStopped) break
      this.#report('', problem === undefined ? null : `The MCP server is not available. ${problem}`)

      if (this.#ready) {
        context.log('info', 'An MCP server is connected.', { server, tools: this.tools.length })
        const connectedAt = Date.now()
        const reason = redact(await session.lost, secrets)
        if (this.#isStopped) break
        context.log('warn', 'The connection to an MCP server was lost.', { server, reason })
        if (Date.now() - connectedAt > MAX_BACKOFF_MS) backoffMs = MIN_BACKOFF_MS
      }
      const retiring = session.retire().then(() => this.#sessions.delete(session))
      // Two processes of one server may fight over a port or a file.
      if ('command' in config) await retiring
      if (this.#isStopped || this.#waiting.length > 0) continue
      const backoffEnded = new Promise<void>((resolve) => {
        this.#endBackoff = resolve
      })
      await withTimeout(backoffMs * (0.75 + Math.random() / 4), backoffEnded)
      backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)
    }
    this.#wakeWaiters()
  }

  #nextTry(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve))
  }

  #wakeWaiters(): void {
    for (const resolve of this.#waiting.splice(0)) resolve()
  }

  async #setTools(list: ListedTool[], session: Session): Promise<void> {
    const { name, context } = this.#setup
    const { tools, problem } = await toolsOf(this.#setup, list, this.#call)
    // The next session may have listed newer tools meanwhile.
    if (session.isLost) return
    this.tools = tools
    const unchecked = describeUnchecked(tools)
    // It raises no alert, because the tools work and an operator has nothing to mend.
    if (unchecked && unchecked !== this.#unchecked) context.log('warn', `mcpServers.${name}: ${unchecked}`)
    this.#unchecked = unchecked
    this.#report('.toolSettings', problem)
  }

  /** Logs a problem and raises its alert, once however often it is found. Null closes the alert. */
  #report(key: string, problem: string | null): void {
    const { name, context, secrets } = this.#setup
    const subject = `mcpServers.${name}${key}`
    if (this.#problems.get(subject) === problem) return
    this.#problems.set(subject, problem)
    const shown = problem && redact(problem, secrets)
    if (shown) context.log('warn', `${subject}: ${shown}`)
    context.alert(subject, shown)
  }

  async #waitForSession(deadline: number): Promise<Session> {
    if (!this.#isStopped && this.#ready?.isLost !== false) {
      const tried = this.#nextTry()
      this.#endBackoff()
      await withTimeout(deadline - Date.now(), tried)
    }
    if (this.#ready?.isLost === false) return this.#ready
    throw new ToolRefusal(`The MCP server "${this.#setup.name}" is not available now.`, { retryable: true })
  }

  /** A call is sent a second time only if the session was lost and certainly never received the call. */
  readonly #call: CallTool = async (params, options) => {
    // Stop waiting for a session well before the call's own time-out, which would make the outcome unknown.
    const deadline = Date.now() + Math.min(CONNECTION_WAIT_MS, options.timeout / 2)
    const session = await this.#waitForSession(deadline)
    try {
      return await session.call(params, options)
    } catch (error) {
      if (!suggestsLostSession(error)) throw error
      await withTimeout(deadline - Date.now(), session.check())
      if (!session.isLost) throw error
      return (await this.#waitForSession(deadline)).call(params, options)
    }
  }
}
