import type { ReactNode } from 'react'
import { NavLink } from 'react-router'
import { BASE_PATH } from '../api/base-path.ts'
import { ConnectionCount } from '../connections/needs.tsx'
import { InboxCount } from '../inbox/count.tsx'
import { t } from '../text/index.ts'
import { AccountMenu } from './account-menu.tsx'
import type { PageEntry } from './pages.ts'

export function Brand(): ReactNode {
  return (
    <span className="flex items-center gap-2 px-2 font-semibold text-base tracking-tight">
      <img src={`${BASE_PATH}/icon.svg`} alt="" className="size-5" />
      Turnkeep
    </span>
  )
}

export function Sidebar({ pages, onNavigate }: { pages: PageEntry[]; onNavigate?: () => void }): ReactNode {
  return (
    <nav aria-label={t.shell.pages} className="flex h-full flex-col gap-0.5 p-2">
      <div className="mb-1 flex h-12 items-center">
        <Brand />
      </div>
      {pages.map(({ path, title, icon: Icon }) => (
        <NavLink
          key={path}
          to={path}
          onClick={onNavigate}
          className="flex h-10 items-center gap-2.5 rounded-md px-2.5 font-medium text-soft hover:bg-hover aria-[current]:bg-hover aria-[current]:text-ink lg:h-8"
        >
          <Icon /> {title} {path === '/inbox' && <InboxCount />}
          {path === '/connections' && <ConnectionCount />}
        </NavLink>
      ))}
      <div className="mt-auto">
        <AccountMenu />
      </div>
    </nav>
  )
}
