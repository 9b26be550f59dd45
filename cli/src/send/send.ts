import { randomBytes } from 'node:crypto'
import type { Client, Outcome, Params } from '@turnkeep/client'
import { parseDuration, type QueueMode } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import { type AddressFlags, invocation, type JsonFlag, type RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { questionText } from '../terminal/events.ts'
import { describeFailure } from '../terminal/failure.ts'
import { printResult } from '../terminal/table.ts'
import { jsonLine, printable } from '../terminal/text.ts'
import { readAttachment } from './attachments.ts'
import { readMessage } from './message.ts'
import { announce, announceQueue } from './waits.ts'

export interface SendFlags extends RemoteFlags, AddressFlags, JsonFlag {
  attach?: string[]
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

/** The turn at its end or at a question, or as it stands after Ctrl-C has cancelled it or the time is up. */
async function awaitTurn(client: Client, id: string, signal: AbortSignal): Promise<Outcome> {
  try {
    return await client.outcome(id, { signal, keepWaiting: announce })
  } catch (error) {
    if (!signal.aborted) throw error
    const last = signal.reason === 'interrupted' ? client.turns.cancel : client.turns.get
    return { ...(await last({ id }, { retryFor: 0 })), needs: null }
  }
}

export async function send(words: string[], flags: SendFlags): Promise<void> {
  const timeout = flags.timeout === undefined ? undefined : parseTimeout(flags.timeout)
  const attachments = flags.attach && (await Promise.all(flags.attach.map(readAttachment)))
  const text = await readMessage(words, attachments !== undefined)
  const { client } = await connect(flags)
  const waiting = new AbortController()
  // The turn can start before its receipt is here, so Ctrl-C is caught from now. A second one ends the process.
  if (flags.wait) process.once('SIGINT', () => waiting.abort('interrupted'))
  const receipt = await client.messages.send({
    ...addressOf(flags),
    text,
    attachments,
    id: flags.id,
    mode: flags.mode,
  })
  if (!flags.wait) return printResult(receipt.turnId, receipt, flags)

  if (timeout) setTimeout(() => waiting.abort('timedOut'), timeout).unref()
  if (receipt.seq > 1) await announceQueue(client, receipt)
  const turn = await awaitTurn(client, receipt.turnId, waiting.signal)
  const said = turn.needs?.kind === 'answer' ? questionText(turn.needs.question) : turn.reply
  if (flags.json) process.stdout.write(jsonLine(turn))
  else if (said !== null) process.stdout.write(printable(said).replace(/\n?$/, '\n'))

  if (turn.status === 'completed') return
  if (turn.needs) {
    const command = `${invocation()} send --conversation ${turn.conversationId} ANSWER`
    throw new CommandError('needsAnswer', `The turn waits for your answer. To give it: ${command}`)
  }
  if (turn.error) throw new CommandError('turnFailed', `The turn failed: ${describeFailure(turn.error)}`)
  if (waiting.signal.reason === 'interrupted') throw new CommandError('interrupted', 'Cancelled.')
  if (turn.status === 'cancelled') throw new CommandError('turnCancelled', 'The turn was cancelled.')
  const state = turn.waitingFor ? `still waits for its ${turn.waitingFor}` : 'goes on'
  throw new CommandError('timedOut', `No reply within ${flags.timeout}. The turn ${turn.id} ${state}.`)
}
