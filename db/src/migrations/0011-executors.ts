/** Where a runtime and an executor's gateway meet. */
export const executors: string = `
create table turnkeep.executors (
  workspace_id text not null,
  name text not null,
  -- Its last offer. It is text, because jsonb would lose the order of a schema's keys.
  tools text not null,
  -- The process that made the offer, until it leaves.
  instance uuid,
  seen_at timestamptz(3) not null default now(),
  primary key (workspace_id, name)
);

-- One try of an action, for as long as its runtime waits for it.
create table turnkeep.executor_calls (
  id uuid primary key,
  workspace_id text not null,
  executor text not null,
  action_id uuid not null,
  node_id uuid not null,
  request jsonb not null,
  -- The process that was allowed to run it. While this is null, it has had no effect.
  begun_by uuid,
  outcome jsonb,
  -- Its runtime has stopped waiting, so it can neither begin nor finish.
  closed boolean not null default false,
  created_at timestamptz(3) not null default now()
);
create index executor_calls_open on turnkeep.executor_calls (workspace_id, executor, created_at);
`
