/**
 * What a step does when a provider refuses its request. History stays in every later prompt, so a refusal that it causes
 * would wedge the conversation. Providers word their reasons in too many ways to rely on, so the cause is found by trying:
 *
 * 1. without earlier reasoning, and then without files. A refused request costs nothing, and the answer to an accepted
 *    one is the step's.
 * 2. a trial with the turn's input alone. If that is refused too, the history is not the cause, and the turn fails.
 *    If it passes, the request is sent once more as it was.
 * 3. a trial padded to the refused size, which tells a limit on size from a refusal of something that was said.
 * 4. a summary in place of the history, and at last no summary either.
 */
import { Effect } from 'effect'
import type { ModelStep, Progress, TurnHost } from '../host.ts'
import { type CallFailure, callOneModel, type ModelServices } from '../models/call.ts'
import { describeModel, type ModelDescription } from '../models/description.ts'
import { isRejection, type ModelError, mayBeSetOffByText } from '../models/model-error.ts'
import { Models } from '../models/models.ts'
import { windowFactorOf } from '../models/token-scale.ts'
import type { ToolSet } from '../tools/toolbox.ts'
import type { Block } from './blocks.ts'
import { hasClientHistory } from './client-history.ts'
import { type CompactionFailed, carriedRequest, compact, KEPT_SHARE } from './compaction.ts'
import { type Prompt, prepareRequest } from './prompt.ts'
import { holdsOnlyGapNote } from './refused-summary.ts'
import { cutFor, type Omissions, roomOf, type SentPrompt, type StepCall, unreadFiles } from './step-call.ts'
import { sum } from './tokens.ts'
import { isOverShares } from './turn-context.ts'

/** No model's window is smaller, so the refusal of a smaller prompt says nothing about it. */
const MIN_WINDOW = 1000
/** With its space, each is three bytes, and one token to every tokenizer. */
const PADDING_WORDS = 'an as at be by do go he if in is it me my no of on or so to up us we'.split(' ')
const SHUFFLED_WORDS = 4096
/** The padded trial is this much larger than the refused prompt, whose size is only an estimate. */
const PADDING_MARGIN = 1.25

/** `again` means that the step must start anew, with a smaller prompt. */
type Recovering = Effect.fn.Return<ModelStep | 'again', CallFailure | CompactionFailed, ModelServices>

interface Refusal {
  host: TurnHost
  progress: Progress
  toolSet: ToolSet
  call: StepCall
  sent: SentPrompt
  error: ModelError
}

/** Most of these errors have other causes, so history is suspected only if the turn before this one failed too. */
function isSuspected({ host, progress: { history }, error }: Refusal): boolean {
  const before = history.findLast(
    ({ turnId, type }) => turnId !== host.turn.id && type !== 'state.checkpoint',
  )
  const isRepeated = before?.type === 'turn.failed' && before.data.error.code === error.code
  return isRepeated && mayBeSetOffByText(error)
}

const isRefusedLike = (first: ModelError, failure: CallFailure): boolean =>
  failure._tag === 'ModelError' && (failure.code === first.code || isRejection(failure))

/** What can be left out of this request, with the least loss first. */
function omissionsFor({ prompt, request, shown }: SentPrompt): [string, Omissions][] {
  const hasReplay = request.messages.some(
    (message) => message.role === 'assistant' && message.replay !== undefined,
  )
  const all = shown.map(({ id }) => id)
  const unread = unreadFiles(prompt.blocks)
  const [earlier, newest] = [
    all.filter((id) => !unread.includes(id)),
    all.filter((id) => unread.includes(id)),
  ]
  const hasBoth = earlier.length > 0 && newest.length > 0
  const ways: [string, Omissions, boolean][] = [
    ['earlier reasoning', { restart: prompt.blocks.at(-1)?.through }, hasReplay],
    ['earlier files', { refusedFiles: earlier }, hasBoth],
    ['the newest files', { refusedFiles: newest }, hasBoth],
    ['any file', { refusedFiles: all }, all.length > 0],
  ]
  return ways.flatMap(([what, omissions, applies]) => (applies ? [[what, omissions]] : []))
}

