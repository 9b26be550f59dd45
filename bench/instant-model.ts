/**
 * The tests' model server, as a process of its own. It prints its URL. It answers at once, but for two messages:
 * "park" calls a tool that needs approval, and "stream N among M" waits until there are M such calls, and then
 * sends N chunks, ten a second.
 */
import { type ModelCall, startModelServer } from '../tests/rig/model-server.ts'

function stream(call: ModelCall, chunks: number): void {
  let sent = 0
  const timer = setInterval(() => (sent++ < chunks ? call.say('~~~~ ') : call.finish()), 100)
  call.response.on('close', () => clearInterval(timer)).on('finish', () => clearInterval(timer))
}

const model = await startModelServer()
model.script('park', (call) => call.callTools(['memory_write', { text: 'Something to approve.' }]))
const waiting: ModelCall[] = []
model.otherwise((call) => {
  const [, chunks, among] = /^stream (\d+) among (\d+)$/.exec(call.unanswered[0] ?? '') ?? []
  if (!chunks) return call.reply()
  if (waiting.push(call) < Number(among)) return
  for (const [index, each] of waiting.splice(0).entries())
    setTimeout(stream, index % 100, each, Number(chunks))
})
// The server keeps every call for tests to read; nobody reads them here.
setInterval(() => model.calls.splice(0), 100)
console.log(JSON.stringify({ url: model.baseUrl }))
