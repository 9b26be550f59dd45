import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'

export default function BoardPage(): ReactNode {
  return <Page title={t.board.title}>{null}</Page>
}
