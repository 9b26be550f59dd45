// A shop with three orders, kept in memory.
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { verify } from './verify.mjs'

const { SHOP_SECRET, SHOP_PORT } = process.env
if (!SHOP_SECRET || !SHOP_PORT) {
  console.error('Set SHOP_SECRET and SHOP_PORT, as the README says.')
  process.exit(1)
}

const MOST_UNAPPROVED = 100
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10)
const orders = [
  { id: 'A-1001', customer: 'ada', item: 'Teapot', total: 35, delivered: daysAgo(3), refunded: 0 },
  { id: 'A-1002', customer: 'ada', item: 'Armchair', total: 480, delivered: daysAgo(9), refunded: 0 },
  { id: 'B-2001', customer: 'bob', item: 'Lamp', total: 60, delivered: daysAgo(45), refunded: 0 },
]
/** By idempotency key. A real shop stores these in the refund's own transaction. */
const answers = new Map()

function refund(order, amount, { approver }) {
  const refunded = Math.round((order.refunded + amount) * 100) / 100
  if (!(amount > 0) || refunded > order.total)
    return [422, { error: 'That is not within the order’s total.' }]
  // The policy sees one call at a time. Only the shop knows what the small ones add up to.
  if (refunded > MOST_UNAPPROVED && !approver) {
    return [403, { error: `Refunds above ${MOST_UNAPPROVED} in all need a member of staff.` }]
  }
  order.refunded = refunded
  console.log(`Refunded ${amount} on ${order.id}`)
  return [200, { order: order.id, amount, refunded }]
}

function answer({ url, headers }, body) {
  const context = verify(SHOP_SECRET, headers, body)
  if (!context) return [401, { error: 'The signature does not match.' }]
  const input = JSON.parse(body)
  const order = orders.find(({ id, customer }) => id === input.order && customer === input.customer)
  if (!order) return [404, { error: 'This customer has no such order.' }]
  if (url === '/lookup') return [200, order]
  if (url !== '/refund') return [404, { error: 'There is no such path.' }]
  const key = headers['idempotency-key']
  if (!answers.has(key)) answers.set(key, refund(order, input.amount, context))
  return answers.get(key)
}

createServer(async (request, response) => {
  const [status, result] = await text(request)
    .then((body) => answer(request, body))
    .catch(() => [400, { error: 'The request cannot be read.' }])
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(result))
}).listen(Number(SHOP_PORT), '127.0.0.1', () => console.log(`The shop is open on port ${SHOP_PORT}`))
