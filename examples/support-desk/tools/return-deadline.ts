import { defineTool, z } from 'turnkeep'

const RETURN_DAYS = 30

export default defineTool({
  description: 'Work out the last day on which a delivered order can be returned.',
  input: z.object({ delivered: z.iso.date() }),
  effect: 'read',
  run({ delivered }) {
    const deadline = new Date(delivered)
    deadline.setUTCDate(deadline.getUTCDate() + RETURN_DAYS)
    const lastDay = deadline.toISOString().slice(0, 10)
    return { lastDay, passed: new Date().toISOString().slice(0, 10) > lastDay }
  },
})
