import { z } from 'zod'
import { Principal } from '../access.ts'
import {
  admins,
  everyone,
  Id,
  Identifier,
  inWorkspace,
  listOf,
  type Operation,
  paging,
  senders,
} from './operation.ts'

/** Below the console's address. A link to connect is this path and a secret. */
export const CONNECT_PATH = '/connect'

const state = z
  .enum(['connected', 'lapsed', 'missing'])
  .describe('`lapsed` means that the service no longer takes the credential.')

/** A source of tools that needs a credential, as one caller has it. */
export const Connection = z.object({
  source: z.string(),
  type: z.enum(['token', 'oauth']),
  identity: z.enum(['person', 'shared']),
  help: z.string().nullable().describe('Where to get a token.'),
  state,
  scopes: z.array(z.string()),
  connectedAt: z.iso.datetime().nullable(),
  waiting: z
    .array(z.object({ conversationId: z.uuid(), turnId: z.uuid(), expiresAt: z.iso.datetime() }))
    .describe('The turns that wait for it. Of a shared connection, only admins see them.'),
})
export type Connection = z.infer<typeof Connection>

export const ConnectionHolder = z.object({
  id: z.uuid(),
  workspace: z.string(),
  source: z.string(),
  personId: z.uuid().nullable().describe('Null for a shared connection.'),
  connectedBy: Principal,
  state,
  scopes: z.array(z.string()),
  connectedAt: z.iso.datetime(),
})
export type ConnectionHolder = z.infer<typeof ConnectionHolder>

const whose = {
  user: Identifier.optional().describe('For a service’s token: the user whose connection is meant.'),
  ...inWorkspace,
}
const oneConnection = z.strictObject({ source: Id, ...whose })

export const connectionOperations = {
  'connections.list': {
    summary: 'List the sources that need a credential, each with the caller’s state',
    method: 'GET',
    path: '/connections',
    roles: everyone,
    input: z.strictObject(whose),
    output: listOf(Connection),
  },
  'connections.store': {
    summary: 'Store the caller’s own token for a source, or as an admin the shared one',
    method: 'PUT',
    path: '/connections/{source}',
    repeatable: true,
    roles: senders,
    input: oneConnection.extend({
      secret: z
        .string()
        .trim()
        .min(6, 'This is too short to be a token')
        .max(8192)
        .regex(/^[ -~]*$/, 'A token is one line of plain ASCII'),
    }),
    output: Connection,
  },
  'connections.link': {
    summary: 'Make a link with which to connect a source in a browser, once and within ten minutes',
    method: 'POST',
    path: '/connections/{source}/link',
    status: 201,
    repeatable: true,
    roles: senders,
    input: oneConnection,
    output: z.object({
      path: z
        .string()
        .describe('Whoever has it can connect an account to this identity, so show it to nobody else.'),
      url: z.string().nullable().describe('Null if the config has neither consoleUrl nor publicUrl.'),
      expiresAt: z.iso.datetime(),
    }),
  },
  'connections.decline': {
    summary: 'Let the turns that wait for a connection go on without it',
    method: 'POST',
    path: '/connections/{source}/decline',
    repeatable: true,
    roles: senders,
    input: oneConnection,
    output: z.object({ source: z.string() }),
  },
  'connections.remove': {
    summary: 'Remove the caller’s own connection, or as an admin the shared one',
    method: 'DELETE',
    path: '/connections/{source}',
    roles: senders,
    input: oneConnection,
    output: Connection,
  },
  'connectionHolders.list': {
    summary: 'List who is connected to what, newest first',
    method: 'GET',
    path: '/connection-holders',
    roles: admins,
    input: z.strictObject({ source: Id.optional(), ...inWorkspace, ...paging }),
    output: listOf(ConnectionHolder),
  },
  'connectionHolders.remove': {
    summary: 'Remove anyone’s connection',
    method: 'DELETE',
    path: '/connection-holders/{id}',
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: z.object({ id: z.uuid() }),
  },
} as const satisfies Record<string, Operation>
