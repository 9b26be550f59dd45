/**
 * A call that lacks a credential waits for it. Parking a call and storing a credential both hold the connection's named
 * lock, so whichever comes second sees the other. Each takes it after the connection's row.
 */
import { type Config, findConnection, type NewEvent, quote } from '@turnkeep/contracts'
import {
  type ActionRow,
  type ConnectionKey,
  type ConnectionRow,
  findConnectionRequest,
  lockName,
  openConnectionRequests,
  raiseAlert,
  readAction,
  readConnection,
  SHARED_HOLDER,
  storeConnectionRequest,
  type TurnRow,
  updateAction,
  updateAndReadAction,
} from '@turnkeep/db'
import type { ActionState, WantedConnection } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { z } from 'zod'
import {
  actionStarting,
  type CheckedCall,
  type Consent,
  connectionWanted,
} from '../../core/actions/admission.ts'
import { stopAction, waitEnding } from '../../core/actions/ending.ts'
import { turnOf, wakeTurn } from '../../core/actions/waits.ts'
import { runHook, type Transaction, transaction } from '../../core/database/store.ts'
import { defineHook, type Hook, type HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { ActiveConfig, type NodeServices } from '../../core/node/node.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'
import { requestConsentIfShared } from './consent.ts'
import { isStored, keyFor, personIdOf, placeOf, type StoredSource, stateOf } from './credentials.ts'

const MAX_ASKS = 3
const MAX_ENDED_AT_ONCE = 20
const MAY_START: Consent = { approver: null }

type Requested = NewEvent<'connection.requested'>
type Closed = NewEvent<'connection.closed'>

/** Runs in the transaction that makes a call wait for a credential, so that its person can be asked. */
export const connectionRequested: Hook<
  (conversation: LockedConversation, turn: TurnRow, event: Requested & { seq: number }) => Promise<void>
> = defineHook()

/** Runs in the transaction that ends that wait, however it ends. */
export const connectionClosed: Hook<
  (conversation: LockedConversation, event: Closed & { seq: number }) => Promise<void>
> = defineHook()

const lockConnection = ({ db }: Transaction, key: ConnectionKey): Promise<void> => lockName(db, placeOf(key))

/** Undefined if the credential will do. */
function whyLacking(
  row: ConnectionRow | undefined,
  source: StoredSource,
  scopes: readonly string[],
): Requested['data']['why'] | undefined {
  const state = stateOf(row, source)
  if (state !== 'connected') return state
  return source.auth.type === 'oauth' && scopes.some((scope) => !row?.scopes.includes(scope))
    ? 'scopes'
    : undefined
}

async function fail(conversation: LockedConversation, action: ActionRow, reason: string): Promise<'ended'> {
  await stopAction(conversation, action, 'failed', `Error: ${reason} The tool did not run.`)
  return 'ended'
}

async function park(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { auth }: StoredSource,
  { why, ...wanted }: ConnectionKey & { scopes: string[]; why: Requested['data']['why'] },
): Promise<ActionState> {
  const { db } = conversation
  const { id: actionId, workspaceId, conversationId, turnId } = action
  const { source } = wanted
  const asks = ((await findConnectionRequest(db, action))?.asks ?? 0) + 1
  if (asks > MAX_ASKS)
    return fail(
      conversation,
      action,
      `${quote(source)} was connected ${MAX_ASKS} times, and still refuses the call.`,
    )
  const { deadlineAt } = await updateAndReadAction(db, action, {
    status: 'waiting',
    waitingFor: 'connection',
    waitMs: auth.waitFor,
  })
  await storeConnectionRequest(db, {
    ...wanted,
    actionId,
    conversationId,
    turnId,
    ancestors: turn.lineage.ancestors.map((ancestor) => ancestor.turnId),
    asks,
    expiresAt: deadlineAt,
  })
  if (wanted.holder === SHARED_HOLDER) {
    const detail = `A call waits for the shared connection ${quote(source)}. An admin must connect it.`
    await raiseAlert(db, { workspaceId, kind: 'connection', target: source, detail })
  }
  const expiresAt = (deadlineAt ?? new Date()).toISOString()
  const data = { actionId, source, type: auth.type, personId: personIdOf(wanted), why, expiresAt }
  const event = { type: 'connection.requested', turnId, data } as const
  await runHook(conversation, connectionRequested, conversation, turn, {
    ...event,
    seq: conversation.append(event),
  })
  return 'waiting'
}

/** Makes the action wait or fail if its credential is lacking. `checked` is recorded with a wait. */
async function waitIfLacking(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { name, scopes = [] }: WantedConnection,
  { config, checked }: { config: Config; checked?: CheckedCall },
): Promise<ActionState | undefined> {
  const source = findConnection(config, name)
  if (!source) return fail(conversation, action, `The config no longer has the connection ${quote(name)}.`)
  if (!isStored(source)) return undefined
  const key = keyFor(turn.workspaceId, source, turn.authority.principal)
  if (!key)
    return fail(
      conversation,
      action,
      'This tool uses a person’s own account, and this turn was not asked for by a person.',
    )

  const { db } = conversation
  if (!whyLacking(await readConnection(db, key, { lock: true }), source, scopes)) return undefined
  await lockConnection(conversation, key)
  const why = whyLacking(await readConnection(db, key), source, scopes)
  if (!why) return undefined
  const recorded = checked ? await updateAndReadAction(db, action, checked) : action
  return park(conversation, turn, recorded, source, { ...key, scopes, why })
}

export const requireConnection: HookRegistration = actionStarting.on(
  async (conversation, turn, action, checked, { connection, config }) => {
    if (!connection) return MAY_START
    const state = await waitIfLacking(conversation, turn, action, connection, { config, checked })
    if (state) return state
    const source = findConnection(config, connection.name)
    return isStored(source)
      ? requestConsentIfShared(conversation, turn, action, checked, source, config)
      : MAY_START
  },
)

export const waitForUnlistedTool: HookRegistration = connectionWanted.on(
  (conversation, turn, action, connection, config) =>
    waitIfLacking(conversation, turn, action, connection, { config }),
)

async function closeRequest(
  conversation: LockedConversation,
  action: ActionRow,
  status: Closed['data']['status'],
): Promise<void> {
  const request = await findConnectionRequest(conversation.db, action)
  if (!request?.expiresAt) return
  await storeConnectionRequest(conversation.db, { ...request, expiresAt: null })
  const data = { actionId: action.id, source: request.source, status }
  const event = { type: 'connection.closed', turnId: action.turnId, data } as const
  await runHook(conversation, connectionClosed, conversation, { ...event, seq: conversation.append(event) })
}

export const withdrawRequest: HookRegistration = waitEnding.on(async (conversation, action, why) => {
  if (action.waitingFor === 'connection') await closeRequest(conversation, action, why)
})

const WaitEnd = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  turnId: z.uuid(),
  /** Tells this wait from a later one of the same call. */
  asks: z.int(),
  /** Why the call fails. Without it, the call starts. */
  refusal: z.string().optional(),
})

