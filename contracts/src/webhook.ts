/** A webhook's templates: text with placeholders such as `{{ payload.issue.title }}`, and no logic. */
import { z } from 'zod'
import { quote, suggest } from './mistakes.ts'

/** What a filter or a template can read of a request. */
export type WebhookFacts = { payload: unknown; event: string | undefined; id: string }

export type TemplatePiece = string | { path: string }

const ROOTS: readonly string[] = ['payload', 'event', 'id'] satisfies (keyof WebhookFacts)[]
const MAX_PLACEHOLDERS = 50

function mistakeInPath(path: string): string | undefined {
  if (!/^[\p{L}\p{N}_$@:-]+(\.[\p{L}\p{N}_$@:-]+)*$/u.test(path))
    return `${quote(path)} is not a path. Write names with dots between them, like payload.commits.0.id.`
  const [root = '', ...rest] = path.split('.')
  if (!ROOTS.includes(root)) return `A path cannot start with ${quote(root)}. ${suggest(root, ROOTS)}`
  return root !== 'payload' && rest.length > 0 ? `"${root}" is text, so it has no fields.` : undefined
}

export function parseWebhookTemplate(template: string): TemplatePiece[] {
  return template
    .split(/\{\{([^{}]*)\}\}/)
    .map((piece, index) => (index % 2 === 0 ? piece : { path: piece.trim() }))
}

function mistakeInTemplate(template: string): string | undefined {
  const pieces = parseWebhookTemplate(template)
  if (pieces.length > MAX_PLACEHOLDERS * 2 + 1) return `A template may have ${MAX_PLACEHOLDERS} placeholders.`
  if (template.includes('{{{')) return 'A placeholder has two braces on each side, not three.'
  const mistakeIn = (piece: TemplatePiece): string | undefined => {
    if (typeof piece !== 'string') return mistakeInPath(piece.path)
    const open = piece.indexOf('{{')
    return open < 0 ? undefined : `The placeholder at ${quote(piece.slice(open))} is not closed with }}.`
  }
  return pieces.map(mistakeIn).find((mistake) => mistake !== undefined)
}

const checkedBy = (findMistake: (text: string) => string | undefined, text: z.ZodString): z.ZodString =>
  text.superRefine((value, context) => {
    const message = findMistake(value)
    if (message) context.addIssue({ code: 'custom', message })
  })

export const WebhookPath = checkedBy(mistakeInPath, z.string().max(200))

export const WebhookTemplate = checkedBy(
  mistakeInTemplate,
  z
    .string({
      error: ({ input }) =>
        typeof input === 'object' ? 'A template is text. In YAML, quote one that starts with {{' : undefined,
    })
    .trim()
    .min(1)
    .max(20_000),
)
