import { type AgentDetail, type EffectiveTool, exactJson, type PolicyRule } from '@turnkeep/contracts'
import { FlaskConical, ServerOff, ShieldOff, Wrench } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { formatDuration } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, Table } from '../ui/table.tsx'
import { TryCall } from './try-call.tsx'
import { Verdict } from './verdict.tsx'

const words = t.agents.tools

const SIGNS: Record<string, string> = { eq: '=', ne: '≠', gt: '>', gte: '≥', lt: '<', lte: '≤' }

/** In the config's own words, but for the comparisons that have a sign. */
function Conditions({ when }: Pick<PolicyRule, 'when'>): ReactNode {
  if (!when) return null
  const { input, ...origins } = when
  const parts = [
    ...Object.entries(input).flatMap(([path, tests]) =>
      Object.entries(tests).map(([test, value]) => `${path} ${SIGNS[test] ?? test} ${exactJson(value)}`),
    ),
    ...Object.entries(origins).map(([key, value]) => `${key}: ${[value].flat().join(' | ')}`),
  ]
  return <code className="wrap-anywhere text-soft text-xs">{parts.join(' & ')}</code>
}

const toolColumns = (rules: PolicyRule[]): Column<EffectiveTool>[] => [
  {
    header: words.tool,
    className: 'w-1/2',
    cell: ({ name, description, unchecked }) => (
      <>
        <code className="wrap-anywhere font-medium text-xs">{name}</code>
        <p title={description} className="wrap-anywhere line-clamp-1 text-soft">
          {description}
        </p>
        {unchecked.length > 0 && (
          <details className="text-soft text-xs">
            <summary className="cursor-pointer py-1">{words.unchecked}</summary>
            <ul>
              {[...new Set(unchecked)].map((constraint) => (
                <li key={constraint} className="wrap-anywhere font-mono">
                  {constraint}
                </li>
              ))}
            </ul>
          </details>
        )}
      </>
    ),
  },
  {
    header: words.effect,
    wideOnly: true,
    className: 'whitespace-nowrap',
    cell: ({ effect }) => words.effects[effect],
  },
  {
    header: words.gets,
    cell: ({ verdict, exceptions }) => (
      <div className="flex flex-col items-start gap-1">
        {rules
          .filter(({ place }) => exceptions.includes(place))
          .map((rule) => (
            <p key={rule.place}>
              <Verdict {...rule} /> <span className="text-soft">{words.if}</span> <Conditions {...rule} />
            </p>
          ))}
        <p>
          <Verdict verdict={verdict} />{' '}
          {exceptions.length > 0 && <span className="text-soft">{words.otherwise}</span>}
        </p>
      </div>
    ),
  },
  {
    header: words.rule,
    wideOnly: true,
    className: 'whitespace-nowrap text-soft',
    cell: ({ rule, verdict }) =>
      rule ? <code className="text-xs">{rule}</code> : verdict === 'allow' ? words.implied : words.unlisted,
  },
]

const RULE_COLUMNS: Column<PolicyRule>[] = [
  {
    header: words.rule,
    wideOnly: true,
    cell: ({ place }) => <code className="text-soft text-xs">{place}</code>,
  },
  {
    header: words.tool,
    cell: (rule) => (
      <div className="flex flex-col">
        <code className="wrap-anywhere font-medium text-xs">{rule.tool}</code>
        <Conditions {...rule} />
      </div>
    ),
  },
  { header: words.gets, cell: (rule) => <Verdict {...rule} /> },
  {
    header: words.approvers,
    cell: ({ terms }) =>
      terms && (
        <>
          <p className="wrap-anywhere">{terms.approvers.join(', ') || words.nobody}</p>
          <p className="text-soft">{words.terms(formatDuration(terms.expiresMs), terms.selfApproval)}</p>
        </>
      ),
  },
]

export function Tools({ agent: { name, tools, rules } }: { agent: AgentDetail }): ReactNode {
  const [isTrying, setTrying] = useState(false)
  return (
    <>
      <Section
        title={words.title}
        hint={words.hint}
        actions={
          <Button icon={FlaskConical} onClick={() => setTrying(true)}>
            {t.agents.trial.title}
          </Button>
        }
      >
        <Table
          label={words.title}
          columns={toolColumns(rules)}
          rows={tools ?? []}
          keyOf={(tool) => tool.name}
          empty={
            tools ? (
              <Empty icon={Wrench} title={words.none} hint={words.noneHint(name)} />
            ) : (
              <Empty icon={ServerOff} title={words.unreported} hint={words.unreportedHint} />
            )
          }
        />
      </Section>
      <Section title={words.policy} hint={words.policyHint}>
        <Table
          label={words.policy}
          columns={RULE_COLUMNS}
          rows={rules}
          keyOf={({ place }) => place}
          empty={<Empty icon={ShieldOff} title={words.noRules} hint={words.noneHint(name)} />}
        />
      </Section>
      {isTrying && <TryCall agent={name} tools={tools ?? []} onClose={() => setTrying(false)} />}
    </>
  )
}
