import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function ChatPage(): ReactNode {
  return <Page title={t.chat.title}>{null}</Page>
}
