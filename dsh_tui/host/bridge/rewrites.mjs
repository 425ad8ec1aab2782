// Sending rewritten replies in place of the logged ones. dsh_tui/store/rewrites.py writes them.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const NEUTRAL_REASONING = 'I will answer directly.';

export function applyRewrites(ctx, config, faults) {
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

  // By message id: the new text, or null where we have restored one of dsh-message-edit's.
  function textsFor(sessionId) {
    const settings = read(path.join(config.ours, 'settings.json')), texts = new Map();
    const { enabled = true, apply = true, directory } = settings?.rewrites ?? {};
    if (!settings || !enabled || !apply) return texts;
    const theirs = (config.edits && read(config.edits, false)?.sessions?.[sessionId]) || {};
    for (const [id, edit] of Object.entries(theirs)) {
      if (edit?.text && typeof edit.text === 'string' && Number.isFinite(edit.updatedAt)) texts.set(id, edit.text);
    }
    const file = `${createHash('sha256').update(sessionId).digest('hex')}.json`;
    for (const [id, past] of Object.entries(read(path.join(directory || path.join(config.ours, 'rewrites'), file))?.messages ?? {})) {
      const { text, time, by } = past.at(-1) ?? {};
      if (by && !config.edits) continue;
      if (text || (texts.has(id) && time >= theirs[id].updatedAt)) texts.set(id, text);
    }
    return texts;
  }

  function changed({ sessionId, messages }) {
    const sessions = ctx.get('sessions');
    // A forked subagent is sent its parent's history.
    for (let header; (header = sessions?.get(sessionId)?.header)?.origin === 'subagent'; ) sessionId = header.parentSession;
    const texts = textsFor(sessionId);
    const wanted = (message) => message.role === 'assistant' && texts.has(message.id);
    if (!messages.some(wanted)) return undefined;
    // dsh-message-edit may have had the request before us.
    const logged = (message) => sessions?.get(sessionId)?.deriveMessages().find(({ id }) => id === message.id) ?? message;
    // Under a new id neither it nor we change the message again, when the copy passes both hooks.
    return messages.map((m) => (wanted(m) ? { ...(texts.get(m.id) ? rewritten(m, texts.get(m.id)) : logged(m)), id: `${m.id}~rewritten` } : m));
  }

  ctx.on('llm/stream', (request, next) => {
    let messages;
    try {
      messages = request.sessionId === undefined ? undefined : changed(request);
    } catch (error) {
      faults.report(`A request went without its rewrites: ${error.message}`);
    }
    return messages ? ctx.llm.stream(Object.freeze({ ...request, messages: Object.freeze(messages) })) : next();
  }, { global: true, prepend: true });
}

function rewritten(message, text) {
  const first = message.content.findIndex((block) => block.type === 'text');
  if (first < 0) return message;
  const content = message.content.flatMap((block, index) => {
    if (block.type === 'text') return index === first ? [{ type: 'text', text }] : [];
    // The block must stay: DeepSeek refuses tool calls that come without their reasoning.
    return [block.type === 'reasoning' ? { type: 'reasoning', text: NEUTRAL_REASONING } : block];
  });
  const { replayState: _stale, ...source } = message.source;
  return { ...message, content, source };
}