/** Undefined if each of the ways was refused as well. */
const sendWithOmissions = Effect.fnUntraced(function* (
  { host, call, error }: Refusal,
  ways: [string, Omissions][],
): Effect.fn.Return<ModelStep | undefined, CallFailure, ModelServices> {
  for (const [what, omissions] of ways) {
    yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Trying again without ${what}.` })
    const result = yield* Effect.result(call.send(omissions))
    if (result._tag === 'Failure' && isRefusedLike(error, result.failure)) continue
    if (result._tag === 'Failure') return yield* result.failure
    yield* host.diagnose({
      code: 'recovered',
      detail: `The request passed without ${what}, which later prompts leave out too.`,
    })
    return result.success
  }
  return undefined
})

/** The words are shuffled, because a provider may refuse a prompt that only repeats itself. */
function paddingOf(tokens: number): string {
  const word = (): string => `${PADDING_WORDS[Math.floor(Math.random() * PADDING_WORDS.length)]} `
  return ''.padEnd(tokens * 3, Array.from({ length: SHUFFLED_WORDS }, word).join(''))
}

/** What a trial holds besides the turn's input. `padding` is in tokens. */
type Extras = Partial<Pick<Prompt, 'checkpoint'> & Pick<Block, 'context'> & { padding: number }>

/** Whether the model begins to answer the turn's input alone, with the same instructions, tools and settings. */
const passesTrial = Effect.fnUntraced(function* (
  { host, sent: { prompt, model }, error }: Refusal,
  { padding = 0, checkpoint, context }: Extras = {},
): Effect.fn.Return<boolean, CallFailure, ModelServices> {
  const { id: turnId } = host.turn
  const text = paddingOf(padding) + (carriedRequest(prompt, turnId, prompt.blocks.length) ?? 'Go on.')
  const input: Block = { kind: 'input', turnId, through: 0, lines: [{ role: 'user', text }], context }
  const prepare = (each: ModelDescription): ReturnType<typeof prepareRequest> =>
    prepareRequest(host, { ...prompt, checkpoint, blocks: [input] }, each)
  const result = yield* Effect.result(callOneModel(host, { purpose: 'trial', prepare }, model.reference))
  if (result._tag === 'Success') return true
  const { failure } = result
  if (failure._tag !== 'ModelError') return yield* failure
  if (failure.code === 'model_empty') return true
  // Any other failure shows nothing, so the turn fails with what it met first.
  return isRefusedLike(error, failure) || failure.code === 'context_overflow' ? false : yield* error
})

/** The size of a file is too rough an estimate to learn from. */
const showsLimit = ({ tokens, shown }: SentPrompt): boolean => tokens >= MIN_WINDOW && shown.length === 0

function learnLimit({ host, progress, sent: { model, tokens } }: Refusal): void {
  const refused = Math.ceil(tokens * windowFactorOf(host.turn, model.reference, progress.history))
  if (refused < model.window) host.learnWindow(model.reference, refused)
}

/** Undefined if nothing can be made smaller. */
const shrink = Effect.fnUntraced(function* (
  { host, progress, toolSet, sent, error }: Refusal,
  reason: 'overflow' | 'refused',
): Effect.fn.Return<'again' | undefined, CallFailure | CompactionFailed, ModelServices> {
  const models = yield* Models
  const model = describeModel(models, host.turn, sent.model.reference)
  if (toolSet.wouldMoveToCatalogue(model.window)) {
    const next = `The tools take too much of a window of ${model.window} tokens, so the model will search for them.`
    yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} ${next}` })
    return 'again'
  }
  const gentleCut =
    sent.isHeldBack && cutFor(host, sent.prompt, model, roomOf(host, progress, model) * KEPT_SHARE)
  const cut = gentleCut || cutFor(host, sent.prompt, model, 0)
  const hasShrunk = model.window < sent.model.window
  const { blocks } = sent.prompt
  const canRefit =
    hasShrunk &&
    (blocks.some(hasClientHistory) ||
      isOverShares(blocks.at(-1)?.context, describeModel(models, host.turn).shares))
  if (cut === 0 && !canRefit) return undefined
  const limit = hasShrunk ? ` The model’s window is now taken to be ${model.window} tokens.` : ''
  const next = cut > 0 ? 'Compacting the history.' : 'Sending less with the message.'
  yield* host.diagnose({ code: error.code, detail: `${error.diagnosis}${limit} ${next}` })
  if (cut > 0) yield* compact(host, progress, { cut, reason, model })
  return 'again'
})

const recoverFromOverflow = Effect.fnUntraced(function* (refusal: Refusal): Recovering {
  const { sent, error } = refusal
  if (error.window === undefined && !sent.isHeldBack && showsLimit(sent)) learnLimit(refusal)
  const withoutFiles = omissionsFor(sent).filter(([, { refusedFiles }]) => refusedFiles)
  return (
    (yield* shrink(refusal, 'overflow')) ??
    (yield* sendWithOmissions(refusal, withoutFiles)) ??
    (yield* error)
  )
})

