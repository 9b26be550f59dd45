/** One advisory lock for each workspace guards all of these rows. */
export const board: string = `
create table turnkeep.work_items (
  id uuid primary key,
  workspace_id text not null,
  -- Makes a repeated request find its item.
  key text,
  version integer not null default 1,
  title text not null,
  description text not null,
  criteria text[] not null,
  owner text not null,
  status text not null default 'open',
  -- Where someone has put it by hand.
  stage text not null default 'open' check (stage in ('open', 'blocked', 'review')),
  -- The audience and issuer of its tasks' conversations, and the conversations that see it, named as for memory.
  audience text not null,
  issuer text not null,
  scope text not null,
  -- The agent that a token must reach to see it.
  agent text,
  maker jsonb not null,
  made_by text not null,
  conversation_id uuid,
  route jsonb,
  workflow text,
  inputs jsonb not null,
  pins jsonb not null default '{}',
  closing jsonb,
  last_seq integer not null default 0,
  created_at timestamptz(3) not null default now(),
  updated_at timestamptz(3) not null default now(),
  closed_at timestamptz(3),
  unique (workspace_id, key)
);
create index work_items_newest on turnkeep.work_items (workspace_id, created_at, id);
create index work_items_closed on turnkeep.work_items (workspace_id, closed_at, id) where closed_at is not null;
create index work_items_unclosed on turnkeep.work_items (workspace_id, scope) where closed_at is null;

create table turnkeep.work_tasks (
  item_id uuid not null references turnkeep.work_items on delete cascade,
  workspace_id text not null,
  key text not null,
  place integer not null,
  version integer not null default 1,
  title text not null,
  description text not null,
  agent text,
  depends_on text[] not null,
  status text not null default 'waiting',
  -- Blocked by someone, and not by a dependency.
  held boolean not null default false,
  reason text,
  output text,
  -- Whose rights it runs with.
  maker jsonb not null,
  -- The workflow's step as it was when the item was made.
  step jsonb,
  retries integer not null,
  failures integer not null default 0,
  runs integer not null default 0,
  run jsonb,
  -- The latest run's outcome has not come yet, so no other may start.
  live boolean not null default false,
  -- A retry's delay is not over.
  resting boolean not null default false,
  created_at timestamptz not null default now(),
  primary key (item_id, key)
);
create index work_tasks_ready on turnkeep.work_tasks (workspace_id, created_at) where status = 'ready' and agent is not null;
create index work_tasks_live on turnkeep.work_tasks (workspace_id) where live;

-- An item's history. A decision or an artifact is the change that has it as its record.
create table turnkeep.work_changes (
  id uuid not null default gen_random_uuid(),
  item_id uuid not null references turnkeep.work_items on delete cascade,
  workspace_id text not null,
  seq integer not null,
  what text not null,
  task text,
  detail text not null,
  record jsonb,
  actor jsonb,
  at timestamptz(3) not null default now(),
  primary key (item_id, seq)
);

create table turnkeep.signals (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  route jsonb not null,
  maker jsonb not null,
  note text not null,
  at timestamptz(3),
  item_id uuid references turnkeep.work_items on delete cascade,
  status text,
  state text not null default 'pending',
  created_at timestamptz(3) not null default now()
);
create index signals_of_conversation on turnkeep.signals (conversation_id, created_at, id);
create index signals_of_item on turnkeep.signals (item_id) where state = 'pending';
`
