/** A verified request becomes a turn or a work item, at most once for its delivery id. */
import {
  type Config,
  ENVELOPE_VERSION,
  type Envelope,
  type Principal,
  routeTo,
  type WebhookFacts,
} from '@turnkeep/contracts'
import { type ArrivalOutcome, type ArrivalRow, recordArrival, setArrivalOutcome } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import { intake } from '../../core/intake/intake.ts'
import { startWorkflow } from '../workflows/start.ts'
import { isWanted } from './facts.ts'
import type { Hook } from './registry.ts'
import { renderInputs, renderKey, renderPrompt } from './render.ts'

const LONGEST_THREAD_SHOWN = 256

/** Undefined for a request that gets a conversation of its own. */
export function keyOf({ settings: { thread } }: Hook, facts: WebhookFacts): string[] | undefined {
  return thread === undefined ? undefined : renderKey(thread, facts)
}

function rightsOf({ name, settings: { service, tools } }: Hook) {
  const sender: Principal = { kind: 'service', name: service ?? name, role: 'app' }
  const mandate = { surface: 'webhook', tools: tools && [tools] }
  return { sender, mandate, issuer: `webhook:${name}`, audience: 'workspace' } as const
}

function envelopeOf(hook: Hook, facts: WebhookFacts, arrivalId: string): Envelope {
  const { agent, deliver, prompt } = hook.settings
  const { sender, mandate, issuer, audience } = rightsOf(hook)
  const key = keyOf(hook, facts)
  const thread = key?.join('').slice(0, LONGEST_THREAD_SHOWN)
  return {
    version: ENVELOPE_VERSION,
    workspace: hook.workspaceId,
    source: { name: issuer, id: arrivalId },
    sender,
    tokenId: null,
    conversation: {
      key: ['webhook', hook.id, agent, ...(key ? ['thread', ...key] : ['alone', arrivalId])],
      agent,
      audience,
      issuer,
      thread,
      title: thread ? `${hook.name}: ${thread}` : hook.name,
    },
    route: deliver ? routeTo(deliver) : { surface: 'webhook' },
    lane: 'background',
    mandate,
    content: { text: renderPrompt(prompt, facts) },
  }
}

async function start(
  tx: Transaction,
  hook: Hook,
  facts: WebhookFacts,
  arrivalId: string,
  config: Config,
): Promise<ArrivalOutcome> {
  const { workflow, inputs = {} } = hook.settings
  if (workflow !== undefined) {
    const { sender: principal, ...rights } = rightsOf(hook)
    const actor = { ...rights, principal, tokenId: null, workspaceId: hook.workspaceId }
    const { itemId } = await startWorkflow(
      tx,
      { ...actor, workflow, inputs: renderInputs(inputs, facts) },
      config,
    )
    return { itemId }
  }
  const { conversationId, turnId } = await intake(tx, envelopeOf(hook, facts, arrivalId), config)
  return { conversationId, turnId }
}

/**
 * The arrival's row is locked before the conversation, because a repeat may name another conversation. No
 * transaction takes the two the other way round. A refusal rolls the row back, so the sender can try again.
 */
export async function accept(
  tx: Transaction,
  hook: Hook,
  facts: WebhookFacts,
  config: Config,
): Promise<ArrivalRow> {
  const arrival = await recordArrival(tx.db, {
    workspaceId: hook.workspaceId,
    webhookId: hook.id,
    deliveryId: facts.id,
    status: isWanted(hook.settings, facts) ? 'accepted' : 'filtered',
  })
  if (arrival.repeats > 0 || arrival.status === 'filtered') return arrival
  const outcome = await start(tx, hook, facts, arrival.id, config)
  await setArrivalOutcome(tx.later, arrival, outcome)
  return { ...arrival, ...outcome }
}
