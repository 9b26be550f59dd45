/**
 * A statement calls this function to fail its transaction, if what the transaction assumed is no longer so. It may exist
 * already, because a restore of an older backup drops only the tables.
 */
export const conflicts: string = `
create or replace function turnkeep.conflict() returns integer language plpgsql as $$
begin
  raise exception 'Turnkeep decided from an outdated state, and will decide again' using errcode = 'TK001';
end $$;
`
