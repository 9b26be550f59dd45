/** An MCP server's entry, in the form that Claude Desktop, Cursor and similar clients use, plus Turnkeep's own keys. */
import { z } from 'zod'
import { SourceAuth } from './auth.ts'
import { flowSettings, toolSettings } from './tools.ts'
import { Count, Duration, Flag, Headers, HttpUrl, listed, Text } from './values.ts'

/** Keys of other clients, which Turnkeep ignores. None of them grants a tool here. */
const FOREIGN_KEYS = ['autoApprove', 'alwaysAllow', 'trust', 'description', 'name', 'icon', 'source']
const SYNONYMS = new Map([
  ['transport', 'type'],
  ['transportType', 'type'],
  ['serverUrl', 'url'],
  ['httpUrl', 'url'],
  ['excludeTools', 'disabledTools'],
])
/**
 * Clients differ on the unit of a bare `timeout`. Up to this number it is read as seconds, and above as milliseconds.
 */
const MAX_BARE_TIMEOUT_SECONDS = 3600

const ScalarText = z.preprocess((value) => (typeof value === 'boolean' ? String(value) : value), Text)

const Transport = z.preprocess(
  (value) =>
    typeof value === 'string' ? value.toLowerCase().replace(/^streamable[-_ ]?(http)?$/, 'http') : value,
  z.enum(['stdio', 'http', 'sse']),
)

const Timeout = z.preprocess(
  (value) => (typeof value === 'number' ? `${value}${value > MAX_BARE_TIMEOUT_SECONDS ? 'ms' : 's'}` : value),
  Duration,
)

const Server = z
  .strictObject({
    type: Transport.optional().describe('By default told from `command` or `url`.'),
    command: z.string().min(1, 'Name a program').optional(),
    args: listed(ScalarText).default([]),
    env: z.record(z.string(), ScalarText.default('')).default({}),
    envFile: z.string().optional(),
    cwd: z.string().optional(),
    url: HttpUrl.optional(),
    headers: Headers,
    auth: SourceAuth.optional(),
    disabled: Flag.optional(),
    disabledTools: listed(z.string()).default([]),
    timeout: Timeout.optional().describe('For one try of a call.'),
    maxTimeout: Duration.optional().describe('With it, progress restarts `timeout`, up to this long in all.'),
    connectTimeout: Duration.prefault('1m'),
    shared: Flag.default(false).describe('One session for all audiences, for a server that keeps no state.'),
    maxSessions: Count.optional().describe(
      'On each node. By default 16 processes, or 200 sessions over HTTP.',
    ),
    idleTimeout: Duration.prefault('30m').describe('A session that is not used for this long is ended.'),
    answerTimeout: Duration.prefault('10m').describe(
      'How long a call waits for the answer to the server’s question.',
    ),
    instructions: Flag.default(true).describe('Whether the model gets the server’s instructions.'),
    trustAnnotations: Flag.default(false).describe('Whether the server’s word decides a tool’s effect.'),
    logStderr: Flag.default(false),
    ...flowSettings,
    toolSettings: z.record(z.string(), z.strictObject(toolSettings)).default({}),
  })
  .transform(({ command, url, ...server }, context) => {
    const isLocal = server.type ? server.type === 'stdio' : url === undefined
    if (isLocal && command !== undefined && url === undefined) return { ...server, command }
    if (!isLocal && url !== undefined && command === undefined) return { ...server, url }
    context.addIssue(
      server.type
        ? `A server of type ${server.type} takes ${isLocal ? '"command" and no "url"' : '"url" and no "command"'}.`
        : 'Give either "command", to start a server, or "url", to reach one.',
    )
    return z.NEVER
  })
export type McpServerConfig = z.infer<typeof Server>

function normaliseKeys(server: unknown): unknown {
  if (typeof server !== 'object' || server === null || Array.isArray(server)) return server
  if ('disabled' in server && Flag.safeParse(server.disabled).data) return null
  const entries = Object.entries(server).filter(
    ([key, value]) => value !== null && !FOREIGN_KEYS.includes(key),
  )
  return Object.fromEntries(entries.map(([key, value]) => [SYNONYMS.get(key) ?? key, value]))
}

/** A disabled server is null, whatever else it says. */
export const McpServers = z
  .record(z.string().min(1), z.preprocess(normaliseKeys, Server.nullable()))
  .default({})
