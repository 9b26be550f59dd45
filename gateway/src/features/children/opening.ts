import {
  type Config,
  ENVELOPE_VERSION,
  type Mandate,
  type Principal,
  type Receipt,
} from '@turnkeep/contracts'
import type { ConversationRow } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { cancelTurn } from '../../core/turns/cancel.ts'

export interface Child {
  /** The child has its audience. Without an `id` the work came from no conversation. */
  parent: Pick<ConversationRow, 'workspaceId' | 'audience' | 'issuer'> &
    Partial<Pick<ConversationRow, 'id' | 'homeId'>>
  agent: string
  task: string
  title?: string
  principal: Principal
  tokenId: string | null
  /** Its `origin` names the child, so opening the same one twice opens one. */
  mandate: Mandate & Required<Pick<Mandate, 'origin'>>
  timeoutMs: number
}

/** The conversation is new, so the caller may hold the lock on another. The child sees its task and nothing else. */
export async function openChild(tx: Transaction, child: Child, config: Config): Promise<Receipt> {
  const { parent, agent, principal, tokenId, mandate } = child
  const { workspaceId, audience, issuer } = parent
  const { kind, id } = mandate.origin
  const receipt = await intake(
    tx,
    {
      version: ENVELOPE_VERSION,
      workspace: workspaceId,
      source: { name: kind, id },
      sender: principal,
      tokenId,
      conversation: {
        key: ['child', kind, id],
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
      mandate,
      content: { text: child.task },
    },
    config,
  )
  const { turnId, conversationId } = receipt
  await cancelTurn.send(
    tx,
    workspaceId,
    { id: turnId, conversationId, reason: 'timeout', by: principal },
    child.timeoutMs,
  )
  return receipt
}
