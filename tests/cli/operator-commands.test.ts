import { describe, expect, test } from 'vitest'
import { approvalOf, ended, plan } from '../rig/plans.ts'
import { useAskingNode } from './asking-node.ts'

const { rig, service, turnkeep, json, refund } = await useAskingNode()

describe('an operator’s commands', () => {
  test('show arguments whole and visibly, approve always, and revoke the grant', async () => {
    const order = `é  ${'long '.repeat(40)}\x1b[2J\x9b\u202e\u200b\u00a0\ufe0f\u3164\u{e0041}\n`
    const receipt = await rig.api.send(refund(order))
    const { id } = await approvalOf(rig.api, receipt)
    const { stdout } = await turnkeep('approvals', '--conversation', receipt.conversationId)
    expect(JSON.parse(stdout.slice(stdout.indexOf('{')))).toEqual({ order })
    expect(stdout).toContain('whenever these arguments are the same')
    expect(stdout).toMatch(/^[\x20-\x7e\né]*$/)
    expect(await json('approvals', 'show', id)).toMatchObject({ input: { order } })

    expect((await turnkeep('approvals', 'approve', id, '--always')).stdout).toContain('approved by')
    expect(await ended(rig.api, receipt)).toMatchObject({ reply: 'done' })
    expect(await turnkeep('approvals', 'deny', id)).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('already approved'),
    })
    const grants = (await turnkeep('grants')).stdout
    expect(JSON.parse(grants.slice(grants.indexOf('{')))).toEqual({ order })
    await turnkeep('grants', 'revoke', grants.split('\n')[1].slice(0, 36))
    expect((await turnkeep('audit')).stdout).toMatch(/grant.revoked.*grant.created/s)
  })

  test('find an unknown action, close its alert and resolve it', async () => {
    service.script('lost', (request) => request.answer('', 502))
    await rig.api.ask(plan(rig.model, [['note', { order: 'lost' }]]))
    const alert = await json('alerts')
    expect((await turnkeep('actions', '--status', 'unknown')).stdout).toMatch(
      new RegExp(`${alert.target} .* note {"order":"lost"}`),
    )
    await turnkeep('alerts', 'close', alert.id)
    expect((await turnkeep('alerts', '--closed')).stdout).toContain(alert.detail)
    expect(await json('actions', 'resolve', alert.target, 'failed', '--note', 'Checked.')).toMatchObject({
      status: 'failed',
      resolution: { note: 'Checked.' },
    })
  })

  test('do not take a misspelt subcommand for a list', async () => {
    expect(await turnkeep('approvals', 'aprove', 'x')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("unknown command 'aprove'"),
    })
  })

  test('show an agent’s tools, and pause and resume it', async () => {
    expect(await json('agents', 'pause', 'helper', '--reason', 'Wrong prices')).toMatchObject({
      paused: true,
    })
    const { stdout } = await turnkeep('agents', 'show', 'helper')
    expect(await json('agents', 'resume', 'helper')).toMatchObject({ paused: false })
    expect(stdout).toMatch(/paused by .*: Wrong prices\n.*^peek +ask +read /ms)
  })

  test('explain the policy', async () => {
    expect((await turnkeep('policy', 'explain', 'refund', '{"order":"1"}')).stdout).toMatch(
      /^ask: .*\nApprovers: admin, operator\n$/,
    )
    expect(await turnkeep('policy', 'explain', 'refund', '{order:1}')).toMatchObject({ code: 2 })
  })
})
