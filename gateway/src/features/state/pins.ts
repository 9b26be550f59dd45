/** Pinned facts stay in a conversation's prompts word for word, whatever is compacted. */
import { type AgentConfig, type EventData, PinKey, type Pins } from '@turnkeep/contracts'
import { updateState } from '@turnkeep/db'
import { contextSharesOf, tokensIn } from '@turnkeep/runtime'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool } from '../../core/actions/gateway-tool.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

/**
 * Sets or removes a pinned fact. Returns the new pins, or the reason for refusing as a string. Pins are never
 * shortened, so a fact that does not fit in their share of the context is refused.
 */
export async function setPin(
  conversation: LockedConversation,
  agent: AgentConfig,
  turnId: string | null,
  change: EventData<'state.pinned'>,
): Promise<Pins | string> {
  const { key, value } = change
  const { [key]: before, ...others } = conversation.row.pins
  if ((before ?? null) === value) return conversation.row.pins
  const pins = value === null ? others : { ...others, [key]: value }
  const [tokens, maxTokens] = [tokensIn(JSON.stringify(pins)), contextSharesOf(agent).pins]
  if (value !== null && tokens > maxTokens) {
    return `The pinned facts would take about ${tokens} tokens, and this agent has ${maxTokens} for them. Shorten or remove some.`
  }
  await updateState(conversation.buffered, conversation.row, { pins })
  conversation.append({ type: 'state.pinned', turnId, data: change })
  return pins
}

export const stateSet: GatewayTool = defineGatewayTool({
  name: 'state_set',
  description:
    'Pin a short fact to this conversation. It stays word for word however long the conversation grows.',
  input: z.object({ key: PinKey, value: z.string().describe('Empty to take the fact away.') }),
  effect: 'idempotent',
  async run({ key, value }, { conversation, turn, agent }) {
    const pins = await setPin(conversation, agent, turn.id, {
      key,
      value: value || null,
      by: turn.authority.principal,
    })
    return typeof pins === 'string'
      ? { isError: true, text: pins }
      : { text: value ? 'Pinned.' : 'Taken away.' }
  },
})
