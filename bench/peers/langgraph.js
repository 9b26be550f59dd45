/** One node, with a checkpoint committed before each step. Plain objects spare it LangChain's message classes. */
import { Annotation, START, StateGraph } from '@langchain/langgraph'
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres'
import { callModel, pool, serve } from './serving.js'

const checkpointer = new PostgresSaver(pool)
await checkpointer.setup()

const State = Annotation.Root({ messages: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) })
const graph = new StateGraph(State)
  .addNode('model', async ({ messages }) => ({
    messages: [{ role: 'assistant', content: await callModel(messages) }],
  }))
  .addEdge(START, 'model')
  .compile({ checkpointer })

serve(async (thread, content) => {
  const options = { configurable: { thread_id: thread }, durability: 'sync' }
  const { messages } = await graph.invoke({ messages: [{ role: 'user', content }] }, options)
  return messages.at(-1).content
})
