/** A node decides from what it last saw. Here another node changes things, and no hint tells the first one. */
import { describe, expect, test } from 'vitest'
import { startEmbeddingServer } from '../memory/embedding-server.ts'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { changeOfTurn, holdOpen } from '../rig/locks.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan, statusesOf } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

async function startDeafNode(context) {
  const service = await startToolServer()
  context.onTestFinished(service.close)
  const parts = { agents: { helper: { tools: { allow: ['ship'] } } }, tools: { ship: service.tool('ship') } }
  const cluster = await startCluster(context, 'postgres', parts)
  const network = await cluster.proxy()
  network.notifications.dropping = true
  const [deaf, other] = await Promise.all([cluster.join('all', network), cluster.join('gateway')])
  // The node has now read, and remembers, all that a turn asks about.
  await deaf.api.ask('hello', { thread: 't', user: 'ada' })
  return { ...cluster, service, network, deaf: deaf.api, stopDeaf: deaf.stop, other: other.api }
}

/** Fails the next `count` writes of a tool's result with this SQLSTATE. Gives a way to ask whether one has failed. */
async function failResults(sql, count: number, state: string) {
  await sql('create sequence public.tries')
  await sql(`create function public.fail() returns trigger language plpgsql as $$ begin
    if nextval('public.tries') <= ${count} then raise exception 'failed by the test' using errcode = '${state}'; end if;
    return new; end $$`)
  await sql(`create trigger fail before update on turnkeep.actions for each row when (new.status = 'succeeded')
    execute function public.fail()`)
  return async () => (await sql('select from public.tries where is_called')).length > 0
}

const [STATEMENT_TIMEOUT, SERIALIZATION_FAILURE] = ['57014', '40001']

const typesOf = async (api, receipt) =>
  (await api.events(receipt)).filter(({ turnId }) => turnId === receipt.turnId).map(({ type }) => type)

describe.skipIf(!hasPostgres).concurrent('a node with an outdated state', () => {
  test('starts no tool after a cancel', async (context) => {
    const { deaf, other, model, service } = await startDeafNode(context)
    const held = model.hold('order')
    const turn = await deaf.send('order', { thread: 't', user: 'ada' })
    const call = await held.next()
    await other.ok('POST', `/turns/${turn.turnId}/cancel`)
    call.callTools(['ship', { order: 'late' }])
    expect((await deaf.ask('next', { thread: 't', user: 'ada' })).reply).toContain('next')
    expect(await typesOf(other, turn)).not.toContain('model.response')
    expect(service.requestsFor('late')).toEqual([])
  })

  test('writes nothing after a takeover that added no event', async (context) => {
    const { deaf, model, sql } = await startDeafNode(context)
    const held = model.hold('taken')
    const turn = await deaf.send('taken', { thread: 't', user: 'ada' })
    const call = await held.next()
    await sql(changeOfTurn('attempt = 2'), turn.turnId)
    call.reply('stale')
    const next = await Promise.race([held.next(), deaf.settled(turn)])
    next.reply?.('fresh')
    expect(await deaf.settled(turn)).toMatchObject({ reply: 'fresh', attempt: 3 })
  })

  test('keeps the order, and the messages that another node accepted', async (context) => {
    const { deaf, other, model, service } = await startDeafNode(context)
    model.script('order', (call) =>
      call.results.length > 0 ? call.reply('sent') : call.callTools(['ship', { order: 'one' }]),
    )
    const held = service.hold('one')
    const to = { thread: 't', user: 'ada' }
    const turn = await deaf.send('order', to)
    const request = await held.next()
    await other.send('by air', { ...to, mode: 'steer' })
    request.answer()
    await deaf.settled(turn)
    const [result, steering] = model.calls.at(-1).body.messages.slice(-2)
    expect([result.role, steering.content]).toEqual(['tool', expect.stringContaining('by air')])
    const seqs = (await other.events(turn)).map(({ seq }) => seq)
    expect(seqs).toEqual(seqs.map((_, index) => index + 1))
  })

  test.for(['token', 'pause', 'person'])(
    'starts no tool on what it remembers of a %s',
    async (what, context) => {
      const { deaf, other, model, service } = await startDeafNode(context)
      const app = await deaf.as('app')
      const held = model.hold('order')
      const turn = await app.send('order', { user: 'bo' })
      const call = await held.next()
      const { personId } = (await other.turn(turn)).principal
      if (what === 'token') await other.ok('DELETE', `/tokens/${app.id}`)
      if (what === 'pause') await other.ok('POST', '/agents/helper/pause', {})
      if (what === 'person') await other.ok('POST', `/people/${personId}/disable`, {})
      call.callTools(['ship', { order: 'late' }])
      await until('the turn has stopped', async () => (await other.turn(turn)).status !== 'running')
      expect([service.requestsFor('late'), model.callsWith('order').length]).toEqual([[], 1])
    },
  )

  test('asks no embedding model for a search after a revocation', async (context) => {
    const [model, embedder] = await Promise.all([startModelServer(), startEmbeddingServer()])
    context.onTestFinished(model.close)
    context.onTestFinished(embedder.close)
    const { join } = await startCluster(context, 'postgres', {
      providers: {
        local: { type: 'openai-compatible', baseUrl: model.baseUrl },
        vectors: { type: 'openai-compatible', baseUrl: embedder.baseUrl },
      },
      agents: { helper: { tools: { allow: ['memory_search'] } } },
      embeddings: { model: 'vectors/first', timeout: '30s' },
    })
    const { api } = await join()
    const app = await api.as('app')
    await app.ask(plan(model, [['memory_search', { query: 'dog' }]]))
    const held = model.hold('look')
    const turn = await app.send('look')
    const call = await held.next()
    await api.ok('DELETE', `/tokens/${app.id}`)
    call.callTools(['memory_search', { query: 'car' }])
    await api.settled(turn)
    expect([await statusesOf(api, turn), embedder.embedded]).toEqual([['denied'], ['first: dog']])
  })

  test('claims no turn of an agent that was paused', async (context) => {
    const { deaf, other } = await startDeafNode(context)
    await other.ok('POST', '/agents/helper/pause', {})
    const turn = await deaf.send('wait', { thread: 't', user: 'ada' })
    expect(await other.turn(turn)).toMatchObject({ status: 'queued', attempt: 0 })
  })

  test('gives a message to the person who has the identity now', async (context) => {
    const { deaf, other, sql } = await startDeafNode(context)
    const before = await deaf.ask('again', { thread: 't', user: 'ada' })
    const { principal: bo } = await other.ask('hello', { user: 'bo' })
    await sql(`update turnkeep.identities set person_id = $1 where subject = 'ada'`, bo.personId)
    const after = await deaf.ask('moved', { thread: 't', user: 'ada' })
    expect(after.principal.personId).toBe(bo.personId)
    expect(after.conversationId).not.toBe(before.conversationId)
  })
})

