import { z } from 'zod'
import { postKinds } from '../surface.ts'
import { Id, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

export const DeliveryStatus = z.enum(['pending', 'delivered', 'dead'])
export type DeliveryStatus = z.infer<typeof DeliveryStatus>

/** A message on its way to a surface. A reply's text is in the transcript. */
export const Delivery = z.object({
  id: z.uuid(),
  workspace: z.string(),
  conversationId: z.uuid().nullable(),
  turnId: z.uuid().nullable().describe('Null for what no turn wrote, such as an alert.'),
  surface: z.string(),
  address: z.string().nullable(),
  kind: z.enum(postKinds),
  status: DeliveryStatus,
  parts: z.int().nullable().describe('Null until its surface has split it.'),
  receipts: z.array(z.string()).describe('The platform’s id for each part that is posted.'),
  failures: z.int().describe('Since the last part was posted.'),
  error: z.string().nullable(),
  createdAt: z.iso.datetime(),
  nextTryAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
})
export type Delivery = z.infer<typeof Delivery>

export const deliveryOperations = {
  'deliveries.list': {
    summary: 'List the outbox’s deliveries, newest first',
    method: 'GET',
    path: '/deliveries',
    roles: staff,
    input: z.strictObject({
      status: DeliveryStatus.optional(),
      surface: z.string().optional(),
      turnId: Id.optional(),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(Delivery),
  },
  'deliveries.get': {
    summary: 'Read a delivery',
    method: 'GET',
    path: '/deliveries/{id}',
    roles: staff,
    input: z.strictObject({ id: Id }),
    output: Delivery,
  },
  'deliveries.retry': {
    summary: 'Send the rest of a dead letter again',
    method: 'POST',
    path: '/deliveries/{id}/retry',
    roles: operators,
    input: z.strictObject({ id: Id }),
    output: Delivery,
  },
} as const satisfies Record<string, Operation>
