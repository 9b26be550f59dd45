/** Responses that a broken server could send without end, in the words of each provider. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { preludeOf } from '../rig/aws-wire.ts'
import { strictBedrock } from '../rig/strict-bedrock.ts'
import type { ProviderType } from '../rig/strict-providers.ts'

export const MIB = 1024 * 1024

export interface Flood {
  status?: number
  start?: string
  /** For bytes that are not text, which are written one to a character. */
  encoding?: 'latin1'
  /** Sent again and again, up to 300 MiB. `SERIAL` in it becomes a new number each time. */
  repeated: string
}

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`
const gemini = (part: object) => event({ candidates: [{ content: { parts: [part] } }] })
const chat = (delta: object) => event({ choices: [{ delta }] })
const block = (content_block: object) => event({ type: 'content_block_start', content_block })
const item = (item: object) => event({ type: 'response.output_item.done', item })
const long = 'x'.repeat(100_000)

const inEachApi: Record<string, { arguments: string; call: string; unshown: string }> = {
  openai: {
    arguments: event({ type: 'response.function_call_arguments.delta', delta: long }),
    call: item({ type: 'function_call', name: 'a' }),
    unshown: item({ type: 'reasoning', encrypted_content: long }),
  },
  anthropic: {
    arguments: event({ type: 'content_block_delta', delta: { partial_json: long } }),
    call: block({ type: 'tool_use', name: 'a' }),
    unshown: block({ type: 'redacted_thinking', data: long }),
  },
  google: {
    arguments: gemini({ functionCall: { name: 'a', args: { long } } }),
    call: gemini({ functionCall: { name: 'a' } }),
    unshown: gemini({ thoughtSignature: long }),
  },
  'openai-compatible': {
    arguments: chat({ tool_calls: [{ index: 0, function: { arguments: long } }] }),
    call: chat({ tool_calls: [{ function: { name: 'a' } }] }),
    unshown: chat({ tool_calls: [{ id: `SERIAL${long}`, function: { name: 'a' } }] }),
  },
}

function bedrockFloods(): ReturnType<typeof floodsOf> {
  const bytes = (buffer: Buffer): Flood => ({ repeated: buffer.toString('latin1'), encoding: 'latin1' })
  const frames = (event: object) => bytes(strictBedrock.stream.encode(event))
  const deltas = (delta: object) => frames({ contentBlockDelta: { delta } })
  return [
    ['one endless frame', bytes(preludeOf(2 ** 32 - 1, 0)), '8,388,608 bytes in one event'],
    ['endless headers', bytes(preludeOf(MIB, MIB - 16)), '16,384 bytes in one event’s headers'],
    ['endless empty events', frames({ nothing: {} }), '200,000 events'],
    [
      'an event of a million objects',
      frames({ a: { b: Array(1e6).fill({}) } }),
      '100,000 JSON values in one event',
    ],
    [
      'endless arguments',
      deltas({ toolUse: { input: long } }),
      '4,000,000 bytes of text, reasoning and arguments',
    ],
    [
      'endless tool calls',
      frames({ contentBlockStart: { start: { toolUse: {} } } }),
      '1,000 tool calls and other parts',
    ],
    [
      'endless signatures',
      deltas({ reasoningContent: { signature: long } }),
      '8,000,000 characters in its parts',
    ],
  ]
}

/** Each with the limit that ends it. */
export function floodsOf(type: ProviderType): [name: string, flood: Flood, limit: string][] {
  if (type === 'bedrock') return bedrockFloods()
  const own = inEachApi[type]
  return [
    ['one endless line', { start: 'data: "', repeated: 'x' }, '8,388,608 bytes in one event'],
    ['endless comments', { repeated: ': still here\n' }, '8,388,608 bytes in one event'],
    ['endless empty events', { repeated: event({ type: 'nothing' }) }, '200,000 events'],
    [
      'an event of a million objects',
      { repeated: event({ type: 'a', b: Array(1e6).fill({}) }) },
      '100,000 JSON values in one event',
    ],
    ['endless arguments', { repeated: own.arguments }, '4,000,000 bytes of text, reasoning and arguments'],
    ['endless tool calls', { repeated: own.call }, '1,000 tool calls and other parts'],
    ['endless signatures or ids', { repeated: own.unshown }, '8,000,000 characters in its parts'],
  ]
}

/** Answers every request with the flood. `sent` resolves, when the connection closes, to the bytes that it took. */
export async function serveFlood({ status = 200, start = '', repeated, encoding }: Flood) {
  const piece = repeated.repeat(Math.ceil(65_536 / repeated.length))
  let bytes = 0
  function* pieces() {
    yield start
    for (; bytes < 300 * MIB; bytes += piece.length)
      yield Buffer.from(piece.replace('SERIAL', String(bytes)), encoding)
  }
  const server = createServer((request, response) => {
    request.resume()
    response.writeHead(status, { 'content-type': 'text/event-stream' })
    const source = Readable.from(pieces(), { objectMode: false })
    void pipeline(source, response)
      .catch(() => {})
      .then(() => server.emit('sent'))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    sent: once(server, 'sent').then(() => bytes),
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
