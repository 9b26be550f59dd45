import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function AutomationPage(): ReactNode {
  return <Page title={t.automation.title}>{null}</Page>
}
