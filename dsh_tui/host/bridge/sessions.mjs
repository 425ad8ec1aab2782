// What is done to one session: creating, forking, resuming, cutting, and choosing its model.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';

const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'];
const PERMISSIONS = ['permission/preset', 'sandbox/mode', 'approval/policy'];
const OURS = { kind: 'dsh-turns' };

export const refusal = (code, message = code) => Object.assign(new Error(message), { refusal: code });
export const fromPerson = (message) => message.source.kind === 'user';
const messageOf = (event) => (event.type === 'user/message' ? event.data : event.data?.message);
const latest = (events, type) => events.findLast((event) => event.type === type)?.data;

async function observe(dsh, sessionId, use) {
  const observation = await dsh.sessionQuery.observeSession(sessionId);
  try {
    const controller = dsh.sessionController.agents;
    return await use(observation, await controller.composeAgent(controller.presetForObservation(observation)));
  } finally {
    observation[Symbol.dispose]();
  }
}

// The seed is right before it is written, so no crash leaves a child that would run the old
// prompt, or that has permissions which its source has given up.
function seedOf(events, { message, at }) {
  const found = events.findIndex((event) => event.surfaceOp && messageOf(event).id === message);
  if (found < 0) throw refusal('stale', `message ${message} is not in the session`);
  const before = (type) => events.findLastIndex((event, index) => index < found && event.type === type);
  const turnStart = before('turn/end') > before('turn/start') ? found : before('turn/start');
  const end = { 'before-turn': turnStart, 'before-step': before('step/end') + 1, 'after-message': found + 1 }[at];
  const seed = events.slice(0, end);
  const add = (type, data) => seed.push({ type, seq: seed.length, time: events[found].time, data });
  const { turn, step } = latest(seed, 'step/start') ?? {};
  add('session/end-seed', { inherited: true });
  if (at === 'after-message') add('step/end', { turn, step });
  if (at !== 'before-turn') add('turn/end', { turn, reason: { kind: 'forked' } });

  const queues = {};
  for (const { type, data } of seed) {
    if (type === 'agent/inbox/spliced') (queues[data.target] ??= []).splice(data.start, data.removedCount ?? 0, ...data.inserted);
  }
  for (const [target, queue] of Object.entries(queues)) {
    for (const [start, queued] of [...queue.entries()].reverse()) {
      const unwanted = fromPerson(queued) || queued.source.kind === OURS.kind;
      if (unwanted) add('agent/inbox/spliced', { target, start, removedCount: 1, inserted: [], outcome: 'canceled' });
    }
  }
  const width = (log) => SANDBOXES.indexOf(latest(log, 'sandbox/mode')?.mode);
  for (const type of width(seed) >= 0 && width(seed) < width(events) ? [] : PERMISSIONS) {
    const now = latest(events, type);
    if (now && JSON.stringify(now) !== JSON.stringify(latest(seed, type))) add(type, now);
  }
  return { seed, inheritedEventCount: end };
}

export function fork(dsh, sessionId, { source, anchor }) {
  return observe(dsh, source, ({ header, events }, { agentPreset, setup }) => dsh.agents.create({
    sessionId, setup, ...seedOf(events, anchor),
    meta: { cwd: header.cwd, parentSession: source, isSeeded: true, ...(agentPreset && { agentPreset }) },
    agentOptions: dsh.sessionController.agents.agentOptions(),
  }));
}

export async function create(dsh, sessionId, { cwd, preset, source, seed: file }) {
  const controller = dsh.sessionController.agents;
  const { agentPreset, setup } = await controller.composeAgent(preset ?? undefined);
  const meta = { cwd, ...(agentPreset && { agentPreset }) };
  const options = { sessionId, meta, agentOptions: controller.agentOptions(), setup };
  if (!file) return dsh.agents.create(options);
  // Without a parent in its header, a seeded session works only until the next restart.
  Object.assign(meta, { parentSession: source, isSeeded: true });
  const events = JSON.parse(fs.readFileSync(file, 'utf8'));
  const end = { type: 'session/end-seed', seq: events.length, time: events.at(-1).time, data: { inherited: true } };
  return dsh.agents.create({ ...options, seed: [...events, end], inheritedEventCount: events.length });
}

// Unlike the controller's own way, this gives a `dispose` that releases the session.
export function resume(dsh, sessionId) {
  const agentOptions = dsh.sessionController.agents.agentOptions();
  return observe(dsh, sessionId, (_, { setup }) => dsh.agents.resume({ resumeSessionId: sessionId, agentOptions, setup }));
}

// Neither way changes the user's default. `agent.model` is that of DSH after 0.2.1.
export function selectModel(dsh, agent, model) {
  const controller = dsh.sessionController.agents;
  const route = ({ provider, model, reasoningEffort } = {}) => [provider, model, reasoningEffort].join();
  if (agent.model?.select) agent.model.select(model);
  else if (route(model) !== route(controller.selectionFor(agent).current)) controller.selectForNextRequest(agent, model);
}

// The marker gets a turn of its own, in which nothing is injected and no request is made.
// Between turns it would make DSH refuse the log; in the rerun's turn it would cost AGENTS.md.
export async function cut(agent, { from, id, lastTurn }) {
  const { session } = agent;
  if (latest(session.snapshotEvents(), 'turn/start').turn !== lastTurn) throw refusal('stale');
  const start = session.surface.nodes.findIndex((seq) => messageOf(session.eventAt(seq)).id === from);
  if (start < 0) throw refusal('not-in-context');
  let marker;
  const hooks = [
    agent.ctx.on('agent/pre-step', async ({ messages }) => ({ kind: 'enter', messages }), { prepend: true }),
    agent.ctx.on('agent/request', ({ turn, step }, next) => {
      // A prompt from the web page may follow at once, and is no part of this.
      for (const remove of hooks.splice(0)) remove();
      const seqs = session.surface.nodes.slice(start);
      const surfaceOp = { op: 'replace', startSeq: seqs[0], endSeq: seqs.at(-1) };
      const message = { id, role: 'developer', content: [], source: OURS };
      marker = session.append('developer/message', { turn, step, message }, { surfaceOp, sourceEventSeqs: seqs });
      // DSH 0.2.3 logs changes to the system prompt, not all of it. An empty one has it start again.
      if (seqs.some((seq) => messageOf(session.eventAt(seq)).source?.sections?.[0]?.state)) {
        const reset = { id: randomUUID(), role: 'system', content: [], source: { kind: 'system-prompt' } };
        session.append('system/message', { turn, step, message: reset }, { surfaceOp: 'append' });
      }
      agent.cancel({ kind: 'user' }, { keepInbox: true });
      return next();
    }, { prepend: true }),
  ];
  try {
    agent.inbox.clear();
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text: 'Cut.' }], source: OURS });
    await agent.whenIdle();
  } finally {
    for (const remove of hooks) remove();
  }
  if (!marker) throw new Error(`the cut was not made: ${JSON.stringify(latest(session.snapshotEvents(), 'turn/end').reason)}`);
  return marker.seq;
}
