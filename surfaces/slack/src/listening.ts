/**
 * Runs on the gateway that listens: keeps the socket open in Socket Mode, rechecks the token, and reports the health.
 */
import { setTimeout as sleep } from 'node:timers/promises'
import type { SlackConfig, SurfaceContext } from '@turnkeep/contracts'
import { type Api, timeoutSignal } from './api.ts'
import { isRefused, messageOf } from './errors.ts'
import type { Inbox } from './inbox.ts'
import { checkScopes } from './scopes.ts'
import type { Signatures } from './signatures.ts'
import { keepSocket } from './socket.ts'

/** How soon a revoked token or a new scope is noticed. */
const RECHECK_INTERVAL_MS = 30_000

export async function listen(
  { api, inbox, signatures }: { api: Api; inbox: Inbox; signatures: Signatures | undefined },
  context: SurfaceContext<SlackConfig>,
  stopped: AbortSignal,
): Promise<void> {
  const failed = new AbortController()
  const signal = AbortSignal.any([stopped, failed.signal])
  const usesSocket = context.options.mode === 'socket'
  let isConnected = !usesSocket
  let outage: string | undefined

  async function testToken(): Promise<ReturnType<typeof checkScopes>> {
    const { scopes } = (await api.testToken(timeoutSignal(signal))).response_metadata
    const admitsAllChannels = context.options.allow.channels.includes('*')
    return scopes && checkScopes(scopes, { usesGroups: context.groups.length > 0, admitsAllChannels })
  }

  function report(): void {
    const problem = signatures?.problem
    if (!isConnected) context.report('degraded', 'The socket to Slack closed, and is being opened again.')
    else if (outage) context.report('degraded', outage)
    else if (problem?.isGrave) context.report('degraded', problem.detail)
    else if (missingScopes?.isEssential) context.report('degraded', missingScopes.detail)
    else context.report('ok', problem?.detail ?? missingScopes?.detail)
  }

  function onChange(connected: boolean): void {
    isConnected = connected
    report()
    if (connected) context.catchUp()
  }

  async function watchToken(): Promise<never> {
    for (;;) {
      await sleep(RECHECK_INTERVAL_MS, undefined, { signal })
      try {
        missingScopes = await testToken()
        if (outage) context.catchUp()
        outage = undefined
      } catch (error) {
        if (isRefused(error) || signal.aborted) throw error
        outage = messageOf(error)
      }
      report()
    }
  }

  let missingScopes = await testToken()
  if (missingScopes) context.warn(missingScopes.detail)
  // Fetched now, so that the first message need not wait for it.
  await api.self()
  if (signal.aborted) return
  if (!usesSocket) onChange(true)
  if (signatures) signatures.onChange = (isMended) => (isMended ? onChange(true) : report())
  const tasks = [watchToken(), ...(usesSocket ? [keepSocket({ context, inbox, onChange }, signal)] : [])]
  try {
    await Promise.race(tasks)
  } catch (error) {
    if (!stopped.aborted) throw error
  } finally {
    if (signatures) signatures.onChange = undefined
    failed.abort()
    await Promise.allSettled(tasks)
  }
}
