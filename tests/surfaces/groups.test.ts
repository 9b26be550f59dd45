import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { plan } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { until } from '../rig/until.ts'
import { runNow } from '../schedules/history.ts'

describe.skipIf(!hasPostgres)('leaving a group', () => {
  test('ends the schedules that relied on it, and no others', async (context) => {
    const platform = await startTestChat()
    context.onTestFinished(platform.close)
    const users = ['stays', 'leaves-staff', 'leaves-finance', 'leaves-interns']
    Object.assign(platform.groups, { staff: users, finance: ['leaves-finance'], interns: ['leaves-interns'] })
    const ofGroup = (group: string) => ({
      tool: 'board_read',
      when: { sender: [`group:module:chat/${group}`] },
    })
    const { model, join, sql } = await startCluster(context, 'postgres', {
      agents: {
        helper: { tools: { allow: ['schedule_create', ofGroup('finance')], deny: [ofGroup('interns')] } },
      },
      surfaces: { chat: platform.config({ allow: { groups: ['staff'] } }) },
    })
    const { api } = await join()
    for (const user of users) {
      const text = plan(model, [['schedule_create', { every: '1d', prompt: user }]])
      await platform.textsAt((await platform.at(api).say(text, { user, channel: `D-${user}` })).address)
    }

    Object.assign(platform.groups, {
      staff: users.filter((user) => user !== 'leaves-staff'),
      finance: [],
      interns: [],
    })
    // A gateway checks as it starts.
    await join('gateway')
    await until('the groups are checked', async () => {
      const absences = await sql(
        'select subject, cardinality(not_in_groups) as count from turnkeep.identities',
      )
      return absences.reduce((sum, { count }) => sum + count, 0) === 9
    })
    const statuses = {}
    for (const schedule of (await api.ok('GET', '/schedules')).items)
      statuses[schedule.prompt] = (await runNow(api, schedule)).status
    expect(statuses).toEqual({
      stays: 'running',
      'leaves-staff': 'cancelled',
      'leaves-finance': 'cancelled',
      'leaves-interns': 'running',
    })
  })
})
