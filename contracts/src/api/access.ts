import { z } from 'zod'
import { Principal, Role } from '../access.ts'
import { Timezone } from '../timezone.ts'
import {
  admins,
  everyone,
  Id,
  Identifier,
  inWorkspace,
  listOf,
  type Operation,
  paging,
  staff,
} from './operation.ts'

export const Token = z.object({
  id: z.uuid(),
  workspace: z.string(),
  name: z.string(),
  role: Role,
  principal: Principal,
  agents: z.array(z.string()).nullable().describe('Null means every agent of the workspace.'),
  mintedBy: Principal.nullable().describe(
    'Null for the token of a sign-in with OIDC, or if it is not known.',
  ),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().nullable(),
  revokedAt: z.iso.datetime().nullable(),
})
export type Token = z.infer<typeof Token>

export const Identity = z.object({ issuer: z.string(), user: z.string() })
export type Identity = z.infer<typeof Identity>

export const Person = z.object({
  id: z.uuid(),
  workspace: z.string(),
  identities: z.array(Identity),
  timezone: z.string().nullable().describe('The last one that came with a message of theirs, or was set.'),
  createdAt: z.iso.datetime(),
  disabledAt: z.iso.datetime().nullable(),
  erasedAt: z.iso.datetime().nullable(),
})
export type Person = z.infer<typeof Person>

/** The answer to disabling or erasing a person. It lists what an admin may want to follow up. */
export const DisabledPerson = Person.extend({
  revokedTokens: z
    .array(Token)
    .describe('The staff tokens that were revoked because this person minted them, directly or not.'),
  remainingTokens: z.array(Token).describe('The other tokens that they minted. These are still valid.'),
  namesakes: z
    .array(Person)
    .describe('People who have the same user id under another issuer, and are not disabled.'),
})
export type DisabledPerson = z.infer<typeof DisabledPerson>

export const AuditEntry = z.object({
  id: z.uuid(),
  workspace: z.string(),
  at: z.iso.datetime(),
  actor: Principal,
  what: z.string().describe('Such as `token.revoked`.'),
  target: z.string().describe('The id of what it was done to.'),
  detail: z.record(z.string(), z.json()),
})
export type AuditEntry = z.infer<typeof AuditEntry>

export const accessOperations = {
  'me.get': {
    summary: 'Say who the token is',
    method: 'GET',
    path: '/me',
    roles: everyone,
    input: z.strictObject({}),
    output: z.object({ name: z.string(), role: Role, workspace: z.string(), principal: Principal }),
  },
  'tokens.create': {
    summary: 'Mint a token; its secret is shown this once',
    method: 'POST',
    path: '/tokens',
    status: 201,
    roles: ['admin', 'app'],
    input: z.strictObject({
      name: Identifier.describe('It is also the issuer of the users that the token speaks for.'),
      role: Role,
      user: Identifier.optional().describe('The person that the token is. A `user` token needs one.'),
      issuer: Identifier.optional().describe('Whose user that is. Only an admin may name another’s.'),
      agents: z.array(z.string()).min(1).max(100).optional(),
      expires: z.union([z.string(), z.number()]).optional().describe('A duration, seconds, or an ISO time.'),
      ...inWorkspace,
    }),
    output: Token.extend({ token: z.string() }),
  },
  'tokens.issuers': {
    summary: 'Say which issuer a new token for this user would have by default',
    method: 'GET',
    path: '/token-issuers',
    roles: admins,
    input: z.strictObject({ name: Identifier, user: Identifier, ...inWorkspace }),
    output: z.object({
      default: z.string(),
      known: z.array(z.string()).describe('The issuers that already have a user with this id.'),
    }),
  },
  'tokens.list': {
    summary: 'List tokens, newest first; an app sees those of its users',
    method: 'GET',
    path: '/tokens',
    roles: ['admin', 'app'],
    input: z.strictObject({ ...inWorkspace, ...paging }),
    output: listOf(Token),
  },
  'tokens.revoke': {
    summary: 'Revoke a token and close its sockets',
    method: 'DELETE',
    path: '/tokens/{id}',
    repeatable: true,
    roles: ['admin', 'app'],
    input: z.strictObject({ id: Id }),
    output: Token,
  },
  'tickets.create': {
    summary: 'Get a single-use ticket that opens a WebSocket from a browser',
    method: 'POST',
    path: '/tickets',
    status: 201,
    repeatable: true,
    roles: everyone,
    input: z.strictObject({}),
    output: z.object({ ticket: z.string(), expiresAt: z.iso.datetime() }),
  },
  'signInLinks.create': {
    summary: 'Get a one-time link that signs a browser in to the console as this token',
    method: 'POST',
    path: '/sign-in-links',
    status: 201,
    roles: everyone,
    input: z.strictObject({}),
    output: z.object({
      path: z.string().describe('Below the server’s address.'),
      expiresAt: z.iso.datetime(),
    }),
  },
  'people.list': {
    summary: 'List people and their identities, newest first',
    method: 'GET',
    path: '/people',
    roles: staff,
    input: z.strictObject({ user: Identifier.optional(), ...inWorkspace, ...paging }),
    output: listOf(Person),
  },
  'people.update': {
    summary: 'Set a person’s time zone, or take it away',
    method: 'PATCH',
    path: '/people/{id}',
    repeatable: true,
    roles: admins,
    input: z.strictObject({ id: Id, timezone: Timezone.nullable() }),
    output: Person,
  },
  'people.link': {
    summary: 'Give a person another identity',
    method: 'POST',
    path: '/people/{id}/identities',
    roles: admins,
    input: z.strictObject({
      id: Id,
      issuer: Identifier,
      user: Identifier,
      move: z.boolean().default(false).describe('Takes it from the person who has it. Their history stays.'),
    }),
    output: Person,
  },
  'people.disable': {
    summary: 'Refuse a person everywhere, and end their tokens and work',
    method: 'POST',
    path: '/people/{id}/disable',
    repeatable: true,
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: DisabledPerson,
  },
  'people.enable': {
    summary: 'Let a disabled person in again',
    method: 'POST',
    path: '/people/{id}/enable',
    repeatable: true,
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: Person,
  },
  'people.erase': {
    summary: 'Disable a person, and blank what they wrote for good',
    method: 'POST',
    path: '/people/{id}/erase',
    repeatable: true,
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: DisabledPerson,
  },
  'audit.list': {
    summary: 'Read the audit log, newest first',
    method: 'GET',
    path: '/audit',
    roles: staff,
    input: z.strictObject({
      what: Identifier.optional().describe('Only entries whose `what` starts with this, such as `token.`.'),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(AuditEntry),
  },
} as const satisfies Record<string, Operation>
