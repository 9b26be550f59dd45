/** One process under many open connections: turns that stream, and subscribers that wait. */
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Command, Option } from 'commander'
import { apiAt } from '../tests/rig/api.ts'
import { complete, open, Refused, type Target, through } from './client.ts'
import { converse, median, percentile, printRow } from './measure.ts'
import { type Bench, runBench } from './setting.ts'
import { turnkeep } from './subjects.ts'
import { cpuSeconds, peakMb, residentMb } from './usage.ts'

const STREAMS = 1000
const STREAM_SECONDS = 30
const BEGUN_PER_SECOND = 50
const PLAIN_PAUSE_MS = 100
const PLAIN_TURNS_EACH = 30
const SUBSCRIBERS = 5000
const FOLLOWED = 1000
const IDLE_SECONDS = 20

const { only, checkout } = new Command('npm run bench:crowd --')
  .addOption(new Option('--only <load>', 'measure only this').choices(['streams', 'subscribers']))
  .option('--checkout <folder>', 'measure the build of another checkout', (path) => resolve(path))
  .parse()
  .opts<{ only?: string; checkout?: string }>()

/** Reads one streamed reply and checks it. `onFirstChunk` is called when its text begins. */
async function readStream(node: Target, user: string, onFirstChunk: () => void): Promise<void> {
  const chunks = STREAM_SECONDS * 10
  const response = await complete(node, user, `stream ${chunks}`, true)
  let [marks, tail] = [0, '']
  response.setEncoding('utf8').on('data', (text: string) => {
    if (marks === 0 && text.includes('~')) onFirstChunk()
    marks += text.split('~').length - 1
    tail = (tail + text).slice(-300)
  })
  await once(response, 'end')
  if (response.statusCode !== 200) throw new Refused(`${response.statusCode} ${tail}`)
  assert.ok(marks === chunks * 4 && tail.includes('[DONE]'), tail)
}

function printTimes(name: string, times: number[]): void {
  const figures = times.length > 0 ? [median(times), percentile(times, 1)].map((ms) => ms.toFixed(0)) : []
  printRow(name, String(times.length), ...figures)
}

/** Streams begin at a steady rate while the earlier ones run, and one client sends plain turns all the while. */
async function streaming(bench: Bench): Promise<void> {
  const databaseUrl = await bench.newDatabase()
  const node = await turnkeep(bench, { databaseUrl, checkout, slots: STREAMS + 1 })
  const exchange = through(node)
  const before = await converse(exchange, 100)

  const refusals: string[] = []
  function noteRefusal(error: unknown): void {
    if (!(error instanceof Refused)) throw error
    refusals.push(error.message)
  }

  const [untilFirstChunk, untilEnd]: number[][] = [[], []]
  let [refusedStreams, mostAtOnce] = [0, 0]
  async function stream(index: number): Promise<void> {
    await sleep((index * 1000) / BEGUN_PER_SECOND)
    const began = performance.now()
    try {
      await readStream(node, `user-${index}`, () => {
        untilFirstChunk.push(performance.now() - began)
        mostAtOnce = Math.max(mostAtOnce, untilFirstChunk.length - untilEnd.length)
      })
      untilEnd.push(performance.now() - began)
    } catch (error) {
      noteRefusal(error)
      refusedStreams++
    }
  }

  // The ramp lasts until every stream has begun or been refused, and the peak from then until the first one ends.
  const [inRamp, atPeak]: number[][] = [[], []]
  const isRamp = () => untilFirstChunk.length + refusedStreams < STREAMS
  async function sendPlainTurns(): Promise<void> {
    let user = ''
    for (let turn = 0; isRamp() || (mostAtOnce > 0 && untilEnd.length === 0); turn++) {
      if (turn % PLAIN_TURNS_EACH === 0) user = randomUUID()
      const [times, began] = [isRamp() ? inRamp : atPeak, performance.now()]
      await exchange(user, `message ${turn}`).then(() => times.push(performance.now() - began), noteRefusal)
      await sleep(PLAIN_PAUSE_MS)
    }
  }

  const cpuBefore = cpuSeconds(node.pid)
  await Promise.all([sendPlainTurns(), ...Array.from({ length: STREAMS }, (_, index) => stream(index))])
  const [memory, cpu] = [peakMb(node.pid).toFixed(0), (cpuSeconds(node.pid) - cpuBefore).toFixed(1)]
  console.log(`${mostAtOnce} turns streamed at once, in at most ${memory} MB, and took ${cpu} s of CPU.`)
  printRow('', 'Turns', 'Median, ms', 'Worst, ms')
  printTimes('A plain turn before', before)
  printTimes('A plain turn in the ramp', inRamp)
  printTimes('A plain turn at the peak', atPeak)
  printTimes('A stream’s first chunk', untilFirstChunk)
  printTimes(`A whole stream of ${STREAM_SECONDS} s`, untilEnd)
  console.log(`Refused: ${refusedStreams} streams and ${refusals.length - refusedStreams} plain turns.`)
  if (refusals.length > 0) console.log(`The first refusal: ${refusals[0]}`)
}

async function subscribing(bench: Bench): Promise<void> {
  const node = await turnkeep(bench, { databaseUrl: await bench.newDatabase(), checkout })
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
  if (only !== 'subscribers') await bench.scoped(() => streaming(bench))
  if (only !== 'streams') await bench.scoped(() => subscribing(bench))
})
