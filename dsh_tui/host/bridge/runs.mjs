// The sessions that are at work in this DSH: our jobs, and their streams.
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { relayAsks } from './asks.mjs';
import { cut } from './cut.mjs';
import { describe, refusal } from './errors.mjs';
import { fromPerson, lengthBefore, waitingIn } from './history.mjs';
import { parkSessions } from './parking.mjs';
import { create, fork, observe, requireModel, resume, selectModel, skillsOf } from './sessions.mjs';
import { endWork, isRunning, pursuesGoal, workOf } from './work.mjs';
import { FIRST } from './listening.mjs';

const asPrompt = ({ id, content }) => ({ id, role: 'user', content, source: { kind: 'user' } });

function takeQueued(agent) {
  const queued = waitingIn(agent).filter(fromPerson);
  for (const message of queued) agent.inbox.remove(message.id);
  return queued;
}

// In the user's own DSH (`shared`), sessions stay open, as its web page expects, and we also
// report the runs that were started there.
export function manageRuns(ctx, root, dsh, { shared, emit, faults, held, asks, taken }) {
  // `held` maps a session's id to {agent, dispose, job, guests, stream, moving}. Guests are the
  // requests that steer it, and it is moving while it is parked or woken.
  // `taken` has the ids of the prompts that are on their way into a log, or in one.
  const canPark = !shared && dsh.sessionPersistence?.open && dsh.sessionPersistence.stat;
  const parking = canPark ? parkSessions(ctx, dsh, { isOurs: (id) => held.has(id), onStir, faults }) : undefined;

  const isBusy = (agent) => Boolean(agent) && (agent.status === 'running' || pursuesGoal(dsh, agent));
  function isAtWork(agent) {
    const { jobs, subagents } = workOf(dsh, agent);
    return isBusy(agent) || subagents.length > 0 || (!shared && jobs.some(isRunning));
  }

  function stateOf(session) {
    const { job, agent, stream, guests = [] } = held.get(session);
    const questions = [...asks.values()].filter((each) => each.session === session).map((each) => each.question);
    const pending = [job?.request, ...guests].flatMap((request) => request?.prompts[0]?.id ?? []);
    const running = Boolean(job) || isBusy(agent);
    return { session, running, stream, questions, pending, cwd: agent?.session.header.cwd, sent: job?.facts.sent, total: job?.request.prompts.length };
  }
  const announce = (session) => emit('state', session, { state: stateOf(session) });

  // Whoever waits for this asks again afterwards: another may have been waiting too.
  const moving = (id) => held.get(id)?.moving;

  async function release(id) {
    const entry = held.get(id);
    if (!entry || entry.job || entry.guests?.length || entry.moving || (entry.agent && isAtWork(entry.agent))) return moving(id);
    const leaving = shared || !entry.agent ? undefined : parking?.park(entry) ?? entry.dispose();
    entry.moving = Promise.resolve(leaving).catch(faults.report).then((result) => {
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
    entry.moving = parking.wake(id).then((woken) => Object.assign(entry, woken), faults.report).then(() => {
      entry.moving = undefined;
      announce(id);
    });
  }

  async function open({ session, fork: forking, create: creating, cut: cutting }, facts) {
    // Like a branch, a truncation starts with nothing in memory, unless that would cost a job's output.
    if (cutting?.anchor && !workOf(dsh, { id: session }).jobs.length) await parking?.drop(session);
    // A session that is named for its prompt is there already if that prompt never reached it.
    const isNew = forking || (creating && (creating.seed || !(await dsh.sessionPersistence?.stat?.(session))));
    if (!isNew) return (await parking?.wake(session)) ?? resume(dsh, session, shared);
    if (forking) await parking?.dropIfBehind(forking.source);
    const made = await (forking ? fork(dsh, session, forking, facts) : create(dsh, session, creating, facts));
    const { cwd, parentSession } = made.agent.session.header;
    const near = (each) => each.path === cwd && (!parentSession || forking?.cwd || each.sessionIds.includes(parentSession));
    if (shared) await dsh.workspaceRegistry?.list().find(near)?.attachSession(session).catch(faults.report);
    return made;
  }

  // Another host, or this one before a restart, may have run it.
  async function requireUnsent({ session, prompts: [first] }) {
    const isIt = ({ type, data }) => type === 'user/message' && data.id === first.id;
    if (first && (await observe(dsh, session, ({ events }) => events.some(isIt)))) throw refusal('already-sent');
  }

  // What can be done at any time. Returns whether there was a slash command, known to DSH or not.
  async function interject(agent, { title, command }, facts, accept, signal) {
    if (title) facts.title = (await dsh.sessionController.rename({ sessionId: agent.id, title })).title;
    if (!command) return false;
    if (!dsh.commands.find(agent, command.name)) {
      const offers = [...dsh.commands.list(agent), ...(await skillsOf(dsh, agent))];
      facts.commands = offers.map(({ name, description }) => ({ name, description }));
      return true;
    }
    facts.sent = 1;
    const result = dsh.commands.execute(agent, `/${command.name}${command.rest}`, [], signal);
    dsh.sessions.flush(agent.session).then(accept, () => {});
    facts.command = (await result).result;
    return true;
  }

  // Every step of an action comes in one request, so it finishes whatever becomes of the client.
  async function perform(request, entry, accept) {
    const { session, model, companions, prompts, command } = request;
    const { job } = entry, { facts, stop: { signal } } = job;
    if (prompts.length && !command) await requireModel(dsh, model ?? request.route ?? dsh.sessionController.agents.agentOptions());
    if (!entry.agent) Object.assign(entry, await open(request, facts));
    const { agent } = entry;
    if (!request.fork) await requireUnsent(request);
    if (isBusy(agent)) throw refusal('busy');
    await agent.whenIdle();
    announce(session);
    if (signal.aborted) return { kind: 'aborted' };
    if (prompts.length) facts.unqueued = takeQueued(agent);
    if (request.cut) facts.marker = await cut(dsh, agent, request.cut);
    if (model) selectModel(dsh, agent, model);
    const commanded = await interject(agent, request, facts, accept, signal);
    if (facts.command && agent.status === 'running') {
      // Such as `/plan` with a message. A goal's first round comes later, and is not waited for.
      job.prompt = prompts[0].id;
      const reason = await lastTurn(agent, () => agent.whenIdle());
      await dsh.sessions.flush(agent.session);
      return reason;
    }
    await dsh.sessions.flush(agent.session);
    for (const prompt of commanded ? [] : prompts) {
      if (signal.aborted) return { kind: 'aborted' };
      if (prompt === prompts[0]) for (const companion of companions) agent.inject(asPrompt(companion));
      if (prompt.before) await dsh.commands.execute(agent, prompt.before, [], signal);
      const onLogged = () => {
        job.prompt = prompt.id;
        facts.sent += 1;
        facts.logged = true;
        announce(session);
        dsh.sessions.flush(agent.session).then(accept, () => {});
      };
      const ending = prompt.line ? pursue(agent, prompt.line, signal, onLogged) : outcome(agent, prompt, () => agent.followup(asPrompt(prompt)), onLogged);
      const reason = await ending.finally(() => { job.prompt = undefined; });
      // DSH after 0.2.1 puts a prompt back in the queue if its turn ends early.
      agent.inbox.remove(prompt.id);
      await dsh.sessions.flush(agent.session);
      if (reason.kind !== 'completed') return reason;
    }
  }

  async function steer(request, agent, facts, accept) {
    facts.joined = true;
    await requireUnsent(request);
    const commanded = await interject(agent, request, facts, accept, new AbortController().signal);
    const [prompt] = commanded ? [] : request.prompts;
    if (prompt) agent.inbox.remove(prompt.id);
    const ending = prompt && outcome(agent, prompt, () => agent.steer(asPrompt(prompt)), () => { facts.logged = true; });
    const [reason] = await Promise.all([ending, dsh.sessions.flush(agent.session).then(() => {
      if (prompt) facts.sent = 1;
      accept();
    })]);
    await dsh.sessions.flush(agent.session);
    return reason;
  }

  // How the turn that takes a prompt ends. Turns from the web page may come before it and after.
  async function outcome(agent, prompt, send, onLogged) {
    const ended = Promise.withResolvers();
    let logged = false, reason = { kind: 'aborted' };
    const listener = (session, { type, data }) => {
      if (session !== agent.session) return;
      if (type === 'turn/end') reason = data.reason;
      if (type === 'turn/end' && logged) ended.resolve(reason);
      if (type === 'user/message' && data.id === prompt.id) { logged = true; onLogged(); }
    };
    // On the root, since a replay goes on when the bridge is taken out.
    const remove = watch('session/event', listener, root);
    try {
      send();
      return await Promise.race([ended.promise, agent.whenIdle().then(() => (logged || reason.error ? reason : { kind: 'aborted' }))]);
    } finally {
      remove();
    }
  }

  // How the last turn ends of those that end while something is waited for.
  async function lastTurn(agent, wait) {
    let reason = { kind: 'completed' };
    const remove = watch('session/event', (session, { type, data }) => {
      if (session === agent.session && type === 'turn/end') reason = data.reason;
    }, root);
    await wait().finally(remove);
    return reason;
  }

  // A slash command that is run again in place of a prompt, such as a goal, with all of its turns.
  async function pursue(agent, line, signal, onLogged) {
    const reason = await lastTurn(agent, async () => {
      const { result } = (await dsh.commands.execute(agent, line, [], signal)) ?? {};
      if (result?.kind !== 'success') throw refusal('command-failed', result?.text ?? line);
      onLogged();
      while (isBusy(agent)) await Promise.all([agent.whenIdle(), sleep(20)]);
    });
    return signal.aborted ? { kind: 'aborted' } : reason;
  }

  // Nobody may be waiting for a run, so it is we who put the file of its draft back.
  async function keepText({ ifFailed }, facts, { error, reason }) {
    const failed = error || ['error', 'blocked'].includes(reason?.kind);
    if (!ifFailed || !failed || !facts.logged || facts.sent > 1) return;
    await fs.writeFile(`${ifFailed.path}.tmp`, ifFailed.text, { mode: 0o600, flush: true })
      .then(() => fs.rename(`${ifFailed.path}.tmp`, ifFailed.path))
      .catch(() => fs.rm(`${ifFailed.path}.tmp`, { force: true }));
  }

  async function run(request) {
    const { session, prompts: [first] } = request;
    while (moving(session)) await moving(session);
    const entry = held.get(session) ?? {};
    if (taken.has(first?.id)) throw refusal('already-sent');
    const joins = request.steer && (isBusy(entry.agent) || entry.job?.facts.sent > 0);
    if (!joins && (entry.job || isBusy(entry.agent))) throw refusal('busy');
    if (first) taken.add(first.id);

    const facts = { sent: 0, unqueued: [] };
    const answer = Promise.withResolvers(), accept = () => answer.resolve(facts);
    async function finish(work, signal, leave) {
      const result = await work.then((reason) => ({ reason }), (error) => (signal?.aborted ? { reason: { kind: 'aborted' } } : { error: describe(error) }));
      if (!facts.logged && !facts.command) taken.delete(first?.id);
      await keepText(request, facts, result).catch(faults.report);
      leave();
      announce(session);
      await release(session).catch(faults.report);
      accept();
      emit('ended', session, { run: request.run, ...facts, ...result });
    }
    if (joins) {
      entry.guests = [...(entry.guests ?? []), request];
      const leave = () => { entry.guests = entry.guests.filter((each) => each !== request); };
      finish(steer(request, entry.agent, facts, accept), undefined, leave).catch(faults.report);
    } else {
      const job = { request, facts, stop: new AbortController() };
      held.set(session, Object.assign(entry, { job, stream: undefined }));
      job.done = finish(perform(request, entry, accept), job.stop.signal, () => { entry.job = undefined; }).catch(faults.report);
    }
    announce(session);
    return answer.promise;
  }

  // With `unqueue`, the prompts that waited behind the run are taken out and returned.
  async function stop({ session, unqueue }) {
    while (moving(session)) await moving(session);
    const { job, agent } = held.get(session) ?? {};
    const unqueued = unqueue && agent ? takeQueued(agent) : [];
    job?.stop.abort();
    if (agent?.status === 'idle' && pursuesGoal(dsh, agent)) dsh.goals.pause(agent, dsh.goals.get(agent));
    agent?.cancel({ kind: 'user' }, { keepInbox: true });
    await Promise.all([job?.done, agent?.whenIdle()]);
    // They would keep the session from the user's own DSH, and nothing else here can end them.
    const entry = held.get(session);
    if (agent && !shared && entry) {
      entry.ending ??= endWork(dsh, agent, workOf(dsh, agent)).finally(() => { entry.ending = undefined; });
      await entry.ending;
    }
    if (agent && shared) await dsh.sessions.flush(agent.session);
    await release(session);
    return { unqueued };
  }

  // What a cut at an anchor would end.
  async function work({ session, anchor }) {
    const agent = dsh.agents.get(session);
    if (!agent) return {};
    return observe(dsh, session, ({ events }) => {
      const { jobs, subagents } = workOf(dsh, agent, events.slice(lengthBefore(events, anchor)));
      const labelOf = (id) => events.find(({ type, data }) => type === 'subagent/catalog' && data.childId === id)?.data.label ?? id;
      return { jobs: jobs.filter(isRunning).map((job) => job.label), subagents: subagents.map(labelOf) };
    });
  }

  const watch = (event, listener, owner = ctx) => owner.on(event, (...args) => {
    try { listener(...args); } catch (error) { faults.report(error); }
  }, FIRST);

  function notice({ agent }) {
    if (shared && agent.status === 'running' && agent.session.header.origin !== 'subagent' && !held.has(agent.id)) held.set(agent.id, { agent });
    // A background job that finishes wakes its agent for a turn that we did not send.
    if (held.has(agent.id) && !held.get(agent.id).job) announce(agent.id);
  }
  for (const agent of dsh.agents?.list() ?? []) notice({ agent });
  watch('agent/status', notice);
  watch('agent/assistant-stream', ({ agent, frame: { type, turn, step, chunk } }) => {
    const entry = held.get(agent.id);
    const part = { 'text-delta': 'text', 'reasoning-delta': 'reasoning' }[chunk?.type];
    if (entry && type === 'start') emit('stream', agent.id, { stream: (entry.stream = { turn, step, text: '', reasoning: '' }) });
    if (entry?.stream && part) {
      entry.stream[part] += chunk.text;
      emit('delta', agent.id, { [part]: chunk.text });
    }
  });
  relayAsks(ctx, dsh, { shared, held, asks, announce });

  return {
    run, stop, work,
    answer: ({ ask: id, value }) => asks.get(id)?.resolve(value),
    states: () => [...held.keys()].map(stateOf),
    sweep: () => Promise.all([...held.keys()].map(release)),
  };
}
