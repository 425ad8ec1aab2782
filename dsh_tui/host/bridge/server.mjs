// JSON lines on a Unix socket that only its owner can reach, and the end of a private host.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launcher, missingFrom, sandboxFlaw, versionOf } from './about.mjs';
import { workAfter } from './cut.mjs';
import { describe, refusal } from './errors.mjs';
import { manageRuns } from './runs.mjs';

const PROTOCOL = 4;
const MAX_BYTES = 64 << 20;
const STOP_MS = 12_000;
const FLOCK = '@deepseek-ai/node-addon-system/flock';

export async function serve(
  ctx,
  { home, sockets, socket, sessions, scratch, idleMs },
  faults,
  files,
) {
  const shared = !scratch;
  // A bridge that takes the place of another takes over its runs, and what they wait for.
  const key = Symbol.for(`dsh-turns.${PROTOCOL}`);
  globalThis[key] ??= { clients: new Set(), held: new Map(), asks: new Map(), taken: new Set() };
  const { clients, ...kept } = globalThis[key];
  function emit(event, session, facts) {
    for (const client of clients) client.send({ event, session, ...facts });
  }
  // Through the root, so that a session which we opened is not ended when the bridge is taken out.
  // DSH after 0.2.1 keeps it under a symbol, and throws at the old name.
  const root = ctx[Symbol.for('cordis.root')] ?? ctx.root;
  const dsh = new Proxy({}, { get: (_, service) => root.get(service) });
  const sandbox = await sandboxFlaw(dsh);
  const runs = manageRuns(ctx, root, dsh, { shared, emit, faults, files, ...kept });

  let leaving = false;
  let lastBusy = Date.now();
  const isWanted = () => [...clients].some((client) => client.holds);
  function requireOpen() {
    if (leaving) throw refusal('host-lost');
    lastBusy = Date.now();
  }
  const operations = {
    run(request) {
      requireOpen();
      return runs.run(request);
    },
    stop: runs.stop,
    answer: runs.answer,
    work: (request) => workAfter(dsh, request),
    hello(_, client) {
      clients.add(client);
      return {
        protocol: PROTOCOL,
        pid: process.pid,
        private: !shared,
        version: versionOf(dsh),
        runs: runs.states(),
        faults: faults.recent(),
        sessions: String(dsh.sessionPersistence?.root ?? sessions),
        missing: missingFrom(dsh),
        sandbox,
        ...launcher(),
      };
    },
    ping() {},
    hold({ on = true }, client) {
      requireOpen();
      client.holds = on;
    },
    has: ({ session }) => Boolean(dsh.agents.get(session)),
    models: () => dsh.sessionController.modelCatalog(),
    attach: ({ content }) => dsh.attachments.admitPromptContent(content),
    async shutdown({ ifIdle }) {
      if (shared) throw refusal('not-private');
      if (leaving || (ifIdle && (isWanted() || runs.states().length))) return;
      leaving = true;
      await Promise.race([Promise.allSettled(runs.states().map(runs.stop)), sleep(STOP_MS)]);
      exit();
    },
  };

  async function respond(line, client) {
    let request;
    try {
      request = JSON.parse(line);
      const { id, op } = request;
      if (!Object.hasOwn(operations, op)) throw new Error(`there is no operation ${op}`);
      client.send({ id, value: (await operations[op](request, client)) ?? null });
    } catch (error) {
      client.send({ id: request?.id, error: describe(error) });
    }
  }

  const connections = new Set();
  const server = net.createServer((connection) => {
    const client = {
      send(value) {
        // A client that has stopped reading must not cost DSH its memory.
        if (connection.writableLength > MAX_BYTES) connection.destroy();
        if (connection.writable) connection.write(`${JSON.stringify(value)}\n`);
      },
    };
    let pending = '';
    connections.add(connection);
    connection.setEncoding('utf8').on('error', () => {});
    connection.on('close', () => {
      clients.delete(client);
      connections.delete(connection);
    });
    connection.on('data', (data) => {
      const lines = data.split('\n');
      lines[0] = pending + lines[0];
      if (lines[0].length > MAX_BYTES) return connection.destroy();
      pending = lines.pop();
      for (const line of lines) respond(line, client);
    });
  });
  server.on('error', faults.report);

  const tag = createHash('sha256').update(home).digest('hex').slice(0, 12);
  const file =
    socket ?? path.join(sockets, `${tag}-user-${process.pid}-${Date.now().toString(36)}.sock`);
  async function listen() {
    server.close();
    fs.mkdirSync(sockets, { recursive: true, mode: 0o700 });
    const { uid, mode } = fs.lstatSync(sockets);
    if (uid !== process.getuid() || mode !== (fs.constants.S_IFDIR | 0o700))
      throw new Error(`${sockets} must be a directory of yours with mode 700.`);
    await once(server.listen(file), 'listening');
    await fs.promises.chmod(file, 0o600).catch(() => {});
  }

  async function look() {
    if (leaving) return;
    if (shared || (isWanted() && fs.existsSync(home)) || runs.states().length)
      lastBusy = Date.now();
    else if (Date.now() - lastBusy > idleMs || !fs.existsSync(home)) return exit();
    // Whatever cleans /tmp takes sockets too.
    if (!fs.existsSync(file)) await listen();
    await runs.sweep();
  }

  function exit() {
    leaving = true;
    server.close();
    process.once('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
    process.kill(process.pid, 'SIGTERM');
  }

  let timer;
  ctx.effect(() => () => {
    leaving = true;
    clearInterval(timer);
    server.close();
    if (shared) for (const connection of connections) connection.destroy();
  });
  await listen();
  if (!shared) fs.rmSync(path.join(scratch, 'starting'), { force: true });
  timer = setInterval(() => look().catch(faults.report), 250).unref();
  faults.listener = (text) => emit('fault', '', { text });
  // DSH loads this at its first write, which would hold the first run up. -1 locks nothing.
  if (!shared)
    (async () => (await ctx.get('loader').import(FLOCK)).tryLockExclusive(-1))().catch(() => {});
}
