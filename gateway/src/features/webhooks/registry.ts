/** The config's webhooks and the stored ones, in one form. */
import type { Authority } from '@turnkeep/contracts'
import {
  agentOfWebhook,
  type Config,
  DEFAULT_WORKSPACE,
  findAgent,
  type WebhookSettings,
} from '@turnkeep/contracts'
import { findWebhook, type Sql, type WebhookRow } from '@turnkeep/db'
import type { Sealer } from '../../access/sealing.ts'
import { readSecret } from './stored-secret.ts'
import { secretToStore } from './verify.ts'

export interface WebhookEntry {
  id: string
  workspaceId: string
  name: string
  source: 'config' | 'api'
  settings: WebhookSettings & { agent: string }
  /** The agents that its work may use: those of the token that made it. Null for all. */
  agents: Authority['agents']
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
      agents: null,
      secrets: secret.map((each) => secretToStore(settings.verify, each.secret)),
    }
  })
}

/** Without the `sealer` that an encrypted secret needs, the entry has no secret. */
export function storedWebhook(row: WebhookRow, sealer?: Sealer): WebhookEntry {
  const { id, workspaceId, name, settings: stored } = row
  const secret = readSecret(sealer, row)
  const { makerAgents: agents = null, ...settings } = stored
  return {
    id,
    workspaceId,
    name,
    source: 'api',
    settings,
    agents,
    secrets: secret === undefined ? [] : [secret],
  }
}

export async function findWebhookEntry(
  db: Sql,
  config: Config,
  id: string,
  sealer?: Sealer,
): Promise<WebhookEntry | undefined> {
  const row = await findWebhook(db, id)
  return row ? storedWebhook(row, sealer) : configuredWebhooks(config).find((webhook) => webhook.id === id)
}
