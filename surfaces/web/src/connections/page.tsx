import type { ReactNode } from 'react'
import { useMay } from '../api/me.ts'
import { Decision, TimeLeft } from '../approvals/decision.tsx'
import { t } from '../text/index.ts'
import { Json } from '../ui/code.tsx'
import { Card, Page, Section } from '../ui/page.tsx'
import { Holders } from './holders.tsx'
import { useConsents } from './needs.tsx'
import { OwnConnections } from './own.tsx'

function Consents(): ReactNode {
  const consents = useConsents()
  if (consents.length === 0) return null
  return (
    <Section title={t.connections.consents} hint={t.connections.consentsHint}>
      {consents.map((approval) => (
        <Card key={approval.id} className="flex flex-col gap-3">
          <div className="flex flex-wrap items-center gap-x-2">
            <span className="font-medium">{approval.agent}</span>
            <code className="wrap-anywhere text-xs">{approval.tool}</code>
            <span className="ml-auto text-soft text-xs">
              <TimeLeft until={approval.expiresAt} />
            </span>
            <p className="wrap-anywhere mt-1 basis-full text-soft">{approval.why}</p>
          </div>
          <Json value={approval.input} label={t.approvals.arguments} whole />
          <Decision approval={approval} />
        </Card>
      ))}
    </Section>
  )
}

export default function ConnectionsPage(): ReactNode {
  const isAdmin = useMay('connectionHolders.list')
  return (
    <Page title={t.connections.title}>
      <Consents />
      <OwnConnections />
      {isAdmin && <Holders />}
    </Page>
  )
}
