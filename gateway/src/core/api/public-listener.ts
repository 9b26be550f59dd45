import { Context } from 'effect'

/** True for all that the public listener serves. There, only a `user` token is a credential. */
export const IsPublic: Context.Reference<boolean> = Context.Reference<boolean>('turnkeep/IsPublic', {
  defaultValue: () => false,
})
