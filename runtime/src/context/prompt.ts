/** Measures a prompt, and turns it into a request for one model. */
import { createHash } from 'node:crypto'
import type { ArtifactRef, ContextReport, PromptMessage, ToolSpec, TurnContext } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { memoize } from 'effect/Function'
import type { TurnHost } from '../host.ts'
import type { PreparedRequest } from '../models/call.ts'
import type { ModelDescription } from '../models/description.ts'
import {
  type Block,
  messagesOf,
  type ProjectedMessage,
  type Projection,
  prefixOf,
  tokensOfLine,
} from './blocks.ts'
import { hasClientHistory, withNewestHistory } from './client-history.ts'
import {
  type ChosenFile,
  chooseFiles,
  describeUnshown,
  type ModelCapabilities,
  readFile,
  tokensOfFile,
  visibleFiles,
} from './files.ts'
import { sum, tokensIn } from './tokens.ts'
import { checkpointText, contextText } from './wording.ts'

/** All that a prompt is made from. */
export interface Prompt extends Projection {
  instructions: string
  skills: string[]
  tools: ToolSpec[]
  withheld: readonly string[]
  /** Forces a new epoch although nothing has changed. Later prompts continue in the new epoch. */
  restart?: number | undefined
  /** The ids of files to leave out, besides those that the steps in `blocks` left out. */
  refusedFiles?: readonly string[] | undefined
}

export function capabilitiesOf(
  { blocks, refusedFiles = [] }: Prompt,
  model: ModelDescription,
): ModelCapabilities {
  const refused = [...refusedFiles]
  for (const { lines } of blocks) refused.push(...(lines[0]?.refusedFiles ?? []))
  return { accepts: model.accepts, maxFileTokens: model.shares.input, refused }
}

function tokensWithFiles(line: ProjectedMessage, capabilities: ModelCapabilities): number {
  const files = line.artifacts?.length ? sum(visibleFiles(line, capabilities).map(tokensOfFile)) : 0
  return tokensOfLine(line) + files
}

export function tokensOfBlock(block: Block, capabilities: ModelCapabilities): number {
  let tokens = tokensIn(prefixOf(block))
  for (const line of block.lines) tokens += tokensWithFiles(line, capabilities)
  return tokens
}

const jsonOfTool = memoize((tool: ToolSpec) => JSON.stringify(tool))

/** The same text as `JSON.stringify(tools)`. */
const jsonOfTools = (tools: readonly ToolSpec[]): string => `[${tools.map(jsonOfTool).join()}]`

/** The rest of the room is for recalled items and the turn's own steps. */
const CLIENT_HISTORY_SHARE = 0.85

/** The prompt with no more of a client's history than this model has room for. If all fits, it is the same object. */
export function fitClientHistory(prompt: Prompt, model: ModelDescription): Prompt {
  if (!prompt.blocks.some(hasClientHistory)) return prompt
  const fixed = tokensIn(prompt.instructions + prompt.skills.join() + jsonOfTools(prompt.tools))
  const room = (model.window - model.shares.answer) * CLIENT_HISTORY_SHARE - fixed
  const capabilities = capabilitiesOf(prompt, model)
  const shorten = (block: Block): Block =>
    withNewestHistory(block, room, (line) => tokensWithFiles(line, capabilities))
  const blocks = prompt.blocks.map((block) => (hasClientHistory(block) ? shorten(block) : block))
  return blocks.every((block, index) => block === prompt.blocks[index]) ? prompt : { ...prompt, blocks }
}

type Part = ContextReport['parts'][number]
type Size = Pick<Part, 'items' | 'tokens'>

const sizeOfText = (text: string, items = 1): Size => ({ items, tokens: tokensIn(text) })

const sizeOfBlocks = (blocks: readonly Block[], capabilities: ModelCapabilities): Size => ({
  items: sum(blocks.map(({ lines }) => lines.length)),
  tokens: sum(blocks.map((block) => tokensOfBlock(block, capabilities))),
})

/** The size of one kind of context, such as `memories`, in these blocks. */
function sizeOfContext(blocks: readonly Block[], key: keyof TurnContext): Size {
  const values = blocks.map(({ context }) => context?.[key]).filter((value) => value !== undefined)
  const items = values.map((value) => (typeof value === 'string' ? 1 : Object.keys(value).length))
  return sizeOfText(values.map((value) => contextText({ [key]: value })).join(''), sum(items))
}

