/** Chooses the conversation for a chat. The server remembers the last one, so nothing is kept on this machine. */
import { randomBytes } from 'node:crypto'
import type { Client } from '@turnkeep/client'
import { quote, suggest } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { AddressFlags } from '../flags.ts'

/** A new conversation has only a thread until its first message. */
export type ChatTarget = { agent: string } & ({ conversationId: string } | { thread: string })

const THREAD_PREFIX = 'chat-'

function newTarget(agent: string): ChatTarget {
  return { agent, thread: THREAD_PREFIX + randomBytes(6).toString('hex') }
}

async function chooseAgent(client: Client, name: string | undefined): Promise<string> {
  const { items } = await client.agents.list()
  const agent = name ? items.find((one) => one.name === name) : (items.find((one) => one.default) ?? items[0])
  if (agent) return agent.name
  if (!name) throw new CommandError('refused', 'This token reaches no agent.')
  const names = items.map((one) => one.name)
  throw new CommandError('refused', `No agent is named ${quote(name)}. ${suggest(name, names)}`)
}

export async function findTarget(
  client: Client,
  flags: AddressFlags & { new?: boolean },
): Promise<ChatTarget> {
  const { thread, conversation } = flags
  if (flags.new && (thread ?? conversation) !== undefined) {
    throw new CommandError('usage', '--new picks its own thread: leave out --thread and --conversation.')
  }
  if (conversation !== undefined) {
    const { agent, id } = await client.conversations.get({ id: conversation })
    return { agent, conversationId: id }
  }
  const agent = await chooseAgent(client, flags.agent)
  if (flags.new) return newTarget(agent)

  const listOwn = async (archived: boolean) =>
    (await client.conversations.list({ mine: true, agent, thread, archived, limit: 1000 })).items
  const found = thread
    ? ((await listOwn(false))[0] ?? (await listOwn(true))[0])
    : (await listOwn(false)).find((one) => one.thread?.startsWith(THREAD_PREFIX))
  if (found) return { agent, conversationId: found.id }
  return thread ? { agent, thread } : newTarget(agent)
}
