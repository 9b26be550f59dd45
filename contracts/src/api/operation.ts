import { z } from 'zod'
import type { Role } from '../access.ts'

/** One row of the API's table. Routes, WebSocket methods, OpenAPI and the client all come from it. */
export interface Operation {
  summary: string
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  /** Below `/api/v1`. A `{name}` is a key of the input; its other keys are the query of a GET, else the body. */
  path: string
  /** 200 when left out. */
  status?: 201 | 202
  /** Marks an idempotent write, which a client may safely send again. */
  repeatable?: true
  roles: readonly Role[]
  input: z.ZodObject
  output: z.ZodType
}

export const API_PREFIX = '/api/v1'

/** Every role but `executor`, whose token works only for the executor operations. */
export const everyone: readonly Role[] = ['admin', 'operator', 'viewer', 'app', 'user']
export const senders: readonly Role[] = ['admin', 'operator', 'app', 'user']
export const staff: readonly Role[] = ['admin', 'operator', 'viewer']
export const operators: readonly Role[] = ['admin', 'operator']
export const admins: readonly Role[] = ['admin']

/** The format is not checked, so a malformed id gets the same "not found" as any unknown id. */
export const Id = z.string().min(1).max(200)

/** A name that callers choose and Turnkeep compares, so it must be stored exactly as given. */
export const Identifier = z
  .string()
  .min(1)
  .max(256)
  .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'This may not hold U+0000 or half a surrogate pair')

/** The highest number that a sequence column holds. */
export const Seq = z.int().min(0).max(2_147_483_647)

export const inWorkspace = {
  workspace: z.string().optional().describe('For the server’s own token, which spans workspaces.'),
}

export const paging = {
  cursor: z.string().optional().describe('The `next` of the page before.'),
  limit: z.int().min(1).max(1000).default(100),
}

export interface List<T> {
  items: T[]
  next: string | null
}

export function listOf<T>(item: z.ZodType<T>): z.ZodType<List<T>> {
  return z.object({ items: z.array(item), next: z.string().nullable() })
}

/** The keys of an operation's input that are parameters of its path. */
export function pathKeys(operation: Operation): string[] {
  return operation.path.match(/(?<=\{)\w+(?=\})/g) ?? []
}

export function mapList<A, B>(view: (item: A) => B): (list: List<A>) => List<B> {
  return ({ items, next }) => ({ items: items.map((item) => view(item)), next })
}
