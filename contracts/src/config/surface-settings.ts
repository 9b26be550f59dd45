/** What the config can say about a surface of any type. */
import { z } from 'zod'
import { Count, Duration, Flag, listed, Name, Text } from './values.ts'

export const DeliverySettings = z.strictObject({
  timeout: Duration.prefault('30s').describe('For one call to the platform.'),
  backoff: Duration.prefault('1s').describe('The first pause after a failure. Each doubles the last.'),
  tries: Count.default(12).describe('Failures in a row that make a dead letter.'),
  expires: Duration.prefault('24h').describe('After this, what is not sent is a dead letter.'),
})
export type DeliverySettings = z.infer<typeof DeliverySettings>

export const PlaceKind = z.enum(['dm', 'channel', 'thread'])
export type PlaceKind = z.infer<typeof PlaceKind>

const Id = Text.pipe(z.string().trim().min(1).max(200))
const Ids = listed(Id).default([])

const DurationOrOff = z.preprocess(
  (value) => (/^(0+(ms|s)?|false|off)$/i.test(String(value)) ? false : value),
  z.union([z.literal(false), Duration]),
)

export const surfaceSettings = {
  agent: Name.optional().describe('Answers where no route says otherwise. By default the first agent.'),
  routes: z
    .array(
      z.strictObject({
        account: listed(Id).optional(),
        channel: listed(Id).optional(),
        kind: listed(PlaceKind).optional(),
        agent: Name,
      }),
    )
    .default([])
    .describe('The first that fits picks the agent.'),
  allow: z
    .strictObject({
      channels: Ids.describe('Each admits its members. `*` is all.'),
      users: Ids.describe('Who may send DMs. `*` is all.'),
      groups: Ids.describe('Whose members may send DMs.'),
      pairing: Flag.default(true).describe('Whether a stranger’s DM gets a code for an operator to confirm.'),
    })
    .prefault({}),
  operators: z
    .strictObject({ users: Ids, groups: Ids })
    .prefault({})
    .describe('Who has the operator’s role here, and so decides approvals by default.'),
  replyIn: z.enum(['thread', 'channel']).default('thread').describe('For a mention in a channel.'),
  burst: DurationOrOff.prefault('750ms').describe('Messages this close together become one turn.'),
  messagesPerMinute: Count.default(60).describe('For each sender, on each gateway.'),
  drafts: Flag.default(true).describe('Whether a reply grows in place while it is written.'),
  files: Flag.default(true).describe('Whether the files that tools return go out with the reply.'),
  catchUp: z
    .strictObject({
      within: Duration.prefault('24h').describe('Older messages are not answered.'),
      messages: Count.default(1000).describe('For each channel, thread and DM.'),
      places: Count.default(100).describe('The most recently active threads and DMs.'),
    })
    .prefault({}),
  approvals: z
    .strictObject({
      channel: Id.optional().describe('Gets every approval of the workspace.'),
      dm: Flag.default(false).describe('Whether each approver gets it as a DM.'),
      remindAfter: DurationOrOff.prefault('1h').describe('One reminder, in those places.'),
    })
    .prefault({}),
  alerts: Id.optional().describe('The channel that gets the workspace’s alerts.'),
  delivery: DeliverySettings.prefault({}),
}
