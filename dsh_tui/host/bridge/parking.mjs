// A private host lets go of an idle session's log, so that another DSH can open it, and keeps its
// agent, with the files that it has read, its finished jobs and all else that is only in memory.
// A parked agent's handle is closed and deaf. It is woken only onto the very log that it left.
const MOST_PARKED = 16;

export function parkSessions(ctx, dsh, { isOurs, onStir, faults }) {
  const store = dsh.sessionPersistence;
  const writers = new Map();
  const parked = new Map();
  const open = store.open.bind(store);
  const create = store.create.bind(store);

  // The agent is given a handle that stands for whichever is open at the time.
  function replaceable(handle) {
    if (handle.access !== 'write' || !isOurs(handle.id)) return handle;
    const writer = { handle };
    writers.set(handle.id, writer);
    function get(_, key) {
      const value = writer.handle[key];
      return typeof value === 'function' ? value.bind(writer.handle) : value;
    }
    return new Proxy({}, { get });
  }
  store.open = async (...args) => replaceable(await open(...args));
  store.create = async (...args) => replaceable(await create(...args));

  const revisionOf = async (id) => (await store.stat(id).catch(() => undefined))?.revision;

  async function drop(id) {
    const { dispose } = parked.get(id) ?? {};
    parked.delete(id);
    writers.delete(id);
    await dispose?.();
  }

  // A handle takes events until it has closed, and would write one later, with the lock gone.
  function close(writer) {
    const { handle } = writer;
    handle.enqueueLive = (...args) =>
      writer.handle !== handle && writer.handle.enqueueLive(...args);
    return handle.close();
  }

  async function park({ agent, dispose }) {
    const { id, session } = agent;
    const writer = writers.get(id);
    // Of a store that takes its events in another way, we cannot be sure that it has stopped.
    if (typeof writer?.handle.enqueueLive !== 'function') {
      writers.delete(id);
      return dispose();
    }
    const entry = { agent, dispose, length: session.seq, missed: [] };
    try {
      await dsh.sessions.flush(session);
      entry.revision = await revisionOf(id);
      // It has stirred meanwhile, and is parked at a later try.
      if (session.seq !== entry.length) return 'stirred';
      parked.set(id, entry);
      await close(writer);
    } catch (error) {
      parked.set(id, entry);
      await drop(id).catch(() => {});
      throw error;
    }
    if (parked.size > MOST_PARKED)
      await drop([...parked.keys()].find((each) => !parked.get(each).waking));
    setTimeout(() => readAhead(id).catch(() => {}), 100).unref();
  }

  // DSH remembers the log that it read last, so a large one is not read while a prompt waits.
  async function readAhead(id) {
    if (parked.has(id)) await (await open(id, 'read')).close();
  }

  // Ends an agent whose log another DSH has gone on with.
  async function dropIfBehind(id) {
    const entry = parked.get(id);
    if (!entry || (await revisionOf(id)) === entry.revision) return;
    if (parked.get(id) === entry && !entry.waking) await drop(id);
  }

  // Gives the agent, able to write again, or nothing if the session must be resumed afresh.
  async function wake(id) {
    await dropIfBehind(id);
    const entry = parked.get(id);
    if (!entry) return undefined;
    entry.waking = true;
    try {
      const handle = await open(id, 'write');
      writers.get(id).handle = handle;
      // DSH takes the missed events only if they follow the log's last.
      const { length, missed } = entry;
      const ahead = missed.length
        ? await handle.append(missed.splice(0))
        : (await handle.read(length)).events.length;
      if (ahead) throw new Error('the log has grown');
    } catch {
      // The handle is closed first, or ending the agent could write.
      await close(writers.get(id)).catch(() => {});
      await drop(id);
      return undefined;
    }
    parked.delete(id);
    return { agent: entry.agent, dispose: entry.dispose };
  }

  // Such as a title that comes after the turn has ended.
  function keepMissed(session, event) {
    const entry = parked.get(session.id);
    if (entry?.agent.session === session && entry.missed.push(event) === 1)
      onStir(session.id).catch(faults.report);
  }
  ctx.on('session/event', keepMissed, { global: true });

  return { park, wake, drop, dropIfBehind, hasMissed: (id) => parked.get(id)?.missed.length > 0 };
}
