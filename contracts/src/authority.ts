import { z } from 'zod'
import { Principal } from './access.ts'

/**
 * All that a request or a turn may do. A turn stores the authority of the message that started it, and passes the
 * whole value on to its children, follow-ups, schedules and tasks.
 */
export const Authority = z.object({
  principal: Principal,
  /** The token that vouched for the principal. Null for the server's own token, a surface and the config. */
  tokenId: z.uuid().nullable(),
  /** The agents that it may use. Null means every agent of its workspace. */
  agents: z.array(z.string()).readonly().nullable(),
  /** A tool must match a name or wildcard in every one of these lists, as well as the agent's policy. */
  toolLists: z.array(z.array(z.string())),
  /** The surface that policy rules see. When it is left out, they see the surface of the turn's route. */
  policySurface: z.string().optional(),
})
export type Authority = z.infer<typeof Authority>
