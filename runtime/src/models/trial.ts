/** One real call with an agent's instructions, tools and settings, outside any turn. No tool runs, and nothing is stored. */
import type { AgentConfig, Usage } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { ToolSet } from '../tools/toolbox.ts'
import { Models } from './models.ts'
import { createMeter, request } from './request.ts'

export type Trial = { ms: number; usage: Usage | undefined } | { code: string; diagnosis: string }

export const tryAgent = Effect.fnUntraced(function* (
  { instructions, maxOutputTokens, temperature, reasoning }: AgentConfig,
  reference: string,
  toolSet: Pick<ToolSet, 'offered' | 'instructions'>,
): Effect.fn.Return<Trial, never, Models> {
  const model = (yield* Models).find(reference)
  const input = {
    model: model.name,
    instructions: [instructions, ...toolSet.instructions].filter(Boolean).join('\n\n'),
    messages: [{ role: 'user' as const, text: 'This is a check of the set-up. Answer with one word.' }],
    tools: toolSet.offered,
    maxOutputTokens,
    temperature,
    reasoning,
  }
  const startedAt = performance.now()
  return yield* Effect.match(request(model, input, { write() {}, end() {} }, createMeter()), {
    onSuccess: ({ usage }) => ({ ms: Math.round(performance.now() - startedAt), usage }),
    onFailure: ({ code, diagnosis }) => ({ code, diagnosis }),
  })
})
