/** Replaces `${NAME}` in values after they are parsed, so that a variable's value is never read as YAML. */
import { homedir } from 'node:os'
import { basename, dirname, resolve, sep } from 'node:path'
import { nearest, quote } from '@turnkeep/contracts'
import { Scalar, visit } from 'yaml'
import { type Fault, offsetOf, pathOf, type Source } from './source.ts'

export interface Substitution {
  name: string
  value: string
}

export interface Substituted {
  values: Substitution[]
  faults: Fault[]
  /** Rewrites a message about this node so that it shows `${NAME}` instead of the variable's value. */
  conceal(node: unknown, message: string): string
}

const REFERENCE = /\$\$\{|\$\{(?:(?:env:)?([A-Za-z_]\w*|\/)\})?/g
const QUOTATION = /(?<!Did you mean )"(?:[^"\\]|\\.)*"(?!\?)/g

function describeBadReference(name: string | undefined, known: string[]): string {
  if (name === undefined) return 'Write a variable as ${NAME}, or "$${" for a literal "${".'
  const match = nearest(name, known)
  return `${name} is not set in the environment or in .env.${match ? ` Did you mean ${match}?` : ''}`
}

/** The variables that the editor Cursor provides, for an `mcpServers` block that was pasted from there. */
function editorVariables(file: string): Map<string, string> {
  const folder = dirname(resolve(file))
  return new Map([
    ['userHome', homedir()],
    ['workspaceFolder', folder],
    ['workspaceFolderBasename', basename(folder)],
    ['pathSeparator', sep],
    ['/', sep],
  ])
}

/** Changes the source's document in place. */
export function substitute({ document, text, file }: Source, variables: Map<string, string>): Substituted {
  const used = new Map<string, string>()
  const changed = new Map<unknown, { written: string; value: string }>()
  const faults: Fault[] = []

  visit(document, {
    Scalar(role, node, ancestors) {
      const written = node.value
      if (role === 'key' || typeof written !== 'string') return
      const path = pathOf(ancestors, node)
      const isServer = path[0] === 'mcpServers'
      if (isServer && document.getIn([...path.slice(0, 2), 'disabled']) === true) return
      const bare = node.type === Scalar.PLAIN && /^\$\w+$/.test(written) && written.slice(1)
      if (bare && variables.has(bare) && !(isServer && path[2] === 'args')) {
        const message = `Write the variable as \${${bare}}, or put this in quotes to keep it as text.`
        faults.push({ offset: offsetOf(node), path, message })
      }
      let searchFrom = offsetOf(node)
      const value = written.replace(REFERENCE, (reference, name: string | undefined) => {
        const offset = Math.max(text.indexOf(reference, searchFrom), offsetOf(node))
        searchFrom = offset + reference.length
        if (reference === '$${') return '${'
        const place = isServer && name && editorVariables(file).get(name)
        if (place) return place
        const found = name && variables.get(name)
        // mcp-remote fills in its own arguments from the `env` that it is given.
        const isServersOwn =
          isServer && path[2] === 'args' && document.hasIn([...path.slice(0, 2), 'env', name])
        if (found === undefined && isServersOwn) return reference
        if (name && found !== undefined) used.set(name, found)
        else faults.push({ offset, path, message: describeBadReference(name, [...variables.keys()]) })
        return found ?? ''
      })
      if (value !== written) changed.set(node, { written, value })
      node.value = value
    },
  })

  return {
    values: Array.from(used, ([name, value]) => ({ name, value })),
    faults,
    conceal(node, message) {
      const change = changed.get(node)
      if (!change) return message
      const whole = JSON.stringify(change.value)
      const isPart = (quoted: string): boolean => whole.includes(quoted.slice(1, -1).replace(/…$/, ''))
      return message.replace(QUOTATION, (quoted) => (isPart(quoted) ? quote(change.written) : quoted))
    },
  }
}
