import { afterAll } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

/** A node for one test file, whose agent `helper` may delegate and hand off to `expert`. */
export async function useDelegatingNode() {
  const service = await startToolServer()
  afterAll(service.close)

  const tools = { allow: ['delegate', 'handoff', 'follow_up', 'note'], ask: ['refund'] }
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools, delegation: { agents: ['expert'] } }, expert: { tools } },
    tools: { note: service.tool('note'), refund: service.tool('refund') },
    heartbeats: { expert: { checklist: '- Look.' } },
  })
  const env = () => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN })

  const eventsOf = async (turn: { conversationId: string }, type: string) =>
    (await rig.api.events(turn)).filter((event) => event.type === type)
  const nth = (turn: { conversationId: string }, type: string, index = 0) =>
    until(`there is a ${type}`, async () => (await eventsOf(turn, type))[index])
  const delegating = (task: string, wait = true) => plan(rig.model, [['delegate', { task, wait }]])
  const refunding = () => plan(rig.model, [['refund', { order: 'x' }]])

  async function leaveChild(thread: string) {
    const held = rig.model.hold(`${thread} task`)
    const turn = await rig.api.ask(delegating(`${thread} task`, false), { thread })
    await held.next()
    return { turn, child: (await nth(turn, 'child.started')).data }
  }

  function complete(content: string, user: string) {
    return fetch(`${rig.api.url}/v1/chat/completions`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${SERVER_TOKEN}`,
        'content-type': 'application/json',
        'turnkeep-thread': 'chat',
      },
      body: JSON.stringify({ model: 'helper', user, messages: [{ role: 'user', content }] }),
    })
  }

  return { rig, service, env, eventsOf, nth, delegating, refunding, leaveChild, complete }
}
