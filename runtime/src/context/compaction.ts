/**
 * Compaction writes a checkpoint, whose summary replaces the older history in prompts. The transcript loses nothing.
 */
import type { Checkpoint, Copy } from '@turnkeep/contracts'
import { Data, Effect } from 'effect'
import type { HistoryEvent, Progress, TurnHost } from '../host.ts'
import type { CallFailure, ModelServices } from '../models/call.ts'
import type { ModelDescription } from '../models/description.ts'
import { type Block, messagesOf, type Projection, project } from './blocks.ts'
import { copiesIn, memoriesWrittenIn } from './copies.ts'
import { copiesQuotedIn, quoteFinder } from './quotes.ts'
import { summariseWhatPasses, withGapNoted } from './refused-summary.ts'
import { summaryEntriesOf } from './summary-input.ts'
import { sum } from './tokens.ts'
import { THE_SUMMARY, withholdFromPrompt, withholdFromSummariser } from './withholding.ts'

/** Compaction leaves the newest blocks as they are, up to this share of the room. */
export const KEPT_SHARE = 0.25

export class CompactionFailed extends Data.TaggedError('CompactionFailed')<{ diagnosis: string }> {}

/**
 * How many of the oldest blocks to summarise so that about `keep` tokens remain. Input and resolutions that the model
 * has not answered yet always remain. An earlier turn remains whole, or not at all.
 */
export function chooseCut(
  blocks: readonly Block[],
  turnId: string,
  keep: number,
  tokensOf: (block: Block) => number,
): number {
  const isUnanswered = (block: Block): boolean =>
    block.turnId === turnId && (block.kind === 'input' || block.kind === 'resolutions')
  let cut = blocks.findLastIndex((block) => !isUnanswered(block)) + 1
  let kept = sum(blocks.slice(cut).map(tokensOf))
  for (const [index, block] of [...blocks.slice(0, cut).entries()].reverse()) {
    kept += tokensOf(block)
    if (kept > keep) break
    if (block.turnId === turnId || (block.kind === 'input' && blocks[index - 1]?.turnId !== block.turnId))
      cut = index
  }
  return cut
}

/** The size of what the model has yet to read: the turn's latest step with its results, and any input after that. */
export function unreadTokens(
  blocks: readonly Block[],
  turnId: string,
  tokensOf: (block: Block) => number,
): number {
  const step = blocks.findLastIndex((block) => block.kind === 'step' && block.turnId === turnId)
  return step < 0 ? 0 : sum(blocks.slice(step).map(tokensOf))
}

/**
 * The part of the current turn's input that is before the cut. The checkpoint carries it word for word, so that the
 * model does not have to work from a summary of its task.
 */
export function carriedRequest(
  { checkpoint, blocks }: Projection,
  turnId: string,
  cut: number,
): string | undefined {
  const before = checkpoint?.turnId === turnId && checkpoint.request !== undefined ? [checkpoint.request] : []
  const inputs = blocks.slice(0, cut).filter((block) => block.kind === 'input' && block.turnId === turnId)
  const texts = [
    ...before,
    ...inputs
      .flatMap(({ lines }) => lines.slice(lines.findLastIndex(({ role }) => role !== 'user') + 1))
      .map(({ text }) => text),
  ]
  return texts.length > 0 ? texts.join('\n\n') : undefined
}

/** The copies that a checkpoint drops from the history, although the blocks after it or `texts` quote them. */
function copiesStillQuoted(
  history: readonly HistoryEvent[],
  owner: string,
  through: number,
  texts: readonly string[],
): Copy[] {
  const kept = project(history, owner).blocks.filter((block) => block.through > through)
  const keptTexts = messagesOf({ checkpoint: undefined, blocks: kept }).flatMap((line) =>
    line.role === 'assistant' ? [line.text, ...line.toolCalls.map((call) => call.arguments)] : [line.text],
  )
  return copiesQuotedIn(
    [...texts, ...keptTexts],
    copiesIn(history.filter(({ position }) => position <= through)),
  )
}

/**
 * The summariser still reads what a person said, and must not turn that back into a memory that has been forgotten. It
 * may put a fact in other words, so no fact is kept from a history in which a memory was written and then withheld.
 */
function factsToKeep(
  facts: string[],
  { history, withheld }: Pick<Progress, 'history' | 'withheld'>,
): string[] {
  const isWithheld = ({ id }: Copy): boolean => withheld.includes(id)
  if ([...memoriesWrittenIn(history).values()].some(isWithheld)) return []
  const findQuotes = quoteFinder(copiesIn(history).filter(isWithheld), [])
  return facts.filter((fact) => findQuotes(fact).length === 0)
}

export interface Compaction {
  /** How many of the oldest blocks to summarise. With 0, the earlier summary is given up, since it is refused. */
  cut: number
  reason: Checkpoint['reason']
  /** The model whose window the summary is for. */
  model: ModelDescription
}

export const compact = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  { cut, reason, model }: Compaction,
): Effect.fn.Return<void, CompactionFailed | Exclude<CallFailure, { _tag: 'ModelError' }>, ModelServices> {
  const [{ id, owner }, { pins }] = [host.turn, progress]
  // A checkpoint names a position, so the positions must be final.
  const { history, withheld } = yield* host.rereadHistory()
  const forPrompt = yield* Effect.promise(() => withholdFromPrompt(history, withheld))
  const forSummariser = yield* Effect.promise(() => withholdFromSummariser(history))
  const projection = project(forPrompt.history, owner)
  const old = project(forSummariser.history, owner).blocks.slice(0, cut)
  const earlier = withheld.includes(THE_SUMMARY) ? undefined : projection.checkpoint
  const summarising =
    cut > 0
      ? summariseWhatPasses(host, model, earlier?.summary ?? '', old.flatMap(summaryEntriesOf))
      : withGapNoted(host, { text: '', facts: [] })
  const { text: summary, facts } = yield* summarising.pipe(
    Effect.catchTag(
      'ModelError',
      ({ diagnosis }) => new CompactionFailed({ diagnosis: `No checkpoint was saved. ${diagnosis}` }),
    ),
  )
  const through = old.at(-1)?.through ?? projection.checkpoint?.through ?? 0
  const request = carriedRequest(projection, id, cut)
  const copiesThrough = earlier?.summary ? (earlier.copiesThrough ?? earlier.through) : 0
  const quoted = copiesStillQuoted(history, owner, through, [summary, request ?? '', ...Object.values(pins)])
  yield* host.commitCheckpoint(
    { through, reason, summary, request, copiesThrough },
    factsToKeep(facts, { history, withheld }),
    quoted,
  )
})
