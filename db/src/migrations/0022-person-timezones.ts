/**
 * A person's time zone is not a column of `people`. Intake holds a shared lock on that row, so two messages of one person
 * that both changed it would wait for each other.
 */
export const personTimezones: string = `
create table turnkeep.person_timezones (
  person_id uuid primary key,
  workspace_id text not null,
  timezone text not null,
  foreign key (person_id, workspace_id) references turnkeep.people
);
`
