// The /message-edit command and the edit_sent_message tool.
// dsh_tui/cli/commands/agent.py does their work.
import { execFile } from 'node:child_process';

const COMMAND = 'message-edit';
const TOOL = 'edit_sent_message';

export function offerAgentTool(ctx, [program, ...args], faults) {
  const call = (message, signal) =>
    new Promise((resolve, reject) => {
      const child = execFile(program, args, { signal, maxBuffer: 64 << 20 }, (failure, output) => {
        try {
          const value = JSON.parse(output);
          value.error ? reject(new Error(output.trim())) : resolve(value);
        } catch {
          const advice = 'Run `dsh-tui connect --agent-tool` again.';
          reject(new Error(`dsh-tui did not answer (${failure?.message}). ${advice}`));
        }
      });
      child.stdin.on('error', () => {}).end(JSON.stringify(message));
    });

  const command = {
    name: COMMAND,
    description: 'List the prompts of a session, or change one, drop all after it and run it again',
    input: {
      hint: '{"action": "list"} or {"action": "edit", "seq": N, "originalText": "…", "text": "…"}',
    },
    handler: ({ agent, rawInput, signal }) =>
      call({ caller: agent.id, byUser: true, request: rawInput }, signal).then(
        (value) => ({ kind: 'success', text: JSON.stringify(value) }),
        (error) => ({ kind: 'error', text: error.message }),
      ),
  };
  const text = (description) => ({ type: 'string', description });
  const integer = (description) => ({ type: 'integer', description });
  const tool = {
    name: TOOL,
    description:
      'List the prompts that a person sent in a session, or edit one of them in another, idle session. An edit drops that prompt and all after it from the context, runs the new text, and needs the approval of the user.',
    parameters: {
      type: 'object',
      required: ['action'],
      additionalProperties: false,
      properties: {
        action: { type: 'string', enum: ['list', 'edit'] },
        sessionId: text('Whose prompts. For list, the default is this session.'),
        beforeSeq: integer('For list: give the page of prompts before this seq.'),
        seq: integer('For edit: the seq of the prompt, from list.'),
        originalText: text('For edit: the whole text that the prompt has now.'),
        text: text('For edit: the new text. Attachments are kept.'),
        requestId: text(
          'For edit, optional: an edit with an id that was used before changes nothing.',
        ),
      },
    },
    output: {
      schema: { type: 'object', additionalProperties: true },
      render: (_, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    async execute(input, { agent, callId, signal }) {
      const message = { caller: agent.id, request: JSON.stringify(input) };
      const { approve, ...result } = await call(message, signal);
      if (!approve) return result;
      const outcome = await ctx
        .get('approval')
        .request({ agent, toolName: TOOL, callId, reason: approve.reason, signal });
      if (outcome !== 'allowed-once')
        throw new Error('The user did not approve the edit. Nothing was changed.');
      return call({ ...message, approved: approve }, signal);
    },
  };

  // dsh-message-pencil has the same names, and fails to load if they are taken.
  let taken = [];
  function claim() {
    const commands = ctx.get('commands');
    const tools = ctx.get('tools');
    // Pencil has both or neither. DSH after 0.2.1 cannot always be asked for a tool by name.
    if (taken.length || ctx.get('messagePencil') || commands.find(undefined, COMMAND)) return;
    taken = [commands.register(command), tools.register(tool)];
  }
  function yieldToPencil(fiber) {
    if (!/message-pencil/.test(fiber.entry?.options.name)) return;
    for (const giveUp of taken.splice(0)) giveUp();
    ctx.get('loader').await().then(claim).catch(faults.report);
  }
  ctx.on('internal/plugin', yieldToPencil, { global: true });
  claim();
}
