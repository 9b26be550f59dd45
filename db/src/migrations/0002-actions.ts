/**
 * An action is the record of one tool call, and a turn's wait is a row here too. Approvals and artifacts
 * hang from a conversation and change under its lock. Grants and alerts belong to the workspace.
 */
export const actions: string = `
alter table turnkeep.turns
  add token_id uuid,
  add waiting_for text,
  -- Principals who have been told why their messages wait behind this turn.
  add told text[] not null default '{}',
  add check ((status = 'waiting') = (waiting_for is not null));

-- What nodes must agree on, such as which volume they have.
alter table turnkeep.nodes add facts jsonb not null default '{}';

create table turnkeep.actions (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  turn_id uuid not null references turnkeep.turns,
  step integer not null,
  place integer not null,
  tool text not null,
  -- As the model wrote it, sensitive values too, until the action ends. It is never served.
  arguments jsonb,
  -- What people are shown, and a hash of what runs.
  input jsonb not null,
  digest text,
  sensitive text[] not null default '{}',
  effect text,
  -- Its effect and its result commit together, so it is never in doubt.
  atomic boolean not null default false,
  status text not null default 'requested' check (status in
    ('requested', 'waiting', 'approved', 'running', 'succeeded', 'failed', 'denied', 'cancelled', 'unknown')),
  waiting_for text,
  deadline_at timestamptz(3),
  callback_hashes text[] not null default '{}',
  approver jsonb,
  -- The attempt of its turn that last started it.
  attempt integer,
  tries integer not null default 0,
  result_seq integer,
  resolution jsonb,
  created_at timestamptz(3) not null default now(),
  started_at timestamptz(3),
  ended_at timestamptz(3),
  unique (turn_id, step, place),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations,
  check ((status = 'waiting') = (waiting_for is not null)),
  check ((status = 'waiting') = (deadline_at is not null)),
  check ((status in ('requested', 'waiting', 'approved', 'running')) = (ended_at is null))
);
create index actions_newest on turnkeep.actions (workspace_id, created_at, id);
create index actions_of_conversation on turnkeep.actions (conversation_id, created_at);
create index actions_by_deadline on turnkeep.actions (deadline_at) where deadline_at is not null;
create index actions_in_doubt on turnkeep.actions (workspace_id, digest)
  where status = 'unknown' or resolution is not null;

create table turnkeep.approvals (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  turn_id uuid not null references turnkeep.turns,
  action_id uuid not null references turnkeep.actions,
  why text not null,
  approvers text[] not null,
  self_approval boolean not null,
  -- The grant that "always" would make: its key, and the arguments that it covers.
  offer jsonb,
  status text not null default 'pending'
    check (status in ('pending', 'approved', 'denied', 'expired', 'cancelled')),
  decided_by jsonb,
  reason text,
  created_at timestamptz(3) not null default now(),
  expires_at timestamptz(3) not null,
  closed_at timestamptz(3),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);
create unique index one_pending_approval on turnkeep.approvals (action_id) where status = 'pending';
create index approvals_of_action on turnkeep.approvals (action_id);
create index approvals_of_turn on turnkeep.approvals (turn_id);
create index approvals_of_conversation on turnkeep.approvals (conversation_id);
create index approvals_newest on turnkeep.approvals (workspace_id, status, created_at, id);

create table turnkeep.grants (
  id uuid primary key,
  workspace_id text not null,
  -- Where it was given, which decides who may see it.
  conversation_id uuid not null,
  -- A hash of the agent, tool, principal, arguments and the rule's terms.
  key text not null,
  tool text not null,
  input jsonb not null,
  principal jsonb not null,
  granted_by jsonb not null,
  created_at timestamptz(3) not null default now(),
  revoked_at timestamptz(3),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);
create index grants_of_conversation on turnkeep.grants (conversation_id);
create unique index one_standing_grant on turnkeep.grants (workspace_id, key) where revoked_at is null;

create table turnkeep.artifacts (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  origin text not null,
  name text not null,
  media_type text not null,
  bytes integer not null,
  data bytea not null,
  created_at timestamptz(3) not null default now(),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);
create index artifacts_of_conversation on turnkeep.artifacts (conversation_id, created_at, id);

create table turnkeep.alerts (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  kind text not null,
  target text not null,
  detail text not null,
  created_at timestamptz(3) not null default now(),
  closed_at timestamptz(3),
  closed_by jsonb
);
create unique index one_open_alert on turnkeep.alerts (workspace_id, kind, target) where closed_at is null;
create index alerts_newest on turnkeep.alerts (workspace_id, created_at, id);
`
