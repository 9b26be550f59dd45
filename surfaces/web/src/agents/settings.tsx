import type { AgentDetail } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Code } from '../ui/code.tsx'
import { Card, Facts, Section } from '../ui/page.tsx'

export function Settings({ agent }: { agent: AgentDetail }): ReactNode {
  const words = t.agents.settings
  return (
    <>
      <Section title={t.agents.tabs.settings} hint={words.hint(agent.name)}>
        <Card>
          <Facts
            rows={[
              [words.model, agent.model],
              [words.fallbacks, agent.fallbacks.join(', ')],
              [words.contextWindow, formatNumber(agent.contextWindow)],
              [words.queueMode, agent.queueMode],
              [words.workspace, agent.workspace],
            ]}
          />
        </Card>
      </Section>
      {agent.instructions && (
        <Section title={words.instructions}>
          <Code wrap whole label={words.instructions} text={agent.instructions} />
        </Section>
      )}
    </>
  )
}
