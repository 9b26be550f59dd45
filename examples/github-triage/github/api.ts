const { GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_TOKEN } = process.env

/** Calls a path below the repository's issues. */
export function callIssues(
  method: string,
  path: string,
  signal: AbortSignal,
  body?: object,
): Promise<Response> {
  return fetch(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/issues/${path}`, {
    method,
    headers: { authorization: `Bearer ${GITHUB_TOKEN}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    signal,
  })
}

export const describe = ({ status }: Response): string => `GitHub answered ${status}.`
