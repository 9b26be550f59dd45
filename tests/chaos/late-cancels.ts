import { runSql } from '../rig/postgres.ts'

/**
 * A cancel reaches children and tasks' runs as a job, usually within milliseconds, so a start that ignored the stop
 * above it would seldom get its chance. This trigger makes each such job of the second workspace five seconds late, as a
 * backlog of jobs would.
 */
export function delayCancelsOfSecondWorkspace(databaseUrl: string) {
  return runSql(
    databaseUrl,
    `create function public.delay_job() returns trigger language plpgsql as $$
       begin new.start_after := new.start_after + interval '5 seconds'; return new; end $$;
     create trigger late_cancels before insert on turnkeep_queue.job for each row
       when (new.data->>'name' = 'cancel' and new.data->>'workspaceId' = 'second')
       execute function public.delay_job()`,
  )
}
