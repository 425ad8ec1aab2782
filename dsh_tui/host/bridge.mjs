// The plugin that dsh-tui loads into DSH. It offers mechanisms on a private Unix socket and
// decides nothing: dsh_tui/actions works out what to do. docs/architecture.md has the protocol.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';

export const name = 'dsh-turns';

const MAX_REQUEST = 64 << 20;
const FIRST = { global: true, prepend: true };
const SERVICES = ['sessionController', 'sessionQuery', 'sessions', 'agents', 'llm'];
const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'];
const PERMISSIONS = ['permission/preset', 'sandbox/mode', 'approval/policy'];
const NEUTRAL_REASONING = 'I will answer directly.';

const refusal = (code, message = code) => Object.assign(new Error(message), { refusal: code });
const messageOf = (event) => (event.type === 'user/message' ? event.data : event.data?.message);
const latest = (events, type) => events.findLast((event) => event.type === type)?.data;
const waiting = (agent) => [...agent.inbox.nextStep, ...agent.inbox.nextTurn];
const fromPerson = (message) => message.source.kind === 'user';
const asPrompt = ({ id, content }) => ({ id, role: 'user', content, source: { kind: 'user' } });

export function apply(ctx, config) {
  ctx.inject(['llm'], (scope) => applyRewrites(scope, config.rewrites));
  ctx.get('loader').await().then(() => serve(ctx, config));
}

// Rewrites

function applyRewrites(ctx, directory) {
  const copies = new WeakSet();
  ctx.on('llm/stream', (request, next) => {
    if (copies.has(request) || request.sessionId === undefined) return next();
    const texts = rewritesFor(ctx, directory, request.sessionId);
    if (!request.messages.some((message) => texts.has(message.id))) return next();
    const messages = request.messages.map((m) => (texts.has(m.id) ? rewritten(m, texts.get(m.id)) : m));
    const copy = Object.freeze({ ...request, messages: Object.freeze(messages) });
    copies.add(copy);
    return ctx.llm.stream(copy);
  }, FIRST);
}

function rewritesFor(ctx, directory, sessionId) {
  // A forked subagent is sent its parent's history.
  const header = ctx.get('sessions')?.get(sessionId)?.header;
  if (header?.origin === 'subagent') return rewritesFor(ctx, directory, header.parentSession);
  const file = path.join(directory, `${createHash('sha256').update(sessionId).digest('hex')}.json`);
  try {
    const entries = Object.entries(JSON.parse(fs.readFileSync(file, 'utf8')).messages);
    return new Map(entries.map(([id, past]) => [id, past.at(-1).text]).filter(([, text]) => text));
  } catch (error) {
    if (error.code !== 'ENOENT') ctx.logger.warn(`dsh-turns: cannot read ${file}: ${error}`);
    return new Map();
  }
}

function rewritten(message, text) {
  const first = message.content.findIndex((block) => block.type === 'text');
  const content = message.content.flatMap((block, index) => {
    if (block.type === 'text') return index === first ? [{ type: 'text', text }] : [];
    // The block must stay: DeepSeek refuses tool calls that come without their reasoning.
    return [block.type === 'reasoning' ? { type: 'reasoning', text: NEUTRAL_REASONING } : block];
  });
  const { replayState: _stale, ...source } = message.source;
  return { ...message, content, source };
}

// Sessions

async function observe(ctx, sessionId, use) {
  const observation = await ctx.sessionQuery.observeSession(sessionId);
  try {
    const controller = ctx.sessionController.agents;
    return await use(observation, await controller.composeAgent(controller.presetForObservation(observation)));
  } finally {
    observation[Symbol.dispose]();
  }
}

function seedOf(events, { message, at }) {
  const found = events.findIndex((event) => event.surfaceOp && messageOf(event).id === message);
  if (found < 0) throw refusal('stale', `message ${message} is not in the session`);
  const before = (type) => events.findLastIndex((event, index) => index < found && event.type === type);
  const end = { 'before-turn': before('turn/start'), 'before-step': before('step/end') + 1, 'after-message': found + 1 }[at];
  const seed = events.slice(0, end);
  const add = (type, data) => seed.push({ type, seq: seed.length, time: events[found].time, data });
  const { turn, step } = latest(seed, 'step/start') ?? {};
  add('session/end-seed', { inherited: true });
  if (at === 'after-message') add('step/end', { turn, step });
  if (at !== 'before-turn') add('turn/end', { turn, reason: { kind: 'forked' } });
  return { seed, inheritedEventCount: end };
}