export const endConnectionWait: Job<z.infer<typeof WaitEnd>> = defineJob(
  'endConnectionWait',
  WaitEnd,
  (tx, workspaceId, { asks, refusal, ...ids }) =>
    changeTurn(tx, turnOf({ ...ids, workspaceId }), async (conversation, turn) => {
      const action = await readAction(conversation.db, { ...ids, workspaceId })
      if (
        action.waitingFor !== 'connection' ||
        (await findConnectionRequest(conversation.db, action))?.asks !== asks
      )
        return
      await closeRequest(conversation, action, refusal ? 'declined' : 'connected')
      if (refusal) await fail(conversation, action, refusal)
      else await updateAction(conversation.db, action, { status: 'requested' })
      await wakeTurn(conversation, turn)
    }),
)

export type EndingWait = z.infer<typeof WaitEnd>

/** Lets each call that waits for this connection start, or with a `refusal` fail. That happens in the jobs that it gives. */
export async function endWaits(tx: Transaction, key: ConnectionKey, refusal?: string): Promise<EndingWait[]> {
  await lockConnection(tx, key)
  const requests = await openConnectionRequests(tx.db, key.workspaceId, [key.holder], key.source)
  const waits = requests.map(({ actionId: id, conversationId, turnId, asks }) => ({
    id,
    conversationId,
    turnId,
    asks,
    refusal,
  }))
  for (const wait of waits) await endConnectionWait.send(tx, key.workspaceId, wait)
  return waits
}

/**
 * Does the work of those jobs now, so that whoever has just connected is not told that their turn still needs it. The
 * jobs then find nothing left, unless this fails or there are many.
 */
export const endWaitsNow: (
  workspaceId: string,
  waits: EndingWait[],
) => Effect.Effect<void, never, NodeServices> = Effect.fnUntraced(function* (workspaceId, waits) {
  const { config } = yield* ActiveConfig
  for (const wait of waits.slice(0, MAX_ENDED_AT_ONCE))
    yield* Effect.ignore(transaction((tx) => endConnectionWait.run(tx, workspaceId, wait, config)))
})
