import { type Config, issuerOf, type Principal, surfacesIn } from '@turnkeep/contracts'
import { findPerson, type Sql } from '@turnkeep/db'
import { z } from 'zod'

export interface DirectRoute {
  surface: string
  address: string
}
export const DirectRoute: z.ZodType<DirectRoute> = z.object({ surface: z.string(), address: z.string() })

/** A person's DM on the surface where they asked. With `orLinked`, failing that, on one of a linked identity. */
export async function directRouteTo(
  db: Sql,
  config: Config,
  { workspaceId, principal }: { workspaceId: string; principal: Principal },
  { orLinked }: { orLinked: boolean },
): Promise<DirectRoute | undefined> {
  if (principal.kind !== 'person') return undefined
  const linked = orLinked ? (await findPerson(db, workspaceId, principal.personId))?.identities : undefined
  const [route] = [principal, ...(linked ?? [])].flatMap(({ issuer, user }) =>
    surfacesIn(config, workspaceId)
      .filter(([name, settings]) => issuerOf(name, settings) === issuer)
      .map(([surface]) => ({ surface, address: `@${user}` })),
  )
  return route
}
