/**
 * Marks, which say whether a model had read outside text or private data. Every new column may be null, which means that
 * 0.1.0 wrote the row. Turns, tasks, signals and schedules keep their mark with their lineage, and need no column.
 */
export const marks: string = `
-- All that the conversation's prompts may hold.
alter table turnkeep.conversations add column mark jsonb;
-- The conversation's mark at the moment when the model made the call.
alter table turnkeep.actions add column mark jsonb;
-- The marks of all who wrote to the row. A passage of knowledge has none.
alter table turnkeep.artifacts add column mark jsonb;
alter table turnkeep.items add column mark jsonb;
alter table turnkeep.work_items add column mark jsonb;

-- The marks of all who wrote to an agent's folder for one scope. A command can copy any file, so files share one mark.
create table turnkeep.folder_marks (
  workspace_id text not null references turnkeep.workspaces,
  agent text not null,
  scope text not null,
  mark jsonb not null,
  primary key (workspace_id, agent, scope)
);
`
