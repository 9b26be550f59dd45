import type { AgentDetail } from '@turnkeep/contracts'
import { CirclePause } from 'lucide-react'
import type { ReactNode } from 'react'
import { Navigate, Route, Routes, useParams } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Page } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { Time } from '../ui/time.tsx'
import { Grants } from './grants.tsx'
import { Knowledge } from './knowledge.tsx'
import { AgentList } from './list.tsx'
import { Memories } from './memories.tsx'
import { AgentStatus, PauseSwitch } from './pause.tsx'
import { Settings } from './settings.tsx'
import { Tools } from './tools.tsx'
import { Who } from './who.tsx'

/** A runtime's report of its tools is not in the live feed. */
const REPORT_MS = 10_000

function PauseNote({ pause: { by, at, reason } }: { pause: NonNullable<AgentDetail['pause']> }): ReactNode {
  return (
    <div role="status" className="flex gap-2 rounded-lg bg-warn-wash px-3 py-2 text-warn">
      <CirclePause className="mt-0.5" />
      <div className="wrap-anywhere min-w-0">
        <p className="font-medium">{t.agents.pause.note}</p>
        <p>
          <Who principal={by} /> · <Time at={at} />
          {reason && ` · ${reason}`}
        </p>
      </div>
    </div>
  )
}

function AgentPage(): ReactNode {
  const { agent: name = '' } = useParams()
  const read = useRead('agents.get', { agent: name }, { everyMs: REPORT_MS })
  const seesMemory = useMay('memories.list')
  const { tabs, memory } = t.agents
  const path = `/agents/${encodeURIComponent(name)}`
  const links = [
    { to: path, label: tabs.tools, end: true },
    { to: `${path}/grants`, label: tabs.grants },
    ...(seesMemory ? [{ to: `${path}/memory`, label: tabs.memory }] : []),
    { to: `${path}/knowledge`, label: tabs.knowledge },
    { to: `${path}/settings`, label: tabs.settings },
  ]
  return (
    <Page
      title={name}
      back="/agents"
      detail={read.data && <AgentStatus agent={read.data} />}
      actions={read.data && <PauseSwitch agent={read.data} />}
      toolbar={read.data && <Tabs label={tabs.label} tabs={links} />}
    >
      <Loaded query={read}>
        {(agent) => (
          <>
            {agent.pause && <PauseNote pause={agent.pause} />}
            <Routes>
              <Route index element={<Tools agent={agent} />} />
              <Route path="grants" element={<Grants agent={name} />} />
              <Route
                path="memory"
                element={
                  seesMemory ? (
                    <Memories agent={name} />
                  ) : (
                    <Empty title={t.ui.forbidden} hint={memory.forbidden} />
                  )
                }
              />
              <Route path="knowledge" element={<Knowledge agent={agent} />} />
              <Route path="settings" element={<Settings agent={agent} />} />
              <Route path="*" element={<Navigate to={path} replace />} />
            </Routes>
          </>
        )}
      </Loaded>
    </Page>
  )
}

export default function AgentsPage(): ReactNode {
  return (
    <Routes>
      <Route
        index
        element={
          <Page title={t.agents.title}>
            <AgentList />
          </Page>
        }
      />
      <Route path=":agent/*" element={<AgentPage />} />
    </Routes>
  )
}
