import { z } from 'zod'
import { Principal, Role } from '../access.ts'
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
  createdAt: z.iso.datetime(),
  disabledAt: z.iso.datetime().nullable(),
  erasedAt: z.iso.datetime().nullable(),
})
export type Person = z.infer<typeof Person>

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
    summary: 'Refuse a person everywhere, and end what they hold',
    method: 'POST',
    path: '/people/{id}/disable',
    repeatable: true,
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: Person,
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
    output: Person,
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
