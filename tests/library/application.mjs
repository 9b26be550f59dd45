// An application with Turnkeep inside it. It prints what it saw, and must then end by itself.
import { defineTool, startTurnkeep, z } from 'turnkeep'
import { createClient } from 'turnkeep/client'

const EVENTS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException', 'unhandledRejection']
const handlers = () => EVENTS.filter((name) => process.listenerCount(name) > 0)

let post
const posted = new Promise((resolve) => {
  post = resolve
})

const options = {
  ...JSON.parse(process.argv[2]),
  port: 0,
  config: { agents: { helper: { model: 'mine/tiny', tools: { allow: ['add'] } } } },
  tools: {
    add: defineTool({
      description: 'Add two numbers.',
      input: z.object({ a: z.number(), b: z.number() }),
      run: ({ a, b }) => a + b,
    }),
  },
  providers: {
    mine: {
      async *stream({ model, messages }) {
        const last = messages.at(-1)
        if (last.role === 'tool') yield { type: 'text', text: `${model} says ${last.text}` }
        else
          yield {
            type: 'toolCall',
            call: { id: `c${messages.length}`, name: 'add', arguments: '{"a":2,"b":3}' },
          }
      },
    },
  },
  surfaces: {
    pager: () => ({
      async send({ address, text }) {
        post(`${address}: ${text}`)
        return { id: '1' }
      },
      async find() {},
    }),
  },
}

const refused = await startTurnkeep({ ...options, tools: { add: {} } }).catch(String)
const first = await startTurnkeep(options)
const { turnId } = await createClient(first).messages.send({ thread: 'sums', text: 'Add.' })
await first.stop()

const second = await startTurnkeep(options)
const client = createClient(second)
const { reply } = await client.outcome(turnId)
const deliver = { surface: 'pager', address: 'ann' }
const { id } = await client.schedules.create({ agent: 'helper', prompt: 'Add.', every: '1h', deliver })
await client.schedules.run({ id })
const page = (await fetch(second.url, { headers: { accept: 'text/html' } })).status
console.log(JSON.stringify({ refused, reply, page, posted: await posted, handlers: handlers() }))
await Promise.all([second.stop(), second.stop()])
process.exitCode = 42
