import type { Client } from '@turnkeep/client'
import type { Memory } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { JsonFlag, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collect } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'

type Flags = RemoteFlags & JsonFlag & { agent?: string; audience?: string }

const MAX_PAGE_SIZE = 1000

const columns: Columns<Memory> = {
  ID: (memory) => memory.id,
  AUDIENCE: (memory) => memory.audience,
  TEXT: (memory) => memory.text,
}

async function connectToMemories(flags: Flags): Promise<{ memories: Client['memories']; agent: string }> {
  const { client } = await connect(flags)
  const agent = flags.agent ?? (await client.agents.list()).items.find((each) => each.default)?.name
  if (agent === undefined) throw new CommandError('refused', 'This token reaches no agent.')
  return { memories: client.memories, agent }
}

export async function add(words: string[], flags: Flags): Promise<void> {
  const { memories, agent } = await connectToMemories(flags)
  const memory = await memories.create({ agent, text: words.join(' '), audience: flags.audience })
  printResult(memory.id, memory, flags)
}

export async function list(words: string[], flags: Flags & { limit: number }): Promise<void> {
  const { memories, agent } = await connectToMemories(flags)
  const wanted = {
    agent,
    q: words.join(' '),
    audience: flags.audience,
    limit: Math.min(flags.limit, MAX_PAGE_SIZE),
  }
  const found = await collect((cursor) => memories.list({ ...wanted, cursor }), flags.limit)
  printList(words.length > 0 ? 'memories that match' : 'memories', columns, found, flags)
}

export async function correct(id: string, words: string[], flags: Flags): Promise<void> {
  const { memories, agent } = await connectToMemories(flags)
  const memory = await memories.correct({ agent, id, text: words.join(' ') })
  printResult(memory.id, memory, flags)
}

export async function forget(id: string, flags: Flags): Promise<void> {
  const { memories, agent } = await connectToMemories(flags)
  printResult('Forgotten.', await memories.forget({ agent, id }), flags)
}
