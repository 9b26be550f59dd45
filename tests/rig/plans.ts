/** Has the test's model call tools, and reads what came of it. */
import { randomUUID } from 'node:crypto'
import type { Api } from './api.ts'
import type { ModelServer } from './model-server.ts'
import { until } from './until.ts'

type Call = [string, (object | string)?]

/**
 * Gives a message that makes the model take these steps, each a list of calls, and then reply with all the
 * results, one to a line. It goes by the prompt, so it holds across restarts.
 */
export function plan(model: ModelServer, ...steps: Call[][]) {
  const message = `plan ${randomUUID()}`
  model.script(message, (call) => {
    const own = call.body.messages.slice(
      call.body.messages.findLastIndex(({ content }) => content.includes(message)),
    )
    const next = steps[own.filter(({ role }) => role === 'assistant').length]
    if (next) call.callTools(...next)
    else call.reply(own.flatMap(({ role, content }) => (role === 'tool' ? [content] : [])).join('\n'))
  })
  return message
}

export const actionsOf = async (api: Api, { turnId }: { turnId: string }) =>
  (await api.ok('GET', `/actions?turnId=${turnId}`)).items

export const statusesOf = async (api: Api, turn: { turnId: string }) =>
  (await actionsOf(api, turn)).map(({ status }: { status: string }) => status)

/** The turn's pending approval, once the turn has parked on it. */
export const approvalOf = (api: Api, turn: { turnId: string }) =>
  until('an approval is pending', async () => {
    if ((await api.turn(turn)).status !== 'waiting') return undefined
    return (await api.ok('GET', `/approvals?status=pending&turnId=${turn.turnId}`)).items[0]
  })

export const decide = (api: Api, { id }: { id: string }, decision: string, more = {}) =>
  api.request('POST', `/approvals/${id}/decision`, { decision, ...more })

/** The turn once it has ended, however long it waits before. */
export const ended = (api: Api, turn: { turnId: string }) =>
  until('the turn has ended', async () => {
    const seen = await api.settled(turn)
    return seen.endedAt !== null && seen
  })

/** For a turn whose sender lost access while its model was asking for a tool: the call's result, and how the turn ended. */
export async function afterLosingAccess(api: Api) {
  const { id: conversationId } = await until('the newest conversation is idle', async () => {
    const [newest] = (await api.ok('GET', '/conversations')).items
    return newest.status === null && newest
  })
  const events = await api.events({ conversationId })
  const last = (type: string) => events.findLast((event) => event.type === type)?.data
  return { result: last('tool.result')?.text, error: last('turn.failed')?.error.code }
}
