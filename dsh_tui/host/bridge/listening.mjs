// For an event of any agent, ahead of DSH's own listeners.
export const FIRST = { global: true, prepend: true };

// Listens so that an error of ours cannot reach DSH. Returns what ends the listening.
export function watch(ctx, faults, event, listener) {
  function guarded(...args) {
    try {
      listener(...args);
    } catch (error) {
      faults.report(error);
    }
  }
  return ctx.on(event, guarded, FIRST);
}
