// What this DSH is, and what it lacks.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const NEEDED = [
  'sessionQuery.observeSession',
  'sessions.flush',
  'agents.create',
  'agents.resume',
  'commands.execute',
  'agents.get',
  'agents.list',
  'commands.find',
  'commands.list',
  'sessionController.rename',
  'llm.listModels',
  'llm.resolveCallConfig',
  'sessionController.agents.composeAgent',
  'sessionController.agents.presetForObservation',
  'sessionController.agents.agentOptions',
];

export const missingFrom = (dsh) =>
  NEEDED.filter((name) => !name.split('.').reduce((owner, part) => owner?.[part], dsh));

export function versionOf(dsh) {
  try {
    return JSON.parse(fs.readFileSync(dsh.profileContext.installAnchor, 'utf8')).version;
  } catch {
    return '';
  }
}

// What starts this DSH from the command line, if anything does.
export function launcher() {
  const [, script] = process.argv;
  if (process.versions.electron) {
    // Desktop's own script takes none of the usual arguments. The variable keeps its window shut.
    const cli = path.join(path.dirname(script), 'cli.js');
    const command = [process.execPath, '--expose-internals', cli];
    return fs.existsSync(cli) ? { command, environ: { ELECTRON_RUN_AS_NODE: '1' } } : {};
  }
  const args = script.startsWith('/snapshot/') ? [] : [...process.execArgv, script];
  return { command: [process.execPath, ...args] };
}

// Runs a command in the sandbox, and gives the reason if that fails.
export async function sandboxFlaw(dsh) {
  if (!dsh.sandbox?.confine || dsh.permissionPresets?.defaultPreset === 'danger-full-access')
    return '';
  try {
    const policy = { mode: 'read-only', workspaceRoot: os.tmpdir() };
    const [program, ...args] = (await dsh.sandbox.confine(['true'], policy)).argv;
    await promisify(execFile)(program, args, { cwd: '/', timeout: 10_000 });
    return '';
  } catch (error) {
    return error.stderr?.trim() || error.message;
  }
}
