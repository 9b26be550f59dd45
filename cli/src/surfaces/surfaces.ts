import type { SurfaceHealth } from '@turnkeep/contracts'
import type { ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { type Columns, printList } from '../terminal/table.ts'

const columns: Columns<SurfaceHealth> = {
  NAME: (surface) => surface.name,
  TYPE: (surface) => surface.type,
  STATUS: (surface) => surface.status,
  WAITING: (surface) => String(surface.pending),
  DEAD: (surface) => String(surface.dead),
  DETAIL: ({ detail }) => detail && { whole: detail },
}

export async function list(flags: ListFlags): Promise<void> {
  const { client } = await connect(flags)
  const { items } = await client.surfaces.list({ workspace: flags.workspace })
  printList('surfaces', columns, items.slice(0, flags.limit), flags)
}
