// The steps of a job. All come in one request, so they finish whatever becomes of the client.
//
// A step is given the host, {dsh, root, shared, parking, faults, files, announce}, and the
// job, {request, entry, facts, signal, accept}. `facts` is what the client is told, and `accept`
// answers it. A step that returns a reason ends the job.
import { cut } from './cut.mjs';
import { refusal } from './errors.mjs';
import { fromPerson, OURS, waitingIn } from './history.mjs';
import { create, fork, observe, requireModel, resume, selectModel, skillsOf } from './sessions.mjs';
import { ABORTED, asPrompt, lastTurn, pursue, sendPrompt } from './turns.mjs';
import { isBusy, workOf } from './work.mjs';

export const OWN_TURNS = [
  checkModel,
  checkMove,
  open,
  requireUnsent,
  prepare,
  rename,
  moveFiles,
  runCommand,
  followCommand,
  sendPrompts,
];
export const STEERING = [requireUnsent, rename, runCommand, steer];

export async function perform(steps, host, job) {
  for (const step of steps) {
    const reason = await step(host, job);
    if (reason) return reason;
  }
}

export function takeQueued(agent) {
  const queued = waitingIn(agent).filter(fromPerson);
  for (const message of queued) agent.inbox.remove(message.id);
  return queued;
}

async function checkModel({ dsh }, { request }) {
  if (!request.prompts.length || request.command) return;
  const route = request.model ?? request.route ?? dsh.sessionController.agents.agentOptions();
  await requireModel(dsh, route);
}

async function checkMove({ files }, { request, signal }) {
  if (request.move) await files.ready(request.move, signal);
}

async function open(host, { request, entry, facts }) {
  if (entry.agent) return;
  const { dsh, parking, shared } = host;
  const { session } = request;
  // A truncation starts like a branch, with nothing in memory, unless that has a job's output.
  if (request.cut?.anchor && !workOf(dsh, { id: session }).jobs.length)
    await parking?.drop(session);
  // A session that is named for its prompt is there already if that prompt never reached it.
  const isNew =
    request.fork || (request.create && !(await dsh.sessionPersistence?.stat?.(session)));
  if (isNew) Object.assign(entry, await make(host, request, facts));
  else Object.assign(entry, (await parking?.wake(session)) ?? (await resume(dsh, session, shared)));
}

async function make({ dsh, parking, shared, faults }, request, facts) {
  const { session, fork: forking } = request;
  if (forking) await parking?.dropIfBehind(forking.source);
  const made = await (forking
    ? fork(dsh, session, forking, facts)
    : create(dsh, session, request.create, facts));
  if (shared) {
    const { cwd, parentSession } = made.agent.session.header;
    const followsParent = parentSession && !forking?.cwd;
    const fits = (each) =>
      each.path === cwd && (!followsParent || each.sessionIds.includes(parentSession));
    await dsh.workspaceRegistry?.list().find(fits)?.attachSession(session).catch(faults.report);
  }
  return made;
}

// Another host, or this one before a restart, may have run it.
async function requireUnsent({ dsh }, { request }) {
  const [first] = request.prompts;
  if (!first || request.fork) return;
  const isIt = ({ type, data }) => type === 'user/message' && data.id === first.id;
  const isLogged = await observe(dsh, request.session, ({ events }) => events.some(isIt));
  if (isLogged) throw refusal('already-sent');
}

async function prepare({ dsh, announce }, { request, entry: { agent }, facts, signal }) {
  if (isBusy(dsh, agent)) throw refusal('busy');
  await agent.whenIdle();
  announce(request.session);
  if (signal.aborted) return ABORTED;
  if (request.prompts.length) facts.unqueued = takeQueued(agent);
  if (request.cut) facts.marker = await cut(dsh, agent, request.cut);
  if (request.model) selectModel(dsh, agent, request.model);
}

async function rename({ dsh }, { request: { session, title }, facts }) {
  if (title)
    facts.title = (await dsh.sessionController.rename({ sessionId: session, title })).title;
}

// It comes after all that can refuse the job, and after a cut has ended the dropped turns' jobs.
async function moveFiles({ files }, { request, entry, facts, signal }) {
  if (signal.aborted) return ABORTED;
  if (request.move) facts.moved = await files.move(entry.agent, request.move);
}

async function runCommand({ dsh }, { request, entry: { agent }, facts, signal, accept }) {
  const { command } = request;
  if (!command) return;
  if (!dsh.commands.find(agent, command.name)) {
    const offers = [...dsh.commands.list(agent), ...(await skillsOf(dsh, agent))];
    facts.commands = offers.map(({ name, description }) => ({ name, description }));
    return;
  }
  facts.sent = 1;
  const running = dsh.commands.execute(agent, `/${command.name}${command.rest}`, [], signal);
  dsh.sessions.flush(agent.session).then(accept, () => {});
  facts.command = (await running).result;
}

// Such as `/plan` with a message. A goal's first round comes later, and is not waited for.
async function followCommand(host, job) {
  const { agent } = job.entry;
  let reason;
  if (job.facts.command && agent.status === 'running') {
    job.prompt = job.request.prompts[0].id;
    reason = await lastTurn(host, agent, () => agent.whenIdle());
  }
  await host.dsh.sessions.flush(agent.session);
  return reason;
}

async function sendPrompts(host, job) {
  const { prompts, companions, command, note } = job.request;
  for (const prompt of command ? [] : prompts) {
    if (job.signal.aborted) return ABORTED;
    if (prompt === prompts[0]) {
      if (note) job.entry.agent.inject({ ...asPrompt(note), source: OURS });
      for (const each of companions) job.entry.agent.inject(asPrompt(each));
    }
    const reason = await sendOne(host, job, prompt);
    if (reason.kind !== 'completed') return reason;
  }
}

async function sendOne(host, job, prompt) {
  const { dsh } = host;
  const { entry, facts, signal } = job;
  const { agent } = entry;
  function onLogged() {
    job.prompt = prompt.id;
    facts.sent += 1;
    facts.logged = true;
    host.announce(agent.id);
    dsh.sessions.flush(agent.session).then(job.accept, () => {});
  }
  if (prompt.before) await dsh.commands.execute(agent, prompt.before, [], signal);
  const reason = await (prompt.line
    ? pursue(host, agent, prompt.line, signal, onLogged)
    : sendPrompt(host, agent, prompt, 'followup', onLogged));
  job.prompt = undefined;
  // DSH after 0.2.1 puts a prompt back in the queue if its turn ends early.
  agent.inbox.remove(prompt.id);
  await dsh.sessions.flush(agent.session);
  return reason;
}

async function steer(host, { request, entry: { agent }, facts, accept }) {
  const flush = () => host.dsh.sessions.flush(agent.session);
  const [prompt] = request.command ? [] : request.prompts;
  if (!prompt) {
    await flush();
    return;
  }
  function onLogged() {
    facts.logged = true;
  }
  function onQueued() {
    facts.sent = 1;
    accept();
  }
  // An earlier try may have left it in the queue.
  agent.inbox.remove(prompt.id);
  const [reason] = await Promise.all([
    sendPrompt(host, agent, prompt, 'steer', onLogged),
    flush().then(onQueued),
  ]);
  await flush();
  return reason;
}
