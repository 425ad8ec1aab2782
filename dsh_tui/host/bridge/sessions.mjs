// Opening one session, by creating, forking or resuming it, and choosing its model.
import fs from 'node:fs';
import { blameLog, refusal } from './errors.mjs';
import {
  isGoalsRound,
  isNotice,
  latest,
  lengthBefore,
  MOVES,
  notInForce,
  permissionsAt,
  queuesAfter,
} from './history.mjs';

export async function observe(dsh, sessionId, use) {
  const observation = await dsh.sessionQuery.observeSession(sessionId).catch(blameLog);
  try {
    return await use(observation);
  } finally {
    observation[Symbol.dispose]();
  }
}

const isGone = (error) => error.code === 'agent-preset/not-found';

// A new session takes the default in place of a preset that is gone.
function compose(dsh, preset, facts) {
  const controller = dsh.sessionController.agents;
  return controller.composeAgent(preset).catch(async (error) => {
    if (!isGone(error)) throw error;
    const composition = await controller.composeAgent();
    facts.preset = { gone: preset, used: composition.agentPreset };
    return composition;
  });
}

function createAgent(dsh, sessionId, { agentPreset, setup }, header, seeding) {
  const meta = { ...header, ...(agentPreset && { agentPreset }) };
  const agentOptions = dsh.sessionController.agents.agentOptions();
  return dsh.agents.create({ sessionId, setup, agentOptions, meta, ...seeding });
}

// The seed is right before it is written, so no crash leaves a child that would run the old
// prompt, or that has permissions which its source has given up.
function seedOf(events, anchor, settings) {
  const end = lengthBefore(events, anchor);
  const seed = events.slice(0, end);
  const add = (type, data) =>
    seed.push({ type, seq: seed.length, time: (events[end] ?? events.at(-1)).time, data });
  const { turn, step } = latest(seed, 'step/start') ?? {};
  add('session/end-seed', { inherited: true });
  if (anchor.at === 'after-message') add('step/end', { turn, step });
  if (['after-message', 'before-step'].includes(anchor.at))
    add('turn/end', { turn, reason: { kind: 'forked' } });
  for (const [target, queue] of Object.entries(queuesAfter(seed))) {
    for (const [start, queued] of [...queue.entries()].reverse()) {
      const removal = { target, start, removedCount: 1, inserted: [], outcome: 'canceled' };
      if (!isNotice(queued)) add('agent/inbox/spliced', removal);
    }
  }
  const overriding = settings.filter(([type]) => latest(seed, type));
  const wanted = [...permissionsAt(seed, events), ...overriding];
  for (const [type, data] of notInForce(wanted, seed)) add(type, data);
  return { seed, inheritedEventCount: end };
}

// With a `cwd` the child lives there, and works in `directory`. An inherited move would win.
export function fork(dsh, sessionId, { source, anchor, cwd, directory }, facts) {
  return observe(dsh, source, async (observation) => {
    const preset = dsh.sessionController.agents.presetForObservation(observation);
    const composition = await compose(dsh, preset, facts);
    const settings = cwd ? MOVES.map((type) => [type, { cwd: directory }]) : [];
    if (facts.preset) settings.push(['agent-preset/selected', { agentPreset: facts.preset.used }]);
    const header = { cwd: cwd ?? observation.header.cwd, parentSession: source, isSeeded: true };
    const { events } = observation;
    const seeding = seedOf(events, anchor, settings);
    const made = await createAgent(dsh, sessionId, composition, header, seeding).catch(blameLog);
    if (isGoalsRound(events, anchor)) dsh.goals.clear(made.agent, dsh.goals.get(made.agent));
    return made;
  });
}

export async function create(dsh, sessionId, { cwd, preset, source, seed: file }, facts) {
  const composition = await compose(dsh, preset ?? undefined, facts);
  if (!file) return createAgent(dsh, sessionId, composition, { cwd });
  // Without a parent in its header, a seeded session works only until the next restart.
  const header = { cwd, parentSession: source, isSeeded: true };
  const events = JSON.parse(fs.readFileSync(file, 'utf8'));
  const seq = events.length;
  const end = {
    type: 'session/end-seed',
    seq,
    time: events.at(-1).time,
    data: { inherited: true },
  };
  const seeding = { seed: [...events, end], inheritedEventCount: seq };
  return createAgent(dsh, sessionId, composition, header, seeding);
}

// The user's DSH keeps what its controller opens. The other way gives a `dispose`.
export function resume(dsh, sessionId, shared) {
  const controller = dsh.sessionController.agents;
  return observe(dsh, sessionId, async (observation) => {
    const preset = controller.presetForObservation(observation);
    const { setup } = await controller.composeAgent(preset).catch((error) => {
      throw isGone(error) ? refusal('preset-gone', preset) : error;
    });
    if (!shared)
      return dsh.agents
        .resume({ resumeSessionId: sessionId, agentOptions: controller.agentOptions(), setup })
        .catch(blameLog);
    const found = await dsh.sessionController.resolveAgent(sessionId);
    if (found.error) blameLog(found.error);
    return found;
  });
}

// Refuses a model that would fail at its first request.
export async function requireModel({ llm }, route) {
  await llm.resolveCallConfig(route).catch((error) => {
    throw error.code === 'NO_ADAPTER'
      ? refusal('no-provider', route.provider)
      : refusal('no-model', error.message);
  });
  // DSH's own adapters list no models while they have no key. Others may list none and still work.
  const isOwn = llm.listConfigurableProviders?.().some((each) => each.provider === route.provider);
  if (isOwn && !(await llm.listModels(route.provider)).length) throw refusal('no-credential');
}

// Neither way changes the user's default. `agent.model` is that of DSH after 0.2.1.
export function selectModel(dsh, agent, model) {
  const controller = dsh.sessionController.agents;
  const route = ({ provider, model, reasoningEffort } = {}) =>
    [provider, model, reasoningEffort].join();
  if (agent.model?.select) agent.model.select(model);
  else if (route(model) !== route(controller.selectionFor(agent).current))
    controller.selectForNextRequest(agent, model);
}

// A prompt that begins with a skill's name loads it.
export async function skillsOf(dsh, agent) {
  const cwd = dsh.workingDirectory?.get(agent.session) ?? agent.session.header.cwd;
  const skills = (await dsh.skills?.list({ cwd, scope: agent })) ?? [];
  return skills.filter((skill) => skill.invocation?.userInvocable !== false);
}
