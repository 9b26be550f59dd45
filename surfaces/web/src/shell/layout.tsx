import { Menu as MenuIcon, WifiOff } from 'lucide-react'
import { type ReactNode, Suspense } from 'react'
import { Navigate, Route, Routes } from 'react-router'
import { useConnected } from '../api/connection.ts'
import { useLive } from '../api/live.ts'
import { useMe } from '../api/me.ts'
import { useConnections } from '../connections/needs.tsx'
import { t } from '../text/index.ts'
import { Drawer } from '../ui/drawer.tsx'
import { Loading } from '../ui/states.tsx'
import { AccountMenu } from './account-menu.tsx'
import { ErrorBoundary } from './error-boundary.tsx'
import { NotFound } from './not-found.tsx'
import { pagesFor } from './pages.ts'
import { Brand, Sidebar } from './sidebar.tsx'

function ConnectionState(): ReactNode {
  return (
    <div role="status">
      {!useConnected() && (
        <p className="flex items-center justify-center gap-2 bg-warn-wash px-3 py-1.5 text-warn">
          <WifiOff /> {t.shell.offline}
        </p>
      )}
    </div>
  )
}

/** Someone who has only one page gets a bar in place of the sidebar. */
export function Layout(): ReactNode {
  const { role } = useMe()
  const pages = pagesFor(role)
  // Where no tool needs an account, the page has nothing for anyone but an admin.
  const listsConnections = useConnections().length > 0 || role === 'admin'
  const listed = pages.filter(({ path }) => listsConnections || path !== '/connections')
  useLive()
  const hasSidebar = listed.length > 1
  return (
    <div className={`flex min-h-0 flex-1 flex-col ${hasSidebar ? 'lg:flex-row' : ''}`}>
      <a href="#page" className="fixed -top-20 left-2 z-10 rounded-md bg-raised px-3 py-2 focus:top-2">
        {t.shell.skip}
      </a>
      <header className={`flex h-11 shrink-0 items-center gap-1 px-2 ${hasSidebar ? 'lg:hidden' : ''}`}>
        {hasSidebar && (
          <Drawer icon={MenuIcon} label={t.shell.menu}>
            {(close) => <Sidebar pages={listed} onNavigate={close} />}
          </Drawer>
        )}
        <Brand />
        <div className="ml-auto min-w-0">{!hasSidebar && <AccountMenu />}</div>
      </header>
      {hasSidebar && (
        <div className="hidden w-52 shrink-0 lg:block">
          <Sidebar pages={listed} />
        </div>
      )}
      <main
        id="page"
        className={`flex min-h-0 min-w-0 flex-1 flex-col overflow-hidden border-t bg-panel ${hasSidebar ? 'lg:my-2 lg:mr-2 lg:rounded-lg lg:border' : ''}`}
      >
        <ConnectionState />
        <Routes>
          <Route index element={<Navigate to="/chat" replace />} />
          {pages.map(({ path, Component }) => (
            <Route
              key={path}
              path={`${path}/*`}
              element={
                <ErrorBoundary key={path}>
                  <Suspense fallback={<Loading />}>
                    <Component />
                  </Suspense>
                </ErrorBoundary>
              }
            />
          ))}
          <Route path="*" element={<NotFound />} />
        </Routes>
      </main>
    </div>
  )
}
