import type { PolicyRule } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'

const TONES = { allow: 'good', ask: 'warn', deny: 'bad' } as const

export function Verdict({ verdict }: Pick<PolicyRule, 'verdict'>): ReactNode {
  return <Badge tone={TONES[verdict]}>{t.agents.verdicts[verdict]}</Badge>
}
