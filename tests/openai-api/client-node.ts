/** A node whose agent sees images and has a risky tool, and what the tests of OpenAI's clients share. */
import { randomUUID } from 'node:crypto'
import OpenAI from 'openai'
import { afterAll, expect } from 'vitest'
import type { Api } from '../rig/api.ts'
import type { ConfigParts } from '../rig/config.ts'
import type { DatabaseKind } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { startToolServer, type ToolServer } from '../rig/tool-server.ts'

/** One transparent pixel. */
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=='
export const PNG_URL = `data:image/png;base64,${PNG}`

export const said = <T>(content: T) => ({ role: 'user' as const, content })

export const failure = (call: PromiseLike<unknown>) =>
  Promise.resolve(call).then(
    () => expect.unreachable(),
    (error) => error,
  )

export async function useToolServer() {
  const service = await startToolServer()
  afterAll(service.close)
  return service
}

export function useClientNode(kind: DatabaseKind, service: ToolServer, parts: ConfigParts = {}) {
  const rig = useNode(kind, {
    agents: {
      helper: {
        tools: {
          allow: ['ship', 'browse', 'ask_user', 'memory_*', 'handoff'],
          ask: ['refund', { tool: 'ship', when: { outside: true } }],
        },
        delegation: { agents: ['second'] },
      },
      second: {},
      small: { contextWindow: 8000 },
    },
    provider: { retries: 0, models: { 'test-model': { accepts: ['image'] } } },
    tools: {
      ship: service.tool('ship'),
      refund: service.tool('refund'),
      browse: service.tool('browse', { outside: true }),
    },
    ...parts,
  })
  return {
    rig,
    openai: (api: Api = rig.api, options = {}) =>
      new OpenAI({ baseURL: `${api.url}/v1`, apiKey: api.token, ...options }),
    /** The messages of the latest model call, without the instructions. */
    lastPrompt: () => rig.model.calls.at(-1).body.messages.slice(1),
    lastTexts: () =>
      rig.model.calls
        .at(-1)
        .body.messages.slice(1)
        .map(({ content }) => content),
    /** A message whose turn calls the tool once, and whose second model call gets `afterwards`. */
    calling(tool: string, afterwards = (call) => call.reply('Done.')) {
      const order = randomUUID()
      rig.model.script(order, (call) =>
        call.results.length > 0 ? afterwards(call) : call.callTools([tool, { order }]),
      )
      return order
    },
    asking(question: string) {
      const text = randomUUID()
      rig.model.script(text, (call) =>
        call.results.length > 0
          ? call.reply(`Noted: ${call.results}`)
          : call.callTools(['ask_user', { question }]),
      )
      return text
    },
  }
}
