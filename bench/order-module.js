/** The benchmark's tool, as a Turnkeep config names it. */
import { defineTool, z } from 'turnkeep'
import { description, placeOrder } from './order-tool.js'

export default defineTool({
  description,
  input: z.object({ item: z.string() }),
  effect: 'unsafe',
  run: placeOrder,
})
