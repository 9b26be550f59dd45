import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { holdOpen } from '../rig/locks.ts'

describe.skipIf(!hasPostgres)('a blocked statement', () => {
  test('on one queued turn does not keep a node from claiming the others', async (context) => {
    const cluster = await startCluster(context)
    const { api } = await cluster.join('gateway')
    const [locked, free] = [await api.send('locked'), await api.send('free')]
    const frozen = await holdOpen(
      cluster.database.url,
      'select from turnkeep.turns where id = $1 for no key update',
      locked.turnId,
    )
    await cluster.join('runtime')

    expect((await api.settled(free)).reply).toBe('re: free')
    expect((await api.turn(locked)).status).toBe('queued')
    await frozen.commit()
    expect(await api.settled(locked)).toMatchObject({ reply: 're: locked', attempt: 1 })
  })

  test.for([
    [2, { status: 'completed' }],
    [1000, { status: 'failed', error: { code: 'internal' } }],
  ])('that times out %i times is tried up to three times', async ([timeouts, outcome], context) => {
    const cluster = await startCluster(context)
    // The server reports a time-out with this code. A sequence counts the tries, as no rollback undoes it.
    await cluster.sql(`
      create sequence turnkeep.tries;
      create function turnkeep.time_out() returns trigger language plpgsql as $$ begin
        if nextval('turnkeep.tries') <= ${timeouts} then raise query_canceled; end if;
        return new;
      end $$;
      create trigger time_out before insert on turnkeep.calls for each row execute function turnkeep.time_out()`)
    const { api } = await cluster.join()
    expect(await api.ask('a')).toMatchObject(outcome)
    expect(await cluster.sql('select last_value::int as tries from turnkeep.tries')).toEqual([{ tries: 3 }])
  })
})
