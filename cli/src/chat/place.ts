/** Which conversation a chat is in. The server remembers it, so nothing is kept on this machine. */
import { randomBytes } from 'node:crypto'
import type { Client } from '@turnkeep/client'
import { quote, suggest } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { AddressFlags } from '../flags.ts'

/** A new conversation has only a thread until its first message. */
export type Place = { agent: string } & ({ conversationId: string } | { thread: string })

const PREFIX = 'chat-'

function newPlace(agent: string): Place {
  return { agent, thread: PREFIX + randomBytes(6).toString('hex') }
}

async function chooseAgent(client: Client, name: string | undefined): Promise<string> {
  const { items } = await client.agents.list()
  const agent = name ? items.find((one) => one.name === name) : (items.find((one) => one.default) ?? items[0])
  if (agent) return agent.name
  if (!name) throw new CommandError('refused', 'This token reaches no agent.')
  const names = items.map((one) => one.name)
  throw new CommandError('refused', `No agent is named ${quote(name)}. ${suggest(name, names)}`)
}

export async function findPlace(client: Client, flags: AddressFlags & { new?: boolean }): Promise<Place> {
  const { thread, conversation } = flags
  if (flags.new && (thread ?? conversation) !== undefined) {
    throw new CommandError('usage', '--new picks its own thread: leave out --thread and --conversation.')
  }
  if (conversation !== undefined) {
    const { agent, id } = await client.conversations.get({ id: conversation })
    return { agent, conversationId: id }
  }
  const agent = await chooseAgent(client, flags.agent)
  if (flags.new) return newPlace(agent)

  const mine = async (archived: boolean) =>
    (await client.conversations.list({ mine: true, agent, thread, archived, limit: 1000 })).items
  const found = thread
    ? ((await mine(false))[0] ?? (await mine(true))[0])
    : (await mine(false)).find((one) => one.thread?.startsWith(PREFIX))
  if (found) return { agent, conversationId: found.id }
  return thread ? { agent, thread } : newPlace(agent)
}
