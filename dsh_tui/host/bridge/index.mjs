// The plugin that dsh-tui loads into DSH. It offers mechanisms and decides nothing:
// dsh_tui/actions works out what to do. docs/architecture.md has the protocol.
import fs from 'node:fs';
import { offerAgentTool } from './agent-tool.mjs';
import { applyRewrites } from './rewrites.mjs';
import { serve } from './server.mjs';

export const name = 'dsh-turns';

const FLOCK = '@deepseek-ai/node-addon-system/flock';
const RECENT_MS = 300_000;
const PRIVATE = Symbol.for('dsh-turns.private');

export function apply(ctx, given) {
  // The copy that `connect` makes has its settings beside it, to keep the user's patch file short.
  const config = given?.ours ? given : JSON.parse(fs.readFileSync(new URL('config.json', import.meta.url), 'utf8'));
  // DSH ends on any error that nothing catches, so every fault of ours comes here instead.
  const faults = {
    seen: new Map(),
    recent: () => [...faults.seen].filter(([, time]) => Date.now() - time < RECENT_MS).map(([message]) => message),
    report(error) {
      const message = String(error?.message ?? error);
      try {
        if (!faults.seen.has(message)) fs.writeSync(2, `dsh-turns: ${message}\n`);
      } catch {
        // Nobody reads the standard error. Through the stream or the console, that would end DSH.
      }
      faults.seen.set(message, Date.now());
      faults.listener?.(message);
    },
  };
  if (config.scratch) globalThis[PRIVATE] = true;
  ctx.inject(['llm'], (scope) => applyRewrites(scope, config, faults));
  ctx.get('loader').await().then(() => {
    // A private host loads the user's copy too, and sdk and headless have no session controller.
    if (!config.scratch && (globalThis[PRIVATE] || !ctx.get('sessionController'))) return;
    serve(ctx, config, faults);
    // DSH loads this at its first write, which would hold the first run up. -1 locks nothing.
    if (config.scratch) (async () => (await ctx.get('loader').import(FLOCK)).tryLockExclusive(-1))().catch(() => {});
    if (config.agentTool) offerAgentTool(ctx, config.agentTool, faults);
  }).catch(faults.report);
}
