// Telling our Python of each turn, so that it can record the project's files, and holding a tool
// until it has. dsh_tui/actions/files/worker.py is the other end. If that is gone, DSH carries on.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { refusal } from './errors.mjs';
import { fromPerson } from './history.mjs';
import { onFirst, watch } from './listening.mjs';
import { isRunning, workOf } from './work.mjs';

const HOLD_MS = 20_000;
const RESTART_MS = 5_000;
const LOOK_MS = 100;
const REMIND_MS = 2_000;
const GONE = { error: { code: 'no-recorder', message: '' } };

// Returns `ask`, which never rejects, and `close`.
function startWorker([program, ...args]) {
  const waiting = new Map();
  let child;
  let started = -RESTART_MS;
  let closed = false;
  let count = 0;
  function start() {
    started = Date.now();
    // Detached, so that the Ctrl+C which ends DSH leaves it to finish.
    const own = spawn(program, args, {
      cwd: '/',
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    function lost() {
      if (child !== own) return;
      child = undefined;
      for (const resolve of waiting.values()) resolve(GONE);
      waiting.clear();
    }
    child = own.on('error', lost).on('close', lost);
    own.stdin.on('error', () => {});
    createInterface(own.stdout).on('line', (line) => {
      const answer = line.startsWith('{"id"') ? JSON.parse(line) : {};
      waiting.get(answer.id)?.(answer);
      waiting.delete(answer.id);
    });
    for (const handle of [own, own.stdin, own.stdout]) handle.unref();
  }
  async function ask(request) {
    const mayStart = request.type === 'ready' || Date.now() - started > RESTART_MS;
    if (!child && mayStart && !closed) start();
    if (!child) return GONE;
    count += 1;
    const id = count;
    child.stdin.write(`${JSON.stringify({ ...request, id })}\n`);
    return new Promise((resolve) => waiting.set(id, resolve));
  }
  start();
  return {
    ask: (request) => ask(request).catch(() => GONE),
    close() {
      closed = true;
      child?.stdin.end();
    },
  };
}

// Says whether an answer came before the time was up or the turn was stopped.
async function inTime(answer, signal) {
  const { promise, resolve } = Promise.withResolvers();
  const giveUp = () => resolve(false);
  const timer = setTimeout(giveUp, HOLD_MS);
  signal?.addEventListener('abort', giveUp);
  if (signal?.aborted) giveUp();
  answer.then(() => resolve(true));
  const result = await promise;
  clearTimeout(timer);
  signal?.removeEventListener('abort', giveUp);
  return result;
}

function resultOf({ value, error }) {
  if (error) throw refusal(`files:${error.code}`, error.message);
  return value;
}

export function recordFiles(ctx, { worker: command, readers }, faults) {
  const dsh = new Proxy({}, { get: (_, service) => ctx.get(service) });
  const worker = startWorker(command);
  const steps = new WeakMap();
  // By session, what it had running when the worker was last told, and when that was.
  const lasting = new Map();
  // The sessions whose turn has made a call, and those that the worker has kept waiting in vain.
  const calling = new WeakSet();
  const behind = new WeakSet();
  const isOwn = (session) => session.header.origin !== 'subagent' && Boolean(session.header.cwd);

  function workIn({ header }) {
    const { jobs, subagents } = workOf(dsh, header);
    const ids = (test) => jobs.filter(test).map((job) => job.id);
    return { jobs: ids(isRunning), subagents, completed: ids((job) => job.status === 'completed') };
  }
  function tell(type, session, facts) {
    const { id, cwd, parentSession } = session.header;
    return worker.ask({
      type,
      session: id,
      cwd,
      parent: parentSession ?? '',
      ...workIn(session),
      ...facts,
    });
  }
  // Once it has been late, nothing waits for it again until it has caught up.
  async function hold(type, session, signal, facts) {
    const answer = tell(type, session, facts);
    if (behind.has(session)) return false;
    const isReady = await inTime(answer, signal);
    if (!isReady && !signal?.aborted) {
      behind.add(session);
      answer.then(() => behind.delete(session));
    }
    return isReady;
  }
  function keepTrack(session) {
    const { jobs, subagents } = workIn(session);
    const work = [...jobs, ...subagents].join();
    const told = lasting.get(session);
    if (told?.work === work && (told.waiting || Date.now() - told.time < REMIND_MS)) return;
    const now = { work, time: Date.now(), waiting: Boolean(told) };
    if (told)
      tell('work', session).then(() => Object.assign(now, { time: Date.now(), waiting: false }));
    if (work) lasting.set(session, now);
    else lasting.delete(session);
  }
  function rootOf(session) {
    const { origin, parentSession } = session?.header ?? {};
    return origin === 'subagent' ? rootOf(dsh.agents.get(parentSession)?.session) : session;
  }

  watch(ctx, faults, 'session/event', (session, { type, time, data }) => {
    if (!isOwn(session)) return;
    if (type === 'turn/start') {
      calling.delete(session);
      tell('start', session, { time, turn: data.turn });
    }
    if (type === 'step/start') steps.set(session, data.step);
    if (type === 'user/message' && fromPerson(data))
      tell('prompt', session, { prompt: data.id, step: steps.get(session) });
    if (type === 'turn/end') {
      steps.delete(session);
      tell('end', session);
      keepTrack(session);
    }
  });

  async function holdTool({ agent, name, arguments: given, signal }) {
    const session = rootOf(agent?.session);
    if (!session || !isOwn(session) || readers.includes(name)) return;
    const path = given?.file_path ?? given?.path;
    const directory = dsh.workingDirectory?.get(agent.session) ?? agent.session.header.cwd;
    const call = { tool: name, directory, ...(typeof path === 'string' && { path }) };
    calling.add(session);
    const isReady = await hold('tool', session, signal, call);
    if (!isReady && !signal?.aborted) tell('late', session);
  }
  // A throw would become the tool's error, or the turn's.
  onFirst(ctx, 'tools/pre-execute', async (call, next) => {
    await holdTool(call).catch(faults.report);
    return next();
  });

  // The checkpoint is there by the time that anyone sees the turn end.
  async function holdEnd({ agent: { session }, signal }) {
    if (calling.has(session)) await hold('stopping', session, signal);
  }
  ctx.on('agent/turn-stopping', (turn) => holdEnd(turn).catch(faults.report), { global: true });

  function look() {
    try {
      for (const session of [...lasting.keys()]) keepTrack(session);
    } catch (error) {
      faults.report(error);
    }
  }
  const timer = setInterval(look, LOOK_MS).unref();
  ctx.effect(() => () => {
    clearInterval(timer);
    worker.close();
  });

  return {
    settled: async ({ session }) => calling.has(session) && hold('work', session),
    async ready({ order: { project }, language }, signal) {
      const answer = worker.ask({ type: 'ready', project, language });
      if (!(await inTime(answer, signal))) throw refusal('files:no-recorder');
      resultOf(await answer);
    },
    move: async ({ session }, move) => resultOf(await tell('move', session, move)),
  };
}
