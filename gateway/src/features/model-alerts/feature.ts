import { closeAlert, raiseAlert } from '@turnkeep/db'
import type { CallUse } from '@turnkeep/runtime'
import { Context, Layer } from 'effect'
import { modelCallStarting } from '../../core/attempts/host.ts'
import type { TurnWriter } from '../../core/attempts/turn-writer.ts'
import type { Feature } from '../../core/feature.ts'

const FAILED_TURNS_TO_ALERT = 3
/** These are about one prompt or one answer, and the provider itself is working. */
const PROMPT_ERRORS: readonly string[] = ['context_overflow', 'model_refused', 'model_overrun']

/**
 * By workspace and model, the turns whose calls have failed on this node since its last success. A model is missing
 * until the node has called it, and an alert from before may then still be open.
 */
type FailedTurns = Map<string, Set<string>>
const FailedTurns = Context.Reference<FailedTurns>('turnkeep/FailedTurns', { defaultValue: () => new Map() })

function headlineOf(
  { code, liesWith }: Exclude<CallUse['ending'], 'ok' | undefined>,
  failedTurns: number,
): string | false {
  if (code === 'model_unauthorized') return 'The provider refuses this server’s key.'
  if (liesWith === 'quota') return 'The account’s quota or credit is used up.'
  return (
    failedTurns >= FAILED_TURNS_TO_ALERT &&
    `The calls of ${FAILED_TURNS_TO_ALERT} turns in a row have failed.`
  )
}

function record(
  failures: FailedTurns,
  { turn, withNextWrite }: TurnWriter,
  model: string,
  { ending }: CallUse,
): void {
  const alert = { workspaceId: turn.workspaceId, kind: 'model', target: model } as const
  const key = `${turn.workspaceId} ${model}`
  const failed = failures.get(key)
  if (ending === 'ok' && failed?.size !== 0) {
    failures.set(key, new Set())
    withNextWrite(({ db }) => closeAlert(db, alert, null))
  }
  if (ending === 'ok' || !ending || PROMPT_ERRORS.includes(ending.code)) return
  const turns = new Set([turn.id, ...(failed ?? [])].slice(0, FAILED_TURNS_TO_ALERT))
  failures.set(key, turns)
  const headline = headlineOf(ending, turns.size)
  if (headline)
    withNextWrite(({ db }) => raiseAlert(db, { ...alert, detail: `${headline} ${ending.diagnosis}` }))
}

const watchCalls = modelCallStarting.on((writer, { model }) =>
  FailedTurns.useSync((failures) => ({
    factor: 1,
    maxOutputTokens: undefined,
    settle: (use) => record(failures, writer, model, use),
  })),
)

/** Alerts operators to a model that needs them, even while a fallback hides it. The model's next answer closes the alert. */
export const modelAlertsFeature: Feature = {
  hooks: [watchCalls],
  services: { everyNode: Layer.sync(FailedTurns, () => new Map()) },
}
