import { z } from 'zod'
import { isLongInteger } from '../json.ts'
import { quote, suggest } from '../mistakes.ts'
import { Duration, Flag, listed, numeric, shorthand } from './values.ts'

const WHO = /^(admin|operator|app|user|requester|service:.+|(user|group):.+\/.+|person:[0-9a-f-]{36})$/
const WHO_FORMS = [
  'admin',
  'operator',
  'app',
  'user',
  'requester',
  'service:TOKEN_NAME',
  'user:ISSUER/ID',
  'group:ISSUER/ID',
  'person:ID',
]

/** Names principals: by role, as a token, as a person, or by group. */
export const Who = z.string().regex(WHO, {
  error: ({ input }) => `${quote(String(input))} names nobody. ${suggest(String(input), WHO_FORMS)}`,
})

const Scalar = z
  .union([z.string(), z.number(), z.boolean(), z.null()])
  .refine(
    (value) => typeof value !== 'number' || !isLongInteger(String(value)),
    'A number of this length is rounded as it is read. Put it in quotes',
  )
const Bound = numeric(z.number()).optional()

/** A condition on one value. Every given operator must match. A bare value is short for `eq`, and a list for `in`. */
export const Comparison = shorthand(
  (value) => (Array.isArray(value) ? { in: value } : { eq: value }),
  z
    .strictObject({
      eq: Scalar.optional(),
      ne: Scalar.optional(),
      gt: Bound,
      gte: Bound,
      lt: Bound,
      lte: Bound,
      in: z.array(Scalar).optional(),
      notIn: z.array(Scalar).optional(),
      glob: z.string().optional(),
      exists: Flag.optional(),
    })
    .refine((comparison) => Object.keys(comparison).length > 0, 'Give a comparison, such as { gt: 100 }'),
)
export type Comparison = z.infer<typeof Comparison>

const When = z.strictObject({
  input: z.record(z.string(), Comparison).default({}).describe('By argument; a dot leads into an object.'),
  sender: listed(Who.refine((who) => who !== 'requester', 'Every sender is the requester')).optional(),
  surface: listed(z.string()).optional(),
  outside: Flag.optional().describe('Whether the model had read outside text when it made the call.'),
  private: Flag.optional().describe('Whether it had read private data.'),
})

const rule = {
  tool: z.string().regex(/^[\w*?-]+$/, 'Write one tool’s name, with * or ? as wildcards'),
  when: When.optional(),
}

const Rule = shorthand((tool) => ({ tool }), z.strictObject(rule))
export type Rule = z.infer<typeof Rule>

export const AskRule = shorthand(
  (tool) => ({ tool }),
  z.strictObject({
    ...rule,
    approvers: listed(Who).default(['admin', 'operator']),
    expires: Duration.prefault('24h'),
    selfApproval: Flag.default(true).describe('Whether an approver may decide their own request.'),
    always: z
      .union([Flag, z.array(z.string())])
      .default(true)
      .describe(
        'Whether "always" is offered: for the same arguments, or for the same values of those listed.',
      ),
  }),
)
export type AskRule = z.infer<typeof AskRule>

export const Policy = z.strictObject({
  allow: listed(Rule).default([]),
  ask: listed(AskRule).default([]),
  deny: listed(Rule).default([]),
})
export type Policy = z.infer<typeof Policy>
