/** A child is an ordinary conversation that names its parent. Its turn's mandate says what it works for. */
export const children: string = `
alter table turnkeep.conversations
  add parent_id uuid,
  -- The top of its tree, where the person is.
  add home_id uuid;
create index conversations_of_parent on turnkeep.conversations (parent_id) where parent_id is not null;

alter table turnkeep.turns
  add mandate jsonb not null default '{}',
  add parent_id uuid,
  -- The agent that takes the conversation over when this turn completes, and a note for it.
  add handoff jsonb;
create index turns_of_parent on turnkeep.turns (parent_id) where parent_id is not null;

-- The turns and the conversation above a child, where its approval is shown too.
alter table turnkeep.approvals add ancestors uuid[] not null default '{}', add home_id uuid;

alter table turnkeep.calls add payer_id uuid;
create index calls_of_payer on turnkeep.calls (payer_id) where payer_id is not null;
`
