import { describePrincipal, type Principal } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'

export function Who({ principal }: { principal: Principal }): ReactNode {
  const issuer = principal.kind === 'person' ? ` · ${principal.issuer}` : ''
  return (
    <bdi title={t.ui.roles[principal.role] + issuer} className="wrap-anywhere">
      {describePrincipal(principal)}
    </bdi>
  )
}
