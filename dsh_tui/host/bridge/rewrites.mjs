// Sending rewritten replies in place of the logged ones. dsh_tui/userdata/rewrites.py writes them.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { onFirst } from './listening.mjs';

const NEUTRAL_REASONING = 'I will answer directly.';

const nameOf = (sessionId) => createHash('sha256').update(sessionId).digest('hex');

export function applyRewrites(ctx, config, faults) {
  const sessionOf = (sessionId) => ctx.get('sessions')?.get(sessionId);

  // Gives {} for no file, and undefined for one that cannot be read.
  function read(file, ours = true) {
    try {
      const value = JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));
      if (ours && value.version !== 1) throw new Error(`it has format ${value.version}`);
      return value;
    } catch (error) {
      if (error.code === 'ENOENT') return {};
      faults.report(`Cannot read ${file} (${error.message}), so requests go without it.`);
    }
  }

  // By message id, a revision. Its text is null where we have restored one of dsh-message-edit's.
  function revisionsOf(sessionId) {
    const settings = read(path.join(config.ours, 'settings.json'));
    const revisions = new Map();
    const { enabled = true, apply = true, directory } = settings?.rewrites ?? {};
    if (!settings || !enabled || !apply) return revisions;
    const theirs = (config.edits && read(config.edits, false)?.sessions?.[sessionId]) || {};
    for (const [id, edit] of Object.entries(theirs)) {
      if (edit?.text && typeof edit.text === 'string' && Number.isFinite(edit.updatedAt))
        revisions.set(id, { text: edit.text, time: edit.updatedAt });
    }
    const folder = directory || path.join(config.ours, 'rewrites');
    const file = path.join(folder, `${nameOf(sessionId)}.json`);
    for (const [id, past] of Object.entries(read(file)?.messages ?? {})) {
      const { text, time, by } = past.at(-1) ?? {};
      if (by && !config.edits) continue;
      if (text || (revisions.has(id) && time >= theirs[id].updatedAt))
        revisions.set(id, { text, time });
    }
    return revisions;
  }

  // A forked subagent is sent its parent's history, with the parent's rewrites under its own.
  function revisionsFor(sessionId) {
    const { origin, parentSession } = sessionOf(sessionId)?.header ?? {};
    const inherited = origin === 'subagent' ? revisionsFor(parentSession) : [];
    return new Map([...inherited, ...revisionsOf(sessionId)]);
  }

  // The log does not say which rewrites a request had. userdata/sent_requests.py reads this.
  function record(sessionId, messages, revisions) {
    const rewrites = Object.fromEntries(
      messages.filter(({ id }) => revisions.has(id)).map(({ id }) => [id, revisions.get(id).time]),
    );
    const request = { version: 1, time: Date.now(), last: messages.at(-1).id, rewrites };
    const file = path.join(config.ours, 'sent', `${nameOf(sessionId)}.jsonl`);
    try {
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
      fs.appendFileSync(file, `${JSON.stringify(request)}\n`, { mode: 0o600 });
    } catch (error) {
      faults.report(`Cannot note which rewrites a request had: ${error.message}`);
    }
  }

  function changed({ sessionId, messages }) {
    const revisions = revisionsFor(sessionId);
    const wanted = (message) => message.role === 'assistant' && revisions.has(message.id);
    if (!messages.some(wanted)) return undefined;
    // dsh-message-edit may have had the request before us.
    function logged(message) {
      const history = sessionOf(sessionId)?.deriveMessages();
      return history?.find(({ id }) => id === message.id) ?? message;
    }
    const sent = messages.map((message) => {
      if (!wanted(message)) return message;
      const { text } = revisions.get(message.id);
      const copy = text ? rewritten(message, text) : logged(message);
      // Under a new id neither it nor we change the message again, when the copy passes both hooks.
      return { ...copy, id: `${message.id}~rewritten` };
    });
    record(sessionId, messages, revisions);
    return sent;
  }

  onFirst(ctx, 'llm/stream', (request, next) => {
    let messages;
    try {
      messages = request.sessionId === undefined ? undefined : changed(request);
    } catch (error) {
      faults.report(`A request went without its rewrites: ${error.message}`);
    }
    return messages
      ? ctx.llm.stream(Object.freeze({ ...request, messages: Object.freeze(messages) }))
      : next();
  });
}

// Reasoning that its provider has signed or encrypted can go back only as it came.
// Other reasoning has, in place of a signature, the name of the field that it came in.
const isSealed = (replay) =>
  Boolean(replay?.thinkingSignature) &&
  !/^reasoning(_content|_text)?$/.test(replay.thinkingSignature);

// Reasoning stays, since providers refuse tool calls that come without it. Its text would argue
// for the old reply, and is made neutral where it can be.
function rewritten(message, text) {
  const first = message.content.findIndex((block) => block.type === 'text');
  if (first < 0) return message;
  // Without its replay state, which has an entry for each block, pi-ai would drop the reasoning.
  const { replayState, ...source } = message.source;
  const replays = replayState?.response?.kind === 'pi-ai' ? replayState.blocks : undefined;
  const hasCalls = message.content.some((block) => block.type === 'tool-call');
  const keepsState = replays && (hasCalls || !replays.some(isSealed));
  const kept = (_, index) => message.content[index]?.type !== 'text' || index === first;
  const content = message.content
    .map((block, index) => {
      if (block.type === 'text') return { type: 'text', text };
      const isFree = block.type === 'reasoning' && !(keepsState && isSealed(replays[index]));
      return isFree ? { type: 'reasoning', text: NEUTRAL_REASONING } : block;
    })
    .filter(kept);
  if (keepsState) source.replayState = { ...replayState, blocks: replays.filter(kept) };
  return { ...message, content, source };
}
