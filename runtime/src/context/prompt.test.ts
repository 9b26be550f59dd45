import { Effect } from 'effect'
import { expect, test } from 'vitest'
import type { TurnHost } from '../host.ts'
import { prepareRequest } from './prompt.ts'
import { contextSharesOf } from './tokens.ts'

const host = { turn: { id: 't', conversationId: 'c', agent: { contextWindow: 32_000 } } } as TurnHost
const plain = {
  checkpoint: undefined,
  blocks: [],
  instructions: 'You help.',
  skills: [],
  tools: [],
  withheld: [],
}
const full = {
  ...plain,
  checkpoint: { seq: 7, summary: 'So far.', pins: {} },
  skills: ['A skill.'],
  tools: ['look', 'see'].map((name) => ({ name, description: 'Looks.', input: { type: 'object' } })),
  withheld: ['b', 'a'],
}

test('a prompt keeps the epoch that the first release stored for it, so its reasoning is still replayed', () => {
  const epochOf = (prompt) =>
    Effect.runSync(
      prepareRequest(host, prompt, {
        reference: 'local/model',
        accepts: ['image'],
        window: 32_000,
        shares: contextSharesOf(host.turn.agent),
      }),
    ).report.epoch
  expect(epochOf(plain)).toBe('QKVXNYZhSu2DXQiI.0')
  expect(epochOf(full)).toBe('Gr-qrhyr7KhjEt3Q.0')
})
