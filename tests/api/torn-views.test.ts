/** Each test stops a request at a lock between two of its statements, and commits a change there. */
import { describe, expect, test } from 'vitest'
import { hasPostgres } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { holdOpen } from '../rig/locks.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'

// The embedded database has no second connection to write from.
describe.skipIf(!hasPostgres)('a commit between two statements of a request', () => {
  const rig = useNode('postgres', { agents: { helper: { tools: { ask: ['state_set'] } }, other: {} } })

  /** Waits until a statement whose text is like `pattern` waits for a lock. */
  const blocked = (pattern: string) =>
    until(`a statement like ${pattern} waits`, async () => {
      const waiting = `select from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock' and query like $1`
      return (await runSql(rig.database.url, waiting, [pattern])).length > 0
    })

  /** Gives the answer of `read`, while `change` commits just before its first statement on `table`. */
  async function readAcross(read: () => Promise<unknown>, table: string, pattern: string, change: string) {
    const writer = await holdOpen(rig.database.url, `lock table turnkeep.${table}; ${change}`)
    const reading = read()
    await blocked(pattern).finally(writer.commit)
    return reading
  }

  const anotherAttempt = (turnId: string) => `
    update turnkeep.turns set attempt = attempt + 1 where id = '${turnId}';
    update turnkeep.calls set output_tokens = output_tokens + 1000 where turn_id = '${turnId}'`

  const anotherEvent = (conversationId: string) => `
    create temporary table copied as select * from turnkeep.events
      where conversation_id = '${conversationId}' and type = 'message.assistant';
    update copied set seq = (select last_seq + 1 from turnkeep.conversations where id = conversation_id);
    insert into turnkeep.events select * from copied;
    update turnkeep.conversations set last_seq = last_seq + 1 where id = '${conversationId}'`

  test.each([
    ['a timeline', (turn) => `/turns/${turn.id}/timeline`],
    ['an outline', (turn) => `/conversations/${turn.conversationId}/outline`],
  ])('does not give %s a turn of before and a spend of after', async (_, pathOf) => {
    const turn = await rig.api.ask('hello')
    const read = () => rig.api.ok('GET', pathOf(turn))
    const before = await read()
    expect(await readAcross(read, 'calls', '%select%calls%', anotherAttempt(turn.id))).toEqual(before)
    expect(await read()).not.toEqual(before)
  })

  test('does not give an export events beyond its conversation’s last', async () => {
    const { conversationId } = await rig.api.ask('hello')
    const read = () => rig.api.ok('GET', `/conversations/${conversationId}/export`)
    const before = await read()
    expect(await readAcross(read, 'events', '%events%seq >%', anotherEvent(conversationId))).toEqual(before)
    expect((await read()).items).toHaveLength(before.items.length + 1)
  })

  test.each([
    ['events', '%events%seq >%'],
    ['tail?before=1000', '%events%seq <%'],
  ])('shows nothing in %s that followed a handoff to an agent out of reach', async (path, pattern) => {
    const { conversationId } = await rig.api.ask('hello')
    const limited = await rig.api.as('operator', { agents: ['helper'] })
    const read = () => limited.ok('GET', `/conversations/${conversationId}/${path}`)
    const before = await read()
    const handoff = `update turnkeep.conversations set agent = 'other' where id = '${conversationId}'`
    expect(await readAcross(read, 'events', pattern, `${handoff}; ${anotherEvent(conversationId)}`)).toEqual(
      before,
    )
    await expect(read()).rejects.toThrow('404')
  })

  test('does not let an agent have spent more than its workspace', async () => {
    const turn = await rig.api.ask('hello')
    const read = () => rig.api.ok('GET', '/budgets')
    const before = await read()
    // Every sum reads the same table, so the writer queues for its lock behind the first sum.
    const gate = await holdOpen(rig.database.url, 'lock table turnkeep.calls')
    const reading = read()
    await blocked('%sum(input_tokens%')
    const writing = holdOpen(rig.database.url, `lock table turnkeep.calls; ${anotherAttempt(turn.id)}`)
    await blocked('lock table%').finally(gate.commit)
    await (await writing).commit()
    expect(await reading).toEqual(before)
    expect(await read()).not.toEqual(before)
  })

  test('does not hide both a memory and its correction from a search', async () => {
    const path = '/agents/helper/memories'
    await rig.api.ok('POST', path, { text: 'Ann drinks tea.' })
    const found = async () => (await rig.api.ok('GET', `${path}?q=tea+milk`)).items.map(({ text }) => text)
    const correction = `
      update turnkeep.items set text = 'Ann drinks milk.';
      update turnkeep.terms set term = 'milk' where term = 'tea';
      update turnkeep.postings set term = 'milk' where term = 'tea'`
    // The ranking reads `documents`, and the count of terms before it does not.
    expect(await readAcross(found, 'documents', '%shortlist%', correction)).toEqual(['Ann drinks tea.'])
    expect(await found()).toEqual(['Ann drinks milk.'])
  })

  /** Gives the answer of `request`, which reads a row and then loses the race to update it. */
  async function loseRace(request: () => Promise<unknown>, update: string, id: string) {
    const winner = await holdOpen(rig.database.url, update, id)
    const answer = request()
    await winner.waitedFor().finally(winner.commit)
    return answer
  }

  test('does not show an alert as open to the second who closes it', async () => {
    const [{ id }] = await runSql(
      rig.database.url,
      `insert into turnkeep.alerts (id, workspace_id, kind, target, detail)
        values (gen_random_uuid(), 'default', 'budget', 'workspace', '') returning id`,
    )
    const close = () => rig.api.ok('POST', `/alerts/${id}/close`, {})
    const update = 'update turnkeep.alerts set closed_at = now() where id = $1'
    expect(await loseRace(close, update, id)).toMatchObject({ id, closedAt: expect.any(String) })
  })

  test('does not show a grant as valid to the second who revokes it', async () => {
    const turn = await rig.api.send(plan(rig.model, [['state_set', { key: 'drink', value: 'tea' }]]))
    await decide(rig.api, await approvalOf(rig.api, turn), 'approve', { always: true })
    await ended(rig.api, turn)
    const [{ id }] = (await rig.api.ok('GET', '/grants')).items
    const revoke = () => rig.api.ok('DELETE', `/grants/${id}`)
    const update = 'update turnkeep.grants set revoked_at = now() where id = $1'
    expect(await loseRace(revoke, update, id)).toMatchObject({ id, revokedAt: expect.any(String) })
  })
})
