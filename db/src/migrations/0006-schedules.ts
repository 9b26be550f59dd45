/** A due time fires in the transaction that moves its schedule's `next_at` past it. A heartbeat is a schedule too. */
export const schedules: string = `
create table turnkeep.schedules (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null references turnkeep.workspaces,
  source text not null,
  name text,
  agent text not null,
  prompt text not null,
  -- A name and inputs, started in place of the prompt.
  workflow jsonb,
  timing jsonb not null,
  missed text not null,
  overlap text not null,
  max_failures integer not null,
  -- What its turns run with, as its maker had it.
  principal jsonb not null,
  token_id uuid,
  audience text not null,
  issuer text not null,
  route jsonb not null,
  mandate jsonb not null,
  -- Never changes. Without one, each run opens its own.
  conversation_id uuid,
  status text not null,
  reason text,
  failures integer not null default 0,
  -- What a heartbeat last said, which is all that it knows of earlier beats.
  last_report text,
  next_at timestamptz(3),
  created_at timestamptz(3) not null default now(),
  check ((status = 'active') = (next_at is not null))
);
create index schedules_due on turnkeep.schedules (next_at) where next_at is not null;
create index schedules_newest on turnkeep.schedules (workspace_id, created_at, id);
create unique index one_schedule_per_entry on turnkeep.schedules (workspace_id, source, name)
  where source in ('config', 'heartbeat');

-- Written only under the lock on their schedule.
create table turnkeep.schedule_runs (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null,
  schedule_id uuid not null references turnkeep.schedules on delete cascade,
  due_at timestamptz(3) not null,
  manual boolean not null default false,
  status text not null,
  times integer not null default 1,
  detail text,
  conversation_id uuid,
  turn_id uuid,
  item_id uuid,
  created_at timestamptz(3) not null default now(),
  ended_at timestamptz(3)
);
create index runs_of_schedule on turnkeep.schedule_runs (schedule_id, due_at, id);
create index run_of_item on turnkeep.schedule_runs (item_id) where item_id is not null;
`
