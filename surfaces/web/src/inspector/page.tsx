import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function InspectorPage(): ReactNode {
  return <Page title={t.inspector.title}>{null}</Page>
}
