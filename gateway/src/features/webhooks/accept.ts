/** A verified request becomes a turn or a work item, at most once for its delivery id. */
import {
  type CallerSpan,
  type Config,
  ENVELOPE_VERSION,
  type Envelope,
  NO_LINEAGE,
  outsideMark,
  type Principal,
  routeTo,
  type WebhookFacts,
} from '@turnkeep/contracts'
import { type ArrivalOutcome, type ArrivalRow, recordArrival, setArrivalOutcome } from '@turnkeep/db'
import { authorityWithoutToken } from '../../access/authority.ts'
import type { Transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { startWorkflow } from '../workflows/start.ts'
import { matchesFilter } from './facts.ts'
import type { WebhookEntry } from './registry.ts'
import { renderInputs, renderKey, renderPrompt } from './render.ts'

const MAX_THREAD_CHARS = 256

/** A webhook, with the span of the request that is being accepted. */
type CalledWebhook = WebhookEntry & { trace: CallerSpan | undefined }

/** The key of the conversation that the request continues. Undefined if it gets a conversation of its own. */
export function threadKeyOf(
  { settings: { thread } }: WebhookEntry,
  facts: WebhookFacts,
): string[] | undefined {
  return thread === undefined ? undefined : renderKey(thread, facts)
}

function actorOf({ name, agents, trace, settings: { service, tools } }: CalledWebhook) {
  const sender: Principal = { kind: 'service', name: service ?? name, role: 'app' }
  const authority = authorityWithoutToken(sender, {
    agents,
    policySurface: 'webhook',
    toolLists: tools ? [tools] : [],
  })
  const lineage = { ...NO_LINEAGE, mark: outsideMark(`webhook:${name}`), trace }
  return { authority, lineage, issuer: `webhook:${name}`, audience: 'workspace' } as const
}

function envelopeOf(webhook: CalledWebhook, facts: WebhookFacts, arrivalId: string): Envelope {
  const { agent, deliver, prompt } = webhook.settings
  const { authority, lineage, issuer, audience } = actorOf(webhook)
  const key = threadKeyOf(webhook, facts)
  const thread = key?.join('').slice(0, MAX_THREAD_CHARS)
  return {
    version: ENVELOPE_VERSION,
    workspace: webhook.workspaceId,
    source: { name: issuer, id: arrivalId },
    authority,
    lineage,
    conversation: {
      key: ['webhook', webhook.id, agent, ...(key ? ['thread', ...key] : ['alone', arrivalId])],
      agent,
      audience,
      issuer,
      thread,
      title: thread ? `${webhook.name}: ${thread}` : webhook.name,
    },
    route: deliver ? routeTo(deliver) : { surface: 'webhook' },
    lane: 'background',
    content: { text: renderPrompt(prompt, facts) },
  }
}

async function startWork(
  tx: Transaction,
  webhook: CalledWebhook,
  facts: WebhookFacts,
  arrivalId: string,
  config: Config,
): Promise<ArrivalOutcome> {
  const { workflow, inputs = {} } = webhook.settings
  if (workflow !== undefined) {
    const actor = { ...actorOf(webhook), workspaceId: webhook.workspaceId }
    const { itemId } = await startWorkflow(
      tx,
      { ...actor, workflow, inputs: renderInputs(inputs, facts) },
      config,
    )
    return { itemId }
  }
  const { conversationId, turnId } = await intake(tx, envelopeOf(webhook, facts, arrivalId), config)
  return { conversationId, turnId }
}

/**
 * The arrival's row is locked before the conversation, because a repeat may name another conversation. No
 * transaction takes the two the other way round. A refusal rolls the row back, so the sender can try again.
 */
export async function acceptRequest(
  tx: Transaction,
  webhook: CalledWebhook,
  facts: WebhookFacts,
  config: Config,
): Promise<ArrivalRow> {
  const arrival = await recordArrival(tx.db, {
    workspaceId: webhook.workspaceId,
    webhookId: webhook.id,
    deliveryId: facts.id,
    status: matchesFilter(webhook.settings, facts) ? 'accepted' : 'filtered',
  })
  if (arrival.repeats > 0 || arrival.status === 'filtered') return arrival
  const outcome = await startWork(tx, webhook, facts, arrival.id, config)
  await setArrivalOutcome(tx.buffered, arrival, outcome)
  return { ...arrival, ...outcome }
}
