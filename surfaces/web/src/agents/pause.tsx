import type { Agent } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Switch } from '../ui/fields.tsx'
import { toast } from '../ui/toast.tsx'

export function AgentStatus({ agent: { paused } }: { agent: Agent }): ReactNode {
  return (
    <Badge tone={paused ? 'warn' : 'good'}>{paused ? t.agents.pause.paused : t.agents.pause.active}</Badge>
  )
}

/** It asks nothing, as whoever needs it is in a hurry. It moves only once the server has the change. */
export function PauseSwitch({ agent: { name, paused } }: { agent: Agent }): ReactNode {
  const words = t.agents.pause
  const pause = useWrite('agents.pause', { onSuccess: () => toast(words.didPause(name)) })
  const resume = useWrite('agents.resume', { onSuccess: () => toast(words.didResume(name)) })
  if (!useMay('agents.pause')) return null
  return (
    <Switch
      label={words.label}
      checked={paused}
      onChange={(on) => (on ? pause : resume).mutate({ agent: name })}
    />
  )
}
