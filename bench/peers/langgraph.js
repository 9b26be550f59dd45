/**
 * A node for the model, and one for the tool if there is one, with a checkpoint committed before each step. Plain objects
 * spare it LangChain's message classes.
 */
import { Annotation, END, START, StateGraph } from '@langchain/langgraph'
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres'
import { callModel, callTool, kind, pool, serve } from './serving.js'

const checkpointer = new PostgresSaver(pool)
await checkpointer.setup()

const State = Annotation.Root({ messages: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) })
const builder = new StateGraph(State)
  .addNode('model', async ({ messages }) => ({ messages: [await callModel(messages)] }))
  .addEdge(START, 'model')
if (kind === 'tool') {
  builder
    .addNode('tools', ({ messages }) => ({ messages: messages.at(-1).tool_calls.map(callTool) }))
    .addConditionalEdges('model', ({ messages }) => (messages.at(-1).tool_calls ? 'tools' : END))
    .addEdge('tools', 'model')
}
const graph = builder.compile({ checkpointer })

serve(async (thread, content) => {
  const options = { configurable: { thread_id: thread }, durability: 'sync' }
  const { messages } = await graph.invoke({ messages: [{ role: 'user', content }] }, options)
  return messages.at(-1).content
})
