/** What resolving an unknown action must reach: the conversation's model, and the approvals that wait to repeat it. */
export const resolutions: string = `
-- The tool.resolved events that no turn has put into its prompt yet.
alter table turnkeep.conversations add column untold integer[] not null default '{}';

-- The identical actions whose outcome was unknown when it was requested. Null where 0.1.0 did the requesting.
alter table turnkeep.approvals add column repeats uuid[];
`
