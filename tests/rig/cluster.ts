/** A database and a model server of one test's own, and the nodes on them. All end with the test. */
import { Config } from '@turnkeep/contracts'
import type { DatabaseLocation } from '@turnkeep/db'
import type { NodeRole } from '@turnkeep/gateway'
import type { TestContext } from 'vitest'
import { type Api, SECRET_KEY } from './api.ts'
import { type ConfigParts, configFor } from './config.ts'
import { type DatabaseKind, newDatabase } from './databases.ts'
import { startInProcess } from './in-process.ts'
import { startModelServer } from './model-server.ts'
import { runSql } from './postgres.ts'
import { startPostgresProxy } from './postgres-proxy.ts'
import { spawnNode } from './processes.ts'

export async function startCluster(
  { onTestFinished }: TestContext,
  where: DatabaseKind | DatabaseLocation = 'postgres',
  parts: ConfigParts = {},
) {
  const database = typeof where === 'string' ? await newDatabase(where) : where
  const url = 'url' in database ? database.url : ''
  const model = await startModelServer()
  onTestFinished(model.close)
  const config = configFor(model, parts)

  return {
    database,
    model,
    /** For a node's `reload`: the cluster's config with these parts in place of its own. */
    edition: (changed: ConfigParts) => () => ({
      config: Config.parse(configFor(model, { ...parts, ...changed })),
      origin: { folder: process.cwd(), privatePaths: [], variables: {} },
    }),
    /** A node that can be signalled. */
    spawn: (role: NodeRole = 'all', through: DatabaseLocation = database) =>
      spawnNode(through, config, {
        role,
        env: { TURNKEEP_SECRET_KEY: SECRET_KEY },
        onFinished: onTestFinished,
      }),
    /** A node in the test's own process, which starts much sooner. */
    async join(role: NodeRole = 'all', through: DatabaseLocation = database) {
      const node = await startInProcess(through, config, role)
      onTestFinished(node.stop)
      return node
    },
    /** On PostgreSQL only, as is `proxy`. */
    sql: (text: string, ...values: unknown[]) => runSql(url, text, values),
    async proxy() {
      const proxy = await startPostgresProxy(url)
      onTestFinished(proxy.close)
      return proxy
    },
  }
}

/** Why the turn went back to the queue, each time that it did. */
export async function requeuesOf(api: Api, receipt: { conversationId: string; turnId: string }) {
  return (await api.events(receipt))
    .filter(({ type, turnId }) => type === 'turn.requeued' && turnId === receipt.turnId)
    .map(({ data }) => data.reason)
}
