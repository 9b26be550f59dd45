import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function OverviewPage(): ReactNode {
  return <Page title={t.overview.title}>{null}</Page>
}
