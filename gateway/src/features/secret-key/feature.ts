import { authorisedSources, SetupError } from '@turnkeep/contracts'
import { compareWithPeers } from '@turnkeep/db'
import { Context, Effect, Layer } from 'effect'
import { query } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { NO_KEY } from '../connections/changing.ts'
import { isStored } from '../connections/credentials.ts'
import { resealAll } from './resealing.ts'

/** For a key that is lost: the node starts, and gives up what only that key opened. */
export const DropsUnreadableSecrets: Context.Reference<boolean> = Context.Reference(
  'turnkeep/DropsUnreadableSecrets',
  {
    defaultValue: () => false,
  },
)

const checkKey = Effect.gen(function* () {
  const [{ id, sealer }, { config }, mayDrop] = [
    yield* NodeInfo,
    yield* ActiveConfig,
    yield* DropsUnreadableSecrets,
  ]
  const unreadable = yield* query((db) => resealAll(db, sealer, { mayDrop }))
  if (unreadable > 0 && !mayDrop) {
    const problem = sealer ? 'is not the key' : 'is not set, and it is the key'
    return yield* Effect.fail(
      new SetupError(
        `TURNKEEP_SECRET_KEY ${problem} of ${unreadable} stored credentials. Set the right one, or list it in TURNKEEP_OTHER_SECRET_KEYS beside a new one. If it is lost, start once with --drop-unreadable-secrets.`,
      ),
    )
  }
  if (unreadable > 0)
    yield* Effect.logWarning('Credentials that no key opens were dropped', { count: unreadable })
  const needy = authorisedSources(config).find(isStored)
  if (needy && !sealer)
    return yield* Effect.fail(new SetupError(`${needy.section}.${needy.key}.auth: ${NO_KEY}`))

  const ofPeers = yield* query((db) => compareWithPeers(db, id, 'secretKey', sealer?.keyIds[0] ?? ''))
  if (ofPeers.some((keyId) => keyId !== '' && !sealer?.keyIds.includes(keyId)))
    yield* Effect.logError(
      'Another node encrypts with a TURNKEEP_SECRET_KEY that this one lacks. Give all nodes the same',
    )
}).pipe(
  Effect.mapError((error) =>
    error instanceof SetupError
      ? error
      : new SetupError(`Lost the database while starting (${error.message}).`),
  ),
)

/** Checks at a node's start that its key opens all that is stored, and encrypts with that key whatever has another. */
export const secretKeyFeature: Feature = { services: { everyNode: Layer.effectDiscard(checkKey) } }
