import {
  type AgentConfig,
  authorisedSources,
  type Config,
  type Connection,
  type ConnectionHolder,
  findConnection,
  mapList,
  type Principal,
  quote,
  suggest,
} from '@turnkeep/contracts'
import {
  type ConnectionKey,
  type ConnectionRow,
  connectionsOfHolders,
  ensurePerson,
  listConnections,
  openConnectionRequests,
  SHARED_HOLDER,
  type Sql,
} from '@turnkeep/db'
import { mayGrant, namespaceOf } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, workspaceOf } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { connect, createConnectLink, decline, disconnect, requireSealer } from './changing.ts'
import { isStored, keyFor, personIdOf, type StoredSource, sealCredential, stateOf } from './credentials.ts'
import { endWaitsNow } from './waiting.ts'

interface Whose {
  user?: string | undefined
  workspace?: string | undefined
}

/** The connections of the sources that one of these agents may use. */
function sourcesOf(config: Config, agents: readonly AgentConfig[]): StoredSource[] {
  const used = authorisedSources(config).filter(({ section, key }) => {
    const prefix = section === 'tools' ? key : namespaceOf(key, Object.keys(config[section])).prefix
    return agents.some(({ tools }) => mayGrant(tools, prefix))
  })
  const names = new Set(used.map(({ connection }) => connection))
  return [...names].map((name) => findConnection(config, name)).filter(isStored)
}

const resolveWhose = Effect.fnUntraced(function* (caller: Caller, { user, workspace }: Whose) {
  const { config } = yield* ActiveConfig
  const workspaceId = workspace ?? caller.workspace
  const sources = sourcesOf(config, agentsOf(caller, config, workspaceId))
  if (user === undefined) return { workspaceId, sources, principal: caller.principal }
  if (caller.principal.kind === 'person' || caller.principal.role === 'viewer')
    return yield* refuse(
      'forbidden',
      'user: Only a service that sends messages speaks for users. Leave it out.',
    )
  const identity = { issuer: caller.name, user }
  const personId = yield* query((db) => ensurePerson(db, workspaceId, identity))
  const principal: Principal = { kind: 'person', personId, ...identity, role: 'user' }
  return { workspaceId, sources, principal }
})

/** The one connection that a request changes, if the caller may change it. */
const resolveConnection = Effect.fnUntraced(function* (caller: Caller, input: Whose & { source: string }) {
  const { workspaceId, sources, principal } = yield* resolveWhose(caller, input)
  const source = sources.find(({ connection }) => connection === input.source)
  if (!source) {
    const names = sources.map(({ connection }) => connection)
    return yield* refuse(
      'not_found',
      `No agent of this token has a source ${quote(input.source)} to connect. ${suggest(input.source, names)}`,
    )
  }
  if (source.auth.identity === 'shared' && principal.role !== 'admin')
    return yield* refuse(
      'forbidden',
      `${quote(input.source)} is shared by the workspace, so only an admin connects or removes it.`,
    )
  const key = keyFor(workspaceId, source, principal)
  if (!key)
    return yield* refuse(
      'forbidden',
      `Each person connects ${quote(input.source)} for themselves. Use a person’s token, or give "user".`,
    )
  return { key, source, principal }
})

async function describeConnections(
  db: Sql,
  workspaceId: string,
  sources: StoredSource[],
  principal: Principal,
): Promise<Connection[]> {
  const keys = sources.map((source) => keyFor(workspaceId, source, principal))
  const holders = [SHARED_HOLDER, ...keys.flatMap((key) => key?.holder ?? [])]
  const [rows, requests] = await Promise.all([
    connectionsOfHolders(db, workspaceId, holders),
    openConnectionRequests(db, workspaceId, holders),
  ])
  return sources.map((source, index) => {
    const { connection, auth } = source
    const isOwn = (each: ConnectionKey): boolean =>
      each.source === connection && each.holder === keys[index]?.holder
    const state = stateOf(rows.find(isOwn), source)
    const row = state === 'missing' ? undefined : rows.find(isOwn)
    const waiting = auth.identity === 'person' || principal.role === 'admin' ? requests.filter(isOwn) : []
    return {
      source: connection,
      type: auth.type,
      identity: auth.identity,
      help: (auth.type === 'token' && auth.help) || null,
      state,
      scopes: row?.scopes ?? [],
      connectedAt: row?.connectedAt.toISOString() ?? null,
      waiting: waiting.flatMap(({ conversationId, turnId, expiresAt }) =>
        expiresAt ? { conversationId, turnId, expiresAt: expiresAt.toISOString() } : [],
      ),
    }
  })
}