/** Never past the room of the known window, where a refusal would say nothing new. */
function paddingFor({ report, model, tokens }: SentPrompt): number {
  const leftOut = report.parts.filter(({ part }) => !['instructions', 'skills', 'tools'].includes(part))
  const replaced = sum(leftOut.map((part) => part.tokens))
  const room = model.window - model.shares.answer - (tokens - replaced)
  return Math.max(0, Math.ceil(Math.min(replaced * PADDING_MARGIN, room)))
}

/** A trial may have passed only because the trouble has just ended. Undefined if the request is refused as before. */
const sendAgain = ({
  call,
  error,
}: Refusal): Effect.Effect<ModelStep | undefined, CallFailure, ModelServices> =>
  Effect.catchIf(
    call.send(),
    (failure) => isRefusedLike(error, failure),
    () => Effect.undefined,
  )

const hasRecalled = ({ prompt }: SentPrompt): boolean => {
  const { memories, passages } = prompt.blocks.at(-1)?.context ?? {}
  return Boolean(memories ?? passages)
}

const hasSummary = ({ prompt: { checkpoint } }: SentPrompt): boolean =>
  checkpoint !== undefined && checkpoint.summary !== '' && !holdsOnlyGapNote(checkpoint.summary)

/** For a prompt that is refused for what it says. Undefined if giving up history would not help. */
const giveUpHistory = Effect.fnUntraced(function* (
  refusal: Refusal,
): Effect.fn.Return<'again' | undefined, CallFailure | CompactionFailed, ModelServices> {
  const { host, progress, sent, error } = refusal
  const { blocks, checkpoint } = sent.prompt
  if (hasRecalled(sent) && !(yield* passesTrial(refusal, { context: blocks.at(-1)?.context })))
    return undefined
  if (yield* shrink(refusal, 'refused')) return 'again'
  if (!hasSummary(sent) || (yield* passesTrial(refusal, { checkpoint }))) return undefined
  yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Giving up the summary.` })
  yield* compact(host, progress, { cut: 0, reason: 'refused', model: sent.model })
  return 'again'
})

/** Call this once a trial has shown that the history is the cause. `sent` should be a request without files. */
const recoverFromHistory = Effect.fnUntraced(function* (refusal: Refusal): Recovering {
  const { sent, error } = refusal
  const isAboutSize = showsLimit(sent) && !(yield* passesTrial(refusal, { padding: paddingFor(sent) }))
  if (isAboutSize) learnLimit(refusal)
  return (yield* isAboutSize ? shrink(refusal, 'overflow') : giveUpHistory(refusal)) ?? (yield* error)
})

const recoverFromRejection = Effect.fnUntraced(function* (refusal: Refusal): Recovering {
  const { host, call, error } = refusal
  // Files that are left out stay out, so a refusal that does not come again must not cost any.
  const unchanged = refusal.sent.shown.length > 0 ? yield* sendAgain(refusal) : undefined
  const step = unchanged ?? (yield* sendWithOmissions(refusal, omissionsFor(refusal.sent)))
  if (step) return step
  const sent = call.last()
  const canShrink =
    cutFor(host, sent.prompt, sent.model, 0) > 0 ||
    hasSummary(sent) ||
    hasRecalled(sent) ||
    sent.prompt.blocks.some(hasClientHistory)
  if (!canShrink || !(yield* passesTrial(refusal))) return yield* error
  return (yield* sendAgain(refusal)) ?? (yield* recoverFromHistory({ ...refusal, sent }))
})

/** Fails with `error` if no smaller prompt is accepted, or if none could be. */
export const recover = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
  call: StepCall,
  error: ModelError,
): Recovering {
  const refusal = { host, progress, toolSet, call, sent: call.last(), error }
  if (error.code === 'context_overflow') return yield* recoverFromOverflow(refusal)
  if (isRejection(error)) return yield* recoverFromRejection(refusal)
  if (!isSuspected(refusal) || !(yield* passesTrial(refusal))) return yield* error
  return (
    (yield* sendAgain(refusal)) ??
    (yield* sendWithOmissions(refusal, omissionsFor(refusal.sent))) ??
    (yield* recoverFromHistory({ ...refusal, sent: call.last() }))
  )
})
