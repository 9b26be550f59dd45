import { randomUUID } from 'node:crypto'
import { afterAll } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { run } from './run.ts'

/** A node for one test file, whose agent asks questions and needs approval for a refund. */
export async function useAskingNode() {
  const service = await startToolServer()
  afterAll(service.close)
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools: { allow: ['note', 'ask_user'], ask: ['refund', 'peek'] } } },
    tools: {
      refund: service.tool('refund'),
      note: service.tool('note'),
      peek: service.tool('peek', { effect: 'read' }),
    },
  })
  const env = (token = SERVER_TOKEN) => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: token })
  const turnkeep = (...args: string[]) => run(args, { env: env() })
  const json = async (...args: string[]) =>
    JSON.parse((await turnkeep(...args, '--json')).stdout.split('\n')[0])
  const refund = (order: string = randomUUID()) => plan(rig.model, [['refund', { order }]])
  const question = () =>
    plan(rig.model, [['ask_user', { question: 'Which colour?', options: ['red', 'blue'] }]])
  const pendingFor = (order: string) =>
    until('the approval is there', async () =>
      (await rig.api.ok('GET', '/approvals?status=pending')).items.find(({ input }) => input.order === order),
    )

  return { rig, service, env, turnkeep, json, refund, question, pendingFor }
}
