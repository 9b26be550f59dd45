import type { Evidence } from '@turnkeep/contracts'
import type { FoundItem } from '@turnkeep/db'
import { type TurnRow, updateTurn } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'

export function toEvidence({ id, indexName, document, text }: FoundItem): Evidence {
  return { id, collection: indexName, document: document ?? '', text }
}

/** Records on the turn, as its evidence, which passages its model was given. The turn must be locked. */
export async function addEvidence(
  { buffered }: Transaction,
  turn: TurnRow,
  passages: readonly Evidence[],
): Promise<void> {
  const added = passages.filter(({ id }) => !turn.evidence.some((given) => given.id === id))
  if (added.length > 0) await updateTurn(buffered, turn, { evidence: [...turn.evidence, ...added] })
}
