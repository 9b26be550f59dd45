import { expect, test } from 'vitest'
import { knownQuirks } from './quirks.ts'

test.each([
  ['https://openrouter.ai/api/v1', 'google/gemini-3.8-flash', ['signatureInDetails']],
  ['https://openrouter.ai/api/v1', 'google/gemini-2.5-pro', []],
  ['https://api.deepseek.com', 'any', ['reasoningOnEveryReply', 'jsonWithoutSchema']],
  ['https://api.mistral.ai/v1', 'any', ['nineCharacterIds', 'alternatingRoles', 'noStreamOptions']],
  ['https://api.groq.com/openai/v1', 'any', ['callsNeedTools']],
  ['https://api.x.ai/v1', 'any', ['plainToolSchemas']],
  ['https://proxy.example/api.deepseek.com', 'any', []],
])('%s with the model %s starts with its quirks', (baseUrl, model, quirks) => {
  expect([...knownQuirks({ baseUrl }, model)]).toEqual(quirks)
})
