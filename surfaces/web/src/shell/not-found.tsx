import { Compass } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { ButtonLink } from '../ui/button.tsx'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'

export function NotFound(): ReactNode {
  return (
    <Page title={t.shell.notFound} fill>
      <Empty icon={Compass} title={t.shell.notFound} hint={t.shell.notFoundHint}>
        <ButtonLink to="/chat">{t.shell.toChat}</ButtonLink>
      </Empty>
    </Page>
  )
}
