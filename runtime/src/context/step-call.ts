/** The model call of one step. It can be sent again with something left out, and remembers what it sent last. */
import type { ContextReport } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { ModelStep, Progress, TurnHost } from '../host.ts'
import { type CallFailure, type CallSpec, callModel, type ModelServices } from '../models/call.ts'
import type { ModelDescription } from '../models/description.ts'
import { ModelError } from '../models/model-error.ts'
import { windowFactorOf } from '../models/token-scale.ts'
import { type Block, project } from './blocks.ts'
import { chooseCut } from './compaction.ts'
import { describeUnshown, kindOf } from './files.ts'
import { capabilitiesOf, type PreparedPrompt, type Prompt, prepareRequest, tokensOfBlock } from './prompt.ts'
import { sum } from './tokens.ts'
import type { NewContext } from './turn-context.ts'
import { withholdFromPrompt } from './withholding.ts'

export type Omissions = Pick<Prompt, 'restart' | 'refusedFiles'>

export interface SentPrompt extends PreparedPrompt {
  prompt: Prompt
  model: ModelDescription
  /** At three bytes to a token. */
  tokens: number
  /** The prompt was too large for a fallback's window, so no request was made. */
  isHeldBack: boolean
}

export interface StepCall {
  send(omissions?: Omissions): Effect.Effect<ModelStep, CallFailure, ModelServices>
  /** Throws before the first `send`. */
  last(): SentPrompt
}

/** The tokens, at three bytes each, that a prompt for this model may have. */
export function roomOf(host: TurnHost, { history }: Progress, model: ModelDescription): number {
  return (model.window - model.shares.answer) / windowFactorOf(host.turn, model.reference, history)
}

/** How many of the oldest blocks to summarise, so that about `keep` tokens remain for this model. */
export function cutFor(host: TurnHost, prompt: Prompt, model: ModelDescription, keep: number): number {
  const capabilities = capabilitiesOf(prompt, model)
  return chooseCut(prompt.blocks, host.turn.id, keep, (block) => tokensOfBlock(block, capabilities))
}

/** The ids of the artifacts that no model has been sent yet: the last step's results, and the input after them. */
export function unreadFiles(
  blocks: readonly Block[],
  kinds: readonly Block['kind'][] = ['input', 'step'],
): string[] {
  const since = Math.max(
    0,
    blocks.findLastIndex(({ kind }) => kind === 'step'),
  )
  const lines = blocks.slice(since).flatMap(({ kind, lines }) => (kinds.includes(kind) ? lines : []))
  return lines.flatMap(({ artifacts = [] }) => artifacts.map(({ id }) => id))
}

/** For a call that is tried again or goes to a fallback, since a memory may have been forgotten meanwhile. */
const withCurrentWithholding = Effect.fnUntraced(function* (
  host: TurnHost,
  prompt: Prompt,
): Effect.fn.Return<Prompt> {
  const { history, withheld } = yield* host.rereadHistory()
  if (withheld.join() === prompt.withheld.join()) return prompt
  const current = yield* Effect.promise(() => withholdFromPrompt(history, withheld))
  return { ...prompt, ...project(current.history, host.turn.owner), withheld }
})

/** Each file is told of once. That a model takes no images is no news for every screenshot that a tool makes. */
function tellOfUnshownFiles(host: TurnHost, { prompt, model, unshown }: SentPrompt): Effect.Effect<void> {
  const [attached, unread] = [unreadFiles(prompt.blocks, ['input']), unreadFiles(prompt.blocks)]
  const news = unshown.filter(({ artifact: { id, mediaType } }) => {
    const isOfTakenKind = model.accepts.some((kind) => kind === kindOf(mediaType))
    return prompt.refusedFiles?.includes(id) || (isOfTakenKind ? unread : attached).includes(id)
  })
  if (news.length === 0) return Effect.void
  return host.notify({ code: 'file_not_shown', text: news.map(describeUnshown).join('\n') })
}

/** `parts` are the prompt's as measured for the agent's own model. A fallback may take other files. */
export function createStepCall(
  host: TurnHost,
  progress: Progress,
  { prompt, parts, added }: { prompt: Prompt; parts: ContextReport['parts']; added: NewContext | undefined },
): StepCall {
  const step = progress.steps + 1
  let sent: SentPrompt | undefined
  let isContextStored = false

  const prepare = Effect.fnUntraced(function* (model: ModelDescription, omissions: Omissions | undefined) {
    const whole = sent ? yield* withCurrentWithholding(host, prompt) : prompt
    const current = omissions ? { ...whole, ...omissions } : whole
    const isOwn = model.reference === host.turn.agent.model
    const prepared = yield* prepareRequest(host, current, model, !sent && isOwn ? parts : undefined)
    const tokens = sum(prepared.report.parts.map((part) => part.tokens))
    const isHeldBack = !isOwn && tokens > roomOf(host, progress, model) && cutFor(host, current, model, 0) > 0
    sent = { ...prepared, prompt: current, model, tokens, isHeldBack }
    if (!isHeldBack) return prepared
    const diagnosis = `${model.reference}: The prompt has about ${tokens} tokens, and this fallback’s window is ${model.window}.`
    return yield* new ModelError({ code: 'context_overflow', diagnosis, retryable: false })
  })

  function last(): SentPrompt {
    if (!sent) throw new Error('The step has sent nothing yet')
    return sent
  }

  const send = Effect.fnUntraced(function* (omissions?: Omissions) {
    const spec: CallSpec = {
      purpose: 'step',
      step,
      history: progress.history,
      added: isContextStored ? undefined : added,
      prepare: (model) => prepare(model, omissions),
    }
    isContextStored = true
    const response = yield* callModel(host, spec)
    if (last().unshown.length > 0) yield* tellOfUnshownFiles(host, last())
    return {
      ...response,
      step,
      ...(omissions?.refusedFiles && { refusedFiles: [...omissions.refusedFiles] }),
    }
  })

  return { send, last }
}
