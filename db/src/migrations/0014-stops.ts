/** What has been told to stop, and how many turns each root has started. */
export const stops: string = `
-- A turn that someone has cancelled from outside its conversation. The row lasts until the job that cancels it has run.
create table turnkeep.turn_stops (
  turn_id uuid primary key references turnkeep.turns (id),
  workspace_id text not null,
  reason text not null,
  stopped_by jsonb not null
);

-- A message on its way to a conversation, such as a follow-up, that must start no turn when it arrives.
create table turnkeep.message_stops (
  conversation_id uuid not null,
  workspace_id text not null,
  source_id text not null,
  primary key (conversation_id, source_id),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);

create table turnkeep.root_turns (
  day date not null,
  -- The root's first turn.
  root_id uuid not null,
  workspace_id text not null,
  turns integer not null,
  -- The sender and the operators have been told that the limit is reached.
  told boolean not null default false,
  primary key (day, root_id)
);
`
