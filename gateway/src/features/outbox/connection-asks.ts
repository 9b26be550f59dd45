/**
 * Asks a person on a surface to connect. Their DM gets a delivery of the kind `connection`, whose text is only the
 * source's name: its link is made as it is sent (`connection-posts.ts`). The chat where they asked gets a plain note.
 */
import { describePrincipal, isPrivate, parseAddress, quote, surfacesIn } from '@turnkeep/contracts'
import {
  type ConnectionRequestRow,
  type ConversationRow,
  connectionRequestsOfTurn,
  findTurn,
  lockConversation,
  routeToRequester,
  SHARED_HOLDER,
  type Sql,
  type TurnRow,
} from '@turnkeep/db'
import { z } from 'zod'
import type { Transaction } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { connectionRequested } from '../connections/waiting.ts'
import { DirectRoute, directRouteTo } from './direct-routes.ts'
import { queueDelivery } from './queueing.ts'

/** `key` is unique to the cause of the ask. */
const Ask = z.object({ conversationId: z.uuid(), turnId: z.uuid(), source: z.string(), key: z.string() })
type Ask = z.infer<typeof Ask>

interface Wait {
  conversation: ConversationRow
  turn: TurnRow
  request: ConnectionRequestRow
}

/** The turn's own calls that wait for this source. */
export async function requestsFor(
  db: Sql,
  workspaceId: string,
  { turnId, source }: Pick<Ask, 'turnId' | 'source'>,
): Promise<ConnectionRequestRow[]> {
  const open = await connectionRequestsOfTurn(db, { id: turnId, workspaceId })
  return open.filter((request) => request.turnId === turnId && request.source === source)
}

/** Undefined if the wait has ended. */
async function lockWait({ db }: Transaction, workspaceId: string, ask: Ask): Promise<Wait | undefined> {
  const conversation = await lockConversation(db, { id: ask.conversationId, workspaceId })
  const [turn, [request]] = await Promise.all([
    findTurn(db, { workspaceId }, ask.turnId),
    requestsFor(db, workspaceId, ask),
  ])
  return conversation && turn && request && { conversation, turn, request }
}

/** A name is its owner's own text, so it is shown as code. */
const nameOf = ({ authority }: TurnRow): string =>
  `\`${describePrincipal(authority.principal).replaceAll('`', '’')}\``

async function queueNote(
  tx: Transaction,
  { conversation, request }: Wait,
  key: string,
  text: string,
): Promise<void> {
  const { workspaceId, conversationId, turnId } = request
  const { homeId, agent, audience } = conversation
  const { route, conversationId: line } = (await routeToRequester(tx.db, { ...request, homeId })) ?? {}
  if (!route?.address) return
  const { surface, address } = route
  const place = parseAddress(address)
  const isWhereLinkGoes = request.holder !== SHARED_HOLDER && isPrivate(audience) && !('thread' in place)
  if (isWhereLinkGoes) return
  const note = { workspaceId, conversationId, turnId, agent, surface, address, line }
  await queueDelivery(tx, { ...note, key: `${key} note`, kind: 'notice', text })
}

function queueLink(
  tx: Transaction,
  { conversation, request }: Wait,
  key: string,
  to: DirectRoute,
): Promise<void> {
  const { workspaceId, conversationId, turnId, source } = request
  const about = { workspaceId, conversationId, turnId, agent: conversation.agent }
  return queueDelivery(tx, { ...about, ...to, key, kind: 'connection', text: source })
}

export const askToConnect: Job<Ask> = defineJob(
  'connection.ask',
  Ask,
  async (tx, workspaceId, ask, config) => {
    const wait = surfacesIn(config, workspaceId).length > 0 && (await lockWait(tx, workspaceId, ask))
    if (!wait) return
    const source = quote(ask.source)
    if (wait.request.holder === SHARED_HOLDER)
      return queueNote(
        tx,
        wait,
        ask.key,
        `This waits for the shared connection ${source}. An admin must connect it, and then it goes on by itself.`,
      )
    const { authority, lane } = wait.turn
    // Nobody watches a background turn, such as a schedule's, so any DM of the person will do.
    const whom = { workspaceId, principal: authority.principal }
    const direct = await directRouteTo(tx.db, config, whom, { orLinked: lane === 'background' })
    if (direct) await queueLink(tx, wait, ask.key, direct)
    const how = direct ? ' I am asking them in a direct message.' : ''
    await queueNote(
      tx,
      wait,
      ask.key,
      `This waits for ${nameOf(wait.turn)} to connect their ${source} account.${how}`,
    )
  },
)

export const sendNewLink: Job<Ask & { to: DirectRoute }> = defineJob(
  'connection.link',
  Ask.extend({ to: DirectRoute }),
  async (tx, workspaceId, ask) => {
    const wait = await lockWait(tx, workspaceId, ask)
    if (wait) await queueLink(tx, wait, ask.key, ask.to)
  },
)

/** The answer to a slash command is shown to its sender alone, so it can carry the link in place of a DM. */
export const reportUndeliveredLink: Job<Ask> = defineJob(
  'connection.undelivered',
  Ask,
  async (tx, workspaceId, ask) => {
    const wait = await lockWait(tx, workspaceId, ask)
    if (!wait) return
    const text = `I could not send ${nameOf(wait.turn)} a direct message. They can get their link with my slash command \`connect\`, whose answer only they see.`
    await queueNote(tx, wait, `${ask.key} undelivered`, text)
  },
)

/** Calls of one turn that wait for the same source share one ask. */
export const askOnSurfaces: HookRegistration = connectionRequested.on(
  async (conversation, { id: turnId, workspaceId, conversationId }, { seq, data: { source } }) => {
    const ask = { conversationId, turnId, source, key: `connection ${conversationId} ${seq}` }
    if ((await requestsFor(conversation.db, workspaceId, ask)).length === 1)
      await askToConnect.send(conversation, workspaceId, ask)
  },
)
