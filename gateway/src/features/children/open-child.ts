import type { Envelope, Origin } from '@turnkeep/contracts'
import { type Config, ENVELOPE_VERSION, type Receipt } from '@turnkeep/contracts'
import type { ConversationRow, Maker } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { cancelTurn } from '../../core/turns/stops.ts'

export interface Child extends Maker, Pick<Envelope, 'givenCall'> {
  /** The child inherits the parent's audience. `id` is missing if the work did not come from a conversation. */
  parent: Pick<ConversationRow, 'workspaceId' | 'audience' | 'issuer'> &
    Partial<Pick<ConversationRow, 'id' | 'homeId'>>
  agent: string
  task: string
  title?: string
  origin: Origin
  /**
   * The key of the child's conversation is made from this, so opening a child twice with one source creates one child.
   */
  source: Required<Envelope['source']>
  timeoutMs: number
}

/**
 * Creates a child conversation with its one turn, and schedules its time-out. The child sees its task and nothing else.
 * Its conversation is new, so the caller may already have locked another conversation.
 */
export async function openChild(tx: Transaction, child: Child, config: Config): Promise<Receipt> {
  const { parent, agent, authority, origin, lineage, givenCall, source } = child
  const { workspaceId, audience, issuer } = parent

  const receipt = await intake(
    tx,
    {
      version: ENVELOPE_VERSION,
      workspace: workspaceId,
      source,
      authority,
      origin,
      lineage,
      givenCall,
      conversation: {
        key: ['child', source.name, source.id],
        agent,
        audience,
        issuer,
        title: child.title,
        parentId: parent.id,
        homeId: parent.homeId ?? parent.id,
      },
      route: { surface: 'child' },
      lane: 'background',
      mode: 'followup',
      content: { text: child.task },
    },
    config,
  )
  const { turnId, conversationId } = receipt
  await cancelTurn.send(
    tx,
    workspaceId,
    { id: turnId, conversationId, reason: 'timeout', by: authority.principal },
    child.timeoutMs,
  )
  return receipt
}
