import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Empty } from '../ui/states.tsx'

export default function SignInPage(): ReactNode {
  return <Empty title={t.signIn.title} />
}
