// What goes on for a session outside its turns: background jobs, subagents and a goal.
import { fromPerson, waitingIn } from './history.mjs';

const END_MS = 10_000;
const NAMING = ['subagent/catalog', 'tool/call', 'tool/ptc-dispatch'];

export function descends(dsh, agent, id) {
  const { origin, parentSession } = agent?.session.header ?? {};
  return (
    agent?.id === id || (origin === 'subagent' && descends(dsh, dsh.agents.get(parentSession), id))
  );
}

export function pursuesGoal(dsh, agent) {
  try {
    const goal = dsh.goals?.get(agent);
    return goal?.phase === 'active' && goal.activation === 'armed';
  } catch {
    // DSH cannot read this log's goal, and so does not pursue it.
    return false;
  }
}

export function isBusy(dsh, agent) {
  return Boolean(agent) && (agent.status === 'running' || pursuesGoal(dsh, agent));
}

export const isRunning = (job) => ['running', 'stopping'].includes(job.status);

// A session's jobs and running subagents: all, or those that some events started or spoke to.
export function workOf(dsh, { id }, events) {
  const named = events
    ?.filter(({ type }) => NAMING.includes(type))
    .map(({ data }) => JSON.stringify(data.childId ?? data.arguments));
  const isJob = (job) =>
    !named || events.some(({ type, data }) => type === 'job/registered' && data.jobId === job.id);
  const isAddressed = (child) => !named || named.some((text) => text?.includes(child.id));
  const jobs = (dsh.jobs?.list(id) ?? []).filter((job) => job.owner && isJob(job));
  const agents = dsh.agents.list();
  const running = agents.filter((each) => each.status === 'running');
  const subagents = agents
    .filter((child) => child.session.header.parentSession === id && descends(dsh, child, id))
    .filter((child) => isAddressed(child) && running.some((each) => descends(dsh, each, child.id)))
    .map((child) => child.id);
  return { jobs, subagents };
}

// The agent is kept idle meanwhile, and is not told of what ends.
export async function endWork(dsh, agent, { jobs, subagents }) {
  if (!jobs.some(isRunning) && !subagents.length) return undefined;
  await agent.whenIdle();
  return agent.runMaintenance(async () => {
    const before = new Set(waitingIn(agent).map((message) => message.id));
    await Promise.all([
      dsh.subagents?.drainChildren(agent, subagents),
      ...jobs.filter(isRunning).map((job) => {
        dsh.jobs.kill(job.id, agent.id);
        return dsh.jobs.wait(job.id, END_MS, agent.id);
      }),
    ]);
    for (const message of waitingIn(agent))
      if (!before.has(message.id) && !fromPerson(message)) agent.inbox.remove(message.id);
  });
}
