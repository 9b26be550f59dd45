import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function AgentsPage(): ReactNode {
  return <Page title={t.agents.title}>{null}</Page>
}
