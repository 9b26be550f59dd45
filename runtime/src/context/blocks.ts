/**
 * Builds a prompt's messages from a conversation's history. The messages are grouped in blocks, and compaction may cut
 * between any two blocks, because a tool call is always in the same block as its result. New events only ever add
 * blocks at the end.
 *
 * Every step projects the whole history again. So an event's lines are made once and shared: never change a line.
 */
import {
  type ArtifactRef,
  type Checkpoint,
  type EventData,
  type EventType,
  type PromptMessage,
  principalId,
  type TurnErrorCode,
  withQuoted,
} from '@turnkeep/contracts'
import { memoize } from 'effect/Function'
import type { HistoryEvent } from '../host.ts'
import { asWritten } from '../tools/catalogue/indirect-calls.ts'
import { tokensIn } from './tokens.ts'
import { checkpointText, contextText, messageText, resolutionsText, withArtifacts } from './wording.ts'

/** The events that a prompt is built from, besides the messages that turns took in. */
export const HISTORY_TYPES: readonly EventType[] = [
  'context.added',
  'context.quoted',
  'context.withheld',
  'model.response',
  'state.checkpoint',
  'tool.result',
  'turn.cancelled',
  'turn.failed',
  'turn.told',
]

/** A prompt message that is not yet adapted to one model. `epoch` is that of the request that produced it. */
export type ProjectedMessage = PromptMessage & {
  epoch?: string | undefined
  refusedFiles?: readonly string[] | undefined
  artifacts?: readonly ArtifactRef[]
  /** An earlier message that a client sent along, other than its instructions. It may be left out. */
  isFromClientHistory?: boolean
}

/**
 * A turn's input, one model response with its tool results, resolutions that came between two steps, or a note that the
 * turn ended without a reply.
 */
export interface Block {
  kind: 'input' | 'step' | 'resolutions' | 'end'
  turnId: string | null
  /** The position of the block's last event. */
  through: number
  lines: ProjectedMessage[]
  /** The last `context` that an application sent with a message of this block, together with its sender. */
  appContext?: string
  /** The time, pins and recalled items that go before the last message of an input block. */
  context?: EventData<'context.added'> | undefined
  /** What became of calls whose outcome was unknown, or whose work was stopped. It goes before the block's last message too. */
  resolutions?: string[]
}

/** The latest checkpoint, and the blocks that follow it. */
export interface Projection {
  checkpoint: (Checkpoint & { seq: number; turnId: string | null }) | undefined
  blocks: Block[]
}

/** Failures that a turn's own input may have caused. Sending that input again would fail later turns too. */
export const INPUT_DROPPING_ERRORS: readonly TurnErrorCode[] = [
  'context_overflow',
  'model_refused',
  'model_rejected',
  'turn_crashed',
]

const assistantLine = (text: string): ProjectedMessage => ({ role: 'assistant', text, toolCalls: [] })

function linesOfMessage(message: EventData<'message.user'>, owner: string): ProjectedMessage[] {
  const attachments = [...(message.attachments ?? [])]
  const earlier = (message.history ?? []).map(({ role, text, files = 0 }): ProjectedMessage => {
    if (role === 'assistant') return { ...assistantLine(text), isFromClientHistory: true }
    const artifacts = attachments.splice(0, files)
    const labelled = role === 'user' ? text : `[Sent by the client with the role "${role}"]\n${text}`
    const isFromClientHistory = role !== 'system' && role !== 'developer'
    return { role: 'user', text: withArtifacts(labelled, artifacts), artifacts, isFromClientHistory }
  })
  return [
    ...earlier,
    {
      role: 'user',
      text: withQuoted(messageText({ ...message, attachments }, owner), message.quoted),
      artifacts: attachments,
    },
  ]
}

const knownLines = new WeakMap<EventData<'message.user'>, { owner: string; lines: ProjectedMessage[] }>()

function linesWithoutAppContext(message: EventData<'message.user'>, owner: string): ProjectedMessage[] {
  const known = knownLines.get(message)
  if (known?.owner === owner) return known.lines
  const lines = linesOfMessage(
    message.context === undefined ? message : { ...message, context: undefined },
    owner,
  )
  knownLines.set(message, { owner, lines })
  return lines
}

/** Adds a message to the last block. An application's `context` is left out if it repeats the previous one. */
function addMessage(blocks: Block[], message: EventData<'message.user'>, owner: string): void {
  const input = blocks.at(-1)
  if (!input) return
  const appContext =
    message.context === undefined ? undefined : JSON.stringify([principalId(message.sender), message.context])
  const isNew =
    appContext !== undefined && appContext !== blocks.findLast((block) => block.appContext)?.appContext
  if (isNew) input.appContext = appContext
  input.lines.push(...(isNew ? linesOfMessage(message, owner) : linesWithoutAppContext(message, owner)))
}

const linesOfResponse = memoize((response: EventData<'model.response'>): readonly ProjectedMessage[] => {
  const { text, toolCalls, replay, epoch, refusedFiles, misfit: schemaViolation } = response
  const unanswered = toolCalls.map(
    ({ id }): ProjectedMessage => ({ role: 'tool', callId: id, text: 'Error: no result.', isError: true }),
  )
  const repair: ProjectedMessage[] = schemaViolation ? [{ role: 'user', text: schemaViolation }] : []
  return [
    {
      role: 'assistant',
      text,
      toolCalls: toolCalls.map(asWritten),
      replay: replay ?? undefined,
      epoch,
      refusedFiles,
    },
    ...unanswered,
    ...repair,
  ]
})

