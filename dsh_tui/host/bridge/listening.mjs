// For an event of any agent, ahead of DSH's own listeners.
export const FIRST = { global: true, prepend: true };
