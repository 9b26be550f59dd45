/**
 * The executor's main loop: it offers its tools, takes calls, runs them and reports their outcomes. Its only state is
 * the calls that it has taken, and they survive a lost connection.
 */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { TurnkeepError } from '@turnkeep/client'
import {
  ExecutorCall,
  type ExecutorOutcome,
  MAX_CLAIMED_CALLS,
  mergeFlowSettings,
  type Output,
  quote,
  SetupError,
  type Tool,
} from '@turnkeep/contracts'
import { openChannel } from './channel.ts'
import type { ExecutorOptions } from './options.ts'
import { outcomeOf } from './outcome.ts'

const SHUTDOWN_GRACE_MS = 20_000
const RETRY_WAIT_MS = 500
const MAX_CALLS_PER_TAKE = 16
const TRANSIENT_CODES: readonly string[] = ['unreachable', 'unavailable', 'rate_limited', 'internal']

const hasCode = (error: unknown, ...codes: string[]): error is TurnkeepError =>
  error instanceof TurnkeepError && codes.includes(error.code)

function toolsOf({ url, token, tools = {} }: ExecutorOptions): Tool[] {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new SetupError('The server’s address must start with http:// or https://.')
  if (!/^[\x21-\x7e]+$/.test(token ?? ''))
    throw new SetupError('An executor needs a token with the role "executor".')
  return Object.entries(tools).map(([name, tool]) => {
    if (typeof tool?.run === 'function') return { ...tool, name }
    throw new SetupError(`tools.${name}: This must be the result of defineTool({ … }).`)
  })
}

export async function run(options: ExecutorOptions): Promise<void> {
  const { signal: stop = new AbortController().signal, onStatus } = options
  const tools = toolsOf(options)
  const [channel, instance] = [openChannel(options.url, options.token), randomUUID()]
  const activeCalls = new Map<string, AbortController>()
  const ended = new AbortController()
  let isConnected: boolean | undefined
  let grace: NodeJS.Timeout | undefined

  function reportStatus(connected: boolean, detail: string): void {
    if (connected !== isConnected) onStatus?.({ connected, detail })
    isConnected = connected
  }

  /** Retries after transient errors. Every executor operation is safe to repeat. */
  async function withRetries<A>(call: () => Promise<A>, signal: AbortSignal): Promise<A> {
    while (true) {
      signal.throwIfAborted()
      try {
        return await call()
      } catch (error) {
        if (!hasCode(error, ...TRANSIENT_CODES) || signal.aborted) throw error
        reportStatus(false, `${error.message} Trying again.`)
        await sleep(RETRY_WAIT_MS * (0.5 + Math.random()), undefined, { signal })
      }
    }
  }

  function offer(): Promise<Output<'executors.offer'>> {
    const offered = tools.map(({ name, description, input, effect, timeout, sensitive = [], ...rest }) => ({
      // The server works these out for a built-in tool, and a 0.1.0 server refuses them.
      ...(!rest.folder && mergeFlowSettings(rest)),
      name,
      description,
      effect,
      timeout,
      sensitive: [...sensitive],
      input: JSON.parse(JSON.stringify(input)),
    }))
    return withRetries(() => channel.call('executors.offer', { instance, tools: offered }), ended.signal)
  }

  async function perform(given: ExecutorCall, maxRequestBytes: number, signal: AbortSignal): Promise<void> {
    // Validated, because names in the call become paths on this machine.
    const call = ExecutorCall.parse(given)
    const callRef = { instance, id: call.id }
    if (!(await withRetries(() => channel.call('executors.begin', callRef), signal)).run) return
    const finish = (outcome: ExecutorOutcome): Promise<unknown> =>
      withRetries(() => channel.call('executors.finish', { ...callRef, outcome }), signal)
    const tool = tools.find(({ name }) => name === call.tool)
    await outcomeOf(tool, call, signal, maxRequestBytes)
      .then(finish)
      .catch((error: unknown) =>
        finish({ kind: 'broke', reason: `Its result could not be sent (${error}).` }),
      )
  }

  function release(id: string): void {
    activeCalls.get(id)?.abort()
    activeCalls.delete(id)
    if (stop.aborted && activeCalls.size === 0) ended.abort()
  }

  async function serve(): Promise<never> {
    const { name, largestRequest: maxRequestBytes } = await offer()
    while (true) {
      reportStatus(
        true,
        `Connected as the executor ${quote(name)}, offering ${tools.map((tool) => tool.name).join(', ')}.`,
      )
      const take = (): Promise<Output<'executors.take'>> => {
        const limit = stop.aborted ? 0 : Math.min(MAX_CALLS_PER_TAKE, MAX_CLAIMED_CALLS - activeCalls.size)
        return channel.call('executors.take', { instance, holding: [...activeCalls.keys()], limit })
      }
      const { calls, dropped } = await withRetries(take, ended.signal).catch(async (error: unknown) => {
        // A database that was restored knows no executor, and a copy that was long silent is forgotten.
        if (!hasCode(error, 'not_found')) throw error
        await offer()
        return { calls: [], dropped: [] }
      })
      for (const id of dropped) release(id)
      for (const call of stop.aborted ? [] : calls) {
        const controller = new AbortController()
        activeCalls.set(call.id, controller)
        // A call whose outcome could not be reported stays in `activeCalls` until its runtime has given up on it, and
        // so never runs twice.
        perform(call, maxRequestBytes, controller.signal).then(
          () => release(call.id),
          () => {},
        )
      }
    }
  }

  function onStop(): void {
    if (activeCalls.size === 0) ended.abort()
    else grace = setTimeout(() => ended.abort(), SHUTDOWN_GRACE_MS)
  }

  const stopped = new Promise((resolve) => ended.signal.addEventListener('abort', resolve))
  stop.addEventListener('abort', onStop)
  if (stop.aborted) onStop()
  try {
    await Promise.race([stopped, serve()])
  } finally {
    ended.abort()
    stop.removeEventListener('abort', onStop)
    clearTimeout(grace)
    for (const id of activeCalls.keys()) release(id)
    // A failure here only makes later calls take longer to fail.
    if (isConnected) await channel.call('executors.leave', { instance }).catch(() => {})
    channel.close()
  }
}
