// Listens to an event of any agent, ahead of DSH's own listeners. Returns what ends the listening.
export const onFirst = (ctx, event, listener) =>
  ctx.on(event, listener, { global: true, prepend: true });

// The same, so that an error of ours cannot reach DSH.
export function watch(ctx, faults, event, listener) {
  return onFirst(ctx, event, (...args) => {
    try {
      listener(...args);
    } catch (error) {
      faults.report(error);
    }
  });
}
