import { CSPProvider } from '@base-ui/react/csp-provider'
import { QueryClientProvider } from '@tanstack/react-query'
import { SIGN_IN_PAGE } from '@turnkeep/contracts'
import { lazy, type ReactNode, Suspense, useState } from 'react'
import { BrowserRouter, useLocation } from 'react-router'
import { BASE_PATH } from '../api/base-path.ts'
import { cache, isSignedOut } from '../api/cache.ts'
import { useRead } from '../api/hooks.ts'
import { MeContext } from '../api/me.ts'
import { Failure, Loading } from '../ui/states.tsx'
import { Toasts } from '../ui/toast.tsx'
import { ErrorBoundary } from './error-boundary.tsx'
import { Layout } from './layout.tsx'

const SignInPage = lazy(() => import('../sign-in/page.tsx'))

/** The URL stays as it is behind the sign-in page, so that a link leads where it should afterwards. */
function Gate(): ReactNode {
  const me = useRead('me.get', {})
  // Reading again clears the error for a moment, which must not empty the sign-in form.
  const [isOut, setOut] = useState(false)
  if (isOut ? me.isSuccess : isSignedOut(me.error)) setOut(!isOut)
  if (useLocation().pathname === SIGN_IN_PAGE || isOut) return <SignInPage />
  if (me.data) {
    return (
      <MeContext value={me.data}>
        <Layout />
      </MeContext>
    )
  }
  return me.error ? <Failure error={me.error} retry={me.refetch} /> : <Loading />
}

export function App(): ReactNode {
  return (
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={cache}>
        {/* During a transition, typing would go into the draft of the conversation that was just left. */}
        <BrowserRouter basename={BASE_PATH} useTransitions={false}>
          <div className="isolate flex h-dvh flex-col">
            <ErrorBoundary>
              <Suspense fallback={<Loading />}>
                <Gate />
              </Suspense>
            </ErrorBoundary>
          </div>
          <Toasts />
        </BrowserRouter>
      </QueryClientProvider>
    </CSPProvider>
  )
}
