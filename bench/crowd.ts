/** One process under many open connections: turns that stream, and subscribers that wait. */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { apiAt } from '../tests/rig/api.ts'
import { complete, open, through } from './client.ts'
import { converse, median, percentile } from './measure.ts'
import { type Bench, runBench } from './setting.ts'
import { turnkeep } from './subjects.ts'
import { cpuSeconds, peakMb, residentMb } from './usage.ts'

const STREAMS = 1000
const STREAM_SECONDS = 30
const BEGUN_PER_SECOND = 50
const SUBSCRIBERS = 5000
const FOLLOWED = 1000
const IDLE_SECONDS = 20

async function streaming(bench: Bench): Promise<void> {
  const node = await turnkeep(bench, { databaseUrl: await bench.newDatabase(), slots: STREAMS + 1 })
  const chunks = STREAM_SECONDS * 10
  let [now, most] = [0, 0]
  /** Seconds from its first chunk to its end. */
  async function follow(index: number): Promise<number> {
    await sleep((index * 1000) / BEGUN_PER_SECOND)
    const response = (
      await complete(node, `user-${index}`, `stream ${chunks} among ${STREAMS}`, true)
    ).setEncoding('utf8')
    let [marks, firstAt, tail] = [0, 0, '']
    response.on('data', (text: string) => {
      marks += text.split('~').length - 1
      tail = (tail + text).slice(-300)
      if (marks === 0 || firstAt > 0) return
      firstAt = performance.now()
      most = Math.max(most, ++now)
    })
    await once(response, 'end')
    now--
    assert.ok(marks === chunks * 4 && tail.includes('[DONE]'), tail)
    return (performance.now() - firstAt) / 1000
  }
  async function chatMeanwhile(): Promise<number[]> {
    while (now < STREAMS) await sleep(100, undefined, { ref: false })
    return converse(through(node), 3)
  }
  const meanwhile = chatMeanwhile()
  const seconds = await Promise.all(Array.from({ length: STREAMS }, (_, index) => follow(index)))
  console.log(`${most} turns streamed at once, in at most ${peakMb(node.pid).toFixed(0)} MB.`)
  const [middle, longest] = [median(seconds), percentile(seconds, 1)].map((value) => value.toFixed(1))
  console.log(`A reply of ${STREAM_SECONDS} s took ${middle} s at the median, and ${longest} s at most.`)
  if (most === STREAMS) console.log(`A plain turn took ${median(await meanwhile).toFixed(0)} ms meanwhile.`)
}

async function subscribing(bench: Bench): Promise<void> {
  const node = await turnkeep(bench, { databaseUrl: await bench.newDatabase() })
  const api = apiAt(node.url, node.token)
  const conversations: string[] = []
  while (conversations.length < FOLLOWED) {
    const turns = await Promise.all(Array.from({ length: 20 }, () => api.ask('hello')))
    conversations.push(...turns.map((turn) => turn.conversationId))
  }
  const before = median(await converse(through(node), 100))

  const streams: IncomingMessage[] = []
  const subscribe = async (index: number) => {
    const path = `/api/v1/conversations/${conversations[index % FOLLOWED]}/events`
    const response = await open(node, path, undefined, 'text/event-stream')
    assert.equal(response.headers['content-type'], 'text/event-stream')
    return response.setEncoding('utf8').resume()
  }
  while (streams.length < SUBSCRIBERS) {
    streams.push(
      ...(await Promise.all(Array.from({ length: 50 }, (_, index) => subscribe(streams.length + index)))),
    )
  }
  await sleep(5000)
  const idleFrom = cpuSeconds(node.pid)
  await sleep(IDLE_SECONDS * 1000)
  const share = ((cpuSeconds(node.pid) - idleFrom) / IDLE_SECONDS) * 100
  const memory = residentMb(node.pid).toFixed(0)
  console.log(`${SUBSCRIBERS} idle subscribers: ${memory} MB, and ${share.toFixed(1)}% of a core.`)
  const beside = median(await converse(through(node), 100))
  console.log(`A turn takes ${beside.toFixed(1)} ms beside them, and took ${before.toFixed(1)} ms before.`)

  const heard = streams.map(
    (stream) =>
      new Promise((resolve) => stream.on('data', (text) => text.includes('re: wake') && resolve(true))),
  )
  for (const conversationId of conversations) await api.send('wake', { conversationId })
  assert.ok(await Promise.race([Promise.all(heard), sleep(60_000, false, { ref: false })]))
  console.log('Each of them then got a new reply.')
  for (const stream of streams) stream.destroy()
}

await runBench(async (bench) => {
  await bench.scoped(() => streaming(bench))
  await bench.scoped(() => subscribing(bench))
})
