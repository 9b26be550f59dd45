/** Every name that users can depend on, one a line. */
import { readFileSync } from 'node:fs'
import { closeCodes, type Operation, operations, problemStatus, TranscriptEvent } from '@turnkeep/contracts'
import { z } from 'zod'
import { commands } from './commands.ts'
import { configKeys } from './config-keys.ts'
import { type Field, fieldsOf } from './fields.ts'

export const PINNED_FILE = new URL('../../tests/project/public-names.txt', import.meta.url)

const ENTRIES = { turnkeep: 'cli/src/index.ts', 'turnkeep/client': 'surfaces/client/src/index.ts' }

/** From the source, as types leave no trace at run time. */
function exportsOf(file: string): string[] {
  const source = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8')
  const found = source.matchAll(/^export (?:(?:type )?\{([^}]*)\}|async function (\w+)|(.*))/gm)
  return [...found].flatMap(([, list, name, other]) => {
    if (other !== undefined) throw new Error(`${file}: name each export in a list, not as "export ${other}"`)
    return name ?? list?.match(/\w+(?=\s*(,|$))/g) ?? []
  })
}

const withChoices = ({ path, choices }: Field): string[] => [
  path,
  ...choices.map((choice) => `${path}=${choice}`),
]

function operationNames([name, { method, path, input, output }]: [string, Operation]): string[] {
  const takes = fieldsOf(z.toJSONSchema(input, { io: 'input' })).flatMap(withChoices)
  // Deeper ones are those of a principal or an event, which would stand here many times over.
  const gives = fieldsOf(z.toJSONSchema(output))
    .map((field) => field.path)
    .filter((field) => /^(items\[\]\.)?\w+$/.test(field))
  return [
    `${method} ${path}`,
    ...takes.map((field) => `takes ${field}`),
    ...gives.map((field) => `gives ${field}`),
  ].map((line) => `operation ${name} ${line}`)
}

function commandNames(): string[] {
  return commands().flatMap(([words, { options }]) => [
    `command ${words}`,
    ...options.flatMap(({ long, envVar, argChoices = [] }) =>
      [long, ...(envVar ? [envVar] : []), ...argChoices.map((choice) => `${long}=${choice}`)].map(
        (flag) => `command ${words} ${flag}`,
      ),
    ),
  ])
}

export function publicNames(): string[] {
  const names = [
    ...Object.entries(ENTRIES).flatMap(([entry, file]) =>
      exportsOf(file).map((name) => `export ${entry} ${name}`),
    ),
    ...Object.entries<Operation>(operations).flatMap(operationNames),
    ...fieldsOf(z.toJSONSchema(TranscriptEvent))
      .map(({ variant, path }) => `event ${variant} ${path}`)
      .filter((line) => / data(\.\w+)?$/.test(line)),
    ...Object.entries(problemStatus).map(([code, status]) => `error ${code} ${status}`),
    ...Object.values(closeCodes).map((code) => `close ${code}`),
    ...commandNames(),
    ...configKeys()
      .flatMap(withChoices)
      .map((key) => `config ${key}`),
  ]
  return [...new Set(names)].sort()
}

export function pinnedNames(): string[] {
  return readFileSync(PINNED_FILE, 'utf8').split('\n').filter(Boolean)
}
