import { agentAndWorkspaceOf, type SurfaceHealth } from '@turnkeep/contracts'
import { readSurfaceHealth } from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../../access/caller.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'

const NO_LISTENER = {
  status: 'down',
  detail: 'No gateway listens to it. One takes over within seconds.',
  nodeId: null,
} as const

export const surfaceHandlers: Handlers<'surfaces.list'> = {
  'surfaces.list': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    const items: SurfaceHealth[] = []
    for (const [name, settings] of Object.entries(config.surfaces)) {
      const { workspace } = agentAndWorkspaceOf(config, settings)
      if (workspace !== (workspaceOf(caller, input.workspace) ?? workspace)) continue
      const { listener = NO_LISTENER, ...counts } = yield* query((db) =>
        readSurfaceHealth(db, { workspaceId: workspace, surface: name }),
      )
      items.push({ name, type: settings.type, workspace, ...listener, ...counts })
    }
    return { items, next: null }
  }),
}
