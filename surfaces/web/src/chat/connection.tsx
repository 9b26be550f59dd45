/** A request to connect. Whoever may connect gets a card, and all others a line that says whom the turn waits for. */
import { describePrincipal } from '@turnkeep/contracts'
import { Pause, Plug, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import { useRead } from '../api/hooks.ts'
import { useMay, useMe } from '../api/me.ts'
import { TimeLeft } from '../approvals/decision.tsx'
import { Connect, Decline } from '../connections/connecting.tsx'
import { t } from '../text/index.ts'
import { Loaded } from '../ui/states.tsx'
import type { ConnectionAsk } from './rows.ts'

const words = t.connections
const LINE = 'wrap-anywhere flex min-h-7 items-center gap-2 text-soft'

interface Props {
  ask: ConnectionAsk
  /** The conversation's, once it is known. */
  workspace: string | undefined
}

function ConnectionCard({ ask: { source, personId, why, expiresAt }, workspace }: Props): ReactNode {
  const connections = useRead('connections.list', workspace === undefined ? null : { workspace })
  return (
    <section aria-label={words.needed} className="my-2 flex flex-col gap-3 rounded-lg border border-edge p-3">
      <div className="flex flex-wrap items-center gap-x-2">
        <Plug className="text-warn" />
        <span className="font-medium">{words.needed}</span>
        <span className="ml-auto text-soft text-xs">
          <TimeLeft until={expiresAt} />
        </span>
        <p className="wrap-anywhere mt-1 basis-full text-soft">
          {personId === null ? words.needsShared(source) : words.why[why](source)} {words.goesOn}
        </p>
      </div>
      <Loaded query={connections}>
        {({ items }) => {
          const connection = items.find((each) => each.source === source)
          return (
            connection && (
              <div className="flex flex-wrap gap-2 max-sm:*:flex-1">
                <Connect variant="primary" connection={connection} workspace={workspace} />
                <Decline connection={connection} workspace={workspace} />
              </div>
            )
          )
        }}
      </Loaded>
    </section>
  )
}

export function ConnectionRow({ ask, workspace }: Props): ReactNode {
  const { source, personId, person, outcome } = ask
  const [{ principal }, mayConnect] = [useMe(), useMay('connections.store')]
  if (outcome)
    return (
      <p className={LINE}>
        {outcome === 'connected' ? <Plug /> : <Unplug />} {words.closed[outcome](source)}
      </p>
    )
  const isReaders =
    personId === null
      ? principal.role === 'admin'
      : principal.kind === 'person' && principal.personId === personId
  if (isReaders && mayConnect) return <ConnectionCard ask={ask} workspace={workspace} />
  return (
    <p className={`${LINE} py-2`}>
      <Pause />
      {personId === null
        ? words.waitsForAdmin(source)
        : words.waitsFor(person && describePrincipal(person), source)}
    </p>
  )
}
