import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createClient } from '@turnkeep/client'
import { describe, expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'
import { decide } from '../rig/plans.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { useAskingNode } from './asking-node.ts'

const { rig, env, turnkeep, json, refund, question, pendingFor } = await useAskingNode()

describe('send', () => {
  test('says that an approval is needed or is in the way, and waits for the decision', async () => {
    const sending = runTurnkeep(['send', '--thread', 'parked', refund('sent')], { env: env() })
    const { id } = await pendingFor('sent')
    await until('it says so', () => sending.output.stderr.includes(`approvals approve ${id}`))
    expect(await turnkeep('send', '--thread', 'parked', '--timeout', '10ms', 'next')).toMatchObject({
      code: 8,
      stderr: expect.stringMatching(/^Queued behind .* waits for its approval/),
    })
    await turnkeep('approvals', 'deny', id, '--reason', 'Too old.')
    expect(await sending.exited).toBe(0)
    expect(sending.output.stdout).toMatch(/^Denied.*Too old\.\n$/)
  })

  test('prints a question and leaves, and the next message answers it', async () => {
    const asked = await turnkeep('send', question())
    expect(asked).toMatchObject({ code: 9, stdout: 'Which colour?\n  1. red\n  2. blue\n' })
    const [, id] = asked.stderr.match(/--conversation (\S+)/)
    expect(await turnkeep('send', '--conversation', id, 'green')).toEqual({
      code: 0,
      stdout: 'green\n',
      stderr: '',
    })
  })

  test('attaches files, or sends nothing if one is missing', async () => {
    const file = join(scratchFolder(), 'Résumé 1.CSV')
    writeFileSync(file, 'a,b\n')
    const { conversationId } = await json('send', '--attach', file, '--attach', file)
    const attached = { name: 'Résumé 1.CSV', mediaType: 'text/csv', bytes: 4 }
    expect((await rig.api.ok('GET', `/conversations/${conversationId}/artifacts`)).items).toMatchObject([
      attached,
      attached,
    ])
    expect(await turnkeep('send', 'x', '--attach', 'gone.txt')).toMatchObject({
      code: 2,
      stderr: 'Cannot attach gone.txt: there is no such file or folder.\n',
    })
  })
})

test('the client’s outcome returns at an approval with what it needs, or waits on if told to', async () => {
  const client = createClient({ url: rig.api.url, token: SERVER_TOKEN })
  const { turnId } = await rig.api.send(refund('client'))
  expect(await client.outcome(turnId)).toMatchObject({
    status: 'waiting',
    needs: { kind: 'approval', approval: { input: { order: 'client' } } },
  })
  const keepWaiting = async ({ approval }) => (await decide(rig.api, approval, 'approve')).status === 200
  expect(await client.outcome(turnId, { keepWaiting })).toMatchObject({ reply: 'done', needs: null })
})
