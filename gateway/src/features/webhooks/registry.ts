/** The config's webhooks and the stored ones, in one form. */
import {
  agentOfWebhook,
  type Config,
  DEFAULT_WORKSPACE,
  findAgent,
  type WebhookSettings,
} from '@turnkeep/contracts'
import { findWebhook, type Sql, type WebhookRow } from '@turnkeep/db'
import { secretToStore } from './verify.ts'

export interface WebhookEntry {
  id: string
  workspaceId: string
  name: string
  source: 'config' | 'api'
  settings: WebhookSettings & { agent: string }
  /** In the form that `secretToStore` returns. */
  secrets: string[]
}

export function configuredWebhooks(config: Config): WebhookEntry[] {
  return Object.entries(config.webhooks).map(([name, { secret, ...settings }]) => {
    const agent = agentOfWebhook(config, settings)
    return {
      id: name,
      workspaceId: findAgent(config, agent)?.workspace ?? DEFAULT_WORKSPACE,
      name,
      source: 'config',
      settings: { ...settings, agent },
      secrets: secret.map((each) => secretToStore(settings.verify, each.secret)),
    }
  })
}

export function storedWebhook({ id, workspaceId, name, settings, secret }: WebhookRow): WebhookEntry {
  return { id, workspaceId, name, source: 'api', settings, secrets: [secret] }
}

export async function findWebhookEntry(
  db: Sql,
  config: Config,
  id: string,
): Promise<WebhookEntry | undefined> {
  const row = await findWebhook(db, id)
  return row ? storedWebhook(row) : configuredWebhooks(config).find((webhook) => webhook.id === id)
}
