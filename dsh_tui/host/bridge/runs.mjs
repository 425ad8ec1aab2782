// The sessions that are at work in this DSH: our jobs, their streams, and what they ask.
import { randomUUID } from 'node:crypto';
import { create, cut, fork, fromPerson, refusal, resume, selectModel } from './sessions.mjs';

const asPrompt = ({ id, content }) => ({ id, role: 'user', content, source: { kind: 'user' } });

function takeQueued({ inbox }) {
  const queued = [...inbox.nextStep, ...inbox.nextTurn].filter(fromPerson);
  for (const message of queued) inbox.remove(message.id);
  return queued;
}

export function describe(error) {
  const held = error?.name === 'SessionAlreadyOwnedError' || error?.code === 'session/writer-held';
  return { code: error?.refusal ?? (held ? 'held' : 'dsh-error'), message: String(error?.message ?? error) };
}

// In the user's own DSH (`shared`), sessions stay open, as its web page expects, and we also
// report the runs that were started there.
export function manageRuns(ctx, dsh, { shared, emit, faults, held, asks }) {
  // `held` maps a session's id to {agent, dispose, job, guests, stream}; guests are steering it.

  const descends = (agent, id) => {
    const { origin, parentSession } = agent?.session.header ?? {};
    return agent?.id === id || (origin === 'subagent' && descends(dsh.agents.get(parentSession), id));
  };
  const working = (id) =>
    dsh.agents.list().some((agent) => agent.status === 'running' && descends(agent, id)) ||
    (!shared && dsh.jobs?.list(id).some((job) => job.owner && job.status === 'running'));

  function stateOf(session) {
    const { job, agent, stream } = held.get(session);
    const questions = [...asks.values()].filter((each) => each.session === session).map((each) => each.question);
    const running = Boolean(job) || agent?.status === 'running';
    return { session, running, stream, questions, cwd: agent?.session.header.cwd, sent: job?.facts.sent, total: job?.total };
  }
  const announce = (session) => emit('state', session, { state: stateOf(session) });

  // Disposing of an agent ends its background jobs and subagents, so it waits for them.
  async function release(id, force) {
    const entry = held.get(id);
    if (!entry || entry.job || entry.guests || (!force && entry.agent && working(id))) return;
    entry.released ??= Promise.resolve(shared || entry.dispose?.())
      .catch(faults.report)
      .then(() => { held.delete(id); emit('released', id); });
    await entry.released;
  }

  async function open({ session, fork: forking, create: creating }) {
    if (!forking && !creating) {
      const found = await (shared ? dsh.sessionController.resolveAgent(session) : resume(dsh, session));
      if (found.error) throw found.error;
      return found;
    }
    const made = await (forking ? fork(dsh, session, forking) : create(dsh, session, creating));
    const { cwd, parentSession } = made.agent.session.header;
    const near = (each) => (parentSession ? each.sessionIds.includes(parentSession) : each.path === cwd);
    if (shared) await dsh.workspaceRegistry?.list().find(near)?.attachSession(session).catch(faults.report);
    return made;
  }

  // What can be done at any time. Returns whether there was a slash command, known to DSH or not.
  async function interject(agent, { title, command }, facts, accept, signal) {
    if (title) facts.title = (await dsh.sessionController.rename({ sessionId: agent.id, title })).title;
    if (!command) return false;
    if (!dsh.commands.find(agent, command.name)) {
      facts.commands = dsh.commands.list(agent).map((each) => each.name);
      return true;
    }
    facts.sent = 1;
    accept();
    facts.command = (await dsh.commands.execute(agent, `/${command.name}${command.rest}`, [], signal)).result;
    return true;
  }

  // Every step of an action comes in one request, so it finishes whatever becomes of the client.
  async function perform(request, entry, accept) {
    const { session, model, companions, prompts } = request;
    const { job } = entry, { facts, stop: { signal } } = job;
    const provider = model?.provider ?? request.provider ?? dsh.sessionController.agents.agentOptions().provider;
    // DeepSeek's adapter lists no models while it has no key. Others may list none and still work.
    const needsKey = prompts.length && !request.command && provider === 'deepseek-official';
    if (needsKey && !(await dsh.llm.listModels(provider)).length) throw refusal('no-credential');
    if (!entry.agent) Object.assign(entry, await open(request));
    const { agent } = entry;
    if (agent.status === 'running') throw refusal('busy');
    await agent.whenIdle();
    announce(session);
    if (signal.aborted) return { kind: 'aborted' };
    if (prompts.length) facts.unqueued = takeQueued(agent);
    if (request.cut) facts.marker = await cut(agent, request.cut);
    if (model) selectModel(dsh, agent, model);
    const commanded = await interject(agent, request, facts, accept, signal);
    await dsh.sessions.flush(agent.session);
    for (const prompt of commanded ? [] : prompts) {
      if (signal.aborted) return { kind: 'aborted' };
      if (prompt === prompts[0]) for (const companion of companions) agent.inject(asPrompt(companion));
      const ending = outcome(agent, prompt, () => agent.followup(asPrompt(prompt)), () => {
        job.prompt = prompt.id;
        facts.sent += 1;
        announce(session);
        dsh.sessions.flush(agent.session).then(accept, () => {});
      });
      const reason = await ending.finally(() => { job.prompt = undefined; });
      await dsh.sessions.flush(agent.session);
      if (reason.kind !== 'completed') return reason;
    }
  }

  async function steer(request, agent, facts, accept) {
    facts.joined = true;
    const commanded = await interject(agent, request, facts, accept, new AbortController().signal);
    const [prompt] = commanded ? [] : request.prompts;
    const ending = prompt && outcome(agent, prompt, () => agent.steer(asPrompt(prompt)));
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
      if (type === 'user/message' && data.id === prompt.id) { logged = true; onLogged?.(); }
    };
    // On the root, since a replay goes on when the bridge is taken out.
    const remove = watch('session/event', listener, ctx.root);
    try {
      send();
      return await Promise.race([ended.promise, agent.whenIdle().then(() => reason)]);
    } finally {
      remove();
    }
  }

  async function run(request) {
    const { session } = request;
    await held.get(session)?.released;
    const entry = held.get(session) ?? {};
    const facts = { sent: 0, unqueued: [] };
    const answer = Promise.withResolvers(), accept = () => answer.resolve(facts);
    const settle = (work, signal) =>
      work.then((reason) => ({ reason }), (error) => (signal?.aborted ? { reason: { kind: 'aborted' } } : { error: describe(error) }));
    const end = (result) => {
      accept();
      emit('ended', session, { run: request.run, ...facts, ...result });
    };
    const running = entry.agent?.status === 'running';
    if (running && request.steer) {
      entry.guests = (entry.guests ?? 0) + 1;
      settle(steer(request, entry.agent, facts, accept)).then((result) => { entry.guests -= 1; end(result); }).catch(faults.report);
      return answer.promise;
    }
    if (entry.job || running) throw refusal('busy');
    const job = { facts, total: request.prompts.length, stop: new AbortController() };
    held.set(session, Object.assign(entry, { job, stream: undefined }));
    announce(session);
    job.done = settle(perform(request, entry, accept), job.stop.signal).then(async (result) => {
      entry.job = undefined;
      announce(session);
      await release(session, job.stop.signal.aborted).catch(faults.report);
      end(result);
    }).catch(faults.report);
    return answer.promise;
  }

  // With `unqueue`, the prompts that waited behind the run are taken out and returned.
  async function stop({ session, unqueue }) {
    const { job, agent } = held.get(session) ?? {};
    const unqueued = unqueue && agent ? takeQueued(agent) : [];
    job?.stop.abort();
    agent?.cancel({ kind: 'user' }, { keepInbox: true });
    await Promise.all([job?.done, agent?.whenIdle()]);
    if (agent && shared) await dsh.sessions.flush(agent.session);
    await release(session, true);
    return { unqueued };
  }

  function ask(kind, request, facts, next) {
    const { agent, signal } = request;
    const session = [...held.keys()].find((id) => descends(agent, id));
    if (session === undefined) return next();
    const { promise, resolve, reject } = Promise.withResolvers();
    const question = { ask: randomUUID(), kind, prompt: held.get(session).job?.prompt, ...facts };
    const settled = new AbortController();
    asks.set(question.ask, { session, question, resolve });
    signal?.addEventListener('abort', () => resolve(null), { once: true });
    if (shared) {
      // The web page is asked too. The first answer counts, and the signal closes its dialog.
      Reflect.set(request, 'signal', AbortSignal.any([settled.signal, ...(signal ? [signal] : [])]));
      const waits = Boolean(held.get(session).job);
      Promise.resolve().then(next).then(
        (value) => (waits && value === 'unavailable') || resolve(value),
        (error) => (waits && error?.code === 'NO_PROVIDER') || reject(error),
      );
    }
    announce(session);
    return promise.finally(() => {
      settled.abort();
      asks.delete(question.ask);
      if (held.has(session)) announce(session);
    });
  }

  const FIRST = { global: true, prepend: true };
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
  ctx.on('approval/request', async (request, next) => {
    const { agent, toolName: tool, callId, reason } = request;
    const call = agent.session.snapshotEvents().findLast((e) => e.type === 'tool/call' && e.data.callId === callId);
    return (await ask('approval', request, { tool, reason, arguments: call?.data.arguments }, next)) ?? 'cancelled';
  }, FIRST);
  ctx.on('user-questions/request', async (request, next) => {
    const answer = await ask('questions', request, { questions: request.questions }, next);
    if (!answer) throw new Error('The user did not answer.');
    return answer;
  }, FIRST);

  return {
    run, stop,
    answer: ({ ask: id, value }) => asks.get(id)?.resolve(value),
    states: () => [...held.keys()].map(stateOf),
    sweep: () => Promise.all([...held.keys()].map((id) => release(id))),
  };
}
