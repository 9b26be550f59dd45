import { spawn } from 'node:child_process'
import { randomBytes, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { closeSync, cpSync, openSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseLocation } from '@turnkeep/db'
import { describe, expect, type TestContext, test } from 'vitest'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase, newEmbedded, scratchFolder } from '../rig/databases.ts'
import { type ModelCall, startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { createDatabase, startPostgres, unprivileged } from '../rig/postgres.ts'
import { BIN, spawnNode } from '../rig/processes.ts'
import { canMount, MIB, smallDisk } from '../rig/small-disk.ts'
import { until } from '../rig/until.ts'

const FULL = 'The database’s disk is full. Free some space, and work goes on by itself'
const FREED = 'The database’s disk has space again'

/** A node with one turn at the model, which answers only once the disk is full. */
async function serve({ onTestFinished }: TestContext, database: DatabaseLocation) {
  const model = await startModelServer()
  onTestFinished(model.close)
  const { api, url, logs } = await spawnNode(database, configFor(model), { onFinished: onTestFinished })
  const statusOf = async (path: string) => (await fetch(url + path)).status
  const held: ModelCall[] = []
  let isHolding = true
  model.otherwise((call) => (isHolding ? void held.push(call) : call.reply('done')))
  const accepted = [await api.send('under way')]
  await until('the model is asked', () => held.length > 0)
  let refusedText = ''

  async function send(text: string) {
    const data = randomBytes(MIB).toString('base64')
    const attachments = [{ name: 'noise', mediaType: 'application/zip', data }]
    const answer = await api.request('POST', '/messages', { text, thread: text, attachments })
    if (answer.status === 202) accepted.push(answer.body)
    return answer
  }

  return {
    async expectRefusals() {
      const refusal = await until('a message is refused', async () => {
        refusedText = randomUUID()
        const answer = await send(refusedText)
        return answer.status !== 202 && answer
      })
      expect(refusal).toMatchObject({ status: 503, body: { code: 'unavailable' } })
      isHolding = false
      for (const call of held) call.reply('done')
      const readiness = await fetch(`${url}/readyz`)
      expect([readiness.status, await statusOf('/healthz')]).toEqual([503, 200])
      expect((await readiness.json()).detail).toContain('disk is full')
    },
    async expectRecovery() {
      await until('the node is ready again', async () => (await statusOf('/readyz')) === 200)
      await until('the refused message is taken', async () => (await send(refusedText)).status === 202)
      for (const receipt of accepted) {
        expect(await api.settled(receipt)).toMatchObject({ status: 'completed' })
        expect(await api.replies(receipt)).toEqual(['done'])
      }
      const sentences = logs().map(({ msg }) => msg)
      expect(sentences.filter((sentence) => sentence.includes('disk'))).toEqual([FULL, FREED])
    },
    complaints: () => logs().flatMap(({ level, msg }) => (level >= 40 ? [msg] : [])),
  }
}

describe
  .skipIf(!canMount)
  .concurrent('a full disk refuses messages, loses none, and needs no restart', () => {
    test.for([
      ['with no byte left', 0, false],
      ['with no room for a new segment of its log', 15 * MIB, true],
    ] as const)('on the embedded database, %s', async ([, leftBytes, failsAtSegment], context) => {
      const disk = await smallDisk(context, 160 * MIB)
      const dataDir = join(disk.path, 'data')
      cpSync((await newEmbedded()).dataDir, dataDir, { recursive: true })
      const node = await serve(context, { dataDir })
      disk.fill(leftBytes)
      await node.expectRefusals()
      const halfMade = readdirSync(join(dataDir, 'database/pg_wal')).filter((name) =>
        name.startsWith('xlogtemp'),
      )
      expect(halfMade.length > 0).toBe(failsAtSegment)
      disk.free()
      await node.expectRecovery()
      expect(node.complaints()).toEqual([FULL])
    })

    async function postgresOn(context: TestContext, part: 'data' | 'wal') {
      const disk = await smallDisk(context, 160 * MIB, unprivileged())
      const postgres = await startPostgres({ [part]: join(disk.path, part) })
      context.onTestFinished(postgres.remove)
      const node = await serve(context, { url: await createDatabase(postgres.adminUrl) })
      disk.fill()
      return { disk, postgres, node }
    }

    test.skipIf(!hasPostgres)('on PostgreSQL, when a table cannot grow', async (context) => {
      const { disk, postgres, node } = await postgresOn(context, 'data')
      await node.expectRefusals()
      await until('a trial write has failed too', () => postgres.log().includes('space_trial'))
      disk.free()
      await node.expectRecovery()
      expect(node.complaints()).toEqual([FULL])
    })

    test.skipIf(!hasPostgres)('on PostgreSQL, when it crashes on a full log', async (context) => {
      const { disk, postgres, node } = await postgresOn(context, 'wal')
      await node.expectRefusals()
      expect(postgres.log()).toMatch(/PANIC: .*No space left on device/)
      // PostgreSQL gives up if its recovery finds no space either. Its supervisor then starts it again.
      await postgres.crash().catch(() => {})
      disk.free()
      await postgres.start()
      await node.expectRecovery()
    })
  })

test.skipIf(!canMount || !hasPostgres)(
  'a node whose log finds no space goes on serving, and can stop',
  async (context) => {
    const [{ url }, port] = [await newDatabase('postgres'), await freePort()]
    const fullLog = openSync('/dev/full', 'w')
    const node = spawn(process.execPath, [BIN, 'serve', '--port', String(port), '--database-url', url], {
      cwd: scratchFolder(),
      env: { TURNKEEP_TOKEN: SERVER_TOKEN },
      stdio: ['ignore', fullLog, 'ignore'],
    })
    closeSync(fullLog)
    context.onTestFinished(() => void node.kill('SIGKILL'))
    const api = apiAt(`http://127.0.0.1:${port}`)
    await until(
      'the node serves or has exited',
      () => node.exitCode !== null || api.ok('GET', '/me').catch(() => false),
    )
    expect(await api.ask('hello')).toMatchObject({ status: 'completed' })
    node.kill('SIGTERM')
    expect(await once(node, 'exit')).toEqual([0, null])
  },
)
