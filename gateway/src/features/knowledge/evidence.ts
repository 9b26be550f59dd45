import type { Evidence } from '@turnkeep/contracts'
import type { FoundItem } from '@turnkeep/db'
import { type TurnRow, updateTurn } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'

export function toEvidence({ id, shelf, document, text }: FoundItem): Evidence {
  return { id, collection: shelf, document: document ?? '', text }
}

/** Notes on a locked turn the passages that its model is given. */
export async function addEvidence(
  { buffered }: Transaction,
  turn: TurnRow,
  passages: readonly Evidence[],
): Promise<void> {
  const fresh = passages.filter(({ id }) => !turn.evidence.some((given) => given.id === id))
  if (fresh.length > 0) await updateTurn(buffered, turn, { evidence: [...turn.evidence, ...fresh] })
}
