import { type KeptFile, keep, kept } from './kept.ts'

/** Whose words these are, and for which conversation. Without an id, it is one that has yet to begin. */
export interface Place {
  owner: string
  conversationId: string | undefined
}

export interface Draft {
  text: string
  files: KeptFile[]
}

export const NO_DRAFT: Draft = { text: '', files: [] }

const keyOf = ({ owner, conversationId = 'new' }: Place): string => `draft ${owner} ${conversationId}`

export const draftAt = (place: Place): Draft => kept<Draft>(keyOf(place)) ?? NO_DRAFT

export function editDraft(place: Place, edit: Partial<Draft>): void {
  const draft = { ...draftAt(place), ...edit }
  keep(keyOf(place), draft.text || draft.files.length > 0 ? draft : undefined)
}

/** Puts this before whatever the draft holds. */
export function addToDraft(place: Place, { text, files }: Draft): void {
  const draft = draftAt(place)
  editDraft(place, {
    text: [text, draft.text].filter(Boolean).join('\n\n'),
    files: [...files, ...draft.files],
  })
}
