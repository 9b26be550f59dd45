/** What the stored database of the first format was made with, and is carried on with. */
import { configFor } from '../rig/config.ts'
import type { ModelServer } from '../rig/model-server.ts'
import type { ToolServer } from '../rig/tool-server.ts'

export const FIRST_FORMAT = new URL('first-format.backup', import.meta.url)

export function firstConfig(model: ModelServer, tools: ToolServer) {
  model.script('Refund order 42.', (call) =>
    call.results.length > 0
      ? call.reply(`Refund: ${call.results}`)
      : call.callTools(['refund', { order: '42' }]),
  )
  return configFor(model, {
    agents: { helper: { tools: { ask: ['refund'] } } },
    tools: { refund: tools.tool('refund') },
  })
}
