// Dropping the end of a session's context, and with it what the dropped turns set.
import { randomUUID } from 'node:crypto';
import { refusal } from './errors.mjs';
import {
  fromPerson,
  isGoalsRound,
  isNotice,
  latest,
  lengthBefore,
  MOVES,
  messageOf,
  notInForce,
  OURS,
  permissionsAt,
  queuesAfter,
  waitingIn,
} from './history.mjs';
import { onFirst } from './listening.mjs';
import { observe } from './sessions.mjs';
import { endWork, isRunning, workOf } from './work.mjs';

const newMessage = (role, source, content = []) => ({ id: randomUUID(), role, content, source });
const isInParts = (event) => Boolean(messageOf(event).source?.sections?.[0]?.state);

// Without an `anchor` only messages go, as when a prompt takes the place of its failed self.
export async function cut(dsh, agent, { from, id, lastTurn, anchor, schedules = [] }) {
  const { session, inbox } = agent;
  async function look() {
    const events = [...(await observe(dsh, agent.id, (observation) => observation.events))];
    const hasGoneOn = agent.status === 'running' || waitingIn(agent).some(fromPerson);
    if (hasGoneOn || latest(events, 'turn/start').turn !== lastTurn) throw refusal('stale');
    const surface = session.surface.nodes.map((seq) => events[seq]);
    const start = surface.findIndex((event) => messageOf(event).id === from);
    if (start < 0) throw refusal('not-in-context');
    const end = anchor ? lengthBefore(events, anchor) : events.length;
    return {
      kept: events.slice(0, end),
      dropped: events.slice(end),
      staying: surface.slice(0, start),
      gone: surface.slice(start),
    };
  }
  await endWork(dsh, agent, workOf(dsh, agent, (await look()).dropped));
  // That can take seconds, in which the web page may have been used.
  const { kept, dropped, staying, gone } = await look();

  // A notice that waited at that moment waits again.
  const told = new Set(staying.map((event) => messageOf(event).id));
  const notices = Object.values(queuesAfter(kept))
    .flat()
    .filter((message) => isNotice(message) && !told.has(message.id));
  for (const message of waitingIn(agent)) if (!fromPerson(message)) inbox.remove(message.id);
  const marker = await mark(agent, id, gone, (since) => {
    if (!anchor) return [];
    const events = [...kept, ...dropped, ...since];
    return [...settingsAt(session.header, kept, events), ...lastRequestAt(kept, events)];
  });
  asIfForked(agent, staying, dropped);
  for (const notice of notices) agent.inject({ ...notice, id: randomUUID() });
  if (!anchor) return marker;

  for (const job of workOf(dsh, agent, dropped).jobs)
    if (!isRunning(job)) dsh.jobs.remove?.(job.id, agent.id);
  if (isGoalsRound(dropped, anchor)) restoreGoal(dsh.goals, agent, undefined);
  else if (latest(dropped, 'goal/change'))
    restoreGoal(dsh.goals, agent, latest(kept, 'goal/change')?.goal);
  forgetReads(agent);
  for (const schedule of schedules) {
    // The first way is that of DSH after 0.2.1.
    await (dsh.schedule.edit?.({ id: schedule, action: 'delete' }) ??
      dsh.schedule.delete({ id: schedule, sessionId: agent.id }));
  }
  return marker;
}

// What a cut at an anchor would end, by name.
export async function workAfter(dsh, { session, anchor }) {
  const agent = dsh.agents.get(session);
  if (!agent) return {};
  return observe(dsh, session, ({ events }) => {
    const { jobs, subagents } = workOf(dsh, agent, events.slice(lengthBefore(events, anchor)));
    const listed = events.filter(({ type }) => type === 'subagent/catalog');
    const labels = new Map(listed.map(({ data }) => [data.childId, data.label]));
    return {
      jobs: jobs.filter(isRunning).map((job) => job.label),
      subagents: subagents.map((id) => labels.get(id) ?? id),
    };
  });
}

// The events that bring back the settings of that moment. None is of a type that the log lacks.
function settingsAt(header, kept, events) {
  const atFirst = [
    ...MOVES.map((type) => [type, { cwd: header.cwd }]),
    ['plan/mode', { active: false }],
    ['team/mode', { enabled: false }],
  ];
  const settings = atFirst
    .filter(([type]) => latest(events, type))
    .map(([type, first]) => [type, latest(kept, type) ?? first]);
  return notInForce([...settings, ...permissionsAt(kept, events)], events);
}

// DSH tells the model if the last request went to another model. A dropped one must not count.
function lastRequestAt(kept, events) {
  const now = latest(events, 'request/header')?.header;
  if (!now) return [];
  const first = events.find(({ type }) => type === 'request/header').data;
  const then = (latest(kept, 'request/header') ?? first).header;
  if (['provider', 'model'].every((key) => then.config[key] === now.config[key])) return [];
  const header = { ...then, ...(now.tools && { tools: now.tools }) };
  return [['request/header', { header, reason: 'change' }]];
}