async function describeOne(
  db: Sql,
  { key, source, principal }: Effect.Success<ReturnType<typeof resolveConnection>>,
): Promise<Connection> {
  const [connection] = await describeConnections(db, key.workspaceId, [source], principal)
  if (!connection) throw new Error('A source has no description')
  return connection
}

function toHolder(config: Config, row: ConnectionRow): ConnectionHolder {
  const { id, workspaceId: workspace, source, connectedBy, scopes, connectedAt } = row
  const configured = findConnection(config, source)
  const state = isStored(configured) ? stateOf(row, configured) : 'missing'
  return {
    id,
    workspace,
    source,
    personId: personIdOf(row),
    connectedBy,
    state,
    scopes,
    connectedAt: connectedAt.toISOString(),
  }
}

export const connectionHandlers: Handlers<
  | 'connections.list'
  | 'connections.store'
  | 'connections.link'
  | 'connections.decline'
  | 'connections.remove'
  | 'connectionHolders.list'
  | 'connectionHolders.remove'
> = {
  'connections.list': Effect.fnUntraced(function* (caller, input) {
    const { workspaceId, sources, principal } = yield* resolveWhose(caller, input)
    return {
      items: yield* query((db) => describeConnections(db, workspaceId, sources, principal)),
      next: null,
    }
  }),

  'connections.store': Effect.fnUntraced(function* (caller, input) {
    const target = yield* resolveConnection(caller, input)
    const { key, source, principal } = target
    if (source.auth.type !== 'token')
      return yield* refuse(
        'invalid_request',
        `${quote(input.source)} is connected by signing in. Ask for a link.`,
      )
    const credential = sealCredential(
      yield* requireSealer,
      key,
      { accessToken: input.secret.replace(/^Bearer +/i, '') },
      [],
    )
    const waits = yield* transaction((tx) => connect(tx, key, source, principal, credential))
    yield* endWaitsNow(key.workspaceId, waits)
    return yield* query((db) => describeOne(db, target))
  }),

  'connections.link': Effect.fnUntraced(function* (caller, input) {
    const [{ key, principal }, { config }] = [yield* resolveConnection(caller, input), yield* ActiveConfig]
    yield* requireSealer
    return yield* transaction((tx) => createConnectLink(tx, config, key, principal))
  }),

  'connections.decline': Effect.fnUntraced(function* (caller, input) {
    const { key, principal } = yield* resolveConnection(caller, input)
    const waits = yield* transaction((tx) =>
      decline(tx, key, principal, `The request to connect ${quote(key.source)} was declined.`),
    )
    yield* endWaitsNow(key.workspaceId, waits)
    return { source: key.source }
  }),

  'connections.remove': Effect.fnUntraced(function* (caller, input) {
    const target = yield* resolveConnection(caller, input)
    return yield* transaction((tx) =>
      disconnect(tx, target.key, target.principal).then(() => describeOne(tx.db, target)),
    )
  }),

  'connectionHolders.list': Effect.fnUntraced(function* (caller, { source, workspace, ...paging }) {
    const { config } = yield* ActiveConfig
    const rows = yield* query((db) => listConnections(db, workspaceOf(caller, workspace), { source }, paging))
    return mapList((row: ConnectionRow) => toHolder(config, row))(rows)
  }),

  'connectionHolders.remove': (caller, { id }) =>
    transaction(async (tx) => {
      const [row] = (await listConnections(tx.db, workspaceOf(caller), { id }, { limit: 1 })).items
      if (!row) throw notFound('connection', id)
      await disconnect(tx, row, caller.principal)
      return { id }
    }),
}
