import { describePrincipal } from '@turnkeep/contracts'
import { LogIn } from 'lucide-react'
import { type ReactNode, useEffect, useEffectEvent } from 'react'
import { isSignedOut } from '../api/cache.ts'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button, ButtonLink } from '../ui/button.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'

/**
 * Any token can make a link, and any page can open one. So a link replaces a session only when the reader says so,
 * or what they typed next would be somebody else's.
 */
export function LinkGate({ onPass }: { onPass: () => void }): ReactNode {
  const me = useRead('me.get', {})
  const isOut = isSignedOut(me.error)
  const pass = useEffectEvent(onPass)
  useEffect(() => {
    if (isOut) pass()
  }, [isOut])

  if (isOut || me.isPending) return <Loading />
  if (!me.data) return <Failure error={me.error} retry={me.refetch} />
  const words = t.signIn.switching
  return (
    <main className="flex flex-1">
      <title>{`${t.signIn.title} · Turnkeep`}</title>
      <Empty icon={LogIn} title={words.title(describePrincipal(me.data.principal))} hint={words.hint}>
        <ButtonLink variant="primary" to="/" replace>
          {words.stay}
        </ButtonLink>
        <Button onClick={onPass}>{words.pass}</Button>
      </Empty>
    </main>
  )
}