// The marker gets a turn of its own, in which nothing is injected and no request is made.
// Between turns it would make DSH refuse the log; in the rerun's turn it would cost AGENTS.md.
async function mark(agent, id, gone, settingsAfter) {
  const { session } = agent;
  const placeholder = newMessage('user', OURS, [{ type: 'text', text: 'Cut.' }]);
  const since = [];
  let marker;
  let failure;
  function appendMarker({ turn, step }, next) {
    // A prompt from the web page may follow at once, and is no part of this.
    for (const remove of hooks.splice(0)) remove();
    const seqs = gone.map((event) => event.seq);
    if (session.surface.nodes.at(-1) !== seqs.at(-1)) return next();
    const append = (type, message, placing) =>
      session.append(type, { turn, step, message }, placing);
    const surfaceOp = { op: 'replace', startSeq: seqs[0], endSeq: seqs.at(-1) };
    const message = { id, role: 'developer', content: [], source: OURS };
    marker = append('developer/message', message, { surfaceOp, sourceEventSeqs: seqs });
    // In the same write as the marker, so that no crash leaves the one without the others.
    for (const [type, data] of settingsAfter(since)) session.append(type, data);
    // DSH 0.2.3 logs changes to the system prompt. An empty one has it start again.
    if (gone.some(isInParts)) {
      const reset = newMessage('system', { kind: 'system-prompt' });
      append('system/message', reset, { surfaceOp: 'append' });
    }
    agent.cancel({ kind: 'user' }, { keepInbox: true });
    return next();
  }
  const injectNothing = async ({ messages }) => ({ kind: 'enter', messages });
  const hooks = [
    onFirst(agent.ctx, 'session/event', (subject, event) => {
      if (subject === session) since.push(event);
    }),
    agent.ctx.on('agent/error', ({ error }) => {
      failure = error;
    }),
    agent.ctx.on('agent/pre-step', injectNothing, { prepend: true }),
    agent.ctx.on('agent/request', appendMarker, { prepend: true }),
  ];
  try {
    if (agent.status === 'running' || waitingIn(agent).length) throw refusal('stale');
    agent.followup(placeholder);
    await agent.whenIdle();
  } finally {
    for (const remove of hooks) remove();
    // DSH after 0.2.1 puts it back if its turn fails early.
    agent.inbox.remove(placeholder.id);
  }
  if (!marker) throw failure ?? refusal('stale');
  return marker.seq;
}

// DSH takes a cut for a summary: it would fold later system prompts into the first, which costs the
// cache, and repeat its runtime context. Both are private fields, set only where they exist.
function asIfForked(agent, surface, dropped) {
  const changesPrefix = (event) =>
    (event.type === 'system/message' && (event.surfaceOp !== 'append' || isInParts(event))) ||
    (event.type === 'developer/message' && messageOf(event).content.length > 0);
  if ('requestSurfaceGeneration' in agent && !dropped.some(changesPrefix))
    agent.requestSurfaceGeneration = agent.session.surface.contentGeneration;
  const told = surface.findLast((event) => messageOf(event).source?.kind === 'runtime-context');
  if (told && agent.runtimeContext?.retained === null)
    agent.runtimeContext.retained = { seq: told.seq, text: told.data.content[0].text };
}

// As in a branch, the goal is there and waits to be resumed. DSH counts its rounds only upwards,
// so one that is complete or used up is made anew.
function restoreGoal(goals, agent, was) {
  let goal = goals.get(agent);
  const isSpent = () => goal.phase === 'complete' || goal.roundsStarted >= was.maxGoalRounds;
  if (goal && (goal.id !== was?.id || isSpent())) {
    goals.clear(agent, goal);
    goal = undefined;
  }
  if (!was) return;
  const { objective, maxGoalRounds } = was;
  goal = goal
    ? goals.edit(agent, goal, { objective, maxGoalRounds })
    : goals.create(agent, { objective, maxGoalRounds });
  if (goal.phase !== 'active') goal = goals.resume(agent, goal);
  if (was.phase === 'paused') goals.pause(agent, goal);
  if (was.phase === 'blocked') goals.block(agent, goal, was.blockedReason);
  if (was.phase === 'complete') goals.complete(agent, goal);
  goals.disarm(agent);
}

// As in a branch, a file must be read again before it is changed. DSH has no way to forget one,
// so until then it is asked on behalf of nobody.
function forgetReads(agent) {
  const read = new Set();
  onFirst(agent.ctx, 'fs/observed', (target, _, call) => {
    if (call?.agent === agent) read.add(target.targetKey);
  });
  for (const event of ['fs/edit-intent', 'fs/write-intent', 'fs/delete-intent']) {
    onFirst(agent.ctx, event, (target, call, next) => {
      const forgotten = call?.agent === agent && !read.has(target.targetKey);
      return forgotten
        ? agent.ctx.waterfall(event, target, { ...call, agent: undefined }, () => undefined)
        : next();
    });
  }
}
