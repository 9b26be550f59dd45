/** The configs that gateways have run, by hash, so that an older one is known for what it is. */
export const configs: string = `
create table turnkeep.configs (
  -- Of its schedules, heartbeats and webhooks.
  digest text primary key,
  -- A hash for each, by id.
  webhooks jsonb not null,
  since timestamptz not null default now(),
  -- When its schedules were last written.
  applied_at timestamptz
);
`
