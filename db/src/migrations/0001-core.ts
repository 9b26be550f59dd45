/**
 * A tour. A workspace owns everything. A conversation's row is the lock for all that hangs from it:
 * its events (the transcript), its turns, and the envelopes that it accepted. A running turn names the
 * node that holds it. Jobs live in pg-boss's schema, `turnkeep_queue`, and only say "this turn can run".
 */
export const core: string = `
create table turnkeep.workspaces (
  id text primary key,
  created_at timestamptz(3) not null default now()
);

create table turnkeep.people (
  id uuid not null,
  workspace_id text not null references turnkeep.workspaces,
  created_at timestamptz(3) not null default now(),
  disabled_at timestamptz(3),
  -- When their erasure last began, and when it was first complete.
  erasing_at timestamptz(3),
  erased_at timestamptz(3),
  primary key (id, workspace_id)
);
create index people_being_erased on turnkeep.people (erasing_at) where erasing_at is not null and erased_at is null;
create index people_newest on turnkeep.people (workspace_id, created_at, id);

create table turnkeep.identities (
  workspace_id text not null,
  issuer text not null,
  subject text not null,
  person_id uuid not null,
  primary key (workspace_id, issuer, subject),
  foreign key (person_id, workspace_id) references turnkeep.people
);
create index identities_of_person on turnkeep.identities (person_id);

create table turnkeep.tokens (
  id uuid primary key,
  workspace_id text not null references turnkeep.workspaces,
  name text not null,
  hash text not null unique,
  principal jsonb not null,
  agents text[],
  -- The app token that minted it, with which it is revoked.
  parent_id uuid references turnkeep.tokens,
  created_at timestamptz(3) not null default now(),
  expires_at timestamptz(3),
  revoked_at timestamptz(3)
);
create index tokens_newest on turnkeep.tokens (workspace_id, created_at, id);
create index tokens_of_parent on turnkeep.tokens (parent_id) where parent_id is not null;

create table turnkeep.tickets (
  hash text primary key,
  workspace_id text not null references turnkeep.workspaces,
  -- Null stands for the server's own token.
  token_id uuid references turnkeep.tokens on delete cascade,
  expires_at timestamptz(3) not null
);
create index tickets_by_expiry on turnkeep.tickets (expires_at);

create table turnkeep.audit (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  actor jsonb not null,
  what text not null,
  target text not null,
  detail jsonb not null,
  created_at timestamptz(3) not null default now()
);
create index audit_newest on turnkeep.audit (workspace_id, created_at, id);
create index audit_of_target on turnkeep.audit (target, created_at);

create table turnkeep.conversations (
  id uuid not null,
  workspace_id text not null references turnkeep.workspaces,
  -- A hash of the key by which its surface finds it.
  key text not null,
  agent text not null,
  surface text not null,
  issuer text not null,
  opened_by text not null,
  thread text,
  audience text not null,
  title text,
  archived boolean not null default false,
  -- Retention has taken it, and is deleting its rows.
  expired boolean not null default false,
  -- Raised whenever an erasure rewrites its events, so that no process goes on with its copy of them.
  erasures integer not null default 0,
  last_seq integer not null default 0,
  created_at timestamptz(3) not null default now(),
  updated_at timestamptz(3) not null default now(),
  primary key (id, workspace_id),
  unique (key, workspace_id)
);
-- Only lists state its condition. Until the table has statistics, a lookup by id that could use it would read all of it.
create index conversations_recent on turnkeep.conversations (workspace_id, updated_at, id) where not expired;
create index conversations_expired on turnkeep.conversations (id) where expired;
create index conversations_of_audience on turnkeep.conversations (audience) where audience <> 'workspace';

create table turnkeep.events (
  workspace_id text not null,
  conversation_id uuid not null,
  seq integer not null check (seq > 0),
  turn_id uuid,
  type text not null,
  version smallint not null,
  data jsonb not null,
  -- The length of data as JSON, so that a read can be bounded without unpacking it.
  size integer not null,
  at timestamptz(3) not null default clock_timestamp(),
  primary key (conversation_id, seq),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);

create table turnkeep.turns (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  -- Its first message. A conversation's turns start in this order.
  first_seq integer not null,
  status text not null default 'queued'
    check (status in ('queued', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'merged')),
  mode text not null,
  lane text not null,
  principal jsonb not null,
  route jsonb not null,
  -- Messages that are this turn's and that it has not taken in yet.
  pending integer[] not null,
  input_bytes integer not null,
  -- The fence: raised by each claim.
  attempt integer not null default 0,
  -- The last attempt that the transcript has announced.
  started_attempt integer not null default 0,
  node_id uuid,
  -- Deaths of its node since its last committed step.
  crashes integer not null default 0,
  -- Committed model calls.
  steps integer not null default 0,
  -- What its reply must fit, and how many committed replies did not.
  output_schema text,
  misfits integer not null default 0,
  -- The events that outgoing webhooks are owed about it, by the webhook's name.
  webhooks jsonb not null default '{}',
  reply_seq integer,
  error jsonb,
  merged_into uuid,
  created_at timestamptz(3) not null default now(),
  ended_at timestamptz(3),
  unique (conversation_id, first_seq),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations,
  check ((status = 'running') = (node_id is not null)),
  check ((status in ('queued', 'running', 'waiting')) = (ended_at is null)),
  check (status not in ('running', 'waiting') or attempt > 0)
);
create unique index one_live_turn on turnkeep.turns (conversation_id) where attempt > 0 and ended_at is null;
create index turns_open on turnkeep.turns (conversation_id, first_seq) where ended_at is null;
create index turns_queued on turnkeep.turns (created_at) where status = 'queued';
create index turns_of_node on turnkeep.turns (node_id) where node_id is not null;
create index turns_ended on turnkeep.turns (workspace_id, ended_at) where ended_at is not null;

-- While an agent has a row here, none of its turns is claimed and none of its tools starts.
create table turnkeep.paused_agents (
  workspace_id text not null references turnkeep.workspaces,
  agent text not null,
  paused_by jsonb not null,
  reason text not null,
  created_at timestamptz(3) not null default now(),
  primary key (workspace_id, agent)
);

create table turnkeep.envelopes (
  workspace_id text not null,
  conversation_id uuid not null,
  -- The event that holds its content.
  seq integer not null,
  turn_id uuid not null,
  -- Hashes of the source with its id, and of the content.
  source_key text,
  digest text not null,
  header jsonb not null,
  primary key (conversation_id, seq),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);
create unique index accepted_once on turnkeep.envelopes (conversation_id, source_key) where source_key is not null;

-- A restored database has this one row, and does no work, until an operator releases it.
create table turnkeep.hold (
  only_row boolean primary key default true check (only_row),
  backup_at timestamptz(3) not null,
  restored_at timestamptz(3) not null default now()
);

-- Nodes serve all workspaces.
create table turnkeep.nodes (
  id uuid primary key,
  role text not null,
  started_at timestamptz(3) not null default now(),
  heartbeat_at timestamptz(3) not null default now(),
  -- Its version, tools and MCP servers.
  report jsonb,
  -- When its advisory lock was first seen free.
  unlocked_at timestamptz(3)
);
`