function addResult(step: Block, { place, status, text, artifacts }: EventData<'tool.result'>): void {
  const placeholder = step.lines[place + 1]
  if (placeholder?.role !== 'tool') return
  step.lines[place + 1] = {
    role: 'tool',
    callId: placeholder.callId,
    text: withArtifacts(text, artifacts) || 'Done.',
    isError: status !== 'succeeded',
    artifacts,
  }
}

const resolutionsBlock = (turnId: string | null, through: number, resolutions: string[]): Block => ({
  kind: 'resolutions',
  turnId,
  through,
  lines: [{ role: 'user', text: '[This is news from Turnkeep, not a message from a person.]' }],
  resolutions,
})

/** A resolution goes with the input that the turn is about to answer, or else in a message of its own. */
function addResolution(
  blocks: Block[],
  { turnId, position, data }: HistoryEvent & { type: 'tool.resolved' | 'tool.stopped' },
): void {
  const last = blocks.at(-1)
  if (last?.turnId === turnId && (last.kind === 'input' || last.through === position))
    last.resolutions = [...(last.resolutions ?? []), data.text]
  else blocks.push(resolutionsBlock(turnId, position, [data.text]))
}

function endTurn(
  { blocks, checkpoint }: Projection,
  event: HistoryEvent & { type: 'turn.failed' | 'turn.cancelled' },
): void {
  const { turnId, position: through } = event
  const last = blocks.at(-1)
  const isInputInCheckpoint = !last && checkpoint?.request !== undefined && checkpoint.turnId === turnId
  // A turn that ended in the queue was never in a prompt.
  if (last?.turnId !== turnId && !isInputInCheckpoint) return
  const tookNoStep = last?.kind === 'input' && blocks.at(-2)?.turnId !== turnId
  if (tookNoStep && event.type === 'turn.failed' && INPUT_DROPPING_ERRORS.includes(event.data.error.code)) {
    blocks.pop()
    if (last.resolutions) blocks.push(resolutionsBlock(turnId, through, last.resolutions))
  } else {
    const note =
      event.type === 'turn.failed' ? '[An error kept me from replying.]' : '[Cancelled before I replied.]'
    blocks.push({ kind: 'end', turnId, through, lines: [assistantLine(note)] })
  }
}

/** A history from which anything is to be withheld goes through `withholding.ts` first. */
export function project(history: readonly HistoryEvent[], owner: string): Projection {
  const latest = history.findLast((event) => event.type === 'state.checkpoint')
  const projection: Projection = {
    checkpoint: latest && { ...latest.data, seq: latest.seq, turnId: latest.turnId },
    blocks: [],
  }
  const { blocks } = projection

  for (const event of history) {
    const { turnId, position: through } = event
    if (through <= (latest?.data.through ?? 0)) continue
    const last = blocks.at(-1)
    const lastOfTurn = last?.turnId === turnId ? last : undefined
    if (event.type === 'message.user') {
      if (lastOfTurn?.through !== through) blocks.push({ kind: 'input', turnId, through, lines: [] })
      addMessage(blocks, event.data, owner)
    } else if (event.type === 'context.added' && lastOfTurn?.kind === 'input') {
      lastOfTurn.context = event.data
      lastOfTurn.through = through
    } else if (event.type === 'tool.resolved' || event.type === 'tool.stopped') addResolution(blocks, event)
    else if (event.type === 'model.response')
      blocks.push({ kind: 'step', turnId, through, lines: linesOfResponse(event.data).slice() })
    else if (event.type === 'tool.result' && lastOfTurn?.kind === 'step') {
      addResult(lastOfTurn, event.data)
      lastOfTurn.through = through
    } else if (event.type === 'turn.failed' || event.type === 'turn.cancelled') endTurn(projection, event)
  }
  return projection
}

/** Some chat templates refuse two user messages in a row, so Turnkeep's additions go inside the sender's message. */
function withPrefix(prefix: string, line: ProjectedMessage): ProjectedMessage {
  return prefix === '' ? line : { ...line, text: `${prefix}\n\n${line.text}` }
}

/** What goes before the last message of a block. */
export function prefixOf({ context, resolutions }: Block): string {
  const contextPart = context ? contextText(context) : ''
  return resolutions ? `${resolutionsText(resolutions)}\n${contextPart}`.trimEnd() : contextPart
}

/** The prompt's messages, in order. The first is always a user message, and has the checkpoint's text. */
export function messagesOf({ checkpoint, blocks }: Projection): ProjectedMessage[] {
  const lines: ProjectedMessage[] = []
  for (const block of blocks) {
    const prefix = prefixOf(block)
    for (const line of block.lines) lines.push(line)
    const last = block.lines.at(-1)
    if (last) lines[lines.length - 1] = withPrefix(prefix, last)
  }
  const opening = checkpoint ? checkpointText(checkpoint) : ''
  const [first, ...rest] = lines
  if (first?.role === 'user' && checkpoint?.request === undefined)
    return [withPrefix(opening, first), ...rest]
  return [{ role: 'user', text: opening || '[The conversation begins.]' }, ...lines]
}

const TOKENS_PER_MESSAGE = 4

export function tokensOfLine(line: ProjectedMessage): number {
  if (line.role !== 'assistant') return TOKENS_PER_MESSAGE + tokensIn(line.text)
  let calls = 0
  for (const call of line.toolCalls)
    calls += TOKENS_PER_MESSAGE + tokensIn(call.id + call.name + call.arguments)
  // Signatures and encryption make reasoning larger than the tokens that it counts as.
  const replay = line.replay === undefined ? 0 : Math.ceil(tokensIn(JSON.stringify(line.replay)) / 2)
  return TOKENS_PER_MESSAGE + tokensIn(line.text) + calls + replay
}
