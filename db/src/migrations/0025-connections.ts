/** Stored credentials, the links that make them, and the calls that wait for one. */
export const connections: string = `
-- holder is 'person:ID', 'workspace' for a shared credential, or 'client' for Turnkeep's own registration.
create table turnkeep.connections (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  source text not null,
  holder text not null,
  -- Whom the credential is for. If the config names another, it is not sent.
  recipient text not null,
  -- Encrypted. Null once the credential has lapsed.
  sealed text,
  -- Changes with the credential.
  version uuid not null,
  scopes text[] not null,
  connected_by jsonb not null,
  connected_at timestamptz(3) not null default now(),
  refresh_at timestamptz(3),
  -- The lease of the one refresh that may be under way.
  refresh_claim uuid,
  refresh_node uuid,
  refresh_until timestamptz(3),
  unique (workspace_id, holder, source)
);

-- digest is the hash of the link's secret. Opening an OAuth link replaces it with that of the flow's state, and sets sealed.
create table turnkeep.connection_links (
  digest text primary key,
  workspace_id text not null references turnkeep.workspaces,
  source text not null,
  holder text not null,
  principal jsonb not null,
  sealed text,
  expires_at timestamptz(3) not null
);
create index connection_links_of_holder on turnkeep.connection_links (workspace_id, holder);

create table turnkeep.connection_requests (
  action_id uuid primary key references turnkeep.actions,
  workspace_id text not null,
  conversation_id uuid not null,
  turn_id uuid not null references turnkeep.turns,
  -- The turns that delegated to it, from the top down.
  ancestors uuid[] not null,
  source text not null,
  holder text not null,
  scopes text[] not null,
  -- How often this call has asked.
  asks integer not null,
  -- Null while the call does not wait.
  expires_at timestamptz(3),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations (id, workspace_id)
);
create index connection_requests_open on turnkeep.connection_requests (workspace_id, holder) where expires_at is not null;
create index connection_requests_of_conversation on turnkeep.connection_requests (conversation_id);
create index connection_requests_of_turn on turnkeep.connection_requests (turn_id);

-- Set if the approval is a person's consent that a shared conversation gets results from this connection of theirs.
alter table turnkeep.approvals add column consent_to text;

-- A signing secret, encrypted. While it is set, the column secret holds a random value that nobody knows.
alter table turnkeep.webhooks add column sealed_secret text;
`
