// What a private host does in place of the web page, so that the model is sent the same.
import { onFirst } from './listening.mjs';

const USUAL_URL = 'http://127.0.0.1:3080';
const LOGGED_URL = /Web GUI URL: "([^"]*)"/;

export function standInForWebPage(ctx, { refused }) {
  // Parts of the system prompt wait for this service. A session keeps the address that it was told.
  function getAdvertisedUrl() {
    const messages = ctx.get('agents')?.currentInitiator?.()?.session.deriveMessages() ?? [];
    const told = messages.findLast((message) => message.source?.kind === 'runtime-context');
    return LOGGED_URL.exec(told?.content[0]?.text ?? '')?.[1] ?? USUAL_URL;
  }
  ctx.provide('webApp', { getAdvertisedUrl });

  // Taking a tool out of the list would cost every request its cached prefix.
  onFirst(ctx, 'tools/pre-execute', async (call, next) => {
    const prefix = Object.keys(refused).find((each) => call.name.startsWith(each));
    return prefix ? { kind: 'deny', reason: refused[prefix] } : next();
  });
}
