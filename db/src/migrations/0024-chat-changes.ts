/** Edits and deletions of chat messages, bots' posts in threads, and events that were acknowledged before their intake. */
export const chatChanges: string = `
alter table turnkeep.heard
  add column conversation_id uuid,
  add column seq integer,
  add column edited_at timestamptz(3),
  add column is_unaddressed boolean not null default false;

alter table turnkeep.places add column bot_post_at timestamptz(3);

create table turnkeep.slow_events (
  id uuid primary key,
  workspace_id text not null references turnkeep.workspaces,
  surface text not null,
  sender text,
  event jsonb not null,
  position double precision not null,
  node_id uuid not null,
  due_at timestamptz not null,
  created_at timestamptz(3) not null default now()
);
`
