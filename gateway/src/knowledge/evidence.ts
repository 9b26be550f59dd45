import type { Evidence } from '@turnkeep/contracts'
import type { FoundItem } from '@turnkeep/db'

export function toEvidence({ id, shelf, document, text }: FoundItem): Evidence {
  return { id, collection: shelf, document: document ?? '', text }
}
