import { z } from 'zod'
import { parseDuration } from '../duration.ts'
import { quote } from '../mistakes.ts'

const DAY_MS = 86_400_000
/**
 * Webhooks and surfaces recognise a duplicate for this long, so the rows that a duplicate refers to must last as long.
 */
const MIN_RETENTION_DAYS = 30

/** Parses to milliseconds, and `off` to undefined. */
const Age = z
  .union([z.string(), z.number(), z.literal(false)])
  .optional()
  .transform((value, context) => {
    if (!value || /^(off|never|forever)$/i.test(String(value))) return undefined
    const ms = parseDuration(value) ?? 0
    if (ms >= MIN_RETENTION_DAYS * DAY_MS && ms <= 36_600 * DAY_MS) return ms
    context.addIssue(
      `${quote(String(value))} is not a duration from ${MIN_RETENTION_DAYS} days to 100 years. Write one like 90d or 2y, or "off".`,
    )
    return z.NEVER
  })

export const RetentionConfig = z.strictObject({
  conversations: Age.describe('A conversation is deleted once it has been idle this long.'),
  work: Age.describe('A work item is deleted once it has been closed this long.'),
  audit: Age.describe('Audit entries and closed alerts are deleted at this age.'),
})
export type RetentionConfig = z.infer<typeof RetentionConfig>
