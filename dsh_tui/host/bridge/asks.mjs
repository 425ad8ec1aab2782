// Putting a run's approvals and questions to dsh-tui.
import { randomUUID } from 'node:crypto';
import { onFirst } from './listening.mjs';
import { descends } from './work.mjs';

export function relayAsks(ctx, dsh, { shared, held, asks, announce }) {
  function ask(kind, request, facts, next) {
    const { agent, signal } = request;
    const session = [...held.keys()].find((id) => descends(dsh, agent, id));
    if (session === undefined) return next();
    const { promise, resolve, reject } = Promise.withResolvers();
    const question = { ask: randomUUID(), kind, prompt: held.get(session).job?.prompt, ...facts };
    const settled = new AbortController();
    asks.set(question.ask, { session, question, resolve });
    signal?.addEventListener('abort', () => resolve(null), { once: true });
    if (shared) {
      // The web page is asked too. The first answer counts, and the signal closes its dialog.
      const signals = signal ? [settled.signal, signal] : [settled.signal];
      Reflect.set(request, 'signal', AbortSignal.any(signals));
      const waits = Boolean(held.get(session).job);
      Promise.resolve()
        .then(next)
        .then(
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

  // An approval names its call and no more. A call by a script has no event in the log yet.
  const calls = new Map();
  const keyOf = ({ agent, callId }) => `${agent?.id} ${callId}`;
  onFirst(ctx, 'tools/pre-execute', (call, next) => {
    calls.set(keyOf(call), call.arguments);
    return next();
  });
  onFirst(ctx, 'tools/result', (call) => {
    calls.delete(keyOf(call));
  });

  onFirst(ctx, 'approval/request', async (request, next) => {
    const facts = {
      tool: request.toolName,
      reason: request.reason,
      arguments: JSON.stringify(calls.get(keyOf(request))),
    };
    return (await ask('approval', request, facts, next)) ?? 'cancelled';
  });
  onFirst(ctx, 'user-questions/request', async (request, next) => {
    const answer = await ask('questions', request, { questions: request.questions }, next);
    if (!answer) throw new Error('The user did not answer.');
    return answer;
  });
}
