// The sessions that are at work in this DSH: our jobs, and their streams.
import fs from 'node:fs/promises';
import { relayAsks } from './asks.mjs';
import { describe, refusal } from './errors.mjs';
import { watch } from './listening.mjs';
import { parkSessions } from './parking.mjs';
import { OWN_TURNS, perform, STEERING, takeQueued } from './steps.mjs';
import { ABORTED } from './turns.mjs';
import { endWork, isBusy, isRunning, pursuesGoal, workOf } from './work.mjs';

// Nobody may be waiting for a run, so it is we who put the file of its draft back.
async function keepText({ ifFailed }, facts, { error, reason }) {
  const failed = error || ['error', 'blocked'].includes(reason?.kind);
  if (!ifFailed || !failed || !facts.logged || facts.sent > 1) return;
  const temporary = `${ifFailed.path}.tmp`;
  try {
    await fs.writeFile(temporary, ifFailed.text, { mode: 0o600, flush: true });
    await fs.rename(temporary, ifFailed.path);
  } catch {
    // The text is in the log all the same.
    await fs.rm(temporary, { force: true });
  }
}

// In the user's own DSH (`shared`), sessions stay open, as its web page expects, and we also
// report the runs that were started there.
export function manageRuns(ctx, root, dsh, { shared, emit, faults, files, held, asks, taken }) {
  // `held` maps a session's id to {agent, dispose, job, guests, stream, moving}. Guests are the
  // requests that steer it, and it is moving while it is parked or woken.
  // `taken` has the ids of the prompts that are on their way into a log, or in one.
  const canPark = !shared && dsh.sessionPersistence?.open && dsh.sessionPersistence.stat;
  const parking = canPark
    ? parkSessions(ctx, dsh, { isOurs: (id) => held.has(id), onStir, faults })
    : undefined;

  function isAtWork(agent) {
    const { jobs, subagents } = workOf(dsh, agent);
    return isBusy(dsh, agent) || subagents.length > 0 || jobs.some(isRunning);
  }

  function stateOf(session) {
    const { job, agent, stream, guests = [] } = held.get(session);
    const questions = [...asks.values()]
      .filter((each) => each.session === session)
      .map((each) => each.question);
    const pending = [job?.request, ...guests].flatMap((request) => request?.prompts[0]?.id ?? []);
    const running = Boolean(job) || isBusy(dsh, agent);
    const cwd = agent?.session.header.cwd;
    const progress = { sent: job?.facts.sent, total: job?.request.prompts.length };
    return { session, running, stream, questions, pending, cwd, ...progress };
  }
  const announce = (session) => emit('state', session, { state: stateOf(session) });

  // Whoever waits for this asks again afterwards: another may have been waiting too.
  const moving = (id) => held.get(id)?.moving;

  async function release(id) {
    const entry = held.get(id);
    if (!entry || entry.job || entry.guests?.length || entry.moving) return moving(id);
    if (entry.agent && isAtWork(entry.agent)) return;
    const leaving = shared || !entry.agent ? undefined : (parking?.park(entry) ?? entry.dispose());
    entry.moving = Promise.resolve(leaving)
      .catch(faults.report)
      .then((result) => {
        entry.moving = undefined;
        if (result === 'stirred') return;
        held.delete(id);
        emit('released', id);
        if (parking?.hasMissed(id)) onStir(id).catch(faults.report);
      });
    return entry.moving;
  }

  // A parked session has had an event, which belongs in its log.
  async function onStir(id) {
    while (moving(id)) await moving(id);
    if (held.has(id)) return;
    const entry = {};
    held.set(id, entry);
    entry.moving = parking
      .wake(id)
      .then((woken) => Object.assign(entry, woken), faults.report)
      .then(() => {
        entry.moving = undefined;
        announce(id);
      });
  }

  const host = { dsh, root, shared, parking, faults, files, announce };

  async function run(request) {
    const { session } = request;
    const promptId = request.prompts[0]?.id;
    while (moving(session)) await moving(session);
    const entry = held.get(session) ?? {};
    if (taken.has(promptId)) throw refusal('already-sent');
    const joined = request.steer && (isBusy(dsh, entry.agent) || entry.job?.facts.sent > 0);
    if (!joined && (entry.job || isBusy(dsh, entry.agent))) throw refusal('busy');
    if (promptId) taken.add(promptId);

    const facts = { sent: 0, unqueued: [], joined };
    const answer = Promise.withResolvers();
    const stop = new AbortController();
    const accept = () => answer.resolve(facts);
    const job = { request, entry, facts, stop, signal: stop.signal, accept };
    if (joined) entry.guests = [...(entry.guests ?? []), request];
    else held.set(session, Object.assign(entry, { job, stream: undefined }));
    announce(session);
    job.done = seeThrough(job).catch(faults.report);
    return answer.promise;
  }

  async function seeThrough(job) {
    const { request, entry, facts } = job;
    let result;
    try {
      result = { reason: await perform(facts.joined ? STEERING : OWN_TURNS, host, job) };
    } catch (error) {
      result = job.signal.aborted ? { reason: ABORTED } : { error: describe(error) };
    }
    // Whoever is told that it has ended may go straight on to change or move the files.
    if (facts.sent) await files.settled(entry.agent).catch(faults.report);
    if (!facts.logged && !facts.command) taken.delete(request.prompts[0]?.id);
    await keepText(request, facts, result).catch(faults.report);
    if (facts.joined) entry.guests = entry.guests.filter((each) => each !== request);
    else entry.job = undefined;
    announce(request.session);
    await release(request.session).catch(faults.report);
    job.accept();
    emit('ended', request.session, { run: request.run, ...facts, ...result });
  }

  // With `unqueue`, the prompts that waited behind the run are taken out and returned.
  async function stop({ session, unqueue }) {
    while (moving(session)) await moving(session);
    const { job, agent } = held.get(session) ?? {};
    const unqueued = unqueue && agent ? takeQueued(agent) : [];
    // In the user's own DSH a run's jobs go on, as on its page, until they are all that is left.
    const endsWork = !shared || !(job || isBusy(dsh, agent));
    job?.stop.abort();
    if (agent?.status === 'idle' && pursuesGoal(dsh, agent))
      dsh.goals.pause(agent, dsh.goals.get(agent));
    agent?.cancel({ kind: 'user' }, { keepInbox: true });
    await Promise.all([job?.done, agent?.whenIdle()]);
    const entry = held.get(session);
    if (agent && endsWork && entry) {
      entry.ending ??= endWork(dsh, agent, workOf(dsh, agent)).finally(() => {
        entry.ending = undefined;
      });
      await entry.ending;
    }
    if (agent && shared) await dsh.sessions.flush(agent.session);
    await release(session);
    return { unqueued };
  }

  function notice({ agent }) {
    const isSubagent = agent.session.header.origin === 'subagent';
    const isOfWebPage = shared && agent.status === 'running' && !isSubagent && !held.has(agent.id);
    if (isOfWebPage) held.set(agent.id, { agent });
    // A background job that finishes wakes its agent for a turn that we did not send.
    if (held.has(agent.id) && !held.get(agent.id).job) announce(agent.id);
  }
  for (const agent of dsh.agents?.list() ?? []) notice({ agent });
  watch(ctx, faults, 'agent/status', notice);
  watch(ctx, faults, 'agent/assistant-stream', ({ agent, frame: { type, turn, step, chunk } }) => {
    const entry = held.get(agent.id);
    const part = { 'text-delta': 'text', 'reasoning-delta': 'reasoning' }[chunk?.type];
    if (entry && type === 'start') {
      entry.stream = { turn, step, text: '', reasoning: '' };
      emit('stream', agent.id, { stream: entry.stream });
    }
    if (entry?.stream && part) {
      entry.stream[part] += chunk.text;
      emit('delta', agent.id, { [part]: chunk.text });
    }
  });
  relayAsks(ctx, dsh, { shared, held, asks, announce });

  return {
    run,
    stop,
    answer: ({ ask: id, value }) => asks.get(id)?.resolve(value),
    states: () => [...held.keys()].map(stateOf),
    sweep: () => Promise.all([...held.keys()].map(release)),
  };
}
