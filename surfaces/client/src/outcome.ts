import { hasEnded, type Turn } from '@turnkeep/contracts'
import { call } from './call.ts'
import { pause } from './retry.ts'
import type { Settings } from './settings.ts'

/** Shorter than the time after which proxies give up on a quiet request. */
const WAIT_SECONDS = 25
/** The server does not hold a request for a turn that waits for a person. */
const WHILE_WAITING_MS = 1000

export async function outcome(settings: Settings, turnId: string): Promise<Turn> {
  let id = turnId
  while (true) {
    const turn = await call(settings, 'turns.get', { id, wait: WAIT_SECONDS })
    if (turn.mergedInto !== null) id = turn.mergedInto
    else if (hasEnded(turn.status)) return turn
    else if (turn.status === 'waiting') await pause(WHILE_WAITING_MS, settings.signal)
  }
}
