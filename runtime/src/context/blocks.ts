/**
 * The prompt is a projection of the history. It is made of blocks, and may be cut between any two: a call is
 * never apart from its result. Events that are added only ever add blocks at the end.
 */
import {
  type ArtifactRef,
  type Checkpoint,
  type EventData,
  type EventType,
  type PromptMessage,
  principalId,
  type TurnContext,
  type TurnErrorCode,
} from '@turnkeep/contracts'
import type { HistoryEvent } from '../host.ts'
import { sum, tokensIn } from './tokens.ts'
import { checkpointText, contextText, messageText, withArtifacts } from './wording.ts'

export const HISTORY_TYPES: readonly EventType[] = [
  'context.added',
  'model.response',
  'state.checkpoint',
  'tool.result',
  'turn.cancelled',
  'turn.failed',
]

/** A message before it is known which model will read it. */
export type Line = PromptMessage & { epoch?: string | undefined; artifacts?: readonly ArtifactRef[] }

export interface Block {
  kind: 'input' | 'step' | 'end'
  turnId: string | null
  /** The position of its last event. */
  through: number
  lines: Line[]
  /** The last thing that an application vouched for in an input, and about whom. */
  vouched?: string
  /** What goes before an input's last message. */
  context?: EventData<'context.added'> | undefined
}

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

const said = (text: string): Line => ({ role: 'assistant', text, toolCalls: [] })

function fromSender(message: EventData<'message.user'>, owner: string): Line[] {
  const earlier = (message.history ?? []).map(({ role, text }): Line => {
    if (role === 'assistant') return said(text)
    return {
      role: 'user',
      text: role === 'user' ? text : `[Sent by the client with the role "${role}"]\n${text}`,
    }
  })
  return [
    ...earlier,
    { role: 'user', text: messageText(message, owner), artifacts: message.attachments ?? [] },
  ]
}

/** To the last block. An application's context is left out where it only repeats the one before. */
function addMessage(blocks: Block[], message: EventData<'message.user'>, owner: string): void {
  const input = blocks.at(-1)
  if (!input) return
  const vouched =
    message.context === undefined ? undefined : JSON.stringify([principalId(message.sender), message.context])
  const isNew = vouched !== undefined && vouched !== blocks.findLast((block) => block.vouched)?.vouched
  if (isNew) input.vouched = vouched
  input.lines.push(...fromSender(isNew ? message : { ...message, context: undefined }, owner))
}

function fromModel({ text, toolCalls, replay, epoch, misfit }: EventData<'model.response'>): Line[] {
  const unanswered = toolCalls.map(
    ({ id }): Line => ({ role: 'tool', callId: id, text: 'Error: no result.', isError: true }),
  )
  const repair: Line[] = misfit ? [{ role: 'user', text: misfit }] : []
  return [
    { role: 'assistant', text, toolCalls, replay: replay ?? undefined, epoch },
    ...unanswered,
    ...repair,
  ]
}

function addResult(step: Block, { place, status, text, artifacts }: EventData<'tool.result'>): void {
  const open = step.lines[place + 1]
  if (open?.role !== 'tool') return
  step.lines[place + 1] = {
    ...open,
    text: withArtifacts(text, artifacts) || 'Done.',
    isError: status !== 'succeeded',
    artifacts,
  }
}

function endTurn(
  { blocks, checkpoint }: Projection,
  event: HistoryEvent & { type: 'turn.failed' | 'turn.cancelled' },
): void {
  const { turnId, position: through } = event
  const last = blocks.at(-1)
  const wasCarried = !last && checkpoint?.request !== undefined && checkpoint.turnId === turnId
  // A turn that ended in the queue was never in a prompt.
  if (last?.turnId !== turnId && !wasCarried) return
  const tookNoStep = last?.kind === 'input' && blocks.at(-2)?.turnId !== turnId
  if (tookNoStep && event.type === 'turn.failed' && INPUT_DROPPING_ERRORS.includes(event.data.error.code))
    blocks.pop()
  else {
    const note =
      event.type === 'turn.failed' ? '[An error kept me from replying.]' : '[Cancelled before I replied.]'
    blocks.push({ kind: 'end', turnId, through, lines: [said(note)] })
  }
}

/** The same object if it has none of them, so that its wording is not made again. */
function withoutWithdrawn(context: TurnContext, withdrawn: ReadonlySet<string>): TurnContext {
  const stands = ({ id }: { id: string }): boolean => !withdrawn.has(id)
  const { memories = [], passages = [] } = context
  if (memories.every(stands) && passages.every(stands)) return context
  return { ...context, memories: memories.filter(stands), passages: passages.filter(stands) }
}

/** `withdrawn` are the ids of recalled items that must no longer be in any prompt. */
export function project(
  history: readonly HistoryEvent[],
  owner: string,
  withdrawn: ReadonlySet<string>,
): Projection {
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
    const own = last?.turnId === turnId ? last : undefined
    if (event.type === 'message.user') {
      if (own?.through !== through) blocks.push({ kind: 'input', turnId, through, lines: [] })
      addMessage(blocks, event.data, owner)
    } else if (event.type === 'context.added' && own?.kind === 'input') {
      own.context = withoutWithdrawn(event.data, withdrawn)
      own.through = through
    } else if (event.type === 'model.response')
      blocks.push({ kind: 'step', turnId, through, lines: fromModel(event.data) })
    else if (event.type === 'tool.result' && own?.kind === 'step') {
      addResult(own, event.data)
      own.through = through
    } else if (event.type === 'turn.failed' || event.type === 'turn.cancelled') endTurn(projection, event)
  }
  return projection
}

/** Some chat templates refuse two user messages in a row, so what Turnkeep adds goes into the sender's own. */
function prefixed(prefix: string, line: Line): Line {
  return prefix === '' ? line : { ...line, text: `${prefix}\n\n${line.text}` }
}

export function linesOf({ checkpoint, blocks }: Projection): Line[] {
  const lines = blocks.flatMap(({ lines, context }) =>
    context
      ? lines.map((line, index) => (index === lines.length - 1 ? prefixed(contextText(context), line) : line))
      : lines,
  )
  const opening = checkpoint ? checkpointText(checkpoint) : ''
  const [first, ...rest] = lines
  if (first?.role === 'user' && checkpoint?.request === undefined) return [prefixed(opening, first), ...rest]
  return [{ role: 'user', text: opening || '[The conversation begins.]' }, ...lines]
}

const TOKENS_PER_MESSAGE = 4

export function tokensOfLine(line: Line): number {
  if (line.role !== 'assistant') return TOKENS_PER_MESSAGE + tokensIn(line.text)
  const calls = sum(
    line.toolCalls.map((call) => TOKENS_PER_MESSAGE + tokensIn(call.id + call.name + call.arguments)),
  )
  // Signatures and encryption make reasoning larger than the tokens that it counts as.
  const replay = line.replay === undefined ? 0 : Math.ceil(tokensIn(JSON.stringify(line.replay)) / 2)
  return TOKENS_PER_MESSAGE + tokensIn(line.text) + calls + replay
}
