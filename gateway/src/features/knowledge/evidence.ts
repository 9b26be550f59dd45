import type { Evidence } from '@turnkeep/contracts'
import type { FoundItem } from '@turnkeep/db'
import { type SqlTransaction, type TurnRow, updateTurn } from '@turnkeep/db'

export function toEvidence({ id, shelf, document, text }: FoundItem): Evidence {
  return { id, collection: shelf, document: document ?? '', text }
}

/** Notes on a locked turn the passages that its model is given. */
export async function addEvidence(
  { later }: SqlTransaction,
  turn: TurnRow,
  passages: readonly Evidence[],
): Promise<void> {
  const fresh = passages.filter(({ id }) => !turn.evidence.some((given) => given.id === id))
  if (fresh.length > 0) await updateTurn(later, turn, { evidence: [...turn.evidence, ...fresh] })
}
