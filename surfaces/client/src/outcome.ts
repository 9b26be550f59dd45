import { hasEnded, type Turn } from '@turnkeep/contracts'
import { call } from './call.ts'
import { findNeed, type Need } from './needs.ts'
import { pause } from './retry.ts'
import type { Settings } from './settings.ts'

/** A turn that has ended, or that waits for what `needs` says. */
export type Outcome = Turn & { needs: Need | null }

/** Shorter than the time after which proxies give up on a quiet request. */
const WAIT_SECONDS = 25
/** The server does not hold a request for a turn that waits for a person. */
const WHILE_WAITING_MS = 1000

export async function outcome(
  settings: Settings,
  turnId: string,
  keepWaiting: (need: Need) => boolean | Promise<boolean> = () => false,
): Promise<Outcome> {
  let id = turnId
  let told: string | undefined
  while (true) {
    const turn = await call(settings, 'turns.get', { id, wait: WAIT_SECONDS })
    if (turn.mergedInto !== null) id = turn.mergedInto
    else if (hasEnded(turn.status)) return { ...turn, needs: null }
    else if (turn.status === 'waiting') {
      const needs = await findNeed(settings, turn)
      const key = needs?.kind === 'approval' ? needs.approval.id : needs?.question.actionId
      if (!needs || key === told) await pause(WHILE_WAITING_MS, settings.signal)
      else if (await keepWaiting(needs)) told = key
      else return { ...turn, needs }
    }
  }
}
