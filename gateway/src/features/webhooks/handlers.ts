import { randomBytes } from 'node:crypto'
import {
  type Arrival,
  type Config,
  checkWebhook,
  mapList,
  placeholdersIn,
  quote,
  type Webhook,
  type webhookOperations,
} from '@turnkeep/contracts'
import {
  type ArrivalRow,
  deleteWebhook,
  insertAudit,
  insertWebhook,
  listArrivals,
  listWebhooks,
  type Sql,
  setWebhookSecret,
} from '@turnkeep/db'
import { MASK } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { hasFewerAgents, reachesAgent } from '../../access/authority.ts'
import { agentsOf, type Caller, chooseAgent, workspaceOf } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { maySee } from '../../access/visibility.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { isSensitiveInput } from '../workflows/sensitive.ts'
import { workflowsIn } from '../workflows/start.ts'
import { configuredWebhooks, findWebhookEntry, storedWebhook, type WebhookEntry } from './registry.ts'
import { WEBHOOK_PATH } from './route.ts'
import { storeSecret } from './stored-secret.ts'

const newSecret = (): string => `whsec_${randomBytes(24).toString('base64')}`

/** A template with no placeholder is the input's value itself. */
function maskedInputs(
  { workflow = '', inputs }: WebhookEntry['settings'],
  config: Config,
): Webhook['inputs'] {
  if (!inputs) return undefined
  const shown = Object.entries(inputs).map(([name, template]) => [
    name,
    placeholdersIn(template).length === 0 && isSensitiveInput(config, workflow, name) ? MASK : template,
  ])
  return Object.fromEntries(shown)
}

function toWebhook({ id, workspaceId, name, source, settings }: WebhookEntry, config: Config): Webhook {
  const url = `${config.publicUrl ?? ''}${WEBHOOK_PATH}/${id}`
  return {
    id,
    workspace: workspaceId,
    name,
    source,
    url,
    ...settings,
    inputs: maskedInputs(settings, config),
  }
}

function toArrival({ id: _, workspaceId: __, webhookId: ___, createdAt, ...arrival }: ArrivalRow): Arrival {
  return { ...arrival, createdAt: createdAt.toISOString() }
}

function agentsOfSteps(config: Config, workflow: string | undefined): string[] {
  const steps = workflowsIn(config, null).get(workflow ?? '')?.steps ?? {}
  return Object.values(steps).flatMap(({ agent }) => agent ?? [])
}

const maySeeWebhook = (
  caller: Caller,
  { workspaceId, settings }: WebhookEntry,
  workspace?: string,
): boolean => maySee(caller, 'agentData', { workspaceId, agent: settings.agent }, workspace)

const visibleWebhook: (caller: Caller, id: string) => Api<WebhookEntry> = Effect.fnUntraced(
  function* (caller, id) {
    const { config } = yield* ActiveConfig
    const webhook = yield* query((db) => findWebhookEntry(db, config, id))
    return webhook && maySeeWebhook(caller, webhook) ? webhook : yield* notFound('webhook', id)
  },
)

function audit(
  db: Sql,
  { principal: actor }: Caller,
  what: string,
  { id, workspaceId, name }: WebhookEntry,
): Promise<unknown> {
  return insertAudit(db, { workspaceId, actor, what, target: id, detail: { name } })
}

const changeStored = Effect.fnUntraced(function* (
  caller: Caller,
  id: string,
  what: string,
  change: (db: Sql, webhook: WebhookEntry) => Promise<void>,
) {
  const webhook = yield* visibleWebhook(caller, id)
  if (webhook.source === 'config')
    return yield* refuse('conflict', 'This webhook is in the config. Change it there.')
  yield* transaction(({ db }) => change(db, webhook).then(() => audit(db, caller, what, webhook)))
  return toWebhook(webhook, (yield* ActiveConfig).config)
})

export const webhookHandlers: Handlers<keyof typeof webhookOperations> = {
  'webhooks.create': Effect.fnUntraced(function* (caller, { name, secret = newSecret(), ...given }) {
    const { config } = yield* ActiveConfig
    const wanted = given.agent ?? workflowsIn(config, workspaceOf(caller)).get(given.workflow ?? '')?.agent
    const { name: agent, workspace: workspaceId } = yield* chooseAgent(agentsOf(caller, config), wanted)
    const settings = { ...given, agent }
    const [mistake] = checkWebhook(config, settings)
    if (mistake) return yield* refuse('invalid_request', `${mistake.path.join('.')}: ${mistake.message}`)
    const outOfReach = agentsOfSteps(config, given.workflow).find((each) => !reachesAgent(caller, each))
    if (outOfReach)
      return yield* refuse(
        'forbidden',
        `workflow: It uses the agent ${quote(outOfReach)}, which this token does not reach.`,
      )
    const isTaken = configuredWebhooks(config).some(
      (webhook) => webhook.name === name && webhook.workspaceId === workspaceId,
    )
    const stored = storeSecret((yield* NodeInfo).sealer, { workspaceId, name }, settings.verify, secret)
    return yield* transaction(async ({ db }) => {
      const row =
        !isTaken &&
        (await insertWebhook(db, {
          workspaceId,
          name,
          settings: { ...settings, makerAgents: caller.agents },
          ...stored,
        }))
      if (!row) throw refuse('conflict', `A webhook is already named ${quote(name)}. Choose another name.`)
      await audit(db, caller, 'webhook.created', storedWebhook(row))
      return { ...toWebhook(storedWebhook(row), config), secret }
    })
  }),

  'webhooks.list': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    const { items, next } = yield* query((db) =>
      listWebhooks(db, workspaceOf(caller, input.workspace), input),
    )
    const webhooks = [
      ...(input.cursor === undefined ? configuredWebhooks(config) : []),
      ...items.map((row) => storedWebhook(row)),
    ]
    const seen = webhooks.filter((webhook) => maySeeWebhook(caller, webhook, input.workspace))
    return { items: seen.map((webhook) => toWebhook(webhook, config)), next }
  }),

  'webhooks.get': Effect.fnUntraced(function* (caller, { id }) {
    return toWebhook(yield* visibleWebhook(caller, id), (yield* ActiveConfig).config)
  }),

  'webhooks.rotate': Effect.fnUntraced(function* (caller, { id, secret = newSecret() }) {
    const { sealer } = yield* NodeInfo
    const rotated = yield* changeStored(caller, id, 'webhook.rotated', async (db, webhook) => {
      if (hasFewerAgents(caller, webhook))
        throw refuse('forbidden', 'This webhook may use agents that this token does not reach.')
      await setWebhookSecret(db, webhook, storeSecret(sealer, webhook, webhook.settings.verify, secret))
    })
    return { ...rotated, secret }
  }),

  'webhooks.remove': (caller, { id }) => changeStored(caller, id, 'webhook.removed', deleteWebhook),

  'webhooks.arrivals': (caller, input) =>
    visibleWebhook(caller, input.id).pipe(
      Effect.flatMap((webhook) => query((db) => listArrivals(db, webhook, input))),
      Effect.map(mapList(toArrival)),
    ),
}
