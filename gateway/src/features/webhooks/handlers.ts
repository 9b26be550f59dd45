import { randomBytes } from 'node:crypto'
import {
  type Arrival,
  type Config,
  checkWebhook,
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
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, workspaceOf } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { type Api, type Handlers, mapList } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { Self } from '../../core/node/node.ts'
import { workflowsIn } from '../workflows/start.ts'
import { configuredHooks, findHook, type Hook, storedHook } from './registry.ts'
import { WEBHOOK_PATH } from './route.ts'
import { keptSecret } from './verify.ts'

const newSecret = (): string => `whsec_${randomBytes(24).toString('base64')}`

function toWebhook({ id, workspaceId, name, source, settings }: Hook, { publicUrl = '' }: Config): Webhook {
  return { id, workspace: workspaceId, name, source, url: `${publicUrl}${WEBHOOK_PATH}/${id}`, ...settings }
}

function toArrival({ id: _, workspaceId: __, webhookId: ___, createdAt, ...arrival }: ArrivalRow): Arrival {
  return { ...arrival, createdAt: createdAt.toISOString() }
}

function sees(caller: Caller, { workspaceId, settings }: Hook, chosen?: string): boolean {
  const isInReach = (workspaceOf(caller, chosen) ?? workspaceId) === workspaceId
  return isInReach && (caller.agents?.includes(settings.agent) ?? true)
}

const visibleHook: (caller: Caller, id: string) => Api<Hook> = Effect.fnUntraced(function* (caller, id) {
  const { config } = yield* Self
  const hook = yield* query((db) => findHook(db, config, id))
  return hook && sees(caller, hook) ? hook : yield* notFound('webhook', id)
})

function audit(
  db: Sql,
  { principal: actor }: Caller,
  what: string,
  { id, workspaceId, name }: Hook,
): Promise<unknown> {
  return insertAudit(db, { workspaceId, actor, what, target: id, detail: { name } })
}

const changeStored = Effect.fnUntraced(function* (
  caller: Caller,
  id: string,
  what: string,
  change: (db: Sql, hook: Hook) => Promise<void>,
) {
  const hook = yield* visibleHook(caller, id)
  if (hook.source === 'config')
    return yield* refuse('conflict', 'This webhook is in the config. Change it there.')
  yield* transaction(({ db }) => change(db, hook).then(() => audit(db, caller, what, hook)))
  return toWebhook(hook, (yield* Self).config)
})

export const webhookHandlers: Handlers<keyof typeof webhookOperations> = {
  'webhooks.create': Effect.fnUntraced(function* (caller, { name, secret = newSecret(), ...given }) {
    const { config } = yield* Self
    const wanted = given.agent ?? workflowsIn(config, workspaceOf(caller)).get(given.workflow ?? '')?.agent
    const { name: agent, workspace: workspaceId } = yield* chooseAgent(agentsOf(caller, config), wanted)
    const settings = { ...given, agent }
    const [mistake] = checkWebhook(config, settings)
    if (mistake) return yield* refuse('invalid_request', `${mistake.path.join('.')}: ${mistake.message}`)
    const isTaken = configuredHooks(config).some(
      (hook) => hook.name === name && hook.workspaceId === workspaceId,
    )
    return yield* transaction(async ({ db }) => {
      const kept = keptSecret(settings.verify, secret)
      const row = !isTaken && (await insertWebhook(db, { workspaceId, name, settings, secret: kept }))
      if (!row) throw refuse('conflict', `A webhook is already named ${quote(name)}. Choose another name.`)
      await audit(db, caller, 'webhook.created', storedHook(row))
      return { ...toWebhook(storedHook(row), config), secret }
    })
  }),

  'webhooks.list': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* Self
    const { items, next } = yield* query((db) =>
      listWebhooks(db, workspaceOf(caller, input.workspace), input),
    )
    const hooks = [...(input.cursor === undefined ? configuredHooks(config) : []), ...items.map(storedHook)]
    const seen = hooks.filter((hook) => sees(caller, hook, input.workspace))
    return { items: seen.map((hook) => toWebhook(hook, config)), next }
  }),

  'webhooks.get': Effect.fnUntraced(function* (caller, { id }) {
    return toWebhook(yield* visibleHook(caller, id), (yield* Self).config)
  }),

  'webhooks.rotate': (caller, { id, secret = newSecret() }) =>
    changeStored(caller, id, 'webhook.rotated', (db, hook) =>
      setWebhookSecret(db, hook, keptSecret(hook.settings.verify, secret)),
    ).pipe(Effect.map((webhook) => ({ ...webhook, secret }))),

  'webhooks.remove': (caller, { id }) => changeStored(caller, id, 'webhook.removed', deleteWebhook),

  'webhooks.arrivals': (caller, input) =>
    visibleHook(caller, input.id).pipe(
      Effect.flatMap((hook) => query((db) => listArrivals(db, hook, input))),
      Effect.map(mapList(toArrival)),
    ),
}
