import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function InboxPage(): ReactNode {
  return <Page title={t.inbox.title}>{null}</Page>
}
