/** One workflow for each turn, on a queue that keeps a thread's turns in order. Each model or tool call is a step. */
import { DBOS } from '@dbos-inc/dbos-sdk'
import { answer, append, databaseUrl, replyTo, serve, tell } from './serving.js'

async function turn(thread, text) {
  await DBOS.runStep(() => append(thread, { role: 'user', content: text }), { name: 'append' })
  tell(thread, await answer(thread, (step, options) => DBOS.runStep(step, options)))
}
const workflow = DBOS.registerWorkflow(turn)

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: databaseUrl, logLevel: 'error' })
await DBOS.launch()
await DBOS.registerQueue('turns', { partitionConcurrency: 1, minPollingIntervalMs: 20 })

serve(async (thread, text) => {
  const reply = replyTo(thread)
  await DBOS.startWorkflow(workflow, { queueName: 'turns', enqueueOptions: { queuePartitionKey: thread } })(
    thread,
    text,
  )
  return reply
})
