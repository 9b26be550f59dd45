/**
 * A conversation's state is on its own row, so that whoever locks it has that too. A call is the record of one
 * model request, and while it runs it is the reservation. `spending` sums a day's calls for what has a cap.
 */
export const context: string = `
alter table turnkeep.conversations
  add pins jsonb not null default '{}',
  -- Its latest checkpoint, and the event up to which that stands for the history.
  add checkpoint_seq integer,
  add history_after integer not null default 0,
  -- Where /new was last given. The agent reads nothing before it.
  add fresh_after integer not null default 0;

alter table turnkeep.turns
  add purpose text not null default 'reply' check (purpose in ('reply', 'compact')),
  add evidence jsonb not null default '[]',
  -- How often it has parked for its model, and when this pause ends.
  add pauses integer not null default 0,
  add wake_at timestamptz(3),
  add check ((waiting_for is not distinct from 'model') = (wake_at is not null));
create index turns_by_wake on turnkeep.turns (wake_at) where wake_at is not null;

create table turnkeep.calls (
  id uuid primary key,
  workspace_id text not null,
  conversation_id uuid not null,
  turn_id uuid not null,
  agent text not null,
  -- The budgets that it counts against: workspace, agent:NAME and person:ID.
  scopes text[] not null,
  day date not null default (now() at time zone 'utc')::date,
  purpose text not null,
  model text not null,
  status text not null default 'reserved' check (status in ('reserved', 'reported', 'estimated')),
  input_tokens double precision not null,
  output_tokens double precision not null,
  cache_read_tokens double precision not null default 0,
  cost double precision,
  report json not null,
  -- Its prompt can be made again from the transcript up to this event, and the frame with this digest.
  after_seq integer not null,
  frame text not null,
  created_at timestamptz(3) not null default now(),
  ended_at timestamptz(3),
  foreign key (conversation_id, workspace_id) references turnkeep.conversations
);
create index calls_of_turn on turnkeep.calls (conversation_id, turn_id);
-- Were the workspace first, a plan made while the table is empty could look a call up by that, and not by its id.
create index calls_of_day on turnkeep.calls (day, workspace_id);

-- Each set of instructions and tools that a model has been sent, with secrets masked.
create table turnkeep.frames (
  workspace_id text not null references turnkeep.workspaces,
  digest text not null,
  frame json not null,
  primary key (workspace_id, digest)
);

create table turnkeep.spending (
  workspace_id text not null references turnkeep.workspaces,
  day date not null,
  scope text not null,
  tokens double precision not null,
  cost double precision not null,
  -- Operators have been told that it reached its cap.
  alerted boolean not null default false,
  primary key (workspace_id, day, scope)
);
`
