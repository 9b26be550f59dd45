/** One entry of the config's `openapi`. It reads its document in the background, and tries again until that works. */
import { setTimeout as sleep } from 'node:timers/promises'
import { type Health, messageOf, type Tool } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import type { SourceContext } from '../source.ts'
import { type ApiSetup, loadOperations } from './load.ts'
import type { Operations } from './operations.ts'
import { toolsOf } from './tools.ts'

/** How long turns wait for a document from a URL, after a start or a reload. */
const URL_WAIT_MS = 10_000
const MIN_BACKOFF_MS = 500
const MAX_BACKOFF_MS = 60_000
/** A document that is slow to refuse gets at most this share of the time. */
const MAX_BUSY_SHARE = 0.2
const MAX_PROBLEMS_NAMED = 5

type Reporter = Pick<SourceContext, 'log' | 'alert'> & { secrets: readonly string[] }

export class Api {
  tools: readonly Tool[] = []
  /** What the tools were made from. */
  operations: Operations | undefined
  health: Pick<Health, 'status' | 'detail'> = { status: 'unknown', detail: 'Its document is being read.' }
  /** Resolves when the first try has ended, or turns have waited long enough for it. */
  readonly firstTry: Promise<unknown>
  readonly setup: ApiSetup
  readonly #reporter: Reporter
  readonly #closing = new AbortController()

  /** `earlier` was read under the same settings before a reload. It serves until the document has been read again. */
  constructor(setup: ApiSetup, reporter: Reporter, earlier: Operations | undefined) {
    this.setup = setup
    this.#reporter = reporter
    if (earlier) this.#use(earlier)
    const tried = this.#tryToLoad()
    const patience = setup.settings.specUrl ? [this.#pause(earlier ? 0 : URL_WAIT_MS)] : []
    this.firstTry = Promise.race([tried, ...patience])
    void tried.then((isLoaded) => (isLoaded ? undefined : this.#keepTrying()))
  }

  close(): void {
    this.#closing.abort()
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#closing.signal }).catch(() => {})
  }

  async #keepTrying(): Promise<void> {
    let [backoffMs, tookMs] = [MIN_BACKOFF_MS, 0]
    while (true) {
      await this.#pause(Math.max(backoffMs, tookMs / MAX_BUSY_SHARE))
      const startedAt = performance.now()
      if (this.#closing.signal.aborted || (await this.#tryToLoad())) return
      tookMs = performance.now() - startedAt
      backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)
    }
  }

  /** Gives what an operator should mend. */
  #use(operations: Operations): string[] {
    const { name, config, userAgent } = this.setup
    const { tools, problems } = toolsOf(name, config, operations, userAgent)
    this.operations = operations
    this.tools = tools
    return [...problems, ...operations.problems]
  }

  async #tryToLoad(): Promise<boolean> {
    try {
      const problems = this.#use(await loadOperations(this.setup, this.#closing.signal))
      const more = problems.length - MAX_PROBLEMS_NAMED
      const named = [
        ...problems.slice(0, MAX_PROBLEMS_NAMED),
        ...(more > 0 ? [`There are ${more} more problems.`] : []),
      ]
      this.#reporter.log('info', 'An OpenAPI document was read.', {
        api: this.setup.name,
        tools: this.tools.length,
      })
      this.#report(problems.length > 0 ? 'degraded' : 'ok', named.join(' ') || null)
      return true
    } catch (error) {
      const problem = `The OpenAPI document cannot be used. ${messageOf(error)}`
      if (this.operations) this.#report('degraded', `${problem} Its tools stay as they were last read.`)
      else this.#report('down', problem)
      return false
    }
  }

  /** Logs a problem and raises its alert, once however often it is found. Null closes the alert. */
  #report(status: Health['status'], problem: string | null): void {
    const { log, alert, secrets } = this.#reporter
    const [subject, detail] = [`openapi.${this.setup.name}`, problem && redact(problem, secrets)]
    if (this.#closing.signal.aborted || detail === this.health.detail) return
    this.health = { status, detail }
    if (detail) log('warn', `${subject}: ${detail}`)
    alert(subject, detail)
  }
}
