/** The far side of a chaos run: the model, the tools, the chat platform and the receiver of outgoing webhooks. */
import { type ModelCall, startModelServer } from '../rig/model-server.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { marksIn, noteSighting, type Observations, type Workspace } from './observations.ts'
import { readPrompt } from './prompts.ts'
import type { Random } from './random.ts'
import { createStoppableWork } from './stoppable-work.ts'

/** It is reckless: it repeats a call whose outcome is unknown, which only the gateway can stop. */
function answer(call: ModelCall) {
  const { unanswered, steps } = readPrompt(call)
  const marks = unanswered.flatMap(marksIn)
  const [, kind, mark] = /(\w+) (m\d+)/.exec(unanswered[0]) ?? []
  const results = steps.filter(({ role }) => role === 'tool')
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

function notePrompt(seen: Observations, call: ModelCall) {
  const [, workspace, edition] = /workspace (\w+), in edition (\d+)/.exec(call.body.messages[0].content) ?? []
  noteSighting(seen, workspace as Workspace, 'a prompt', call.raw)
  const { asked } = readPrompt(call)
  if (!asked[0].includes('for a parent'))
    seen.prompts.push({ marks: asked.flatMap(marksIn), edition: Number(edition) })
}

export async function startWorld(seen: Observations, random: Random) {
  /** Now and then slow enough for a draft to be posted. */
  const later = (work: () => void) =>
    void setTimeout(work, random.chance(0.05) ? 1200 : random.between(0, 150))
  const [model, chat] = [await startModelServer(), await startTestChat()]
  const stoppableWork = createStoppableWork()

  const tools = await startToolServer((request) => {
    seen.acts.push({ what: request.tool as 'pay' | 'refund' | 'ship', mark: String(request.input.order) })
    if (request.tool === 'ship') stoppableWork.answerTool(request)
    else later(request.answer)
  })

  model.otherwise((call) => {
    model.calls.length = 0
    if (stoppableWork.answerModel(call)) return
    notePrompt(seen, call)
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

  // The path of an outgoing webhook's address is its workspace.
  const receiver = await startToolServer(({ tool: workspace, input, headers, answer }) => {
    noteSighting(seen, workspace as Workspace, 'an outgoing webhook', input)
    const { conversationId, reply } = input.data as { conversationId: string; reply?: string }
    if (reply) seen.announcements.push({ id: String(headers['webhook-id']), conversationId, reply })
    answer()
  })

  return {
    model,
    tools,
    chat,
    stoppableWork,
    receiverUrl: receiver.url,
    close: () => Promise.all([model, tools, chat, receiver].map((server) => server.close())),
  }
}

export type World = Awaited<ReturnType<typeof startWorld>>