// `setup` runs before the child's first write, so no crash leaves a child that would run the
// old prompt, or that has permissions which its source has given up.
function fork(ctx, sessionId, { source, anchor }) {
  return observe(ctx, source, ({ header, events }, { agentPreset, setup }) => {
    const { seed, inheritedEventCount } = seedOf(events, anchor);
    const width = (log) => SANDBOXES.indexOf(latest(log, 'sandbox/mode')?.mode);
    return ctx.agents.create({
      sessionId, seed, inheritedEventCount,
      meta: { cwd: header.cwd, parentSession: source, isSeeded: true, ...(agentPreset && { agentPreset }) },
      agentOptions: ctx.sessionController.agents.agentOptions(),
      async setup(scope, agent) {
        for (const message of waiting(agent).filter(fromPerson)) agent.inbox.remove(message.id);
        const narrower = width(seed) >= 0 && width(seed) < width(events);
        for (const type of narrower ? [] : PERMISSIONS) {
          const now = latest(events, type);
          if (now && JSON.stringify(now) !== JSON.stringify(latest(seed, type))) agent.session.append(type, now);
        }
        return setup(scope, agent);
      },
    });
  });
}

function resume(ctx, sessionId) {
  const agentOptions = ctx.sessionController.agents.agentOptions();
  return observe(ctx, sessionId, (_, { setup }) => ctx.agents.resume({ resumeSessionId: sessionId, agentOptions, setup }));
}

async function create(ctx, sessionId, { cwd, preset, source, seed: file }) {
  const controller = ctx.sessionController.agents;
  const { agentPreset, setup } = await controller.composeAgent(preset ?? undefined);
  const meta = { cwd, ...(agentPreset && { agentPreset }) };
  const options = { sessionId, meta, agentOptions: controller.agentOptions(), setup };
  if (!file) return ctx.agents.create(options);
  // Without a parent in its header, a seeded session works only until the next restart.
  Object.assign(meta, { parentSession: source, isSeeded: true });
  const events = JSON.parse(fs.readFileSync(file, 'utf8'));
  const end = { type: 'session/end-seed', seq: events.length, time: events.at(-1).time, data: { inherited: true } };
  return ctx.agents.create({ ...options, seed: [...events, end], inheritedEventCount: events.length });
}

// The marker gets a turn of its own, in which nothing is injected and no request is made.
// Between turns it would make DSH refuse the log; in the rerun's turn it would cost AGENTS.md.
async function cut(ctx, agent, { from, id, lastTurn }) {
  const { session } = agent;
  if (latest(session.snapshotEvents(), 'turn/start').turn !== lastTurn) throw refusal('stale');
  const start = session.surface.nodes.findIndex((seq) => messageOf(session.eventAt(seq)).id === from);
  if (start < 0) throw refusal('not-in-context');
  const source = { kind: name };
  let marker;
  const hooks = [
    agent.ctx.on('agent/pre-step', async ({ messages }) => ({ kind: 'enter', messages }), { prepend: true }),
    agent.ctx.on('agent/request', ({ turn, step }, next) => {
      const seqs = session.surface.nodes.slice(start);
      const surfaceOp = { op: 'replace', startSeq: seqs[0], endSeq: seqs.at(-1) };
      const message = { id, role: 'developer', content: [], source };
      marker = session.append('developer/message', { turn, step, message }, { surfaceOp, sourceEventSeqs: seqs });
      agent.cancel({ kind: 'user' });
      return next();
    }, { prepend: true }),
  ];
  try {
    agent.inbox.clear();
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text: 'Cut.' }], source });
    await agent.whenIdle();
  } finally {
    for (const remove of hooks) remove();
  }
  if (!marker) throw new Error(`the cut was not made: ${JSON.stringify(latest(session.snapshotEvents(), 'turn/end').reason)}`);
  return marker.seq;
}

// The server

