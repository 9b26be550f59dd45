import { test } from 'vitest'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { ownSlack } from '../slack/rig.ts'
import { useTokenTools } from './token-tools.ts'

const parts = await useTokenTools()

async function withAnn(context) {
  const tools = { ...parts.tools, hr: { ...parts.tools.hr, effect: 'read' } }
  const scene = await ownSlack(context, { approvals: { channel: 'C1' } }, { ...parts, tools })
  const { api } = await scene.join()
  const ann = await api.as('operator', { issuer: 'slack:team', user: 'UANN' })
  await ann.ok('PUT', '/connections/hr', { secret: 'pasted-by-ana' })
  async function runSchedule(prompt: string, address: string) {
    const deliver = { surface: 'team', address }
    const { id } = await ann.ok('POST', '/schedules', { prompt, every: '2h', deliver })
    return ann.ok('POST', `/schedules/${id}/runs`, {})
  }
  return { ...scene, api, ann, runSchedule }
}

test('a private schedule that delivers to others asks its owner alone, also for a child’s call', async (context) => {
  const { expect } = context
  const { slack, model, ann, runSchedule } = await withAnn(context)
  expect((await ended(ann, await runSchedule(plan(model, [['hr']]), '@UANN'))).reply).toContain('"ana"')

  const delegating = plan(model, [['delegate', { task: plan(model, [['hr']]) }]])
  for (const [prompt, address] of [
    [plan(model, [['hr']]), 'C1'],
    [delegating, '@UBOB'],
  ]) {
    const run = await runSchedule(prompt, address)
    const consent = await until(
      'consent is asked',
      async () => (await ann.ok('GET', '/approvals?status=pending')).items[0],
    )
    expect(consent).toMatchObject({ consentTo: 'hr', why: expect.stringContaining('its reply to others') })
    const cards = await until('its card is queued', async () => {
      const { items } = await ann.ok('GET', '/deliveries')
      const own = items.filter(({ kind, turnId }) => kind === 'approval' && turnId === consent.turnId)
      return own.length > 0 && own
    })
    expect(cards.map((card) => card.address)).toEqual(['@UANN'])
    await decide(ann, consent, 'approve')
    expect((await ended(ann, run)).reply).toContain('ana')
  }
  await until('the channel has the reply', () => slack.postsIn('C1').length === 1)
})

test('one consent covers the calls that asked at the same time', async (context) => {
  const { expect } = context
  const { slack, model, api, ann } = await withAnn(context)
  await slack.mention(
    plan(model, [
      ['hr', { page: 1 }],
      ['hr', { page: 2 }],
    ]),
  )
  const [{ turnId }] = await until('both have asked', async () => {
    const { items } = await api.ok('GET', '/approvals?status=pending')
    return items.length === 2 && items
  })
  await decide(ann, await approvalOf(api, { turnId }), 'approve')
  expect((await api.ok('GET', '/approvals?status=pending')).items).toEqual([])
  expect((await ended(api, { turnId })).reply.match(/"account":"ana"/g)).toHaveLength(2)
})
