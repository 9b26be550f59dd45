/** What surfaces that receive messages keep: who listens, how far each place was read, and who was paired. */
export const connectors: string = `
-- A queued turn does not start before this, so that the rest of a burst can join it.
alter table turnkeep.turns add held_until timestamptz;

create table turnkeep.listeners (
  workspace_id text not null references turnkeep.workspaces,
  surface text not null,
  -- The gateway that holds the socket, until it dies or lets go.
  node_id uuid,
  status text not null,
  detail text,
  -- The surface's own.
  state jsonb,
  -- When it was last connected with nothing to catch up on.
  in_step_at timestamptz not null default now(),
  created_at timestamptz not null default now(),
  primary key (workspace_id, surface)
);

-- Channels, DMs, and the threads that an agent has joined.
create table turnkeep.places (
  workspace_id text not null references turnkeep.workspaces,
  surface text not null,
  channel text not null,
  -- Empty for the channel itself.
  thread text not null,
  is_direct boolean not null,
  -- Nothing up to this message was missed. It follows the latest only while its listener is in step.
  cursor text,
  latest text not null,
  -- These two are by the platform's clock.
  latest_at timestamptz not null,
  first_at timestamptz not null,
  updated_at timestamptz not null default now(),
  primary key (workspace_id, surface, channel, thread)
);
create index places_recent on turnkeep.places (workspace_id, surface, updated_at);
create index places_ahead on turnkeep.places (workspace_id, surface) where cursor is distinct from latest;

-- Each message that was accepted or refused, so that neither happens twice.
create table turnkeep.heard (
  workspace_id text not null references turnkeep.workspaces,
  surface text not null,
  channel text not null,
  message_id text not null,
  created_at timestamptz(3) not null default now(),
  primary key (workspace_id, surface, channel, message_id)
);
create index heard_by_age on turnkeep.heard (created_at);

create table turnkeep.pairings (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  surface text not null,
  subject text not null,
  name text,
  -- Their DM.
  address text not null,
  code text not null,
  status text not null default 'pending' check (status in ('pending', 'confirmed', 'refused')),
  decided_by jsonb,
  created_at timestamptz(3) not null default now(),
  -- Unless it is confirmed, they can ask anew after this.
  expires_at timestamptz(3) not null,
  unique (workspace_id, surface, subject)
);
create index pairings_newest on turnkeep.pairings (workspace_id, created_at, id);
`
