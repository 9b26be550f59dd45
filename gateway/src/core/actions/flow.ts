/**
 * Follows what a tool call can move. A call is judged by the mark that the conversation had when the model made it,
 * which its action stores. So the results of other calls of the same step, a wait and a takeover change nothing.
 */
import {
  type Config,
  describeSources,
  type Flow,
  type Mark,
  markToPassOn,
  mergeMarks,
  privateMark,
} from '@turnkeep/contracts'
import { type ActionRow, addFolderMark, type Folder, readFolderMark, type TurnRow } from '@turnkeep/db'
import { scopeOf } from '../../access/scope.ts'
import { addMark, markOf } from '../transcript/marks.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { wasAddressGiven } from './links.ts'

export interface FlowCheck {
  flow: Flow
  config: Config
  /** The gateway tools whose results can be a model's own words. */
  echoingTools: readonly string[]
}

const folderOf = ({ row }: LockedConversation): Folder => ({
  workspaceId: row.workspaceId,
  agent: row.agent,
  scope: scopeOf(row),
})

const readsFolder = ({ folder }: Flow): boolean => folder === 'reads' || folder === 'both'

/**
 * The output of a shell with a network is both outside text and the agent's files. If that alone counted, every command
 * after the first would need an approval.
 */
function isShellAlone(tool: string, { outside, private: held }: Mark): boolean {
  return outside.every((source) => source === `tool:${tool}`) && held.every((source) => source === 'files')
}

/** Why the call needs an approval whatever the rules allow, because it could give private data away. */
export async function whyCouldLeak(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  check: FlowCheck,
): Promise<string | undefined> {
  const { flow } = check
  const known = action.mark ?? markOf(conversation.row)
  // A running action is being tried again, and has sent its data already.
  if (!flow.sends || known.outside.length === 0 || action.status === 'running') return undefined
  // A command can send a file that the model has never read.
  const folder = readsFolder(flow) ? await readFolderMark(conversation.db, folderOf(conversation)) : undefined
  const mark = mergeMarks(known, folder && { ...folder, outside: [] })
  if (mark.private.length === 0 || (readsFolder(flow) && isShellAlone(action.tool, mark))) return undefined
  const { address, recipient } = flow.sends
  if (address !== undefined && (await wasAddressGiven(conversation, turn, address, check))) return undefined
  const where =
    address === undefined ? 'a place that the agent chose' : 'an address that the agent wrote itself'
  return `This call could send private data (from ${describeSources(mark.private)}) to ${recipient ?? where}.`
}

/** Adds the folder's mark. It runs after the read as well, because another conversation may have written meanwhile. */
export async function markReaderOfFolder(conversation: LockedConversation, flow: Flow): Promise<void> {
  if (readsFolder(flow))
    await addMark(conversation, await readFolderMark(conversation.db, folderOf(conversation)))
}

/** Marks are added with the action's start, so that they cover its result however that arrives, and whatever it writes. */
export async function markStart(conversation: LockedConversation, flow: Flow): Promise<void> {
  await addMark(conversation, flow.brings)
  await markReaderOfFolder(conversation, flow)
  if (flow.folder !== 'writes' && flow.folder !== 'both') return
  const written = mergeMarks(markOf(conversation.row), privateMark('files'))
  await addFolderMark(conversation.db, folderOf(conversation), markToPassOn(written))
}
