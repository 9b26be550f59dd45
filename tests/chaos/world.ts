/** The model, the tools and the chat platform of a chaos run, and the config that names them. */
import { configFor } from '../rig/config.ts'
import { type ModelCall, startModelServer } from '../rig/model-server.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { marksIn, type Observations } from './observations.ts'
import type { Random } from './random.ts'

/** It is reckless: it repeats a call whose outcome is unknown, which only the gateway can stop. */
function answer(call: ModelCall) {
  const { messages } = call.body
  const marks = call.unanswered.flatMap(marksIn)
  const [, kind, mark] = /(\w+) (m\d+)/.exec(call.unanswered[0]) ?? []
  const results = messages
    .slice(messages.findLastIndex(({ role }) => role === 'user'))
    .filter(({ role }) => role === 'tool')
  const said = results.map(({ content }) => content).join()
  const outcome = /unknown/.test(said)
    ? 'unknown'
    : /^Denied/.test(said)
      ? 'denied'
      : /done/.test(said)
        ? 'done'
        : said

  if (kind === 'chat') call.reply(`re: ${marks.join(' ')}.`)
  else if (kind === 'delegate' && results.length === 0)
    call.callTools(['delegate', { task: `pay ${mark} for a parent` }])
  else if (results.length === 0 || (kind !== 'delegate' && results.length === 1 && outcome === 'unknown'))
    call.callTools([kind === 'pay' ? 'pay' : 'refund', { order: mark }])
  else call.reply(`re: ${mark} ${outcome}.`)
}

export async function startWorld(seen: Observations, random: Random) {
  /** Now and then slow enough for a draft to be posted. */
  const later = (work: () => void) =>
    void setTimeout(work, random.chance(0.05) ? 1200 : random.between(0, 150))
  const [model, chat] = [await startModelServer(), await startTestChat()]
  const tools = await startToolServer((request) => {
    seen.acts.push({ what: request.tool as 'pay' | 'refund', mark: String(request.input.order) })
    later(request.answer)
  })
  model.otherwise((call) => {
    model.calls.length = 0
    const asked = call.body.messages.filter(({ role }) => role === 'user').map(({ content }) => content)
    if (!asked[0].includes('for a parent')) seen.prompts.push(asked.flatMap(marksIn))
    // The start of the reply, so that a process can die with half of it shown.
    const { say } = call
    call.reply = (text = '') => {
      say.call(call, text.slice(0, 4))
      later(() => {
        say.call(call, text.slice(4))
        call.finish()
      })
    }
    later(() => answer(call))
  })

  const config = configFor(model, {
    agents: { helper: { queueMode: 'followup', tools: { allow: ['pay', 'delegate'], ask: ['refund'] } } },
    tools: { pay: tools.tool('pay'), refund: tools.tool('refund') },
    surfaces: {
      chat: chat.config({ allow: { users: ['*'] }, messagesPerMinute: 1000, delivery: { backoff: '200ms' } }),
    },
  })
  return { chat, config, close: () => Promise.all([model.close(), tools.close(), chat.close()]) }
}
