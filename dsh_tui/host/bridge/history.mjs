// What a session was at some point of its log. A fork and a cut both go by this.
import { refusal } from './errors.mjs';

const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'];
const PERMISSIONS = ['permission/preset', 'sandbox/mode', 'approval/policy'];
// The second is that of DSH after 0.2.1.
export const MOVES = ['working-directory/change', 'workspace-root/change'];
export const OURS = { kind: 'dsh-turns' };

export const fromPerson = (message) => message.source.kind === 'user';
// What waits in a queue and should still be told to the model. A goal's round is asked for anew.
export const isNotice = (message) => !['user', 'goal', OURS.kind].includes(message.source.kind);
export const messageOf = (event) =>
  event.type === 'user/message' ? event.data : event.data?.message;
export const latest = (events, type) => events.findLast((event) => event.type === type)?.data;

// How many events come before an anchor.
export function lengthBefore(events, { message, at }) {
  const found = events.findIndex((event) => event.surfaceOp && messageOf(event).id === message);
  if (found < 0) throw refusal('stale', `message ${message} is not in the session`);
  const before = (type) =>
    events.findLastIndex((event, index) => index < found && event.type === type);
  const turnStart = before('turn/end') > before('turn/start') ? found : before('turn/start');
  return {
    'before-turn': turnStart,
    'before-step': before('step/end') + 1,
    'after-message': found + 1,
  }[at];
}

// A goal's first round stands for the command that set the goal, so before it there was none.
export const isGoalsRound = (events, { message }) =>
  events.some(
    ({ type, data }) =>
      type === 'user/message' && data.id === message && data.source.kind === 'goal',
  );

export const waitingIn = ({ inbox }) => [...inbox.nextStep, ...inbox.nextTurn];

export function queuesAfter(events) {
  const queues = {};
  for (const { type, data } of events) {
    if (type !== 'agent/inbox/spliced') continue;
    queues[data.target] ??= [];
    queues[data.target].splice(data.start, data.removedCount ?? 0, ...data.inserted);
  }
  return queues;
}

// The permissions of that moment, unless they have been narrowed since, as [type, data].
export function permissionsAt(kept, events) {
  // `auto` is full access in which a model reviews each call.
  const review = (log) => (latest(log, 'permission/preset')?.preset === 'auto' ? 0.5 : 0);
  const width = (log) => SANDBOXES.indexOf(latest(log, 'sandbox/mode')?.mode) - review(log);
  const narrower = width(kept) >= 0 && width(kept) < width(events) ? kept : events;
  return PERMISSIONS.map((type) => [type, latest(narrower, type)]);
}

export const notInForce = (settings, events) =>
  settings.filter(
    ([type, data]) => data && JSON.stringify(data) !== JSON.stringify(latest(events, type)),
  );
