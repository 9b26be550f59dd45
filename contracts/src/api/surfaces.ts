import { z } from 'zod'
import { Principal } from '../access.ts'
import { Id, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

export const SurfaceHealth = z.object({
  name: z.string(),
  type: z.string(),
  workspace: z.string(),
  status: z
    .enum(['starting', 'ok', 'degraded', 'down', 'unknown'])
    .describe('`unknown` for a surface that only sends.'),
  detail: z.string().nullable().describe('What is wrong, and how to mend it.'),
  nodeId: z.uuid().nullable().describe('The gateway that listens.'),
  pending: z.int().describe('Deliveries that wait.'),
  dead: z.int().describe('Dead letters.'),
})
export type SurfaceHealth = z.infer<typeof SurfaceHealth>

export const PairingStatus = z.enum(['pending', 'confirmed', 'refused'])
export type PairingStatus = z.infer<typeof PairingStatus>

/** An unknown user's request to send DMs to an agent. A confirmed pairing is the record that admits the user. */
export const Pairing = z.object({
  id: z.uuid(),
  workspace: z.string(),
  surface: z.string(),
  user: z.string(),
  name: z.string().nullable().describe('As they call themselves, so it proves nothing.'),
  code: z.string().describe('What they were shown. Ask them for it.'),
  status: PairingStatus,
  decidedBy: Principal.nullable(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().describe('For as long as it is pending.'),
})
export type Pairing = z.infer<typeof Pairing>

const onePairing = z.strictObject({ id: Id.describe('Its id or its code.') })

export const surfaceOperations = {
  'surfaces.list': {
    summary: 'List the config’s surfaces with their health',
    method: 'GET',
    path: '/surfaces',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: listOf(SurfaceHealth),
  },
  'pairings.list': {
    summary: 'List pairings, newest first',
    method: 'GET',
    path: '/pairings',
    roles: operators,
    input: z.strictObject({ status: PairingStatus.optional(), ...inWorkspace, ...paging }),
    output: listOf(Pairing),
  },
  'pairings.confirm': {
    summary: 'Let a stranger send DMs',
    method: 'POST',
    path: '/pairings/{id}/confirm',
    roles: operators,
    input: onePairing,
    output: Pairing,
  },
  'pairings.refuse': {
    summary: 'Refuse a pairing, or take a confirmed one back',
    method: 'POST',
    path: '/pairings/{id}/refuse',
    roles: operators,
    input: onePairing,
    output: Pairing,
  },
} as const satisfies Record<string, Operation>
