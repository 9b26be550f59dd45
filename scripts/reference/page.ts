/** The text of docs/reference.md. */
import { everyone, type Operation, operations } from '@turnkeep/contracts'
import type { Command } from 'commander'
import { argumentsOf, commands } from './commands.ts'
import { configKeys, written } from './config-keys.ts'
import type { Field } from './fields.ts'

/** The page that explains a key: that of the first pattern that it fits. */
const PAGES: [RegExp, string][] = [
  [/^agents\.\*\.tools/, 'guides/policy'],
  [/\.(budget|personBudget)\b/, 'guides/budgets'],
  [/^agents\.\*\.delegation/, 'guides/children'],
  [/^(agents\.\*\.memory|embeddings)/, 'concepts/memory'],
  [/^workspaces/, 'guides/board'],
  [/^providers\.\*\.(tenantId|client|loginUrl|useIdentity|models\.\*\.baseModel)/, 'guides/azure'],
  [/^providers\.\*\.(project|location|credentials)/, 'guides/vertex'],
  [/^providers\.\*\.(region|accessKeyId|secretAccessKey|sessionToken|profile)/, 'guides/bedrock'],
  [/^providers/, 'guides/providers'],
  [/^(tools|mcpServers|openapi)\.\*\.auth\./, 'guides/connections'],
  [/^tools/, 'guides/tools'],
  [/^builtin/, 'reference/builtin-tools'],
  [/^mcpServers/, 'guides/mcp'],
  [/^openapi/, 'guides/openapi'],
  [/^workflows/, 'guides/workflows'],
  [/^surfaces/, 'concepts/surfaces'],
  [/^webhooks/, 'guides/webhooks'],
  [/^outgoingWebhooks/, 'guides/outgoing-webhooks'],
  [/^(schedules|heartbeats)/, 'guides/schedules'],
  [/^signIn/, 'guides/access'],
  [/^retention/, 'guides/retention'],
  [/^(metrics|tracing)/, 'guides/operating'],
]

/** Comparisons, and the conditions of rules, are the same wherever they stand. */
const REPEATED = /\.(when\.input|filter)\.\*\.|\.(ask|deny)\[\]\.when\./

const code = (text: string): string => `\`${text}\``
const distinct = (texts: string[]): string[] => [...new Set(texts)]

function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n')
}

function defaultOf(field: Field): string {
  if (field.default !== undefined) return code(written(field.default))
  return field.isRequired ? 'required' : ''
}

/** Where its section has several types, and not all take the key alike. */
function notesOn(key: Field[], all: Field[]): string[] {
  const [section] = /^.*\.auth(?=\.)|^\w+\.\*/.exec(key[0]?.path ?? '') ?? []
  const types = all.filter(({ path }) => path === `${section}.type`).map(({ variant }) => variant)
  const taking = key.map(({ variant }) => variant)
  const lacking = types.filter((type) => !taking.includes(type))
  if (lacking.length === 0) return []
  return [lacking.length < taking.length ? `Not for ${lacking.join(', ')}.` : `For ${taking.join(', ')}.`]
}

function configTable(): string {
  const all = configKeys().filter(({ path }) => !REPEATED.test(path))
  const paths = distinct(all.map(({ path }) => path))
  const leaves = paths.filter((path) => !paths.some((other) => other.startsWith(`${path}.`)))
  const rows = leaves.map((path) => {
    const key = all.filter((field) => field.path === path)
    const page = PAGES.find(([pattern]) => pattern.test(path))?.[1] ?? 'reference/config'
    const choices = distinct(key.flatMap((field) => field.choices))
    const [fallback = '', ...others] = distinct(key.map(defaultOf))
    const notes = [...(choices.length > 0 ? [choices.join(', ')] : []), ...notesOn(key, all)]
    return [`[${code(path)}](${page}.md)`, others.length > 0 ? 'by type' : fallback, notes.join('. ')]
  })
  return table(['Key', 'Default', 'Choices and types'], rows)
}

function flagsOf({ options }: Command): string {
  return options
    .filter(({ helpGroupHeading }) => helpGroupHeading === undefined)
    .map(({ flags, defaultValue }) => code(defaultValue === undefined ? flags : `${flags}=${defaultValue}`))
    .join(' ')
}

function commandList(): string {
  const items = commands().map(([words, command]) =>
    `- **${code([words, ...argumentsOf(command)].join(' '))}**: ${command.description()}. ${flagsOf(command)}`.trim(),
  )
  return items.join('\n')
}

function operationTable(): string {
  const rows = Object.entries<Operation>(operations).map(([name, operation]) => [
    code(name) + (operation.repeatable ? ' †' : ''),
    code(`${operation.method} ${operation.path}`),
    operation.roles.length === everyone.length ? 'all' : operation.roles.join(', '),
    operation.summary,
  ])
  return table(['Name', 'Route', 'Roles', 'Does'], rows)
}

export function referencePage(): string {
  return `# Reference

\`npm run docs\` makes this page from the code. Later versions keep every name on it working.

## Config

Each key links to the page that explains it. Comparisons and a rule's \`when\` are spelt out [there](guides/policy.md). A \`*\` is a name of your choice, and \`[]\` an item of a list. A key that
is required is so only if its section is there.

${configTable()}

## Commands

A flag's default follows its \`=\`. Those commands that call a server also take [\`--url\` and \`--data-dir\`](reference/cli.md#finding-the-server).

${commandList()}

## Operations

The [API](reference/api.md)'s paths are below \`/api/v1\`. "all" is every role but \`executor\`. † marks a write that is safe to repeat.

${operationTable()}
`
}
