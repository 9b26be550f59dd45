/** A signal leaves `pending` once, in the transaction that sends its message on its way. */

import { randomUUID } from 'node:crypto'
import { mayControl, type NewSignal, type Principal, quote, type Route } from '@turnkeep/contracts'
import {
  type ConversationRow,
  endSignal,
  findItem,
  findSignal,
  insertSignal,
  lockBoard,
  type Maker,
  pendingSignals,
  type Ref,
  type SignalRow,
  type Sql,
} from '@turnkeep/db'
import { z } from 'zod'
import { delayOf } from '../delay.ts'
import { defineErrand, type Errand } from '../errands/errand.ts'
import { intakeLater, sequel } from '../intake/later.ts'
import { notFound, refuse } from '../refusal.ts'
import type { Unit } from '../store.ts'
import { scopeOf } from './actor.ts'
import { isClosed } from './locked.ts'

const MOST_PENDING = 20

type Sleeper = Pick<SignalRow, 'workspaceId' | 'conversationId' | 'route' | 'maker'>

/** Gives a conversation a later turn, with the rights of whoever asked for it. */
export function wake(
  unit: Unit,
  { maker, ...place }: Sleeper,
  source: { name: string; id: string },
  text: string,
): Promise<void> {
  return intakeLater.send(unit, place.workspaceId, sequel({ ...place, ...maker }, source, text))
}

export async function fire(unit: Unit, ref: Ref, cause: string): Promise<SignalRow | undefined> {
  const signal = await endSignal(unit.tx, ref, 'fired')
  if (signal)
    await wake(
      unit,
      signal,
      { name: 'signal', id: signal.id },
      `[A signal has fired: ${cause}. Its note:]\n${signal.note}`,
    )
  return signal
}

export const fireOnTime: Errand<string> = defineErrand('signal', z.uuid(), (unit, workspaceId, id) =>
  fire(unit, { id, workspaceId }, 'its time has come'),
)

export async function setSignal(
  unit: Unit,
  conversation: ConversationRow,
  by: { maker: Maker; route: Route },
  { note, when, itemId, status }: NewSignal,
): Promise<SignalRow> {
  const { id: conversationId, workspaceId } = conversation
  if (itemId === undefined && (when === undefined || status !== undefined))
    throw refuse('invalid_request', 'Give "when", or an "itemId", which "status" needs too.')
  const delay = when === undefined ? undefined : delayOf(when)
  // So that no change falls between reading the item and storing the signal.
  await lockBoard(unit.later, workspaceId)
  const item =
    itemId === undefined
      ? undefined
      : await findItem(unit.tx, { workspaceId, scope: scopeOf(conversation) }, itemId)
  if (itemId !== undefined && !item)
    throw refuse('not_found', `This conversation sees no work item with the id ${quote(itemId)}.`)
  if ((await pendingSignals(unit.tx, { workspaceId, conversationId })).length >= MOST_PENDING)
    throw refuse('conflict', `A conversation may have ${MOST_PENDING} pending signals. Cancel one first.`)

  const at = delay === undefined ? null : new Date(Date.now() + delay)
  const signal = await insertSignal(unit.tx, {
    id: randomUUID(),
    workspaceId,
    conversationId,
    ...by,
    note,
    at,
    itemId: item?.id ?? null,
    status: status ?? null,
  })
  if (item && (item.status === status || isClosed(item)))
    return (await fire(unit, signal, `the status of the work item ${item.id} is ${item.status}`)) ?? signal
  if (delay !== undefined) await fireOnTime.send(unit, workspaceId, signal.id, delay)
  return signal
}

/** One that has fired stays so. */
export async function cancelSignal(
  tx: Sql,
  conversation: Ref,
  id: string,
  by: Principal,
): Promise<SignalRow> {
  const ref = { id, workspaceId: conversation.workspaceId }
  const signal = await findSignal(tx, ref)
  if (signal?.conversationId !== conversation.id) throw notFound('signal', id)
  if (!mayControl(by, signal.maker.principal))
    throw refuse('forbidden', 'Only whoever set this signal, or an operator, may cancel it.')
  return (await endSignal(tx, ref, 'cancelled')) ?? (await findSignal(tx, ref)) ?? signal
}
