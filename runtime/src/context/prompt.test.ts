import { Effect } from 'effect'
import { expect, test } from 'vitest'
import type { TurnHost } from '../host.ts'
import { prepareRequest } from './prompt.ts'

test('a prompt keeps the epoch that the first release stored for it, so its reasoning is still replayed', () => {
  const host = { turn: { id: 't', conversationId: 'c', agent: { contextWindow: 32_000 } } } as TurnHost
  const prompt = {
    checkpoint: undefined,
    blocks: [],
    instructions: 'You help.',
    skills: [],
    tools: [],
    withheld: [],
  }
  const { report } = Effect.runSync(
    prepareRequest(host, prompt, { reference: 'local/model', accepts: ['image'] }),
  )
  expect(report.epoch).toBe('QKVXNYZhSu2DXQiI.0')
})
