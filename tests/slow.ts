/** What `npm test` leaves to `npm run test:all`. Most of it starts many processes, or a browser, or is long by design. */
const slow = {
  api: ['bad-input', 'export', 'operations', 'subscriptions'],
  backup: ['files', 'moving'],
  board: ['crashes'],
  chaos: ['chaos'],
  children: ['faults'],
  cli: ['commands', 'oversight', 'serve'],
  client: ['resilience'],
  console: ['automation', 'board', 'chat', 'inspector', 'outages', 'oversight', 'sign-in'],
  context: ['crashes', 'long-life', 'projection'],
  database: ['embedded'],
  discord: ['connection', 'crabline', 'crashes'],
  examples: ['folder-surface', 'github-triage', 'research-team', 'support-desk', 'web-widget'],
  executors: ['machine'],
  mcp: ['reference'],
  memory: ['hybrid', 'recall'],
  models: ['vendor-keys'],
  operating: ['compose', 'drift', 'health', 'listeners', 'poolers', 'reload', 'telemetry'],
  outbox: ['takeover'],
  people: ['erasing'],
  processes: ['tool-crashes', 'tool-nodes'],
  schedules: ['heartbeats'],
  sessions: ['links'],
  slack: ['drafts', 'health', 'recovery', 'third-party'],
  surfaces: ['drafts', 'listening'],
}

export const SLOW_FILES = Object.entries(slow).flatMap(([area, names]) =>
  names.map((name) => `tests/${area}/${name}.test.ts`),
)
