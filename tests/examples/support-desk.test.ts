import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Webhook } from 'standardwebhooks'
import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'

const [startShop, startTurnkeep, asCustomer, asStaff] = blocksOf('support-desk')

test('the support desk runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  const steps: Record<string, [string, object][]> = {
    'Can I still return order A-1001?': [
      ['orders_lookup', { order: 'A-1001' }],
      ['return_deadline', { delivered: '2020-01-15' }],
    ],
    'What is in order B-2001?': [['orders_lookup', { order: 'B-2001', customer: 'bob' }]],
    'The teapot of A-1001 came broken. Please refund it.': [
      ['skill_read', { name: 'refunds' }],
      ['orders_refund', { order: 'A-1001', amount: 35 }],
    ],
    'The armchair of A-1002 came torn. Please refund it.': [
      ['orders_refund', { order: 'A-1002', amount: 480 }],
    ],
  }
  for (const [message, calls] of Object.entries(steps)) {
    model.script(message, (call) =>
      call.results.length ? call.reply(call.results.join('\n')) : call.callTools(...calls),
    )
  }
  const { terminal } = copyExample('support-desk', {
    MODEL_URL: model.baseUrl,
    SHOP_PORT: String(await freePort()),
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  const shop = terminal(startShop)
  await shop.sees('The shop is open')
  await terminal(startTurnkeep).sees('is ready at')

  const customer = terminal(asCustomer)
  await customer.sees('Waiting. To decide')
  for (const text of ['"item":"Teapot"', '"lastDay":"2020-02-14"', 'no such order', 'Refund damaged goods']) {
    expect(customer.output()).toContain(text)
  }
  expect(shop.output().match(/Refunded.*/g)).toEqual(['Refunded 35 on A-1001'])

  const [, id] = customer.output().match(/approvals approve (\S+)/) as string[]
  const staff = terminal(asStaff.replace('ID', id))
  expect([await staff.exited, await customer.exited]).toEqual([0, 0])
  expect(staff.output()).toMatch(/"customer": "ada".*approval\.approved/s)
  expect(customer.output()).toContain('"refunded":480')
  expect(shop.output().match(/Refunded.*/g)).toEqual(['Refunded 35 on A-1001', 'Refunded 480 on A-1002'])
})

test('the shop refunds once for a key, and takes only what was signed', async () => {
  const port = await freePort()
  const { cwd, terminal } = copyExample('support-desk', { SHOP_PORT: String(port) })
  await terminal(startShop).sees('The shop is open')
  const secret = readFileSync(join(cwd, '.env'), 'utf8').trim().split('SHOP_SECRET=')[1]
  const signer = new Webhook(Buffer.from(secret), { format: 'raw' })
  async function refund(id: string, changes = {}, at = new Date()) {
    const [body, context] = ['{"order":"A-1002","customer":"ada","amount":60}', '{"approver":null}']
    const headers = {
      'idempotency-key': id,
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
      'webhook-signature': signer.sign(id, at, body),
      'turnkeep-context': context,
      'turnkeep-context-signature': signer.sign(`context_${id}`, at, context),
      ...changes,
    }
    const response = await fetch(`http://127.0.0.1:${port}/refund`, { method: 'POST', headers, body })
    return response.ok ? (await response.json()).refunded : response.status
  }
  expect([await refund('one'), await refund('one'), await refund('two')]).toEqual([60, 60, 403])
  expect(await refund('three', { 'webhook-signature': 'v1,wrong' })).toBe(401)
  expect(await refund('three', { 'turnkeep-context': '{"approver":{}}' })).toBe(401)
  expect(await refund('three', { 'idempotency-key': 'four' })).toBe(401)
  expect(await refund('three', {}, new Date(0))).toBe(401)
})
