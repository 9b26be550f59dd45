/** The prompt is a projection of the transcript: whole turns, newest kept first, every call with a result. */
import type { AgentConfig, ArtifactRef, EventData, TranscriptEvent, TurnErrorCode } from '@turnkeep/contracts'
import type { HistoryQuery, TurnInfo } from '../host.ts'
import type { ModelRequest, PromptMessage } from '../models/model.ts'

export interface Prompt {
  messages: PromptMessage[]
  tokens: number
  /** How many turns it holds before the current one. */
  earlierTurns: number
}

/** Prose has about four bytes to a token; code and other scripts have fewer. */
const BYTES_PER_TOKEN = 3
const TOKENS_PER_MESSAGE = 4
const MOST_EVENTS = 3000

/** Failures that the turn's own input may have caused. Sending that input again would fail later turns too. */
const POISONOUS: readonly TurnErrorCode[] = [
  'context_overflow',
  'model_refused',
  'model_rejected',
  'turn_crashed',
]

const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

function tokensOf(message: PromptMessage): number {
  const calls = message.role === 'assistant' ? message.toolCalls : []
  return calls.reduce(
    (sum, call) => sum + tokensIn(call.name + call.arguments),
    TOKENS_PER_MESSAGE + tokensIn(message.text),
  )
}

/** What is left of the window for messages, after the instructions, the tools and room for the answer. */
export function promptBudget(
  agent: AgentConfig,
  { instructions, tools }: Pick<ModelRequest, 'instructions' | 'tools'>,
): number {
  const answer = agent.maxOutputTokens ?? Math.min(4096, agent.contextWindow / 4)
  return agent.contextWindow - answer - tokensIn(instructions) - tokensIn(JSON.stringify(tools))
}

export function historyQuery(agent: AgentConfig): HistoryQuery {
  return {
    types: ['model.response', 'tool.result', 'turn.failed', 'turn.cancelled'],
    events: MOST_EVENTS,
    // An event is larger than its text, by its sender, usage and the like.
    bytes: agent.contextWindow * BYTES_PER_TOKEN + MOST_EVENTS * 200,
  }
}

const said = (text: string): PromptMessage => ({ role: 'assistant', text, toolCalls: [] })

function withArtifacts(text: string, artifacts: readonly ArtifactRef[]): string {
  const describe = ({ id, name, mediaType, bytes }: ArtifactRef): string =>
    `[Artifact ${id}: ${JSON.stringify(name)}, ${mediaType}, ${bytes} bytes]`
  return [text, ...artifacts.map(describe)].filter((line) => line !== '').join('\n')
}

function fromSender({
  text,
  context,
  attachments = [],
  history = [],
}: EventData<'message.user'>): PromptMessage[] {
  const earlier = history.map(({ role, text }): PromptMessage => {
    if (role === 'assistant') return said(text)
    return {
      role: 'user',
      text: role === 'user' ? text : `[Sent by the client with the role "${role}"]\n${text}`,
    }
  })
  const preface =
    context === undefined ? '' : `[Context from the application]\n${JSON.stringify(context)}\n\n`
  return [...earlier, { role: 'user', text: preface + withArtifacts(text, attachments) }]
}

/** Results stand right after their calls, whatever came between them in the transcript. */
function fromModel(
  { step, text, toolCalls }: EventData<'model.response'>,
  turnEvents: TranscriptEvent[],
): PromptMessage[] {
  const results = turnEvents.flatMap(({ type, data }) =>
    type === 'tool.result' && data.step === step ? [data] : [],
  )
  const answers = toolCalls.map(({ id }, place): PromptMessage => {
    const result = results.find((each) => each.place === place)
    const told = result ? withArtifacts(result.text, result.artifacts) : 'Error: this call has no result.'
    return { role: 'tool', callId: id, text: told || 'Done.' }
  })
  return [{ role: 'assistant', text, toolCalls }, ...answers]
}

function project(event: TranscriptEvent, _index: number, turnEvents: TranscriptEvent[]): PromptMessage[] {
  switch (event.type) {
    case 'message.user':
      return fromSender(event.data)
    case 'model.response':
      return fromModel(event.data, turnEvents)
    case 'turn.cancelled':
      return [said('[Cancelled before I replied.]')]
    case 'turn.failed':
      return [said('[An error kept me from replying.]')]
    default:
      return []
  }
}

function belongsInPrompt(events: TranscriptEvent[]): boolean {
  const last = events.at(-1)
  // What a turn did with tools stays, or the model would do it again.
  const acted = events.some(({ type }) => type === 'tool.result')
  const poisoned = !acted && last?.type === 'turn.failed' && POISONOUS.includes(last.data.error.code)
  // A turn starts otherwise if it ended before it took any input, or if the history begins in its middle.
  return events[0]?.type === 'message.user' && !poisoned
}

/** The current turn goes in whole, even past the budget: its input is never cut. */
export function buildPrompt(turn: Pick<TurnInfo, 'id'>, history: TranscriptEvent[], budget: number): Prompt {
  const byTurn = new Map<string | null, TranscriptEvent[]>()
  for (const event of history) byTurn.set(event.turnId, [...(byTurn.get(event.turnId) ?? []), event])
  const size = (messages: PromptMessage[]): number => messages.reduce((sum, m) => sum + tokensOf(m), 0)

  const kept = [(byTurn.get(turn.id) ?? []).flatMap(project)]
  let tokens = size(kept.flat())
  byTurn.delete(turn.id)
  for (const events of [...byTurn.values()].filter(belongsInPrompt).reverse()) {
    const messages = events.flatMap(project)
    if (tokens + size(messages) > budget) break
    tokens += size(messages)
    kept.push(messages)
  }
  return { messages: kept.toReversed().flat(), tokens, earlierTurns: kept.length - 1 }
}
