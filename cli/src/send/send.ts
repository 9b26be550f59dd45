import { randomBytes } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import type { Client, Need, Outcome, Params, Receipt } from '@turnkeep/client'
import { decodeText, parseDuration, type QueueMode, withLocalTimezone } from '@turnkeep/contracts'
import { explainHowToConnect } from '../connections/waiting.ts'
import { CommandError } from '../exit.ts'
import { type AddressFlags, invocation, type JsonFlag, type RemoteFlags } from '../flags.ts'
import { connect, type Remote } from '../remote/connect.ts'
import { readTranscript } from '../remote/pages.ts'
import { formatRequest, whoDecides } from '../terminal/approval.ts'
import { describeConnectionRequest } from '../terminal/connection.ts'
import { questionText } from '../terminal/events.ts'
import { describeFailure } from '../terminal/failure.ts'
import { printResult } from '../terminal/table.ts'
import { jsonLine, printable } from '../terminal/text.ts'
import { readAttachment } from './attachments.ts'

async function readInput(): Promise<string> {
  const decoded = decodeText(await buffer(process.stdin))
  if (typeof decoded === 'string') return decoded.replace(/\r?\n$/, '')
  throw new CommandError('usage', `Line ${decoded.badLine} of standard input is not UTF-8 text: convert it.`)
}

/** Reads standard input only when it is asked for, as a caller may keep it open and never write. */
async function readMessage(words: string[], mayBeEmpty: boolean): Promise<string> {
  const dash = words.indexOf('-')
  let text = words.join(' ')
  if (dash >= 0) {
    const parts = [words.slice(0, dash).join(' '), await readInput(), words.slice(dash + 1).join(' ')]
    text = parts.filter(Boolean).join('\n\n')
  } else if (words.length === 0 && !mayBeEmpty && !process.stdin.isTTY) {
    text = await readInput()
  }
  if (mayBeEmpty || text.trim() !== '') return text
  throw new CommandError('usage', 'There is no message: give it as an argument, or on standard input.')
}

/**
 * Returns whether to keep waiting. An approval or a connection can be given elsewhere, but an answer must come from
 * this command's caller.
 */
async function announceNeed(remote: Remote, conversationId: string, need: Need): Promise<boolean> {
  if (need.kind === 'answer') return false
  if (need.kind === 'connection') {
    const how = await explainHowToConnect(remote, conversationId, need.connection)
    console.error(printable(`${describeConnectionRequest(need.connection)}\n${how}`))
    return true
  }
  const { approval } = need
  const how = `Waiting. To decide: ${invocation()} approvals approve ${approval.id} (or deny)`
  console.error(printable([formatRequest(approval), whoDecides(approval), how].join('\n')))
  return true
}

async function announceQueue(client: Client, { conversationId, turnId }: Receipt): Promise<void> {
  const { openTurns } = await client.conversations.get({ id: conversationId })
  const [first, ...rest] = openTurns
  if (!first?.waitingFor || !rest.some(({ id }) => id === turnId)) return
  console.error(`Queued behind the turn ${first.id}, which waits for its ${first.waitingFor}.`)
}

/** Prints what the turn told its sender beside the reply. Gives the cause of its failure, if this token may read that. */
async function readRemarks(
  client: Client,
  { conversationId, seq }: Receipt,
  turnId: string,
): Promise<string | undefined> {
  let cause: string | undefined
  for (const event of await readTranscript(client, conversationId, seq)) {
    if (event.turnId !== turnId) continue
    if (event.type === 'notice' && event.data.code === 'file_not_shown')
      console.error(printable(event.data.text))
    if (event.type === 'diagnostic') cause = printable(event.data.detail)
  }
  return cause
}

export interface SendFlags extends RemoteFlags, AddressFlags, JsonFlag {
  attach?: string[]
  id?: string
  mode: QueueMode
  timeout?: string
  wait: boolean
}

/** The longest delay that a Node timer supports. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

function parseTimeout(text: string): number {
  const ms = parseDuration(text)
  if (ms) return Math.min(ms, MAX_TIMEOUT_MS)
  throw new CommandError('usage', '--timeout must be a duration, such as 90s or 10m.')
}

/** A message id is unique only within a conversation. So when no thread is named, the id also picks the thread. */
function addressOf({ conversation, agent, thread, id }: SendFlags): Partial<Params<'messages.send'>> {
  if (conversation !== undefined) return { conversationId: conversation }
  return { agent, thread: thread ?? `send-${id ?? randomBytes(8).toString('hex')}` }
}

/**
 * Waits until the turn ends or asks a question. After Ctrl-C, which cancels it, or a time-out, returns its current
 * state.
 */
async function awaitTurn(
  remote: Remote,
  { turnId: id, conversationId }: Receipt,
  signal: AbortSignal,
): Promise<Outcome> {
  const { client } = remote
  try {
    return await client.outcome(id, {
      signal,
      keepWaiting: (need) => announceNeed(remote, conversationId, need),
    })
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
  const remote = await connect(flags)
  const { client } = remote
  const waiting = new AbortController()
  // The turn can start before its receipt arrives, so Ctrl-C is caught from now. A second Ctrl-C ends the process.
  if (flags.wait) process.once('SIGINT', () => waiting.abort('interrupted'))
  const receipt = await withLocalTimezone((timezone) =>
    client.messages.send({
      ...addressOf(flags),
      text,
      attachments,
      id: flags.id,
      mode: flags.mode,
      timezone,
    }),
  )
  if (!flags.wait) return printResult(receipt.turnId, receipt, flags)

  if (timeout) setTimeout(() => waiting.abort('timedOut'), timeout).unref()
  if (receipt.seq > 1) await announceQueue(client, receipt)
  const turn = await awaitTurn(remote, receipt, waiting.signal)
  const cause = turn.error || attachments ? await readRemarks(client, receipt, turn.id) : undefined
  const said = turn.needs?.kind === 'answer' ? questionText(turn.needs.question) : turn.reply
  if (flags.json) process.stdout.write(jsonLine(turn))
  else if (said !== null) process.stdout.write(printable(said).replace(/\n?$/, '\n'))

  if (turn.status === 'completed') return
  if (turn.needs) {
    const command = `${invocation()} send --conversation ${turn.conversationId} ANSWER`
    throw new CommandError('needsAnswer', `The turn waits for your answer. To give it: ${command}`)
  }
  if (turn.error)
    throw new CommandError('turnFailed', `The turn failed: ${describeFailure(turn.error, cause)}`)
  if (waiting.signal.reason === 'interrupted') throw new CommandError('interrupted', 'Cancelled.')
  if (turn.status === 'cancelled') throw new CommandError('turnCancelled', 'The turn was cancelled.')
  const state = turn.waitingFor ? `still waits for its ${turn.waitingFor}` : 'goes on'
  throw new CommandError('timedOut', `No reply within ${flags.timeout}. The turn ${turn.id} ${state}.`)
}
