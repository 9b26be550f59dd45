/** The sign-in page stands in for any page until the reader is signed in. It takes no address from its URL. */
import { useMutation, useQuery } from '@tanstack/react-query'
import { type Credential, OidcFailure, pageOrHome, SIGN_IN_PAGE } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useLocation, useNavigate } from 'react-router'
import { BASE_PATH } from '../api/base-path.ts'
import { isSignedOut } from '../api/cache.ts'
import { client } from '../api/client.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Field, Input } from '../ui/fields.tsx'
import { InlineError, Loading } from '../ui/states.tsx'
import { LinkGate } from './link-gate.tsx'

const COMMAND = 'npx turnkeep console'

/** Loading the page anew leaves nothing in memory of whoever was signed in before. */
function reloadSignedIn(): void {
  if (location.pathname === BASE_PATH + SIGN_IN_PAGE) location.replace(`${BASE_PATH}/`)
  else location.reload()
}

function ProviderButton({ label, url }: { label: string; url: string }): ReactNode {
  const { pathname, search } = useLocation()
  const next = pathname === SIGN_IN_PAGE ? '/' : pageOrHome(pathname + search)
  return (
    <>
      <Button variant="primary" onClick={() => location.assign(`${url}?${new URLSearchParams({ next })}`)}>
        {t.signIn.withProvider(label)}
      </Button>
      <p className="flex items-center gap-3 text-soft text-xs before:flex-1 before:border-line before:border-t after:flex-1 after:border-line after:border-t">
        {t.signIn.or}
      </p>
    </>
  )
}

export default function SignInPage(): ReactNode {
  const { pathname, search, hash } = useLocation()
  const navigate = useNavigate()
  const [token, setToken] = useState('')
  const oidc = useQuery({ queryKey: ['session.ways'], queryFn: () => client.session.ways() }).data?.oidc
  const { mutate, variables, error, isPending, isSuccess } = useMutation({
    mutationFn: (credential: Credential) => client.session.open(credential),
    onSuccess: reloadSignedIn,
  })
  const isBusy = isPending || isSuccess

  const link = pathname === SIGN_IN_PAGE && new URLSearchParams(hash.slice(1)).get('link')
  function redeem(link: string): void {
    void navigate(SIGN_IN_PAGE, { replace: true })
    mutate({ link })
  }
  if (isBusy && variables?.link) return <Loading />

  const failure = OidcFailure.safeParse(new URLSearchParams(search).get('error')).data
  const refusal = variables?.link ? t.signIn.badLink : t.signIn.badToken
  const problemOnArrival = link ? t.signIn.badLink : failure && t.signIn.failures[failure]
  const form = (
    <main className="flex flex-1 flex-col items-center gap-5 overflow-y-auto px-4 pt-[16vh] pb-8">
      <title>{`${t.signIn.title} · Turnkeep`}</title>
      <img src={`${BASE_PATH}/icon.svg`} alt="" className="size-10" />
      <h1 className="font-semibold text-lg tracking-tight">{t.signIn.heading}</h1>
      <form
        className="flex w-full max-w-sm flex-col gap-4 rounded-xl border bg-panel p-6"
        onSubmit={(event) => {
          event.preventDefault()
          mutate({ token })
        }}
      >
        <InlineError error={isSignedOut(error) ? refusal : (error ?? problemOnArrival)} />
        {oidc && <ProviderButton {...oidc} />}
        <Field label={t.signIn.token}>
          <Input
            type="password"
            required
            autoFocus
            autoComplete="current-password"
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </Field>
        <Button type="submit" variant={oidc ? 'plain' : 'primary'} busy={isBusy}>
          {t.signIn.title}
        </Button>
      </form>
      <p className="max-w-sm text-center text-soft">
        {t.signIn.forLink}
        <code className="mx-auto mt-2 block w-fit select-all rounded-md bg-hover px-2 py-1 text-ink text-xs">
          {COMMAND}
        </code>
      </p>
    </main>
  )
  return link ? <LinkGate link={link} onConfirm={() => redeem(link)} ifInvalid={form} /> : form
}
