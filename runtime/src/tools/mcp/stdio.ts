/** In place of the SDK's transport, which ends only its direct child and cannot say that a write was lost. */
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Readable } from 'node:stream'
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { redact } from '../redaction.ts'
import { LARGEST_MESSAGE_BYTES, Undelivered } from './failures.ts'
import { type ProcessGroup, startGroup } from './process-group.ts'
import type { Setup } from './setup.ts'

const LONGEST_STDERR_LINE = 1000
const LAST_WORDS = 20

/** A line that is too long is reported as null and never cut, because half a secret escapes redaction. */
export function readLines(stream: Readable, longest: number, onLine: (line: string | null) => void): void {
  let line: string | null = ''
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    for (const [index, part] of chunk.split('\n').entries()) {
      if (index > 0) {
        if (line) onLine(line)
        line = ''
      }
      if (line === null) continue
      line = line.length + part.length > longest ? null : line + part
      if (line === null) onLine(null)
    }
  })
  stream.on('end', () => line && onLine(line))
}

export class StdioTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  /** Why the process ended, unless we ended it. */
  fate: string | undefined
  /** The end of its stderr. Once it has had a call, this may hold someone's text. */
  readonly lastWords: string[] = []
  readonly #setup: Setup
  readonly #command: string
  #group: ProcessGroup | undefined
  #closing: Promise<void> | undefined

  constructor(setup: Setup, command: string) {
    this.#setup = setup
    this.#command = command
  }

  async start(): Promise<void> {
    const { config, context, env } = this.#setup
    const cwd = resolve(context.folder, config.cwd ?? '.')
    if (!existsSync(cwd)) throw new Error(`Its cwd, ${cwd}, does not exist.`)
    this.#group = startGroup(this.#command, config.args, { cwd, env })
    const { child } = this.#group
    // `send` hears of a failed write through its callback.
    child.stdin.on('error', () => {})
    child.once('exit', (code, signal) => {
      if (code || !this.#closing) this.#end(`Its process ended with ${signal ?? `code ${code}`}.`)
    })
    readLines(child.stdout, LARGEST_MESSAGE_BYTES, (line) => this.#receive(line))
    readLines(child.stderr, LONGEST_STDERR_LINE, (line) => this.#overhear(line ?? '[a long line]'))
    await once(child, 'spawn').catch(({ code }: NodeJS.ErrnoException) => {
      const hint = code === 'ENOENT' ? ' "command" is a program on the PATH; its arguments go in "args".' : ''
      throw new Error(`"${this.#command}" could not be started (${code}).${hint}`)
    })
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((sent, lost) => {
      const gone = (): void => lost(new Undelivered('The server’s process has ended.'))
      const input = this.#group?.child.stdin
      if (input?.writable) input.write(serializeMessage(message), (error) => (error ? gone() : sent()))
      else gone()
    })
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#group?.end()).then(() => this.onclose?.())
    return this.#closing
  }

  #end(fate: string): void {
    this.fate ??= fate
    void this.close()
  }

  #receive(line: string | null): void {
    if (line === null) {
      this.#end('It sent a message that is too large.')
      return
    }
    try {
      this.onmessage?.(deserializeMessage(line))
    } catch {
      // Many servers print a banner or a log line among their messages.
      this.#overhear(line.length > LONGEST_STDERR_LINE ? '[a long line]' : line)
    }
  }

  #overhear(raw: string): void {
    const { name, config, context, secrets } = this.#setup
    const line = redact(raw.trimEnd(), secrets)
    if (this.lastWords.push(line) > LAST_WORDS) this.lastWords.shift()
    if (config.logStderr) context.log('info', 'An MCP server printed a line.', { server: name, line })
  }
}
