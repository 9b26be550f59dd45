import type { Tool } from '@turnkeep/contracts'
import type { OpenSource } from './source.ts'

export const DEMO_TOOL = 'demo_refund'

const demoRefund: Tool = {
  name: DEMO_TOOL,
  description: 'Pretend to refund an order.',
  input: {
    type: 'object',
    properties: { order: { type: 'string' }, amount: { type: 'number' } },
    required: ['order', 'amount'],
  },
  effect: 'unsafe',
  run: async ({ order, amount }) => ({
    text: `Pretended to refund ${amount} on order ${order}. No money moved.`,
  }),
}

export const openDemoTools: OpenSource = async ({ config }) =>
  Object.values(config.providers).some(({ type }) => type === 'demo')
    ? { tools: () => [demoRefund] }
    : undefined
