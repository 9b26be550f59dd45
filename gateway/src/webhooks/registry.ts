/** The config's webhooks and the stored ones, in one form. */
import { type Config, DEFAULT_WORKSPACE, findAgent, type WebhookSettings } from '@turnkeep/contracts'
import { findWebhook, type Sql, type WebhookRow } from '@turnkeep/db'
import { keptSecret } from './verify.ts'

export interface Hook {
  id: string
  workspaceId: string
  name: string
  source: 'config' | 'api'
  settings: WebhookSettings & { agent: string }
  /** As `keptSecret` gives them. */
  secrets: string[]
}

export function configuredHooks(config: Config): Hook[] {
  const [first = ''] = Object.keys(config.agents)
  return Object.entries(config.webhooks).map(([name, { secret, agent = first, ...settings }]) => ({
    id: name,
    workspaceId: findAgent(config, agent)?.workspace ?? DEFAULT_WORKSPACE,
    name,
    source: 'config',
    settings: { ...settings, agent },
    secrets: secret.map((each) => keptSecret(settings.verify, each)),
  }))
}

export function storedHook({ id, workspaceId, name, settings, secret }: WebhookRow): Hook {
  return { id, workspaceId, name, source: 'api', settings, secrets: [secret] }
}

export async function findHook(db: Sql, config: Config, id: string): Promise<Hook | undefined> {
  const row = await findWebhook(db, id)
  return row ? storedHook(row) : configuredHooks(config).find((hook) => hook.id === id)
}
