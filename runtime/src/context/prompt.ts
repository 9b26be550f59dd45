/** A projection, measured, and made into a request for one model. */
import { createHash } from 'node:crypto'
import type { AgentConfig, ContextReport, FileKind } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { TurnHost } from '../host.ts'
import type { Prepared } from '../models/call.ts'
import type { PromptMessage, ToolSpec } from '../models/model.ts'
import { type Block, type Line, linesOf, type Projection, tokensOfLine } from './blocks.ts'
import { type Sight, tokensOfFile, visibleFiles } from './files.ts'
import { sharesOf, sum, tokensIn } from './tokens.ts'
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
  return { accepts, mostTokens: sharesOf(agent).input }
}

export function tokensOfBlock({ lines, context }: Block, sight: Sight): number {
  const ofLines = lines.map((line) => tokensOfLine(line) + sum(visibleFiles(line, sight).map(tokensOfFile)))
  return sum(ofLines) + (context ? tokensIn(contextText(context)) : 0)
}

export function partsOf(prompt: Prompt, turnId: string, sight: Sight): ContextReport['parts'] {
  const { instructions, skills, tools, checkpoint, blocks } = prompt
  const ofBlocks = (own: boolean): { items: number; tokens: number } => {
    const chosen = blocks.filter((block) => (block.turnId === turnId) === own)
    const tokens = chosen.map((block) => tokensOfBlock(own ? { ...block, context: {} } : block, sight))
    return { items: sum(chosen.map(({ lines }) => lines.length)), tokens: sum(tokens) }
  }
  const ofContext = (key: 'time' | 'pins' | 'memories' | 'passages'): { items: number; tokens: number } => {
    const values = blocks.filter((block) => block.turnId === turnId).map(({ context }) => context?.[key])
    const items = values.map((value) => (typeof value === 'string' ? 1 : Object.keys(value ?? {}).length))
    return {
      items: sum(items),
      tokens: tokensIn(values.map((value) => contextText({ [key]: value })).join('')),
    }
  }
  const ofText = (text: string, items = 1): { items: number; tokens: number } => ({
    items,
    tokens: tokensIn(text),
  })
  return [
    { part: 'instructions', ...ofText(instructions), why: 'The agent’s own, in every call.' },
    { part: 'skills', ...ofText(skills.join('\n\n')), why: 'The names and descriptions of its skills.' },
    {
      part: 'tools',
      ...ofText(tools.length > 0 ? JSON.stringify(tools) : '', tools.length),
      why: 'Granted to this sender.',
    },
    {
      part: 'state',
      ...ofText(checkpoint ? checkpointText(checkpoint) : ''),
      why: `Summary and pins, for events up to ${checkpoint?.through}.`,
    },
    { part: 'history', ...ofBlocks(false), why: 'Earlier turns since the last checkpoint.' },
    { part: 'time', ...ofContext('time'), why: 'The minute has changed since it was last told.' },
    { part: 'pins', ...ofContext('pins'), why: 'Changed since they were last told.' },
    {
      part: 'memories',
      ...ofContext('memories'),
      why: 'They match the input, and were not in the prompt yet.',
    },
    {
      part: 'knowledge',
      ...ofContext('passages'),
      why: 'They match the input, and were not in the prompt yet.',
    },
    { part: 'turn', ...ofBlocks(true), why: 'This turn’s input and steps.' },
  ].filter(({ tokens }) => tokens > 0)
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
