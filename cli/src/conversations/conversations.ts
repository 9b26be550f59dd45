import { once } from 'node:events'
import { type Conversation, describePrincipal, exactJson } from '@turnkeep/contracts'
import type { JsonFlag, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo, readTranscript } from '../remote/pages.ts'
import { formatLine, linesOf } from '../terminal/events.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime, jsonLine } from '../terminal/text.ts'

type Flags = RemoteFlags & JsonFlag

const columns: Columns<Conversation> = {
  ID: (conversation) => conversation.id,
  AGENT: (conversation) => conversation.agent,
  ACTIVE: (conversation) => formatTime(conversation.updatedAt),
  THREAD: (conversation) => conversation.thread,
  TITLE: (conversation) => conversation.title,
}

export async function list(
  flags: Flags & { agent?: string; workspace?: string; archived?: boolean; limit: number },
): Promise<void> {
  const { client } = await connect(flags)
  const { agent, workspace, archived, limit } = flags
  const found = await collectUpTo(limit, (cursor) =>
    client.conversations.list({ agent, workspace, archived, cursor }),
  )
  printList('conversations', columns, found, flags)
}

export async function show(id: string, flags: Flags): Promise<void> {
  const { client } = await connect(flags)
  const [{ agent }, events] = await Promise.all([
    client.conversations.get({ id }),
    readTranscript(client, id),
  ])
  const texts = flags.json
    ? events.map(jsonLine)
    : linesOf(events, { agent, nameOf: describePrincipal }).map(formatLine)
  for (const text of texts) process.stdout.write(text)
}

/** The export is written a page at a time. If it is interrupted, the output is not valid JSON. */
export async function exportAll(id: string, flags: RemoteFlags): Promise<void> {
  const { client } = await connect(flags)
  let page = await client.conversations.export({ id })
  process.stdout.write(`{"conversation":${exactJson(page.conversation)},"items":[`)
  for (let separator = '\n'; ; page = await client.conversations.export({ id, after: page.next })) {
    for (const item of page.items) {
      if (!process.stdout.write(separator + exactJson(item))) await once(process.stdout, 'drain')
      separator = ',\n'
    }
    if (page.next === null) break
  }
  process.stdout.write('\n]}\n')
}

export async function title(id: string, text: string, flags: Flags): Promise<void> {
  const { client } = await connect(flags)
  const updated = await client.conversations.update({ id, title: text.trim() || null })
  printResult(updated.title === null ? 'Removed the title.' : `Titled "${updated.title}".`, updated, flags)
}

export async function archive(id: string, flags: Flags & { undo?: boolean }): Promise<void> {
  const { client } = await connect(flags)
  const updated = await client.conversations.update({ id, archived: !flags.undo })
  printResult(updated.archived ? 'Archived.' : 'Brought back.', updated, flags)
}
