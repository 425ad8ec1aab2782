// JSON lines on a Unix socket that only its owner can reach, and the end of a private host.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, manageRuns } from './runs.mjs';
import { refusal } from './sessions.mjs';

const PROTOCOL = 2;
const MAX_BYTES = 64 << 20;
const NEEDED = [
  'sessionQuery.observeSession', 'sessions.flush', 'agents.create', 'agents.resume', 'llm.listModels', 'commands.execute',
  ...['composeAgent', 'presetForObservation', 'agentOptions'].map((part) => `sessionController.agents.${part}`),
];

// Only a private host has a `scratch` directory.
export function serve(ctx, { socket, sessions, scratch, idleMs }, faults) {
  const shared = !scratch;
  // A bridge that takes the place of another takes over its runs, and what they wait for.
  const { clients, ...kept } = (globalThis[Symbol.for(`dsh-turns.${PROTOCOL}`)] ??= { clients: new Set(), held: new Map(), asks: new Map() });
  const emit = (event, session, facts) => clients.forEach((client) => client.send({ event, session, ...facts }));
  // Through the root, so that a session which we opened is not ended when the bridge is taken out.
  const dsh = new Proxy({}, { get: (_, service) => ctx.root.get(service) });
  const runs = manageRuns(ctx, dsh, { shared, emit, faults, ...kept });
  faults.listener = (text) => emit('fault', '', { text });

  const whileOpen = (operation) => (...args) => {
    if (!server.listening) throw refusal('host-lost');
    return operation(...args);
  };
  const operations = new Map(Object.entries({
    run: whileOpen(runs.run), stop: runs.stop, answer: runs.answer,
    hello(_, client) {
      clients.add(client);
      return {
        protocol: PROTOCOL, pid: process.pid, private: !shared, version: versionOf(dsh), runs: runs.states(), faults: faults.recent(),
        sessions: String(dsh.sessionPersistence?.root ?? sessions),
        command: [process.execPath, ...(process.argv[1].startsWith('/snapshot/') ? [] : [...process.execArgv, process.argv[1]])],
        missing: NEEDED.filter((name) => !name.split('.').reduce((owner, part) => owner?.[part], dsh)),
      };
    },
    hold: whileOpen(({ on }, client) => { client.holds = on; }),
    has: ({ session }) => Boolean(dsh.agents.get(session)),
    models: () => dsh.sessionController.modelCatalog(),
    attach: ({ content }) => dsh.attachments.admitPromptContent(content),
    async shutdown() {
      if (shared) throw refusal('not-private');
      server.close();
      await Promise.all(runs.states().map(runs.stop));
      exit();
    },
  }));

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
    connection.setEncoding('utf8').on('error', () => {}).on('close', () => { clients.delete(client); connections.delete(connection); });
    connection.on('data', (data) => {
      const lines = data.split('\n');
      lines[0] = pending + lines[0];
      if (lines[0].length > MAX_BYTES) return connection.destroy();
      pending = lines.pop();
      lines.forEach(async (line) => {
        let request;
        try {
          request = JSON.parse(line);
          if (!operations.has(request.op)) throw new Error(`there is no operation ${request.op}`);
          client.send({ id: request.id, value: (await operations.get(request.op)(request, client)) ?? null });
        } catch (error) {
          client.send({ id: request?.id, error: describe(error) });
        }
      });
    });
  });

  let lastBusy = Date.now();
  const timer = setInterval(() => {
    runs.sweep().catch(faults.report);
    if (shared || runs.states().length || [...clients].some((client) => client.holds)) lastBusy = Date.now();
    if (Date.now() - lastBusy > idleMs) exit();
  }, 250);

  function exit() {
    clearInterval(timer);
    server.close();
    process.once('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
    process.kill(process.pid, 'SIGTERM');
  }

  ctx.effect(() => () => {
    clearInterval(timer);
    server.close();
    if (shared) for (const connection of connections) connection.destroy();
  });
  const directory = path.dirname(socket);
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const { uid, mode } = fs.lstatSync(directory);
  if (uid !== process.getuid() || mode !== (fs.constants.S_IFDIR | 0o700)) throw new Error(`${directory} must be a directory of yours with mode 700.`);
  const file = shared ? `${socket}-${process.pid}-${Date.now().toString(36)}.sock` : socket;
  server.on('error', faults.report).listen(file, () => fs.chmod(file, 0o600, () => {}));
}

function versionOf(dsh) {
  try {
    return JSON.parse(fs.readFileSync(dsh.profileContext.installAnchor, 'utf8')).version;
  } catch {
    return '';
  }
}
