/**
 * The conformance suite's server scenarios that apply. The others need resources, prompts, logging, completion, sampling,
 * elicitation, resumable streams, results that are not text, or a server with no login.
 */
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { afterAll, expect, test } from 'vitest'
import { peer } from '../mcp/peers.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { until } from '../rig/until.ts'

// The suite calls tools of these names.
const rig = useNode(eitherDatabase, {
  agents: { test_simple_text: {}, test_error_handling: {}, test_tool_with_progress: {} },
})

/** All that the server has sent in the present scenario. */
let sent = ''

/** The suite sends no token and no arguments. This adds the token, and the tool's name as the message. */
const proxy = createServer(async (incoming, outgoing) => {
  const { 'content-length': _, ...headers } = incoming.headers
  const body = await text(incoming)
  const message = body && JSON.parse(body)
  if (message.method === 'tools/call') message.params.arguments = { message: message.params.name }
  const options = { method: incoming.method, headers: { ...headers, ...rig.api.headers } }
  request(`${rig.api.url}/mcp`, options, (answer) => {
    answer.on('data', (chunk) => {
      sent += chunk
    })
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))
  }).end(message && JSON.stringify(message))
}).listen(0, '127.0.0.1')
await once(proxy, 'listening')
afterAll(() => {
  proxy.closeAllConnections()
  proxy.close()
})

test.each([
  ['server-initialize', '"name":"turnkeep"'],
  ['ping', '"result":{}'],
  ['tools-list', 'turnkeep_result'],
  ['tools-call-simple-text', 're: test_simple_text'],
  ['tools-call-error', 'model_rejected'],
  ['tools-call-with-progress', 're: test_tool_with_progress'],
  ['server-sse-multiple-streams', '"id":1002'],
])('the scenario %s passes', async (scenario, expected) => {
  sent = ''
  rig.model.script('test_error_handling', (call) => call.refuse(400))
  rig.model.script('test_tool_with_progress', async (call) => {
    call.say('re: ')
    await until('the draft is reported', () => sent.includes('Writing'))
    call.reply('test_tool_with_progress')
  })
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [peer('conformance'), 'server', '--url', url, '--scenario', scenario],
    { cwd: scratchFolder() },
  )
  expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/)
  expect(sent).toContain(expected)
})
