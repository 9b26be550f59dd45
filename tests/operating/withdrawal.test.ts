/** What an edit of the config takes away is gone at once, also for work that is under way. */

import { Config } from '@turnkeep/contracts'
import { type TestContext, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { afterLosingAccess, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'

async function start({ expect, onTestFinished }: TestContext, policy: object, surfaces = {}) {
  const [model, service] = [await startModelServer(), await startToolServer()]
  const tools = Object.fromEntries(['note', 'ship', 'refund'].map((name) => [name, service.tool(name)]))
  const config = (policy: object, surfaces = {}) =>
    configFor(model, { agents: { helper: { tools: policy } }, tools, surfaces })
  const node = await startInProcess(await newDatabase(eitherDatabase), config(policy, surfaces))
  onTestFinished(async () => {
    await node.stop()
    await Promise.all([model.close(), service.close()])
  })
  const origin = { folder: process.cwd(), privatePaths: [], variables: {} }
  const reload = async (policy: object) =>
    expect(await node.reload(() => ({ config: Config.parse(config(policy)), origin }))).toBe(true)
  return { api: node.api, model, service, reload }
}

test('a running turn loses a grant and meets a new rule to ask, and gains nothing', async (context) => {
  const { api, model, service, reload } = await start(context, { allow: ['ship', 'refund'] })
  const held = model.hold('go')
  const turn = await api.send('go')
  const call = await held.next()
  await reload({ allow: ['note'], ask: ['refund'] })
  call.callTools(...['note', 'ship', 'refund'].map((tool) => [tool, { order: 'a' }]))
  await api.settled(turn)
  context.expect(await statusesOf(api, turn)).toEqual(['denied', 'denied', 'waiting'])
  context.expect(service.requestsFor('a')).toEqual([])
})

test('an approval by someone whom the rule no longer lets decide is asked for again', async (context) => {
  const { expect } = context
  const rule = (terms: object) => ({ ask: [{ tool: 'refund', ...terms }] })
  const { api, model, service, reload } = await start(context, rule({ approvers: ['operator'] }))
  const [operator, asker] = [await api.as('operator'), await api.as('admin')]
  const turn = await asker.send(plan(model, [['refund', { order: 'a' }]]))

  const edits = [
    [{ approvers: ['admin'] }, operator],
    [{ approvers: ['admin'], selfApproval: false }, asker],
  ] as const
  for (const [terms, outdated] of edits) {
    const approval = await approvalOf(api, turn)
    await reload(rule(terms))
    expect((await decide(outdated, approval, 'approve')).status).toBe(200)
    expect((await api.settled(turn)).status).toBe('waiting')
  }
  expect(service.requestsFor('a')).toEqual([])
  await decide(api, await approvalOf(api, turn), 'approve')
  expect([(await ended(api, turn)).reply, service.requestsFor('a').length]).toEqual(['done', 1])
})

test('the people of a surface that was removed start no more tools or model calls', async (context) => {
  const platform = await startTestChat()
  context.onTestFinished(platform.close)
  const [policy, chat] = [{ allow: ['refund'] }, platform.config({ allow: { users: ['ada'] } })]
  const { api, model, service, reload } = await start(context, policy, { chat })
  const held = model.hold('refund me')
  await platform.at(api).say('refund me', { user: 'ada', channel: 'D-ada' })
  const call = await held.next()
  await reload(policy)
  call.callTools(['refund', { order: 'a' }])
  context
    .expect(await afterLosingAccess(api))
    .toEqual({ result: context.expect.stringContaining('no longer has access'), error: 'access_ended' })
  context.expect(model.callsWith('refund me')).toHaveLength(1)
  context.expect(service.requestsFor('a')).toEqual([])
})
