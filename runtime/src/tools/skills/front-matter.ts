/** Parses the front matter of a SKILL.md. Only the name and the description are read, so it cannot grant a tool. */
import { SetupError } from '@turnkeep/contracts'
import { parseDocument } from 'yaml'
import { z } from 'zod'

export interface FrontMatter {
  name: string | undefined
  description: string
}

const FRONT_MATTER = /^(\s*---[ \t]*\n)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/
/** A YAML value without quotes or brackets, with its indented continuation lines. */
const PLAIN_VALUE = /^([\w-]+):[ \t]+([^\s"'|>[{#].*(?:\n+[ \t]+\S.*)*)/gm

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim()

const Fields = z.object(
  {
    name: z
      .string('The name must be text.')
      .trim()
      .regex(/^[^\p{C}]{0,64}$/u, 'The name must be one line of up to 64 characters.')
      .optional(),
    description: z
      .string('It needs a line "description:" with text that says when to use the skill.')
      .transform(oneLine)
      .pipe(z.string().min(1, 'The description is empty: say when to use the skill.')),
  },
  'The front matter needs the lines "name:" and "description:".',
)

/**
 * Mends what pasting leaves: no-break spaces from a web page, and capitalised keys from a phone or a word processor.
 */
function tidy(head: string): string {
  return head
    .replaceAll('\u00a0', ' ')
    .replace(/^(name|description)[ \t]*:[ \t]?/gim, (_, key: string) => `${key.toLowerCase()}: `)
}

/** People write descriptions as prose, in which YAML would refuse ": " and cut the line at " #". */
function quoteProse(yaml: string): string {
  return yaml.replace(PLAIN_VALUE, (whole, key: string, value: string) =>
    key === 'description' || /:(\s|$)/.test(value.replace(/\s#.*/, ''))
      ? `${key}: ${JSON.stringify(oneLine(value))}${value.replace(/[^\n]/g, '')}`
      : whole,
  )
}

export function parseFrontMatter(file: string, text: string): FrontMatter {
  const [, opening, head] = FRONT_MATTER.exec(text) ?? []
  if (opening === undefined || head === undefined) {
    throw new SetupError(`${file}: It must start with a name and a description between two lines of "---".`)
  }
  const yaml = quoteProse(tidy(head))
  const document = parseDocument(yaml, { schema: 'failsafe', prettyErrors: false })
  const [error] = document.errors
  if (error) {
    const line = (opening + yaml.slice(0, error.pos[0])).split('\n').length
    throw new SetupError(`${file}:${line}: The front matter is not YAML (${error.message}).`)
  }
  const fields = Fields.safeParse({ name: document.get('name'), description: document.get('description') })
  if (!fields.success) throw new SetupError(`${file}: ${fields.error.issues[0]?.message}`)
  return { name: fields.data.name || undefined, description: fields.data.description }
}
