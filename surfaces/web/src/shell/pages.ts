import { everyone, type Role, staff } from '@turnkeep/contracts'
import {
  Activity,
  Bot,
  CalendarClock,
  Inbox,
  ListTree,
  type LucideIcon,
  MessageSquare,
  Plug,
  SquareKanban,
} from 'lucide-react'
import { type ComponentType, lazy } from 'react'
import { t } from '../text/index.ts'

export interface PageEntry {
  /** The page also gets every URL below this one. */
  path: string
  title: string
  icon: LucideIcon
  roles: readonly Role[]
  Component: ComponentType
}

const page = (
  path: string,
  title: string,
  icon: LucideIcon,
  load: () => Promise<{ default: ComponentType }>,
  roles = staff,
): PageEntry => ({ path, title, icon, roles, Component: lazy(load) })

const PAGES = [
  page('/chat', t.chat.title, MessageSquare, () => import('../chat/page.tsx'), everyone),
  page('/inbox', t.inbox.title, Inbox, () => import('../inbox/page.tsx')),
  page('/conversations', t.inspector.title, ListTree, () => import('../inspector/page.tsx')),
  page('/board', t.board.title, SquareKanban, () => import('../board/page.tsx')),
  page('/automation', t.automation.title, CalendarClock, () => import('../automation/page.tsx')),
  page('/agents', t.agents.title, Bot, () => import('../agents/page.tsx')),
  page('/connections', t.connections.title, Plug, () => import('../connections/page.tsx'), everyone),
  page('/overview', t.overview.title, Activity, () => import('../overview/page.tsx')),
]

export const pagesFor = (role: Role): PageEntry[] => PAGES.filter(({ roles }) => roles.includes(role))
