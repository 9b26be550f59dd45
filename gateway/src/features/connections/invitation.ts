/** The words that ask a person to connect. They hold a new link, so they go to that person alone and are never stored. */
import { type Config, consoleUrlOf, findConnection, type Principal, quote } from '@turnkeep/contracts'
import { type ConnectionKey, readConnection } from '@turnkeep/db'
import { Effect } from 'effect'
import { type StoreError, transaction } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo, type NodeServices } from '../../core/node/node.ts'
import { createConnectLink, NO_KEY } from './changing.ts'
import { isStored, stateOf } from './credentials.ts'

const NO_ADDRESS =
  'Turnkeep does not know its own address, so it cannot make a link. An admin must set publicUrl in the config.'

const LINK_SECRET = /tkc_[\w-]{43}/g

/** For text that others may come to read, and that may repeat a link: a quoted message, or a platform's error. */
export const withoutConnectLinks = (text: string): string => text.replace(LINK_SECRET, '[redacted]')

export interface Invitation {
  /** What is needed and, without a `url`, why there is no link. */
  text: string
  url: string | null
}

function describeNeed(config: Config, name: string, row: Parameters<typeof stateOf>[0]): string {
  const source = findConnection(config, name)
  const state = isStored(source) ? stateOf(row, source) : 'missing'
  if (state === 'lapsed') return `Your connection to ${quote(name)} has lapsed.`
  if (state === 'connected') return `Your ${quote(name)} account must allow more than it does now.`
  return `Your ${quote(name)} account is not connected yet.`
}

export const invite: (
  key: ConnectionKey,
  principal: Principal,
) => Effect.Effect<Invitation, StoreError, NodeServices> = Effect.fnUntraced(function* (key, principal) {
  const [{ config }, { sealer }] = [yield* ActiveConfig, yield* NodeInfo]
  return yield* transaction(async (tx): Promise<Invitation> => {
    const need = describeNeed(config, key.source, await readConnection(tx.db, key))
    if (!sealer) return { text: `${need} An admin must act first. ${NO_KEY}`, url: null }
    if (!consoleUrlOf(config)) return { text: `${need} ${NO_ADDRESS}`, url: null }
    const { url } = await createConnectLink(tx, config, key, principal)
    return {
      text: `${need} This link connects it. It is for you alone, and works once within ten minutes:`,
      url,
    }
  })
})

/** As plain text. */
export const formatInvitation = ({ text, url }: Invitation): string => (url ? `${text} ${url}` : text)
