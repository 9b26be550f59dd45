/** Replaces the SDK's stdio transport, which ends only its direct child and does not report a lost write. */
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Readable } from 'node:stream'
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { messageOf } from '@turnkeep/contracts'
import { writeExactNumbers } from '../exact-numbers.ts'
import { redact } from '../redaction.ts'
import { MAX_MESSAGE_BYTES, Undelivered } from './failures.ts'
import { screenMessage } from './messages.ts'
import { createFloodPacer } from './pacer.ts'
import { type ProcessGroup, startGroup } from './process-group.ts'
import type { ServerSetup } from './setup.ts'

const MAX_STDERR_LINE_CHARS = 1000
const MAX_KEPT_LINES = 20
const MAX_LOGGED_LINES_PER_SECOND = 200

/**
 * Waits for `onLine` before it reads on, and resolves when the stream has ended or broken. A line that is too long is
 * reported as null and never cut, because half a secret escapes redaction.
 */
export async function readLines(
  stream: Readable,
  maxChars: number,
  onLine: (line: string | null) => unknown,
): Promise<void> {
  const pacer = createFloodPacer()
  let line: string | null = ''
  try {
    for await (const chunk of stream.setEncoding('utf8')) {
      pacer.begin()
      for (const [index, part] of String(chunk).split(/\n+/).entries()) {
        if (index > 0) {
          if (line) await onLine(line)
          line = ''
        }
        if (line !== null) {
          line = line.length + part.length > maxChars ? null : line + part
          if (line === null) await onLine(null)
        }
        await pacer.pauseIfDue()
      }
    }
  } catch {
    // The pipe was destroyed, as it is when its process has been ended.
    return
  }
  if (line) await onLine(line)
}

export class StdioTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  /** Why the process ended. Undefined if Turnkeep ended it. */
  exitReason: string | undefined
  /** The last lines that the process printed. After the first call, they may contain a user's text. */
  readonly lastOutput: string[] = []
  readonly #setup: ServerSetup
  readonly #command: string
  #group: ProcessGroup | undefined
  #closing: Promise<void> | undefined
  /** A server may exit right after its answer, so closing waits until what it printed has been read. */
  #reading: Promise<unknown> = Promise.resolve()
  #logged = { second: 0, lines: 0 }

  constructor(setup: ServerSetup, command: string) {
    this.#setup = setup
    this.#command = command
  }

  async start(): Promise<void> {
    const { config, context, env } = this.#setup
    const cwd = resolve(context.folder, config.cwd ?? '.')
    if (!existsSync(cwd)) throw new Error(`Its cwd, ${cwd}, does not exist.`)
    this.#group = startGroup(this.#command, config.args, { cwd, env })
    const { child } = this.#group
    // `send` learns of a failed write through its callback.
    child.stdin.on('error', () => {})
    child.once('exit', (code, signal) => {
      if (code || !this.#closing) this.#end(`Its process ended with ${signal ?? `code ${code}`}.`)
    })
    this.#reading = Promise.all([
      readLines(child.stdout, MAX_MESSAGE_BYTES, (line) => this.#receive(line)),
      readLines(child.stderr, MAX_STDERR_LINE_CHARS, (line) => this.#recordOutput(line ?? '[a long line]')),
    ])
    await once(child, 'spawn').catch(({ code }: NodeJS.ErrnoException) => {
      const hint = code === 'ENOENT' ? ' "command" is a program on the PATH; its arguments go in "args".' : ''
      throw new Error(`"${this.#command}" could not be started (${code}).${hint}`)
    })
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolveSend, rejectSend) => {
      const fail = (): void => rejectSend(new Undelivered('The server’s process has ended.'))
      const input = this.#group?.child.stdin
      if (input?.writable)
        input.write(writeExactNumbers(serializeMessage(message)), (error) => (error ? fail() : resolveSend()))
      else fail()
    })
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#group?.end())
      .then(() => this.#reading)
      .then(() => this.onclose?.())
    return this.#closing
  }

  #end(exitReason: string): void {
    this.exitReason ??= exitReason
    void this.close()
  }

  async #receive(line: string | null): Promise<void> {
    if (line === null) return this.#end('It sent a message that is too large.')
    try {
      this.#deliver(await screenMessage(this.#setup.name, line))
    } catch (error) {
      this.#end(messageOf(error))
    }
  }

  #deliver(line: string): void {
    try {
      // Failing to parse a line takes far longer than this test.
      if (line.includes('jsonrpc')) {
        this.onmessage?.(deserializeMessage(line))
        return
      }
    } catch {
      // It is recorded like any other line.
    }
    // Many servers print a banner or a log line among their messages.
    this.#recordOutput(line.length > MAX_STDERR_LINE_CHARS ? '[a long line]' : line)
  }

  #recordOutput(raw: string): void {
    const { name, config, context, secrets } = this.#setup
    const line = redact(raw.trimEnd(), secrets)
    if (this.lastOutput.push(line) > MAX_KEPT_LINES) this.lastOutput.shift()
    if (!config.logStderr) return
    const second = Math.floor(performance.now() / 1000)
    const lines = (second === this.#logged.second ? this.#logged.lines : 0) + 1
    this.#logged = { second, lines }
    if (lines <= MAX_LOGGED_LINES_PER_SECOND)
      context.log('info', 'An MCP server printed a line.', { server: name, line })
    else if (lines === MAX_LOGGED_LINES_PER_SECOND + 1)
      context.log('warn', 'An MCP server prints too much. The rest of this second’s lines are not logged.', {
        server: name,
      })
  }
}
