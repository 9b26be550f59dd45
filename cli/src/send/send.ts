import { randomBytes } from 'node:crypto'
import type { Client, Params, Turn } from '@turnkeep/client'
import { parseDuration, type QueueMode } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { AddressFlags, JsonFlag, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'
import { jsonLine, printable } from '../terminal/text.ts'
import { readMessage } from './message.ts'

export interface SendFlags extends RemoteFlags, AddressFlags, JsonFlag {
  id?: string
  mode: QueueMode
  timeout?: string
  wait: boolean
}

/** The longest delay that a Node timer holds. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1

function parseTimeout(text: string): number {
  const ms = parseDuration(text)
  if (ms) return Math.min(ms, LONGEST_TIMEOUT_MS)
  throw new CommandError('usage', '--timeout must be a duration, such as 90s or 10m.')
}

/** An id counts within one conversation, so with no thread named it also picks the thread. */
function addressOf({ conversation, agent, thread, id }: SendFlags): Partial<Params<'messages.send'>> {
  if (conversation !== undefined) return { conversationId: conversation }
  return { agent, thread: thread ?? `send-${id ?? randomBytes(8).toString('hex')}` }
}

/** The turn at its end, or as it stands after Ctrl-C has cancelled it or the time is up. */
async function awaitTurn(client: Client, id: string, signal: AbortSignal): Promise<Turn> {
  try {
    return await client.outcome(id, { signal })
  } catch (error) {
    if (!signal.aborted) throw error
    const last = signal.reason === 'interrupted' ? client.turns.cancel : client.turns.get
    return last({ id }, { retryFor: 0 })
  }
}

export async function send(words: string[], flags: SendFlags): Promise<void> {
  const timeout = flags.timeout === undefined ? undefined : parseTimeout(flags.timeout)
  const text = await readMessage(words)
  const { client } = await connect(flags)
  const waiting = new AbortController()
  // The turn can start before its receipt is here, so Ctrl-C is caught from now. A second one ends the process.
  if (flags.wait) process.once('SIGINT', () => waiting.abort('interrupted'))
  const receipt = await client.messages.send({ ...addressOf(flags), text, id: flags.id, mode: flags.mode })
  if (!flags.wait) return printResult(receipt.turnId, receipt, flags)

  if (timeout) setTimeout(() => waiting.abort('timedOut'), timeout).unref()
  const turn = await awaitTurn(client, receipt.turnId, waiting.signal)
  if (flags.json) process.stdout.write(jsonLine(turn))
  else if (turn.reply !== null) process.stdout.write(printable(turn.reply).replace(/\n?$/, '\n'))

  if (turn.status === 'completed') return
  if (turn.error)
    throw new CommandError('turnFailed', `The turn failed: ${turn.error.detail} (${turn.error.code})`)
  if (waiting.signal.reason === 'interrupted') throw new CommandError('interrupted', 'Cancelled.')
  if (turn.status === 'cancelled') throw new CommandError('turnCancelled', 'The turn was cancelled.')
  throw new CommandError('timedOut', `No reply within ${flags.timeout}. The turn ${turn.id} goes on.`)
}
