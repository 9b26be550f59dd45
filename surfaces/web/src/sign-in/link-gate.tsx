import { useQuery } from '@tanstack/react-query'
import { API_PREFIX, describePrincipal, LINK_PREVIEW_PATH, type LinkPreview } from '@turnkeep/contracts'
import { LogIn } from 'lucide-react'
import type { ReactNode } from 'react'
import { BASE_PATH } from '../api/base-path.ts'
import { isSignedOut } from '../api/cache.ts'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button, ButtonLink } from '../ui/button.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'

/** Null if the link was used or has expired. */
async function previewLink(link: string): Promise<LinkPreview | null> {
  const response = await fetch(BASE_PATH + API_PREFIX + LINK_PREVIEW_PATH, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ link }),
  }).catch(() => undefined)
  if (response?.status === 401) return null
  const answer = await response?.json().catch(() => undefined)
  if (response?.ok && answer) return answer
  throw new Error(answer?.detail ?? t.ui.unreachable)
}

interface LinkGateProps {
  link: string
  onConfirm: () => void
  /** Shown in place of the question if the link no longer works. */
  ifInvalid: ReactNode
}

/**
 * Any token can make a link, and any page can open one. So the reader is told as whom a link signs in, and must agree.
 * Otherwise what they typed next could land in somebody else's account.
 */
export function LinkGate({ link, onConfirm, ifInvalid }: LinkGateProps): ReactNode {
  const me = useRead('me.get', {})
  const preview = useQuery({ queryKey: ['session.link', link], queryFn: () => previewLink(link) })

  if (preview.data === null) return ifInvalid
  if (preview.error && !preview.data) return <Failure error={preview.error} retry={preview.refetch} />
  if (!preview.data || !me.isFetched) return <Loading />

  const words = t.signIn.link
  const { principal } = preview.data
  const current = isSignedOut(me.error) ? undefined : me.data?.principal
  const role = t.ui.roles[principal.role]
  return (
    <main className="wrap-anywhere flex flex-1">
      <title>{`${t.signIn.title} · Turnkeep`}</title>
      <Empty
        icon={LogIn}
        title={words.title(describePrincipal(principal))}
        hint={
          <>
            <bdi className="mb-2 block text-ink">
              {principal.kind === 'person' ? words.roleAndIssuer(role, principal.issuer) : role}
            </bdi>
            {words.hint}
            {current && <span className="mt-2 block">{words.signedIn(describePrincipal(current))}</span>}
          </>
        }
      >
        <ButtonLink variant={current ? 'primary' : 'plain'} to="/" replace>
          {current ? words.stay : t.ui.cancel}
        </ButtonLink>
        <Button variant={current ? 'plain' : 'primary'} onClick={onConfirm}>
          {words.confirm}
        </Button>
      </Empty>
    </main>
  )
}
