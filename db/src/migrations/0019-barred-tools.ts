/** The tools that a turn may no longer call, because one of them may have frozen a node. Null means none. */
export const barredTools: string = `
alter table turnkeep.turns add column barred_tools text[];
`
