/** The path that the console is served under, such as `/agents`, or none. It is read from this script's own address. */
const script = new URL(import.meta.url).pathname

export const BASE_PATH: string = script.slice(0, script.lastIndexOf('/assets/'))

/** Call this before the router starts. */
export function enterBasePath(): void {
  // A browser resolves a relative link to an icon again whenever the page's address changes.
  for (const link of document.querySelectorAll<HTMLLinkElement>('link[rel*=icon], link[rel=manifest]'))
    link.setAttribute('href', link.href)
  // A gateway that is opened directly, past its proxy, serves the console under the same path.
  const { pathname, search, hash } = location
  if (!`${pathname}/`.startsWith(`${BASE_PATH}/`))
    history.replaceState(null, '', BASE_PATH + pathname + search + hash)
}
