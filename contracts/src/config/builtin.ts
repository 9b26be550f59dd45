import { z } from 'zod'
import {
  byType,
  Count,
  Duration,
  Flag,
  Headers,
  HeaderValue,
  HttpUrl,
  listed,
  numeric,
  Text,
} from './values.ts'

const Path = z.string().min(1)

const Files = z.strictObject({
  root: Path.default('turnkeep-files').describe('Holds the agents’ folders. From the config’s folder.'),
  searchTimeout: Duration.prefault('10s').describe('After this, a search gives what it has found.'),
})

const Shell = z.strictObject({
  sandbox: Flag.default(true).describe('Without it, a command can do all that Turnkeep’s user can.'),
  bwrap: Path.default('bwrap').describe('The bubblewrap program.'),
  network: Flag.default(false).describe('Gives commands the host’s network, private addresses included.'),
  outside: Flag.optional().describe('Whether output is outside text. By default it is, given a network.'),
  outbound: Flag.optional().describe(
    'Whether a command can send data out. By default it can, given a network.',
  ),
  readOnly: listed(Path).default([]).describe('More paths of the host that commands may read.'),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'This is no variable’s name'), Text).default({}),
  timeout: Duration.prefault('2m'),
  memoryBytes: numeric(z.int().min(16_777_216))
    .default(2_147_483_648)
    .describe('For all of a command’s processes.'),
  processes: Count.default(512).describe('A command’s processes and threads at a time.'),
  cpuTime: Duration.optional().describe('For all of a command’s processes. By default twice `timeout`.'),
  fileBytes: Count.default(1_073_741_824).describe('The size of one file that a command writes.'),
  tmpBytes: Count.default(536_870_912).describe('The size of /tmp, and of /dev/shm.'),
})
export type ShellConfig = z.infer<typeof Shell>

const addresses = [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]
const HOST_NAME = /^(\*\.)?([\w-]+\.)*[a-z][\w-]*$/i

const Destination = z
  .string()
  .refine(
    (text) => HOST_NAME.test(text) || addresses.some((form) => form.safeParse(text).success),
    'Write a host (wiki.internal, *.corp.example), an address or a range (10.1.0.0/16), with no scheme or port',
  )

const TrustedHost = z
  .string()
  .refine(
    (text) => text === '*' || HOST_NAME.test(text) || z.ipv4().safeParse(text).success,
    'Write a host (docs.example.com, *.corp.example), with no scheme or port',
  )

const WebFetch = z.strictObject({
  allowPrivate: listed(Destination).default([]).describe('Hosts and ranges that need not be public.'),
  trustedHosts: listed(TrustedHost).default([]).describe('Hosts to which any address may be sent unasked.'),
  trustProxy: z.boolean().default(false).describe('The proxy resolves names, and refuses private addresses.'),
  maxBytes: numeric(z.int().min(1).max(16_777_216)).default(4_194_304).describe('After decompression.'),
  timeout: Duration.prefault('30s'),
})
export type WebFetchConfig = z.infer<typeof WebFetch>

const searchSettings = {
  maxResults: numeric(z.int().min(1).max(20)).default(8),
  timeout: Duration.prefault('20s'),
  outbound: Flag.default(true).describe('Whether a query counts as a way out for private data.'),
}

const apiKey = HeaderValue.refine((key) => key !== '', 'This is empty. Give the key of your account')

const WebSearch = byType('search service', [
  z.strictObject({ type: z.literal('searxng'), baseUrl: HttpUrl, headers: Headers, ...searchSettings }),
  z.strictObject({
    type: z.literal('brave'),
    apiKey,
    baseUrl: HttpUrl.default('https://api.search.brave.com'),
    ...searchSettings,
  }),
  z.strictObject({
    type: z.literal('tavily'),
    apiKey,
    baseUrl: HttpUrl.default('https://api.tavily.com'),
    ...searchSettings,
  }),
])
export type WebSearchConfig = z.infer<typeof WebSearch>

const ToolSearch = z.strictObject({
  maxTools: numeric(z.int().min(5))
    .default(128)
    .describe('With more tools than this, a model searches for them. OpenAI takes no more.'),
  windowShare: numeric(z.number().gt(0).max(1))
    .default(0.25)
    .describe('It does so too if their definitions take more than this share of its window.'),
})

/** Settings only: an agent gets a built-in tool through its policy, like any other. */
export const BuiltinConfig = z.strictObject({
  files: Files.prefault({}),
  shell: Shell.prefault({}),
  toolSearch: ToolSearch.prefault({}),
  webFetch: WebFetch.prefault({}),
  webSearch: WebSearch.optional().describe('Without it, there is no `web_search`.'),
})
export type BuiltinConfig = z.infer<typeof BuiltinConfig>
