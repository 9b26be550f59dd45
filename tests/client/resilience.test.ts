import { createClient } from '@turnkeep/client'
import { expect, onTestFinished, test } from 'vitest'
import { SERVER_TOKEN as token } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { startProxy } from './proxy.ts'
import { watch } from './watch.ts'

onBothDatabases('the client on a bad network', (kind) => {
  const rig = useNode(kind)

  async function throughProxy(options = {}) {
    const proxy = await startProxy(rig.api.url)
    return { proxy, client: createClient({ url: proxy.url, token, ...options }) }
  }

  test('loses its socket before the acknowledgement and again mid-reply, and misses nothing', async () => {
    const { proxy, client } = await throughProxy()
    const held = rig.model.hold('dropped')
    proxy.dropAt('202 Accepted')
    const receipt = await client.messages.send({ thread: 'drops', text: 'dropped' })
    expect(receipt).toMatchObject({ seq: 1, duplicate: true })

    const seen = watch(client, receipt.conversationId)
    const call = await held.next()
    call.say('one ')
    await seen.drafted('one ')
    proxy.dropAt('two ')
    call.say('two ')
    await seen.drafted('one two ')
    proxy.dropAt('message.assistant')
    call.finish()
    await seen.completed()

    expect(seen.updates[0]).toMatchObject({ kind: 'snapshot', snapshot: { id: receipt.conversationId } })
    expect(seen.updates.filter((update) => update.kind === 'reconnected')).toHaveLength(2)
    expect(seen.events()).toEqual(await rig.api.events(receipt))
    expect(seen.pieces()).toBe('one two ')
    expect(seen.events().filter(({ type }) => type === 'message.user')).toHaveLength(1)
    expect(rig.model.callsWith('dropped')).toHaveLength(1)
  })

  test('notices a connection that has gone silent', async () => {
    const { proxy, client } = await throughProxy({ timeout: 1000 })
    const receipt = await rig.api.send('before', { thread: 'silence' })
    const seen = watch(client, receipt.conversationId)
    await seen.completed()
    proxy.silence()
    await rig.api.ask('after', { thread: 'silence' })
    await seen.completed(2)
    expect(seen.events()).toEqual(await rig.api.events(receipt))
    expect(seen.updates.find((update) => update.kind === 'disconnected')?.error.detail).toContain(
      'silent for 1 s',
    )
  })

  test('does not repeat a write that is unsafe to repeat', async () => {
    const { proxy, client } = await throughProxy()
    proxy.dropAt('201 Created')
    await expect(client.tokens.create({ name: 'once', role: 'app' })).rejects.toMatchObject({
      code: 'unreachable',
    })
    expect((await client.tokens.list()).items.filter(({ name }) => name === 'once')).toHaveLength(1)
  })

  test('goes on across a kill -9, and discards the text of the attempt that died', async () => {
    const [model, database, port] = [await startModelServer(), await newDatabase(kind), await freePort()]
    onTestFinished(model.close)
    const first = await spawnNode(database, configFor(model), { port })
    const client = createClient({ url: first.url, token, retryFor: 60_000 })
    const held = model.hold('survive')
    const receipt = await client.messages.send({ thread: 't', text: 'survive' })
    const seen = watch(client, receipt.conversationId)
    const outcome = client.outcome(receipt.turnId)
    ;(await held.next()).say('doomed')
    await seen.drafted('doomed')

    await first.end('SIGKILL')
    const meanwhile = client.messages.send({ thread: 't', text: 'meanwhile' })
    const second = await spawnNode(database, configFor(model), { port })
    const again = await held.next()
    again.say('kept')
    await seen.drafted('kept')
    again.finish()

    expect(await outcome).toMatchObject({ status: 'completed', reply: 'kept' })
    expect(await client.outcome((await meanwhile).turnId)).toMatchObject({ reply: 're: meanwhile' })
    await seen.completed(2)
    expect(seen.pieces()).toMatch(/^doomed\|kept/)
    expect(seen.events()).toEqual(await second.api.events(receipt))
  })
})
