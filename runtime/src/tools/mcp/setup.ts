import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js'
import { type McpServerConfig, type Principal, SetupError, textOfFile } from '@turnkeep/contracts'
import { parse } from 'dotenv'
import { Predicate } from 'effect'
import { currentProxySettings } from '../../network/proxies.ts'
import type { SourceContext } from '../source.ts'
import type { Namespace } from './names.ts'

const MIN_SECRET_CHARS = 6
/** As in `--api-key=abc`, `Authorization: Bearer abc` or `{"token": "abc"}`. */
const LABELLED_SECRET =
  /(?:key|token|secret|pass|credential|auth|cookie|signature)[\w-]*"? *[=:] *"?(?:Bearer |Basic )?([^\s"]+)/gi

/** Everything about one MCP server that stays the same while its tool source is open. */
export interface ServerSetup extends Environment {
  name: string
  config: McpServerConfig
  namespace: Namespace
  context: Pick<SourceContext, 'folder' | 'version' | 'log' | 'alert'>
}

/** Whose turn it is. `scope` is the conversation's audience, or the service whose own it is. */
export interface User {
  workspace: string
  scope: string
  principal: Principal
}

/** The server's process gets a few harmless variables of Turnkeep's, and those in the server's config. */
export interface Environment {
  env: Record<string, string>
  /** Secrets that `findSecrets` does not find: the values in `envFile`, and parts of arguments and of values. */
  secrets: string[]
}

function readEnvFile(server: string, path: string): Record<string, string> {
  try {
    return parse(textOfFile(path, readFileSync(path)))
  } catch (error) {
    if (error instanceof SetupError) throw new SetupError(`mcpServers.${server}.envFile: ${error.message}`)
    const cause = Predicate.hasProperty(error, 'code') ? error.code : error
    throw new SetupError(`mcpServers.${server}.envFile: ${path} cannot be read (${cause}).`)
  }
}

/** What makes Node, OpenSSL and Python trust a private authority, and Node use a proxy. */
const NETWORK_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'NODE_USE_ENV_PROXY',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'REQUESTS_CA_BUNDLE',
]

/** A server takes the same way out as Turnkeep. A variable in its config replaces Turnkeep's in both letter cases. */
function networkVariables(given: Record<string, string>): Record<string, string> {
  const replaced = Object.keys(given).map((name) => name.toUpperCase())
  const own = NETWORK_VARIABLES.map((name): [string, string] => [name, process.env[name] ?? ''])
  return Object.fromEntries(
    [...own, ...Object.entries(currentProxySettings()?.variables ?? {})].filter(
      ([name, value]) => value !== '' && !replaced.includes(name.toUpperCase()),
    ),
  )
}

export function readEnvironment(server: string, config: McpServerConfig, folder: string): Environment {
  const fromFile = config.envFile ? readEnvFile(server, resolve(folder, config.envFile)) : {}
  const given = { ...fromFile, ...config.env }
  const lines = Object.values(given).flatMap((value) => (value.includes('\n') ? value.split(/\r?\n/) : []))
  const labelled = [...config.args, ...Object.values(given)].flatMap((text) =>
    Array.from(text.matchAll(LABELLED_SECRET), ([, secret = '']) => secret),
  )
  return {
    env: { ...getDefaultEnvironment(), ...networkVariables(given), ...given },
    secrets: [...Object.values(fromFile), ...lines, ...labelled].filter(
      ({ length }) => length >= MIN_SECRET_CHARS,
    ),
  }
}

/** The setup of a session that has this token. A process gets it in the variable that `auth.env` names. */
export function withToken(setup: ServerSetup, token: string | undefined): ServerSetup {
  if (token === undefined) return setup
  const { auth } = setup.config
  const variable = auth?.type === 'token' && auth.env
  return {
    ...setup,
    env: { ...setup.env, ...(variable && { [variable]: token }) },
    secrets: [...setup.secrets, token],
  }
}
