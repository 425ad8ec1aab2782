// Stands in for every model while dsh_tui/actions/run/trial.py tries a cut, so that none is called.
import fs from 'node:fs';
import { onFirst } from './listening.mjs';

export const name = 'dsh-turns-trial';

export function apply(ctx, { file }) {
  onFirst(ctx, 'llm/stream', async function* (request) {
    if (request.tools?.length) fs.writeFileSync(file, JSON.stringify(request.messages));
    yield { type: 'block-start', index: 0, blockType: 'text' };
    yield { type: 'text-delta', index: 0, text: 'Yes.' };
    yield { type: 'block-end', index: 0, block: { type: 'text', text: 'Yes.' } };
    yield { type: 'finish', reason: { kind: 'stop' } };
  });
}
