import { once } from 'node:events'
import { get } from 'node:http'
import { describe, expect, onTestFinished, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { openSocket } from '../rig/socket.ts'
import { openStream } from '../rig/stream.ts'
import { until } from '../rig/until.ts'

async function overSocket(api: Api, conversationId: string, after = 0) {
  const socket = await openSocket(api)
  expect(await socket.call('conversations.subscribe', { conversationId, after })).toHaveProperty('result')
  return socket
}
const overSse = (api: Api, conversationId: string, after = 0) =>
  openStream(api, conversationId, `?after=${after}`)
const transports = [
  ['a WebSocket', overSocket],
  ['SSE', overSse],
] as const

type Follower = Pick<Awaited<ReturnType<typeof overSse>>, 'events' | 'deltas'>

/** The provisional text as a client would show it. It throws at a delta that does not follow on. */
function shown(follower: Follower) {
  return follower.deltas().reduce((text, { offset, text: more }) => {
    if (offset !== 0) expect(offset).toBe(text.length)
    return text.slice(0, offset) + more
  }, '')
}
const shows = (follower: Follower, text: string) =>
  until(`"${text.slice(0, 30)}" is shown`, () => shown(follower) === text)
const reaches = (follower: Follower, seq: number) =>
  until(`event ${seq} has come`, () => follower.events().at(-1)?.seq >= seq)
const lastSeq = async (api: Api, id: string) => (await api.ok('GET', `/conversations/${id}`)).lastSeq

onBothDatabases('a subscription', (kind) => {
  const rig = useNode(kind)

  describe.each(transports)('over %s', (_, follow) => {
    test('gives each event past its cursor once and in order, whenever it joins', async () => {
      const { conversationId } = await rig.api.ask('first')
      const sends = Array.from({ length: 10 }, (_, i) =>
        rig.api.send(`m${i}`, { conversationId, mode: 'followup' }),
      )
      const joined = await Promise.all(
        sends.map(async (send, i) => {
          const receipt = await send
          if (i % 2) await rig.api.settled(receipt)
          const after = i % 3 ? 0 : receipt.seq
          return { after, follower: await follow(rig.api, conversationId, after) }
        }),
      )
      await Promise.all((await Promise.all(sends)).map(rig.api.settled))
      const stored = await rig.api.events({ conversationId })
      for (const { after, follower } of joined) {
        await reaches(follower, stored.length)
        expect(follower.events()).toMatchObject(stored.slice(after))
      }
    })

    test('streams contiguous deltas, and gives one who comes late the text so far', async () => {
      const held = rig.model.hold('stream')
      const { conversationId } = await rig.api.send('stream')
      const [early, call] = [await follow(rig.api, conversationId), await held.next()]
      const start = 'a😀é\n'.repeat(2000)
      call.say(start)
      await shows(early, start)
      const late = await follow(rig.api, conversationId)
      await shows(late, start)
      call.say('the end')
      for (const follower of [early, late]) {
        await shows(follower, `${start}the end`)
        expect(follower.deltas().filter((delta) => delta.offset === 0)).toHaveLength(1)
      }
      call.finish()
    })

    test('lets the text of a failed call be discarded', async () => {
      const held = rig.model.hold('falter')
      const receipt = await rig.api.send('falter')
      const [follower, first] = [await follow(rig.api, receipt.conversationId), await held.next()]
      first.say('A false start')
      await shows(follower, 'A false start')
      first.response.destroy()
      const second = await held.next()
      second.say('Right')
      await shows(follower, 'Right')
      second.finish()
      expect(follower.deltas().map(({ retry, offset }) => [retry, offset])).toEqual([
        [0, 0],
        [1, 0],
      ])
      expect(await rig.api.settled(receipt)).toMatchObject({ reply: 'Right' })
    })
  })

  test('keeps the order of messages that are pipelined, in batches or alone', async () => {
    const socket = await openSocket(rig.api)
    const texts = Array.from({ length: 60 }, (_, i) => `m${i}`)
    const calls = texts.map((text) => ({
      jsonrpc: '2.0',
      id: text,
      method: 'messages.send',
      params: { thread: 'piped', user: 'ada', text },
    }))
    for (const frame of [calls.slice(0, 40), ...calls.slice(40)]) socket.ws.send(JSON.stringify(frame))
    await until('all are answered', () => socket.frames.length === 21)
    const events = await rig.api.events(socket.frames.flat()[0].result)
    expect(events.filter((event) => event.type === 'message.user').map((event) => event.data.text)).toEqual(
      texts,
    )
  })
})

describe('following', () => {
  const rig = useNode(eitherDatabase, { agents: { helper: { contextWindow: 800_000 } } })

  test('starts with a snapshot, and ends at an unsubscribe', async () => {
    const held = rig.model.hold('snapshot')
    const receipt = await rig.api.send('snapshot')
    const { conversationId } = receipt
    const call = await held.next()
    const socket = await overSocket(rig.api, conversationId.toUpperCase())
    await reaches(socket, 4)
    expect(socket.frames[0].result).toMatchObject({
      lastSeq: 4,
      openTurns: [{ id: receipt.turnId, status: 'running' }],
    })
    expect(socket.events()[0]).toMatchObject({ conversationId })

    await socket.call('conversations.unsubscribe', { conversationId })
    call.reply()
    await rig.api.settled(receipt)
    await socket.call('conversations.subscribe', { conversationId, after: 6 })
    await reaches(socket, 7)
    expect(socket.events().map((event) => event.seq)).toEqual([1, 2, 3, 4, 7])
  })

  test('resumes from Last-Event-ID rather than the address’s cursor', async () => {
    const { conversationId } = await rig.api.ask('resume')
    const resume = (id: string) => openStream(rig.api, conversationId, '?after=1', { 'last-event-id': id })
    const stream = await resume('5')
    await reaches(stream, 7)
    expect(stream.messages.map((message) => message.id)).toEqual(['6', '7'])
    await expect(resume('four')).rejects.toThrow(/^400.*Last-Event-ID/)
    await expect(resume('8')).rejects.toThrow(/^400.*ends at 7/)
  })

  test('drops those who stop reading while others go on, and lets them resume', async () => {
    const { conversationId } = await rig.api.ask('flood')
    const [slow, quick] = [
      await overSocket(rig.api, conversationId),
      await overSocket(rig.api, conversationId),
    ]
    slow.ws.pause()
    const headers = { ...rig.api.headers, accept: 'text/event-stream' }
    const [slowStream] = await once(
      get(`${rig.api.url}/api/v1/conversations/${conversationId}/events`, { headers }).on('error', () => {}),
      'response',
    )
    slowStream.on('error', () => {})

    const text = 'x'.repeat(100_000)
    rig.model.script(text, (call) => call.reply('ok'))
    const receipts = await Promise.all(
      Array.from({ length: 160 }, () => rig.api.send(text, { conversationId })),
    )
    await rig.api.settled(receipts.toSorted((a, b) => a.seq - b.seq).at(-1))
    const end = await lastSeq(rig.api, conversationId)
    await reaches(quick, end)

    // One who does not read learns of a close only by writing.
    slowStream.socket.on('error', () => {})
    await until('both are dropped', () => {
      slow.ws.pong()
      if (!slowStream.socket.destroyed) slowStream.socket.write('\r\n')
      return slow.ws.readyState !== slow.ws.OPEN && slowStream.socket.destroyed
    })
    slow.ws.resume()
    await slow.closed
    const cursor = slow.events().at(-1)?.seq ?? 0
    expect(cursor).toBeLessThan(end)
    const again = await overSocket(rig.api, conversationId, cursor)
    await reaches(again, end)
    expect([...slow.events(), ...again.events()].map((event) => event.seq)).toEqual(
      quick.events().map((event) => event.seq),
    )
  })

  test.skipIf(!hasPostgres)(
    'on a gateway that stops is told to come back, and resumes on another',
    async () => {
      const other = await startInProcess(rig.database, configFor(rig.model), 'gateway')
      onTestFinished(other.stop)
      const held = rig.model.hold('move')
      const { conversationId } = await other.api.send('move')
      const call = await held.next()
      const [socket, stream] = [
        await overSocket(other.api, conversationId),
        await overSse(other.api, conversationId),
      ]
      call.say('Half')
      for (const follower of [socket, stream]) await shows(follower, 'Half')

      await other.stop()
      expect([await socket.closed, await stream.closed]).toEqual([1001, true])
      expect(stream.problems()).toMatchObject([{ code: 'unavailable' }])
      const resumed = await overSocket(rig.api, conversationId, socket.events().at(-1).seq)
      await shows(resumed, 'Half')
      call.reply(' done')
      await reaches(resumed, 6)
      expect([...socket.events(), ...resumed.events()]).toMatchObject(
        await rig.api.events({ conversationId }),
      )
    },
  )
})