function serve(ctx, { socket, scratch, idleMs }) {
  const clients = new Set();
  const held = new Map(); // Session id to {agent, dispose, job, stream}, while we have its lock.
  const asks = new Map();
  const emit = (event, session, facts) => clients.forEach((client) => client.send({ event, session, ...facts }));
  const dsh = Object.fromEntries(SERVICES.map((service) => [service, ctx.get(service)]));
  const missing = SERVICES.filter((service) => !dsh[service]);

  const descends = (agent, id) => {
    const { origin, parentSession } = agent?.session.header ?? {};
    return agent?.id === id || (origin === 'subagent' && descends(dsh.agents.get(parentSession), id));
  };
  const working = (id) =>
    dsh.agents.list().some((agent) => agent.status === 'running' && descends(agent, id)) ||
    ctx.get('jobs')?.list(id).some((job) => job.owner && job.status === 'running');

  // Disposing of an agent ends its background jobs and subagents, so it waits for them.
  async function release(id, force) {
    const entry = held.get(id);
    if (!entry || entry.job || (!force && entry.agent && working(id))) return;
    entry.released ??= Promise.resolve(entry.dispose?.())
      .catch((error) => ctx.logger.warn(`dsh-turns: cannot release ${id}: ${error}`))
      .then(() => { held.delete(id); emit('released', id); });
    await entry.released;
  }

  async function open(request, entry) {
    const { session, model } = request;
    const provider = model?.provider ?? request.provider ?? dsh.sessionController.agents.agentOptions().provider;
    // DeepSeek's adapter lists no models while it has no key. Others may list none and still work.
    const needsKey = request.prompts.length && provider === 'deepseek-official';
    if (needsKey && !(await dsh.llm.listModels(provider)).length) throw refusal('no-credential');
    if (!entry.agent) {
      const opening = request.fork ? fork(dsh, session, request.fork) : request.create ? create(dsh, session, request.create) : resume(dsh, session);
      Object.assign(entry, await opening);
    }
  }

  // Every step of an action comes in one request, so it finishes whatever becomes of the client.
  async function perform(request, entry, facts, accept) {
    const { session, title, model, companions, prompts } = request;
    await open(request, entry);
    const { agent, job } = entry;
    if (title) await dsh.sessionController.rename({ sessionId: session, title });
    const controller = dsh.sessionController.agents;
    const route = ({ provider, model, reasoningEffort }) => [provider, model, reasoningEffort].join();
    if (model && route(model) !== route(controller.selectionFor(agent).current)) controller.selectForNextRequest(agent, model);
    if (job.stopped) return { kind: 'aborted' };
    facts.unqueued = waiting(agent).filter(fromPerson);
    for (const message of facts.unqueued) agent.inbox.remove(message.id);
    if (request.cut) facts.marker = await cut(dsh, agent, request.cut);
    await dsh.sessions.flush(agent.session);
    for (const prompt of prompts) {
      if (job.stopped) return { kind: 'aborted' };
      const from = agent.session.seq;
      job.logged = (id) => {
        if (id !== prompt.id) return;
        facts.sent += 1;
        dsh.sessions.flush(agent.session).then(accept, () => {});
      };
      if (prompt === prompts[0]) for (const companion of companions) agent.inject(asPrompt(companion));
      agent.followup(asPrompt(prompt));
      await agent.whenIdle();
      await dsh.sessions.flush(agent.session);
      const { reason } = agent.session.snapshotEvents(from).find((event) => event.type === 'turn/end').data;
      if (reason.kind !== 'completed') return reason;
    }
    return { kind: 'completed' };
  }

  async function run(request) {
    const { session } = request;
    await held.get(session)?.released;
    if (!server.listening) throw refusal('host-lost');
    const entry = held.get(session) ?? {};
    if (entry.job || entry.agent?.status === 'running') throw refusal('busy');
    held.set(session, Object.assign(entry, { job: {} }));
    const facts = { sent: 0, unqueued: [] };
    const answer = Promise.withResolvers();
    emit('started', session);
    entry.job.done = perform(request, entry, facts, () => answer.resolve(facts))
      .then((reason) => ({ reason }), (error) => ({ error: describe(error) }))
      .then(async (result) => {
        const { stopped } = entry.job;
        entry.job = undefined;
        await release(session, stopped);
        answer.resolve(facts);
        emit('ended', session, { run: request.run, ...facts, ...result });
      });
    return answer.promise;
  }

  function ask(kind, { agent, signal }, facts, next) {
    const session = [...held.keys()].find((id) => descends(agent, id));
    if (session === undefined) return next();
    const { promise, resolve } = Promise.withResolvers();
    const question = { ask: randomUUID(), kind, ...facts };
    asks.set(question.ask, { session, question, resolve });
    signal?.addEventListener('abort', () => resolve(null), { once: true });
    emit('asked', session, { question });
    return promise.finally(() => {
      asks.delete(question.ask);
      emit('answered', session, { ask: question.ask });
    });
  }

  const operations = {
    run,
    hello(_, client) {
      clients.add(client);
      const runs = [...held].map(([session, { job, agent, stream }]) => ({
        session, stream, running: Boolean(job) || agent?.status === 'running',
        questions: [...asks.values()].filter((each) => each.session === session).map((each) => each.question),
      }));
      const parts = ['composeAgent', 'presetForObservation', 'agentOptions', 'selectionFor', 'selectForNextRequest'];
      const lacking = parts.filter((part) => dsh.sessionController && !dsh.sessionController.agents?.[part]);
      return { pid: process.pid, runs, missing: [...missing, ...lacking.map((part) => `sessionController.agents.${part}`)] };
    },
    hold({ on }, client) {
      if (!server.listening) throw refusal('host-lost');
      client.holds = on;
    },
    models: () => dsh.sessionController.modelCatalog(),
    answer({ ask: id, value }) { asks.get(id)?.resolve(value); },
    async stop({ session }) {
      const entry = held.get(session);
      const job = Object.assign(entry?.job ?? {}, { stopped: true });
      entry?.agent?.cancel({ kind: 'user' }, { keepInbox: true });
      await Promise.all([job.done, entry?.agent?.whenIdle()]);
      await release(session, true);
    },
    async shutdown() {
      server.close();
      await Promise.all([...held.keys()].map((session) => operations.stop({ session })));
      exit();
    },
  };

  ctx.on('session/event', (session, event) => {
    if (event.type === 'user/message') held.get(session.id)?.job?.logged?.(event.data.id);
  }, FIRST);
  ctx.on('agent/status', ({ agent, status }) => {
    // A background job that finishes wakes its agent for a turn that we did not send.
    if (held.has(agent.id) && !held.get(agent.id).job) emit(status === 'running' ? 'started' : 'rested', agent.id);
  }, FIRST);
  ctx.on('agent/assistant-stream', ({ agent, frame: { type, turn, step, chunk } }) => {
    const entry = held.get(agent.id);
    const part = { 'text-delta': 'text', 'reasoning-delta': 'reasoning' }[chunk?.type];
    if (entry && type === 'start') emit('stream', agent.id, { stream: (entry.stream = { turn, step, text: '', reasoning: '' }) });
    if (entry?.stream && part) {
      entry.stream[part] += chunk.text;
      emit('delta', agent.id, { [part]: chunk.text });
    }
  }, FIRST);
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

  const server = net.createServer((connection) => {
    const client = { send: (value) => connection.writable && connection.write(`${JSON.stringify(value)}\n`) };
    let pending = '';
    connection.setEncoding('utf8').on('error', () => {}).on('close', () => clients.delete(client));
    connection.on('data', (data) => {
      const lines = data.split('\n');
      lines[0] = pending + lines[0];
      pending = lines.pop();
      if (pending.length > MAX_REQUEST) connection.destroy();
      lines.forEach(async (line) => {
        let request;
        try {
          request = JSON.parse(line);
          client.send({ id: request.id, value: (await operations[request.op](request, client)) ?? null });
        } catch (error) {
          client.send({ id: request?.id, error: describe(error) });
        }
      });
    });
  });

  let lastBusy = Date.now();
  const timer = setInterval(() => {
    for (const id of held.keys()) release(id);
    if (held.size || [...clients].some((client) => client.holds)) lastBusy = Date.now();
    if (Date.now() - lastBusy > idleMs) exit();
  }, 250);

  function exit() {
    clearInterval(timer);
    server.close();
    process.once('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
    process.kill(process.pid, 'SIGTERM');
  }

  ctx.effect(() => () => { clearInterval(timer); server.close(); });
  server.listen(socket, () => fs.chmodSync(socket, 0o600));
}

function describe(error) {
  const code = error.refusal ?? (error.name === 'SessionAlreadyOwnedError' ? 'held' : 'dsh-error');
  return { code, message: String(error.message ?? error) };
}
