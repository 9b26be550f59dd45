/** Keeps one server connected until it is stopped. Its last known tools stay listed in between. */
import { type McpState, type Tool, ToolRefusal } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import { suggestsLostSession } from './failures.ts'
import type { Listed } from './listing.ts'
import { Session } from './session.ts'
import type { Setup } from './setup.ts'
import { type Call, toolsOf } from './tools.ts'
import { within } from './within.ts'

/** How long a turn waits for a connection. */
const PATIENCE_MS = 15_000
const FIRST_PAUSE_MS = 250
const LONGEST_PAUSE_MS = 30_000

export class Server {
  tools: readonly Tool[] = []
  /** Resolves when the first try to connect has ended, or has taken too long. */
  readonly firstTry: Promise<unknown>
  readonly #setup: Setup
  readonly #running: Promise<void>
  /** All that are not yet closed: the current one, and lost ones that still await answers. */
  readonly #sessions = new Set<Session>()
  readonly #problems = new Map<string, string | null>()
  #ready: Session | undefined
  #waiting: (() => void)[] = []
  #endPause: () => void = () => {}
  #isStopped = false

  constructor(setup: Setup) {
    this.#setup = setup
    this.firstTry = within(PATIENCE_MS, this.#nextTry())
    this.#running = this.#keepConnected()
  }

  get state(): McpState {
    const { name, secrets } = this.#setup
    const problem = this.#problems.get(`mcpServers.${name}`)
    const status = this.#ready?.isLost === false ? 'ok' : problem ? 'down' : 'starting'
    return { status, detail: problem ? redact(problem, secrets) : null, tools: this.tools.length }
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    this.#endPause()
    await Promise.all([this.#running, ...[...this.#sessions].map((session) => session.close())])
  }

  async #keepConnected(): Promise<void> {
    const { name: server, config, context, secrets } = this.#setup
    let pause = FIRST_PAUSE_MS
    while (!this.#isStopped) {
      const session = new Session(this.#setup, (list) => this.#adopt(list))
      this.#sessions.add(session)
      const problem = await session.open()
      this.#ready = problem === undefined ? session : undefined
      this.#endWaits()
      if (this.#isStopped) break
      this.#report('', problem === undefined ? null : `The MCP server is not available. ${problem}`)

      if (this.#ready) {
        context.log('info', 'An MCP server is connected.', { server, tools: this.tools.length })
        const since = Date.now()
        const reason = redact(await session.lost, secrets)
        if (this.#isStopped) break
        context.log('warn', 'The connection to an MCP server was lost.', { server, reason })
        if (Date.now() - since > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS
      }
      const retiring = session.retire().then(() => this.#sessions.delete(session))
      // Two processes of one server may fight over a port or a file.
      if ('command' in config) await retiring
      if (this.#isStopped || this.#waiting.length > 0) continue
      const cutShort = new Promise<void>((resolve) => {
        this.#endPause = resolve
      })
      await within(pause * (0.75 + Math.random() / 4), cutShort)
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS)
    }
    this.#endWaits()
  }

  #nextTry(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve))
  }

  #endWaits(): void {
    for (const resolve of this.#waiting.splice(0)) resolve()
  }

  #adopt(list: Listed[]): void {
    const { tools, problem } = toolsOf(this.#setup, list, this.#call)
    this.tools = tools
    this.#report('.toolSettings', problem)
  }

  /** Says each thing once, however often it is found. */
  #report(key: string, problem: string | null): void {
    const { name, context, secrets } = this.#setup
    const subject = `mcpServers.${name}${key}`
    if (this.#problems.get(subject) === problem) return
    this.#problems.set(subject, problem)
    const shown = problem && redact(problem, secrets)
    if (shown) context.log('warn', `${subject}: ${shown}`)
    context.alert(subject, shown)
  }

  async #sessionBy(deadline: number): Promise<Session> {
    if (!this.#isStopped && this.#ready?.isLost !== false) {
      const tried = this.#nextTry()
      this.#endPause()
      await within(deadline - Date.now(), tried)
    }
    if (this.#ready?.isLost === false) return this.#ready
    throw new ToolRefusal(`The MCP server "${this.#setup.name}" is not available now.`, { retryable: true })
  }

  /** A call goes out a second time only if a lost session certainly never took it. */
  readonly #call: Call = async (params, options) => {
    // Well before the call's own time-out, which would leave its outcome unknown.
    const deadline = Date.now() + Math.min(PATIENCE_MS, options.timeout / 2)
    const session = await this.#sessionBy(deadline)
    try {
      return await session.call(params, options)
    } catch (error) {
      if (!suggestsLostSession(error)) throw error
      await within(deadline - Date.now(), session.check())
      if (!session.isLost) throw error
      return (await this.#sessionBy(deadline)).call(params, options)
    }
  }
}
