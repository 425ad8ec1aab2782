// Starting a turn, and finding out how it ends. They listen on the root, since a replay goes on
// when the bridge is taken out.
import { setTimeout as sleep } from 'node:timers/promises';
import { refusal } from './errors.mjs';
import { watch } from './listening.mjs';
import { isBusy } from './work.mjs';

export const ABORTED = { kind: 'aborted' };

export const asPrompt = ({ id, content }) => ({
  id,
  role: 'user',
  content,
  source: { kind: 'user' },
});

// How the turn that takes a prompt ends. Turns from the web page may come before it and after.
// `way` is `followup` or `steer`.
export async function sendPrompt({ root, faults }, agent, prompt, way, onLogged) {
  const ended = Promise.withResolvers();
  let logged = false;
  let reason = ABORTED;
  const remove = watch(root, faults, 'session/event', (session, { type, data }) => {
    if (session !== agent.session) return;
    if (type === 'turn/end') reason = data.reason;
    if (type === 'turn/end' && logged) ended.resolve(reason);
    if (type === 'user/message' && data.id === prompt.id) {
      logged = true;
      onLogged();
    }
  });
  try {
    agent[way](asPrompt(prompt));
    const idle = agent.whenIdle().then(() => (logged || reason.error ? reason : ABORTED));
    return await Promise.race([ended.promise, idle]);
  } finally {
    remove();
  }
}

// How the last turn ends of those that end while something is waited for.
export async function lastTurn({ root, faults }, agent, wait) {
  let reason = { kind: 'completed' };
  const remove = watch(root, faults, 'session/event', (session, { type, data }) => {
    if (session === agent.session && type === 'turn/end') reason = data.reason;
  });
  await wait().finally(remove);
  return reason;
}

// A slash command that is run again in place of a prompt, such as a goal, with all of its turns.
export async function pursue(host, agent, line, signal, onLogged) {
  const reason = await lastTurn(host, agent, async () => {
    const { result } = (await host.dsh.commands.execute(agent, line, [], signal)) ?? {};
    if (result?.kind !== 'success') throw refusal('command-failed', result?.text ?? line);
    onLogged();
    while (isBusy(host.dsh, agent)) await Promise.all([agent.whenIdle(), sleep(20)]);
  });
  return signal.aborted ? ABORTED : reason;
}
