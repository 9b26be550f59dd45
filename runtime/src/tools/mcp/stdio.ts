/** Replaces the SDK's stdio transport, which ends only its direct child and does not report a lost write. */
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Readable } from 'node:stream'
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { messageOf } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import { MAX_MESSAGE_BYTES, Undelivered } from './failures.ts'
import { MAX_SMALL_MESSAGE_CHARS, screenMessage } from './messages.ts'
import { type ProcessGroup, startGroup } from './process-group.ts'
import type { ServerSetup } from './setup.ts'

const MAX_STDERR_LINE_CHARS = 1000
const MAX_KEPT_LINES = 20

/** A line that is too long is reported as null and never cut, because half a secret escapes redaction. */
export function readLines(stream: Readable, maxChars: number, onLine: (line: string | null) => void): void {
  let line: string | null = ''
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    for (const [index, part] of chunk.split('\n').entries()) {
      if (index > 0) {
        if (line) onLine(line)
        line = ''
      }
      if (line === null) continue
      line = line.length + part.length > maxChars ? null : line + part
      if (line === null) onLine(null)
    }
  })
  stream.on('end', () => line && onLine(line))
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
  /** The last large message. A server may exit right after one, so closing waits for it. */
  #screening: Promise<void> | undefined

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
    readLines(child.stdout, MAX_MESSAGE_BYTES, (line) => this.#receive(line))
    readLines(child.stderr, MAX_STDERR_LINE_CHARS, (line) => this.#recordOutput(line ?? '[a long line]'))
    await once(child, 'spawn').catch(({ code }: NodeJS.ErrnoException) => {
      const hint = code === 'ENOENT' ? ' "command" is a program on the PATH; its arguments go in "args".' : ''
      throw new Error(`"${this.#command}" could not be started (${code}).${hint}`)
    })
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolveSend, rejectSend) => {
      const fail = (): void => rejectSend(new Undelivered('The server’s process has ended.'))
      const input = this.#group?.child.stdin
      if (input?.writable) input.write(serializeMessage(message), (error) => (error ? fail() : resolveSend()))
      else fail()
    })
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#group?.end())
      .then(() => this.#screening)
      .then(() => this.onclose?.())
    return this.#closing
  }

  #end(exitReason: string): void {
    this.exitReason ??= exitReason
    void this.close()
  }

  #receive(line: string | null): void {
    if (line === null) {
      this.#end('It sent a message that is too large.')
      return
    }
    if (line.length <= MAX_SMALL_MESSAGE_CHARS) this.#deliver(line)
    else this.#screening = this.#deliverLarge(line, this.#screening)
  }

  /** Reading pauses meanwhile, so that large messages do not pile up. */
  async #deliverLarge(line: string, earlier: Promise<void> | undefined): Promise<void> {
    await earlier
    const output = this.#group?.child.stdout.pause()
    try {
      this.#deliver(await screenMessage(this.#setup.name, line))
    } catch (error) {
      this.#end(messageOf(error))
    }
    output?.resume()
  }

  #deliver(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(line))
    } catch {
      // Many servers print a banner or a log line among their messages.
      this.#recordOutput(line.length > MAX_STDERR_LINE_CHARS ? '[a long line]' : line)
    }
  }

  #recordOutput(raw: string): void {
    const { name, config, context, secrets } = this.#setup
    const line = redact(raw.trimEnd(), secrets)
    if (this.lastOutput.push(line) > MAX_KEPT_LINES) this.lastOutput.shift()
    if (config.logStderr) context.log('info', 'An MCP server printed a line.', { server: name, line })
  }
}
