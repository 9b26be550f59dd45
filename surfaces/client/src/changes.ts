import { CHANGES_PATH, type Changed, type Topic } from '@turnkeep/contracts'
import type { TurnkeepError } from './errors.ts'
import { backoff, pause } from './retry.ts'
import type { Settings } from './settings.ts'
import { isWorthReconnecting, listen, MIN_STABLE_CONNECTION_MS } from './stream.ts'

export type ChangesUpdate =
  /** Each connection begins with this update. Anything may have changed before it, so `topics` lists every topic. */
  | { kind: 'connected'; topics: Topic[] }
  | { kind: 'changed'; topics: Topic[] }
  | { kind: 'disconnected'; error: TurnkeepError }

export async function* changes(settings: Settings, workspace?: string): AsyncGenerator<ChangesUpdate, void> {
  const path =
    workspace === undefined ? CHANGES_PATH : `${CHANGES_PATH}?${new URLSearchParams({ workspace })}`
  let failures = 0
  let hasReportedLoss = false

  while (true) {
    const connectedAt = performance.now()
    let kind: 'connected' | 'changed' = 'connected'
    try {
      for await (const { event: name = 'message', data } of listen(settings, { method: 'GET', path })) {
        if (name !== 'message') continue
        const { topics }: Changed = JSON.parse(data)
        hasReportedLoss = false
        yield { kind, topics }
        kind = 'changed'
      }
    } catch (error) {
      if (!isWorthReconnecting(error)) throw error
      if (performance.now() - connectedAt > MIN_STABLE_CONNECTION_MS) failures = 0
      if (!hasReportedLoss) yield { kind: 'disconnected', error }
      hasReportedLoss = true
      await pause(backoff(failures++, error), settings.signal)
    }
  }
}
