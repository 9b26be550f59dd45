/**
 * Compaction writes a checkpoint, whose summary replaces the older history in prompts. The transcript loses nothing.
 */
import type { Checkpoint } from '@turnkeep/contracts'
import { Data, Effect } from 'effect'
import type { TurnHost } from '../host.ts'
import type { CallFailure, ModelServices } from '../models/call.ts'
import type { Block, Projection } from './blocks.ts'
import { summarise } from './summary.ts'
import { summaryEntriesOf } from './summary-input.ts'
import { sum } from './tokens.ts'

export class CompactionFailed extends Data.TaggedError('CompactionFailed')<{ diagnosis: string }> {}

/**
 * How many of the oldest blocks to summarise so that about `keep` tokens remain. Input that the model has not answered
 * yet always remains. An earlier turn remains whole, or not at all.
 */
export function chooseCut(
  blocks: readonly Block[],
  turnId: string,
  keep: number,
  tokensOf: (block: Block) => number,
): number {
  let cut = blocks.findLastIndex((block) => block.kind !== 'input' || block.turnId !== turnId) + 1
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

/** Summarises the first `cut` blocks. `cut` must be at least 1. */
export const compact = Effect.fnUntraced(function* (
  host: TurnHost,
  projection: Projection,
  cut: number,
  reason: Checkpoint['reason'],
): Effect.fn.Return<void, CompactionFailed | Exclude<CallFailure, { _tag: 'ModelError' }>, ModelServices> {
  const old = projection.blocks.slice(0, cut)
  const { text: summary, facts } = yield* summarise(
    host,
    projection.checkpoint?.summary ?? '',
    old.flatMap(summaryEntriesOf),
  ).pipe(
    Effect.catchTag(
      'ModelError',
      ({ diagnosis }) => new CompactionFailed({ diagnosis: `No checkpoint was saved. ${diagnosis}` }),
    ),
  )
  const request = carriedRequest(projection, host.turn.id, cut)
  yield* host.commitCheckpoint({ through: old.at(-1)?.through ?? 0, reason, summary, request }, facts)
})
