// The plugin that dsh-tui loads into DSH. It offers mechanisms and decides nothing:
// dsh_tui/actions works out what to do. docs/architecture.md has the protocol.
import fs from 'node:fs';
import path from 'node:path';
import { offerAgentTool } from './agent-tool.mjs';
import { recordFiles } from './files.mjs';
import { standInForWebPage } from './private.mjs';
import { applyRewrites } from './rewrites.mjs';
import { serve } from './server.mjs';

export const name = 'dsh-turns';

const RECENT_MS = 300_000;
const PRIVATE = Symbol.for('dsh-turns.private');

// The copy that `connect` makes has its settings beside it, to keep the user's patch file short.
// A copy of the home loads that same bridge, and must get paths of its own.
function connectedConfig(ctx) {
  const text = fs.readFileSync(new URL('config.json', import.meta.url), 'utf8');
  const first = JSON.parse(text).home;
  const home = fs.realpathSync(ctx.get('profileContext')?.home ?? first);
  const inHome = (value) =>
    typeof value === 'string' && (value + path.sep).startsWith(first + path.sep);
  return JSON.parse(text, (_, value) => (inHome(value) ? home + value.slice(first.length) : value));
}

export function apply(ctx, given) {
  // Only a private host has a `scratch` directory.
  const config = given?.scratch ? given : connectedConfig(ctx);
  // DSH ends on any error that nothing catches, so every fault of ours comes here instead.
  const faults = {
    seen: new Map(),
    recent: () =>
      [...faults.seen]
        .filter(([, time]) => Date.now() - time < RECENT_MS)
        .map(([message]) => message),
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
  if (config.scratch) {
    globalThis[PRIVATE] = true;
    standInForWebPage(ctx, config);
  }
  ctx.inject(['llm'], (scope) => applyRewrites(scope, config, faults));
  ctx
    .get('loader')
    .await()
    .then(async () => {
      // A private host loads the user's copy too, and Windows gets the rewrites alone.
      if (!config.sockets || (!config.scratch && globalThis[PRIVATE])) return;
      const files = recordFiles(ctx, config, faults);
      // The profiles sdk and headless have none.
      if (!config.scratch && !ctx.get('sessionController')) return;
      await serve(ctx, config, faults, files);
      if (config.agentTool) offerAgentTool(ctx, config.agentTool, faults);
    })
    .catch((error) => {
      faults.report(error);
      // A private host that cannot be reached would never be told to leave.
      if (config.scratch && !faults.listener) process.exit(1);
    });
}