describe.skipIf(!hasPostgres).concurrent('a turn that intake claimed', () => {
  test('is taken over if its node is killed before the first step', async (context) => {
    const { spawn, join, model, database } = await startCluster(context)
    const doomed = await spawn()
    await doomed.api.ask('hello')
    const lock = await holdOpen(database.url, 'lock table turnkeep.work_items')
    const turn = await doomed.api.send('a')
    await lock.waitedFor()
    expect(await doomed.api.turn(turn)).toMatchObject({ status: 'running', attempt: 1 })
    await doomed.end('SIGKILL')
    await lock.commit()
    const { api } = await join()
    expect(await api.settled(turn)).toMatchObject({ reply: 're: a', attempt: 2 })
    expect([await requeuesOf(api, turn), model.callsWith('a').length]).toEqual([['crashed'], 1])
  })

  test('keeps its message for later prompts if it is interrupted before it took that in', async (context) => {
    const { join, model, database } = await startCluster(context)
    const [{ api }, other] = await Promise.all([join(), join('gateway')])
    await api.ask('hello', { thread: 't' })
    const lock = await holdOpen(database.url, 'lock table turnkeep.work_items')
    await api.send('first', { thread: 't' })
    await lock.waitedFor()
    const second = await other.api.send('second', { thread: 't', mode: 'interrupt' })
    await lock.commit()
    await api.settled(second)
    expect(JSON.stringify(model.calls.at(-1).body.messages)).toMatch(/first.*second/)
  })

  test('never overtakes a turn that waits for a slot', async (context) => {
    const { join, model } = await startCluster(context, 'postgres', { runtime: { slots: 1 } })
    const { api } = await join()
    const held = model.hold('a')
    await api.send('a')
    const call = await held.next()
    const waiting = [await api.send('b'), await api.send('c')]
    call.reply()
    const late = await api.send('d')
    await Promise.all([...waiting, late].map(api.settled))
    expect(model.calls.map(({ unanswered }) => unanswered[0])).toEqual(['a', 'b', 'c', 'd'])
  })
})

describe.skipIf(!hasPostgres)('a tool’s result that was to share the next commit', () => {
  test('is still recorded if the turn is cancelled first', async (context) => {
    const { deaf, other, model, service } = await startDeafNode(context)
    model.script('order', (call) => call.callTools(['ship', { order: 'one' }]))
    const held = service.hold('one')
    const turn = await deaf.send('order', { thread: 't', user: 'ada' })
    const request = await held.next()
    await other.ok('POST', `/turns/${turn.turnId}/cancel`)
    request.answer()
    await until('the result is recorded', async () => (await statusesOf(other, turn))[0] === 'succeeded')
    expect(model.callsWith('order')).toHaveLength(1)
  })

  test('is kept if its own commit fails, so that the tool does not run again', async (context) => {
    const { deaf, model, service, sql, database } = await startDeafNode(context)
    const hasFailed = await failResults(sql, 1, STATEMENT_TIMEOUT)
    const held = service.hold('one')
    const turn = await deaf.send(plan(model, [['ship', { order: 'one' }]], [['ship', { order: 'two' }]]))
    const request = await held.next()
    // The next step's read of the history waits here, until the result has tried to commit by itself.
    const lock = await holdOpen(database.url, 'lock table turnkeep.items')
    request.answer()
    await until('the commit has failed', hasFailed)
    await lock.commit()
    const again = held.next().then(() => 'ran again')
    expect(await Promise.race([deaf.settled(turn), again])).toMatchObject({ status: 'completed' })
    expect(await statusesOf(deaf, turn)).toEqual(['succeeded', 'succeeded'])
  })

  test('waits out an absent database while its node is stopping', async (context) => {
    const { deaf, stopDeaf, other, model, service, sql } = await startDeafNode(context)
    await failResults(sql, 3, SERIALIZATION_FAILURE)
    const held = service.hold('one')
    const turn = await deaf.send(plan(model, [['ship', { order: 'one' }]]))
    const request = await held.next()
    const stopped = stopDeaf()
    request.answer()
    await stopped
    expect(await statusesOf(other, turn)).toEqual(['succeeded'])
  })
})
