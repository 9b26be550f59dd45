import { describe, expect, type TestContext, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import type { ConfigParts } from '../rig/config.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { isSummary, type ModelCall } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { openStream } from '../rig/stream.ts'
import { strict } from '../rig/strict-providers.ts'
import { startStrictServer } from '../rig/strict-server.ts'
import { until } from '../rig/until.ts'

/** Twelve bytes, which are estimated as four tokens. */
const WORD = 'Magnificent '

const callsOf = async (api: Api, turnId: string) =>
  (await api.ok('GET', `/turns/${turnId}/calls`)).items.reverse()

/** The turn's first call, once it is no longer a reservation. */
const bookedCall = (api: Api, turnId: string) =>
  until('the call is booked', async () => {
    const [call] = await callsOf(api, turnId)
    return call?.status !== 'reserved' && call
  })

const sizeOfPrompt = ({ report }) => report.parts.reduce((sum, { tokens }) => sum + tokens, 0)

async function expectBookedAtOneWord(api: Api, turnId: string) {
  const call = await bookedCall(api, turnId)
  expect(call).toMatchObject({ status: 'estimated', inputTokens: sizeOfPrompt(call), outputTokens: 4 })
  return call
}

/** Sends a message, and waits until the first word of its answer has reached the node that runs it. */
async function streamOneWord(api: Api, model: { hold }, text: string, fields = {}) {
  const held = model.hold(text)
  const receipt = await api.send(text, fields)
  const call = await held.next()
  const stream = await openStream(api, receipt.conversationId)
  call.say(WORD)
  await until('the word is relayed', () => stream.deltas().length > 0)
  return { ...receipt, call, held }
}

/** A turn's first call reserves all of this budget. */
const tight = { budget: { tokensPerTurn: 5000 } }

onBothDatabases('a call that is cut off after one word is booked at that word', (kind) => {
  const rig = useNode(kind, {
    agents: {
      helper: tight,
      hasty: { turnTimeout: '1s' },
      small: { maxOutputTokens: 8000, budget: { tokensPerDay: 3000 } },
      shown: {},
    },
  })

  test('when its turn times out', async () => {
    rig.model.script('slow', (call) => call.say(WORD))
    const turn = await rig.api.ask('slow', { agent: 'hasty' })
    expect(turn.error.code).toBe('turn_timeout')
    await expectBookedAtOneWord(rig.api, turn.id)
  })

  test('when its stream breaks', async () => {
    const { turnId, call, held } = await streamOneWord(rig.api, rig.model, 'break')
    call.response.destroy()
    ;(await held.next()).reply()
    await expectBookedAtOneWord(rig.api, turnId)
  })

  test('when a message interrupts it, which then finds the rest of the budget', async () => {
    const fields = { agent: 'small', thread: 'interrupted' }
    const { turnId } = await streamOneWord(rig.api, rig.model, 'first', fields)
    expect((await rig.api.ask('second', { ...fields, mode: 'interrupt' })).status).toBe('completed')
    await expectBookedAtOneWord(rig.api, turnId)
  })

  test('and every sum says how much of it is estimated, and leaves out what is only reserved', async () => {
    const fields = { agent: 'shown', thread: 'shown' }
    await rig.api.ask('fine', fields)
    const { turnId } = await streamOneWord(rig.api, rig.model, 'stop me', fields)
    const sums = async () => {
      const ofAgent = async (path: string) =>
        (await rig.api.ok('GET', path)).items.find(({ agent }) => agent === 'shown')
      return {
        usage: await ofAgent('/usage'),
        budget: await ofAgent('/budgets'),
        said: (await rig.api.ask('/usage', fields)).reply,
      }
    }
    expect(await sums()).toMatchObject({
      usage: { calls: 1, outputTokens: 7, estimatedTokens: 0 },
      budget: { tokens: 18, estimatedTokens: 0 },
      said: expect.stringContaining('This conversation: 18 tokens.'),
    })

    await rig.api.ask('/stop', fields)
    const estimatedTokens = (await expectBookedAtOneWord(rig.api, turnId)).inputTokens + 4
    expect(await sums()).toMatchObject({
      usage: { calls: 2, outputTokens: 11, estimatedTokens },
      budget: { tokens: 18 + estimatedTokens, estimatedTokens },
      said: expect.stringContaining(
        `This conversation: ${18 + estimatedTokens} tokens (${estimatedTokens} tokens estimated).`,
      ),
    })
    expect((await rig.api.ok('GET', `/turns/${turnId}/timeline`)).spent).toMatchObject({
      calls: 1,
      estimatedTokens,
    })
  })
})

describe.skipIf(!hasPostgres)('a call that runs on another node', () => {
  const budget = { tokensPerTurn: 5000, tokensPerDay: 100_000 }
  const start = (context: TestContext) =>
    startCluster(context, 'postgres', { agents: { helper: { budget } } })
  const SUMS_AGREE = `select tokens = (select sum(input_tokens + output_tokens) from turnkeep.calls) as agree from turnkeep.spending`

  test('is booked at what it streamed after a stop, a pause and a shutdown, and its turn goes on', async (context) => {
    const cluster = await start(context)
    const [runtime, { api }] = [await cluster.spawn('runtime'), await cluster.join('gateway')]

    const stopped = await streamOneWord(api, cluster.model, 'stop')
    await api.ok('POST', `/turns/${stopped.turnId}/cancel`)
    await expectBookedAtOneWord(api, stopped.turnId)

    const paused = await streamOneWord(api, cluster.model, 'pause')
    await api.ok('POST', '/agents/helper/pause', {})
    await api.ok('POST', '/agents/helper/resume', {})
    const resumed = await paused.held.next()
    expect(resumed.raw.max_tokens).toBeGreaterThan(4800)
    resumed.reply()
    expect((await api.settled(paused)).reply).toBe('re: pause')
    await expectBookedAtOneWord(api, paused.turnId)

    const handedBack = await streamOneWord(api, cluster.model, 'shut down')
    const metrics = await (await fetch(`${runtime.url}/metrics`, { headers: api.headers })).text()
    expect(metrics).toMatch(/model_estimated_tokens_total\{.*kind="output"\} 8\n/)
    await runtime.end('SIGTERM')
    await expectBookedAtOneWord(api, handedBack.turnId)
    expect(await cluster.sql(SUMS_AGREE)).toEqual([{ agree: true }])
  }, 30_000)

  test('keeps all that it reserved while that node seems lost, and is corrected if the node returns', async (context) => {
    const cluster = await start(context)
    const [runtime, { api }] = [await cluster.spawn('runtime'), await cluster.join('gateway')]
    const stopped = await streamOneWord(api, cluster.model, 'stop')
    const takenOver = await streamOneWord(api, cluster.model, 'take over')
    const lost = ({ call }) => ({ status: 'estimated', outputTokens: call.raw.max_tokens })
    runtime.child.kill('SIGSTOP')

    await api.ok('POST', `/turns/${stopped.turnId}/cancel`)
    expect(await callsOf(api, stopped.turnId)).toMatchObject([{ status: 'reserved' }])
    await cluster.sql(`update turnkeep.calls set ended_at = ended_at - interval '11 seconds'`)
    expect(await callsOf(api, stopped.turnId)).toMatchObject([lost(stopped)])
    expect((await api.ok('GET', '/usage')).items).toMatchObject([
      { outputTokens: lost(stopped).outputTokens },
    ])

    await cluster.sql(
      `update turnkeep.nodes set heartbeat_at = heartbeat_at - interval '1 minute' where role = 'runtime'`,
    )
    expect(await bookedCall(api, takenOver.turnId)).toMatchObject(lost(takenOver))
    await api.ok('POST', `/turns/${takenOver.turnId}/cancel`)

    runtime.child.kill('SIGCONT')
    await until('both are corrected', async () => (await api.ok('GET', '/usage')).items[0].outputTokens === 8)
    expect(await cluster.sql(SUMS_AGREE)).toEqual([{ agree: true }])
  }, 60_000)

  test('is booked at the input that Anthropic reported before the cut', async (context) => {
    const server = await startStrictServer()
    context.onTestFinished(server.close)
    const agents = { helper: { model: `anthropic/${strict.anthropic.model}`, turnTimeout: '2s' } }
    const { api } = await (
      await startCluster(context, 'postgres', { providers: server.providers(), agents })
    ).join()
    server.fallback((call) =>
      call.send(
        {
          type: 'message_start',
          message: { usage: { input_tokens: 40, cache_read_input_tokens: 900, output_tokens: 1 } },
        },
        { type: 'content_block_start', index: 0, content_block: { type: 'text', text: WORD } },
      ),
    )
    const call = await bookedCall(api, (await api.ask('Hello')).id)
    expect(call).toMatchObject({
      status: 'estimated',
      inputTokens: 940,
      cacheReadTokens: 900,
      outputTokens: 4,
    })
  })
})

describe.skipIf(!hasPostgres)('a provider that counts one token a byte', () => {
  const bytesOf = ({ raw }: ModelCall) =>
    Buffer.byteLength(raw.messages.map(({ content }) => content).join(''))
  const textOf = (bytes: number) => 'word '.repeat(bytes / 5)

  async function start(context: TestContext, parts: ConfigParts, countOf = bytesOf) {
    const cluster = await startCluster(context, 'postgres', parts)
    const tally = { tokens: 0 }
    const answer = (call: ModelCall) => {
      const usage = { prompt_tokens: countOf(call), completion_tokens: 2 }
      tally.tokens += usage.prompt_tokens + usage.completion_tokens
      call.send({ choices: [{ index: 0, delta: { content: 'ok' }, finish_reason: 'stop' }], usage })
      call.response.end()
    }
    cluster.model.otherwise(answer)
    return { ...cluster, tally, answer }
  }

  test('stays within a cap, even when its very first calls come at once on two nodes', async (context) => {
    const cluster = await start(context, {
      agents: { helper: { maxOutputTokens: 50, budget: { tokensPerDay: 20_000 } } },
    })
    const nodes = [await cluster.join(), await cluster.join()]
    const held: ModelCall[] = []
    cluster.model.otherwise((call) => held.push(call))
    const asked = Array.from({ length: 10 }, (_, index) => nodes[index % 2].api.ask(textOf(6000)))
    await until(
      'all have begun',
      async () =>
        (await cluster.sql('select from turnkeep.turns where started_attempt > 0')).length === 10 &&
        held.length >= 3,
    )
    cluster.model.otherwise(cluster.answer)
    held.forEach(cluster.answer)
    const endings = (await Promise.all(asked)).map(({ error }) => error?.code ?? 'ok')
    expect(endings.toSorted()).toEqual([...Array(7).fill('budget_exceeded'), 'ok', 'ok', 'ok'])
    expect(cluster.tally.tokens).toBeLessThanOrEqual(20_000)
  }, 30_000)

  test('is still known after a restart, so a prompt that would pass the cap is not sent', async (context) => {
    const cluster = await start(context, { agents: { helper: { budget: { tokensPerTurn: 10_000 } } } })
    const first = await cluster.join()
    expect((await first.api.ask(textOf(2000))).reply).toBe('ok')
    await first.stop()
    const { api } = await cluster.join()
    expect((await api.ask(textOf(11_000))).error.code).toBe('budget_exceeded')
    expect([(await api.ask(textOf(9000))).reply, cluster.model.calls.length]).toEqual(['ok', 2])
  })

  test('gets no prompt that is larger than its window', async (context) => {
    const cluster = await start(context, { agents: { helper: { contextWindow: 8000 } } })
    const { api } = await cluster.join()
    for (let count = 0; count < 8; count++)
      expect((await api.ask(textOf(1500), { thread: 't' })).reply).toBe('ok')
    expect(cluster.model.calls.some(isSummary)).toBe(true)
    expect(Math.max(...cluster.model.calls.map(bytesOf))).toBeLessThanOrEqual(6000)
  })

  test.for([80, 3000])(
    'is not mistaken for one that adds %i tokens to every prompt',
    async (added, context) => {
      const agents = { helper: { budget: { tokensPerTurn: 10_000 } } }
      const cluster = await start(context, { agents }, (call) => added + Math.ceil(bytesOf(call) / 4))
      const { api } = await cluster.join()
      await api.ask('Hi')
      expect((await api.ask(textOf(24_000))).reply).toBe('ok')
    },
  )

  test('for one kind of text takes no room from a conversation in another', async (context) => {
    const countOf = (call: ModelCall) =>
      Math.ceil(bytesOf(call) / (call.unanswered[0]?.startsWith('#') ? 1 : 4))
    const cluster = await start(context, { agents: { helper: { contextWindow: 8000 } } }, countOf)
    const { api } = await cluster.join()
    await api.ask(textOf(5000), { thread: 'prose' })
    await api.ask(textOf(5000), { thread: 'prose' })
    await api.ask('#'.repeat(5000), { thread: 'dense' })
    await api.ask('And now?', { thread: 'prose' })
    expect(cluster.model.calls.filter(isSummary)).toEqual([])
  })
})

test.skipIf(!hasPostgres)(
  'children whose reservations fill their root’s cap wait for each other',
  async (context) => {
    const helper = { tools: { allow: ['delegate'] }, budget: { tokensPerTurn: 6000 } }
    const cluster = await startCluster(context, 'postgres', { agents: { helper } })
    const { api } = await cluster.join()
    const held = cluster.model.hold('part')
    const receipt = await api.send(
      plan(cluster.model, [
        ['delegate', { task: 'part' }],
        ['delegate', { task: 'part' }],
      ]),
    )
    const first = await held.next()
    await until(
      'both have begun',
      async () => (await cluster.sql('select from turnkeep.turns where started_attempt > 0')).length === 3,
    )
    // Another turn's whole round gives the second child the time to be refused, if it were to be.
    await api.ask('meanwhile')
    expect(await cluster.sql(`select from turnkeep.turns where status = 'failed'`)).toEqual([])
    first.reply()
    ;(await held.next()).reply()
    expect((await api.settled(receipt)).status).toBe('completed')
  },
)
