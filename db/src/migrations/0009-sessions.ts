/** A browser that is signed in holds a session's secret in a cookie. A session has the rights of its token. */
export const sessions: string = `
create table turnkeep.sessions (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  -- A link is traded, once, for a cookie.
  kind text not null check (kind in ('cookie', 'link')),
  hash text not null unique,
  -- Null stands for the server's own token.
  token_id uuid references turnkeep.tokens on delete cascade,
  -- For the server's own token: a hash of it together with the secret, which a new token does not match.
  proof text,
  expires_at timestamptz(3) not null,
  check ((token_id is null) = (proof is not null))
);
create index sessions_by_expiry on turnkeep.sessions (expires_at);

alter table turnkeep.tickets add column session_id uuid references turnkeep.sessions on delete cascade;
`
