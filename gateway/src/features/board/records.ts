/** What an item keeps beside its tasks: decisions, artifacts and pinned values. */

import { type NewDecision, type NewWorkArtifact, quote, type ValueChange } from '@turnkeep/contracts'
import { readRecords } from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'
import type { Edit, LockedItem } from './locked-item.ts'
import { checkMayChangeBriefing, checkVersion } from './tasks.ts'

const MAX_RECORDS = 100
const MAX_VALUES = 50

async function checkRecordLimit({ tx, item }: LockedItem): Promise<void> {
  if ((await readRecords(tx.db, item)).length >= MAX_RECORDS)
    throw refuse('conflict', `An item holds ${MAX_RECORDS} decisions and artifacts, and this one is full.`)
}

export const recordDecision: Edit<NewDecision> = async (locked, { decision, reason }, actor) => {
  const { principal } = actor.authority
  checkMayChangeBriefing(locked, actor)
  await checkRecordLimit(locked)
  locked.log({ what: 'decision.recorded', detail: decision, record: { decision, reason }, actor: principal })
}

export const attachArtifact: Edit<NewWorkArtifact> = async (
  locked,
  { name, text, url },
  { authority: { principal } },
) => {
  if (text === undefined && url === undefined) throw refuse('invalid_request', 'Give a "text" or a "url".')
  await checkRecordLimit(locked)
  locked.log({ what: 'artifact.attached', detail: name, record: { name, text, url }, actor: principal })
}

/**
 * A value's version is the number of its entry in the item's history. So a value that is removed and pinned again never
 * gets a version that it had before.
 */
export const pinValue: Edit<ValueChange> = async (locked, { key, value, version }, actor) => {
  const { item, setItem, log } = locked
  const { principal } = actor.authority
  checkMayChangeBriefing(locked, actor)
  const pins = new Map(Object.entries(item.pins))
  const old = pins.get(key)
  if (old) checkVersion(`The value ${quote(key)}`, old.version, version)
  else if (version !== undefined)
    throw refuse('conflict', `No value ${quote(key)} is pinned now. Leave "version" out.`)
  if (value === null) pins.delete(key)
  else pins.set(key, { value, version: item.lastSeq + 1 })
  if (pins.size > MAX_VALUES)
    throw refuse('conflict', `An item holds ${MAX_VALUES} values. Take one away first.`)
  setItem({ pins: Object.fromEntries(pins) })
  log({
    what: value === null ? 'value.removed' : 'value.pinned',
    detail: value === null ? key : `${key}: ${value}`,
    actor: principal,
  })
}
