import { lazy, type ReactNode, Suspense } from 'react'
import { Navigate, Route, Routes } from 'react-router'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'
import { Empty, Loading } from '../ui/states.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { Audit } from './audit.tsx'
import { Health, useTroubleCount } from './health.tsx'
import { Tokens } from './tokens.tsx'

// Only this tab needs the library of charts.
const Activity = lazy(() => import('./activity.tsx'))

export default function OverviewPage(): ReactNode {
  const { title, tabs, tokens } = t.overview
  const seesTokens = useMay('tokens.list')
  const links = [
    { to: '/overview', label: tabs.activity, end: true },
    { to: '/overview/health', label: tabs.health, count: useTroubleCount() },
    ...(seesTokens ? [{ to: '/overview/tokens', label: tabs.tokens }] : []),
    { to: '/overview/audit', label: tabs.audit },
  ]
  return (
    <Page title={title} toolbar={<Tabs label={tabs.label} tabs={links} />}>
      <Suspense fallback={<Loading />}>
        <Routes>
          <Route index element={<Activity />} />
          <Route path="health" element={<Health />} />
          <Route
            path="tokens"
            element={seesTokens ? <Tokens /> : <Empty title={t.ui.forbidden} hint={tokens.forbidden} />}
          />
          <Route path="audit" element={<Audit />} />
          <Route path="*" element={<Navigate to="/overview" replace />} />
        </Routes>
      </Suspense>
    </Page>
  )
}
