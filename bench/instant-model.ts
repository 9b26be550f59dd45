/**
 * The tests' model server, as a process of its own. It prints its URL. It answers at once, but for these messages:
 * - "park" calls a tool that needs approval.
 * - "order ITEM" calls the benchmark's tool, and then replies with the tool's result.
 * - "find WORDS" calls `tool_search`, and then replies with its result.
 * - "stream N" sends N chunks, ten a second.
 */
import { type ModelCall, startModelServer } from '../tests/rig/model-server.ts'

function stream(call: ModelCall, chunks: number): void {
  let sent = 0
  const timer = setInterval(() => (sent++ < chunks ? call.say('~~~~ ') : call.finish()), 100)
  call.response.on('close', () => clearInterval(timer)).on('finish', () => clearInterval(timer))
}

const model = await startModelServer()
model.script('park', (call) => call.callTools(['memory_write', { text: 'Something to approve.' }]))
model.otherwise((call) => {
  const [, command, argument = ''] = /^(order|find|stream) (.+)$/.exec(call.unanswered[0] ?? '') ?? []
  if (command === 'stream') stream(call, Number(argument))
  else if (command === undefined) call.reply()
  else if (call.results.length > 0) call.reply(`re: ${call.results.join(' + ')}`)
  else if (command === 'find') call.callTools(['tool_search', { query: argument }])
  else call.callTools(['place_order', { item: argument }])
})
// The server keeps every call for tests to read; nobody reads them here.
setInterval(() => model.calls.splice(0), 100)
console.log(JSON.stringify({ url: model.baseUrl }))
