/** Several processes serve as one executor, each with a row of its own. */
export const executorCopies: string = `
alter table turnkeep.executors
  add column offered_at timestamptz not null default now(),
  add column has_left boolean not null default false,
  -- False while it takes no more calls, as when it is stopping.
  add column has_room boolean not null default true;
update turnkeep.executors set instance = gen_random_uuid(), has_left = true where instance is null;
alter table turnkeep.executors drop constraint executors_pkey, add primary key (workspace_id, name, instance);

alter table turnkeep.executor_calls
  -- The JSON of the tool that the call was checked against. Only a copy whose offer holds it may run the call.
  add column definition text not null default '',
  -- The one copy that is sent the call. If this is null, all are.
  add column assigned_to uuid;
`
