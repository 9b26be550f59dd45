/** A projection, measured, and made into a request for one model. */
import { createHash } from 'node:crypto'
import type {
  AgentConfig,
  ContextReport,
  FileKind,
  PromptMessage,
  ToolSpec,
  TurnContext,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { TurnHost } from '../host.ts'
import type { Prepared } from '../models/call.ts'
import { type Block, type Line, linesOf, type Projection, tokensOfLine } from './blocks.ts'
import { type Sight, tokensOfFile, visibleFiles } from './files.ts'
import { contextSharesOf, sum, tokensIn } from './tokens.ts'
import { checkpointText, contextText } from './wording.ts'

/** All that a prompt is made from. */
export interface Prompt extends Projection {
  instructions: string
  skills: string[]
  tools: ToolSpec[]
  withdrawn: readonly string[]
  /** Begins a new epoch though nothing has changed. Later prompts go on in that one. */
  restart?: number | undefined
}

export function sightOf(agent: AgentConfig, accepts: readonly FileKind[]): Sight {
  return { accepts, mostTokens: contextSharesOf(agent).input }
}

export function tokensOfBlock({ lines, context }: Block, sight: Sight): number {
  let tokens = context ? tokensIn(contextText(context)) : 0
  for (const line of lines) tokens += tokensOfLine(line) + sum(visibleFiles(line, sight).map(tokensOfFile))
  return tokens
}

type Part = ContextReport['parts'][number]
type Size = Pick<Part, 'items' | 'tokens'>

const sizeOfText = (text: string, items = 1): Size => ({ items, tokens: tokensIn(text) })

const sizeOfBlocks = (blocks: readonly Block[], sight: Sight): Size => ({
  items: sum(blocks.map(({ lines }) => lines.length)),
  tokens: sum(blocks.map((block) => tokensOfBlock(block, sight))),
})

/** Of one kind of thing that went with these blocks' input. */
function sizeOfContext(blocks: readonly Block[], key: keyof TurnContext): Size {
  const values = blocks.map(({ context }) => context?.[key]).filter((value) => value !== undefined)
  const items = values.map((value) => (typeof value === 'string' ? 1 : Object.keys(value).length))
  return sizeOfText(values.map((value) => contextText({ [key]: value })).join(''), sum(items))
}

export function partsOf(prompt: Prompt, turnId: string, sight: Sight): ContextReport['parts'] {
  const { instructions, skills, tools, checkpoint, blocks } = prompt
  const earlier = blocks.filter((block) => block.turnId !== turnId)
  const own = blocks.filter((block) => block.turnId === turnId)
  const ownAlone = own.map((block) => ({ ...block, context: undefined }))
  const toolText = tools.length > 0 ? JSON.stringify(tools) : ''
  const stateText = checkpoint ? checkpointText(checkpoint) : ''
  const recalled = 'They match the input, and were not in the prompt yet.'
  const parts: [string, Size, string][] = [
    ['instructions', sizeOfText(instructions), 'The agent’s own, in every call.'],
    ['skills', sizeOfText(skills.join('\n\n')), 'The names and descriptions of its skills.'],
    ['tools', sizeOfText(toolText, tools.length), 'Granted to this sender.'],
    ['state', sizeOfText(stateText), `Summary and pins, for events up to ${checkpoint?.through}.`],
    ['history', sizeOfBlocks(earlier, sight), 'Earlier turns since the last checkpoint.'],
    ['time', sizeOfContext(own, 'time'), 'The minute has changed since it was last told.'],
    ['pins', sizeOfContext(own, 'pins'), 'Changed since they were last told.'],
    ['work', sizeOfContext(own, 'work'), 'The board has changed since it was last told.'],
    ['memories', sizeOfContext(own, 'memories'), recalled],
    ['knowledge', sizeOfContext(own, 'passages'), recalled],
    ['turn', sizeOfBlocks(ownAlone, sight), 'This turn’s input and steps.'],
  ]
  return parts.map(([part, size, why]) => ({ part, ...size, why })).filter(({ tokens }) => tokens > 0)
}

/** Names all that could make a request differ from the one before it, other than what was added at its end. */
function epochOf(prompt: Prompt, model: string, sight: Sight): string {
  const { instructions, skills, tools, checkpoint, withdrawn, blocks } = prompt
  const causes = JSON.stringify([
    model,
    sight,
    instructions,
    skills,
    tools,
    checkpoint?.seq,
    withdrawn.toSorted(),
  ])
  const restart =
    prompt.restart ?? blocks.findLast(({ kind }) => kind === 'step')?.lines[0]?.epoch?.split('.')[1] ?? 0
  return `${createHash('sha256').update(causes).digest('base64url').slice(0, 16)}.${restart}`
}

/** Reasoning is valid only after exactly what it followed, so it is replayed within its epoch alone. */
function toMessage({ epoch: made, artifacts: _, ...message }: Line, epoch: string): PromptMessage {
  return message.role === 'assistant' && made !== epoch ? { ...message, replay: undefined } : message
}

export const prepare = Effect.fnUntraced(function* (
  host: Pick<TurnHost, 'turn' | 'readArtifact'>,
  prompt: Prompt,
  model: { reference: string; accepts: readonly FileKind[] },
): Effect.fn.Return<Prepared> {
  const { id, agent, conversationId } = host.turn
  const sight = sightOf(agent, model.accepts)
  const epoch = epochOf(prompt, model.reference, sight)
  const messages: PromptMessage[] = []
  for (const line of linesOf(prompt)) {
    const [message, visible] = [toMessage(line, epoch), visibleFiles(line, sight)]
    if (message.role !== 'assistant' && visible.length > 0) {
      message.files = yield* Effect.forEach(visible, (file) =>
        Effect.map(host.readArtifact(file.id), (data) => ({ ...file, data })),
      )
    }
    messages.push(message)
  }
  const instructions = [prompt.instructions, ...prompt.skills].filter(Boolean).join('\n\n')
  const { maxOutputTokens, temperature, reasoning } = agent
  return {
    request: {
      instructions,
      tools: prompt.tools,
      messages,
      maxOutputTokens,
      temperature,
      reasoning,
      cacheKey: conversationId,
    },
    report: { epoch, window: agent.contextWindow, parts: partsOf(prompt, id, sight) },
  }
})
