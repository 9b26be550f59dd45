import { z } from 'zod'
import { Evidence } from './memory.ts'

/** Facts that stay in a conversation's prompts word for word, by key. */
export const Pins = z.record(z.string(), z.string())
export type Pins = z.infer<typeof Pins>

export const PinKey = z
  .string()
  .min(1)
  .max(100)
  .refine(
    (key) => key !== '__proto__' && !/[\p{Cc}\p{Surrogate}]/u.test(key),
    'A key is one line of plain text',
  )

/** Context that is added to a turn's input, because the prompt does not contain it yet. */
export const TurnContext = z.object({
  time: z.string().optional(),
  /** Null takes a pin away. */
  pins: z.record(z.string(), z.string().nullable()).optional(),
  /** A summary of the open work on the board. Empty once all the work in an earlier summary is closed. */
  work: z.string().optional(),
  memories: z.array(z.object({ id: z.string(), text: z.string() })).optional(),
  passages: z.array(Evidence).optional(),
})
export type TurnContext = z.infer<typeof TurnContext>

/** Replaces, in prompts, everything that turns took in or did up to the event `through`. */
export const Checkpoint = z.object({
  through: z.int(),
  reason: z.enum(['full', 'overflow', 'refused', 'compact', 'new']),
  summary: z.string(),
  pins: Pins,
  /** The input of the turn that was running, word for word, if the checkpoint replaces that input too. */
  request: z.string().optional(),
  /**
   * The summary may hold memories and passages from the tool calls up to this event. It is 0 unless the summary goes
   * back to one that 0.1.0 wrote. That release left the field out, which means the same as `through`.
   */
  copiesThrough: z.int().optional(),
})
export type Checkpoint = z.infer<typeof Checkpoint>

/** What went into one model call. Its tokens are estimates. */
export const ContextReport = z.object({
  epoch: z.string().nullable().describe('Within one, each request extends the last.'),
  window: z.int(),
  withheld: z
    .int()
    .optional()
    .describe('How many memories and passages were kept out. 0.1.0 did not record it.'),
  shortened: z
    .literal(true)
    .optional()
    .describe('The oldest messages of a client’s own history were left out.'),
  parts: z.array(z.object({ part: z.string(), items: z.int(), tokens: z.int(), why: z.string() })),
})
export type ContextReport = z.infer<typeof ContextReport>

/** An estimate. It is close for code and non-Latin scripts, and counts a quarter too many tokens for English. */
export const BYTES_PER_TOKEN = 3
