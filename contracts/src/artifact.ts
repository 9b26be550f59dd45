import { z } from 'zod'

/** A file that a conversation holds: an attachment, or a tool's result. */
export const ArtifactRef = z.object({ id: z.uuid(), name: z.string(), mediaType: z.string(), bytes: z.int() })
export type ArtifactRef = z.infer<typeof ArtifactRef>

export const Artifact = ArtifactRef.extend({
  conversationId: z.uuid(),
  origin: z.enum(['attachment', 'result']),
  createdAt: z.iso.datetime(),
})
export type Artifact = z.infer<typeof Artifact>

/** The most files that one message to the API may have. */
export const MAX_ATTACHMENTS = 20

export const Attachment = z.strictObject({
  name: z.string().min(1).max(255),
  mediaType: z
    .string()
    .max(255)
    .regex(/^[\w.+-]+\/[\w.+-]+( *;[\x20-\x7e]*)?$/, 'Write a media type, such as image/png')
    .default('application/octet-stream'),
  // zod's own check for base64 overflows the stack on a large file.
  data: z
    .string()
    .refine((text) => !/[^A-Za-z0-9+/]/.test(text.replace(/==?$/, '')), 'Give the file’s bytes in base64')
    .describe('The file’s bytes in base64.'),
})
export type Attachment = z.infer<typeof Attachment>
