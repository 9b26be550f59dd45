/** The prompt is a projection of the transcript: whole turns, newest kept first, every call with a result. */
import type { AgentConfig, EventData, TranscriptEvent, TurnErrorCode } from '@turnkeep/contracts'
import type { HistoryQuery, TurnInfo } from '../host.ts'
import type { PromptMessage } from '../models/model.ts'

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

/** What is left of the window for messages, after the instructions and room for the answer. */
export function promptBudget(agent: AgentConfig): number {
  const answer = agent.maxOutputTokens ?? Math.min(4096, agent.contextWindow / 4)
  return agent.contextWindow - answer - tokensIn(agent.instructions)
}

export function historyQuery(agent: AgentConfig): HistoryQuery {
  return {
    types: ['model.response', 'turn.failed', 'turn.cancelled'],
    events: MOST_EVENTS,
    // An event is larger than its text, by its sender, usage and the like.
    bytes: agent.contextWindow * BYTES_PER_TOKEN + MOST_EVENTS * 200,
  }
}

const said = (text: string): PromptMessage => ({ role: 'assistant', text, toolCalls: [] })

function fromSender({ text, context, history = [] }: EventData<'message.user'>): PromptMessage[] {
  const earlier = history.map(({ role, text }): PromptMessage => {
    if (role === 'assistant') return said(text)
    return {
      role: 'user',
      text: role === 'user' ? text : `[Sent by the client with the role "${role}"]\n${text}`,
    }
  })
  const preface =
    context === undefined ? '' : `[Context from the application]\n${JSON.stringify(context)}\n\n`
  return [...earlier, { role: 'user', text: preface + text }]
}

function project(event: TranscriptEvent): PromptMessage[] {
  switch (event.type) {
    case 'message.user':
      return fromSender(event.data)
    case 'model.response': {
      const { text, toolCalls } = event.data
      const results = toolCalls.map(({ id, name }): PromptMessage => {
        return { role: 'tool', callId: id, text: `Error: you have no tool named "${name}".` }
      })
      return [{ role: 'assistant', text, toolCalls }, ...results]
    }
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
  const poisoned = last?.type === 'turn.failed' && POISONOUS.includes(last.data.error.code)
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