/** The size of each part of the prompt, for the context report. */
export function partsOf(
  prompt: Prompt,
  turnId: string,
  capabilities: ModelCapabilities,
): ContextReport['parts'] {
  const { instructions, skills, tools, checkpoint, blocks } = prompt
  const earlier = blocks.filter((block) => block.turnId !== turnId)
  const own = blocks.filter((block) => block.turnId === turnId)
  const ownWithoutContext = own.map((block) => ({ ...block, context: undefined }))
  const toolText = tools.length > 0 ? jsonOfTools(tools) : ''
  const stateText = checkpoint ? checkpointText(checkpoint) : ''
  const whyRecalled = 'They match the input, and were not in the prompt yet.'
  const parts: [string, Size, string][] = [
    ['instructions', sizeOfText(instructions), 'The agent’s own, in every call.'],
    ['skills', sizeOfText(skills.join('\n\n')), 'Its skills, and what else it is told about its tools.'],
    ['tools', sizeOfText(toolText, tools.length), 'Granted to this sender.'],
    ['state', sizeOfText(stateText), `Summary and pins, for events up to ${checkpoint?.through}.`],
    ['history', sizeOfBlocks(earlier, capabilities), 'Earlier turns since the last checkpoint.'],
    ['time', sizeOfContext(own, 'time'), 'The minute has changed since it was last told.'],
    ['pins', sizeOfContext(own, 'pins'), 'Changed since they were last told.'],
    ['work', sizeOfContext(own, 'work'), 'The board has changed since it was last told.'],
    ['memories', sizeOfContext(own, 'memories'), whyRecalled],
    ['knowledge', sizeOfContext(own, 'passages'), whyRecalled],
    ['turn', sizeOfBlocks(ownWithoutContext, capabilities), 'This turn’s input and steps.'],
  ]
  return parts
    .map(([part, { items, tokens }, why]) => ({ part, items, tokens, why }))
    .filter(({ tokens }) => tokens > 0)
}

/**
 * An epoch is a run of requests in which each only adds to the end of the previous one. Its name is a hash of
 * everything that could change the earlier part of a request, then a dot and the latest `restart`.
 */
function epochOf(prompt: Prompt, model: string, capabilities: ModelCapabilities): string {
  const { instructions, skills, tools, checkpoint, withheld, blocks } = prompt
  // Epochs are stored, so this text must never change. It is one JSON list, with the tools as its fifth item.
  const beforeTools = JSON.stringify([
    model,
    { accepts: capabilities.accepts, mostTokens: capabilities.maxFileTokens },
    instructions,
    skills,
  ])
  const afterTools = JSON.stringify([
    checkpoint?.seq,
    withheld.toSorted(),
    ...capabilities.refused.toSorted(),
  ])
  const causes = `${beforeTools.slice(0, -1)},${jsonOfTools(tools)},${afterTools.slice(1)}`
  const restart =
    prompt.restart ?? blocks.findLast(({ kind }) => kind === 'step')?.lines[0]?.epoch?.split('.')[1] ?? 0
  return `${createHash('sha256').update(causes).digest('base64url').slice(0, 16)}.${restart}`
}

/** Providers accept earlier reasoning only after the very prompt that produced it, so only within its epoch. */
function toMessage(line: ProjectedMessage, epoch: string): PromptMessage {
  const { role, text } = line
  if (role === 'user') return { role, text }
  if (role === 'tool') return { role, callId: line.callId, text, isError: line.isError }
  return { role, text, toolCalls: line.toolCalls, replay: line.epoch === epoch ? line.replay : undefined }
}

export interface PreparedPrompt extends PreparedRequest {
  /** The images and PDFs that the request holds, and those that it only names. */
  shown: ArtifactRef[]
  unshown: ChosenFile[]
}

/** `parts` spares measuring again, if the caller has measured this prompt for this model. */
export const prepareRequest = Effect.fnUntraced(function* (
  host: Pick<TurnHost, 'turn' | 'readArtifact'>,
  whole: Prompt,
  model: ModelDescription,
  parts?: ContextReport['parts'],
): Effect.fn.Return<PreparedPrompt> {
  const { id, agent, conversationId } = host.turn
  const prompt = fitClientHistory(whole, model)
  const capabilities = capabilitiesOf(prompt, model)
  const epoch = epochOf(prompt, model.reference, capabilities)
  const messages: PromptMessage[] = []
  const [shown, unshown]: [ArtifactRef[], ChosenFile[]] = [[], []]
  for (const line of messagesOf(prompt)) {
    const message = toMessage(line, epoch)
    messages.push(message)
    if (message.role === 'assistant' || !line.artifacts?.length) continue
    for (const { artifact, problem } of chooseFiles(line, capabilities)) {
      const file = problem ? { problem } : yield* readFile(host, artifact)
      if ('problem' in file) {
        unshown.push({ artifact, problem: file.problem })
        message.text += `\n[${describeUnshown({ artifact, problem: file.problem })}]`
      } else {
        shown.push(artifact)
        message.files = [...(message.files ?? []), file]
      }
    }
  }
  const instructions = [prompt.instructions, ...prompt.skills].filter(Boolean).join('\n\n')
  const { temperature, reasoning } = agent
  // Some servers count the limit on the answer against the window, which may be smaller than the config expected.
  const isTight = agent.maxOutputTokens !== undefined && model.window < agent.contextWindow
  const maxOutputTokens = isTight ? model.shares.answer : agent.maxOutputTokens
  return {
    shown,
    unshown,
    request: {
      instructions,
      tools: prompt.tools,
      messages,
      maxOutputTokens,
      temperature,
      reasoning,
      cacheKey: conversationId,
      ...(host.turn.outputSchema && { outputSchema: JSON.parse(host.turn.outputSchema) }),
    },
    report: {
      epoch,
      window: model.window,
      withheld: prompt.withheld.length,
      ...(prompt !== whole && { shortened: true }),
      parts: parts ?? partsOf(prompt, id, capabilities),
    },
  }
})
