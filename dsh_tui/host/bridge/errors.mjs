// Errors as dsh_tui/actions/run/advice.py reads them.
export const refusal = (code, message = code) =>
  Object.assign(new Error(message), { refusal: code });

export function describe(error) {
  const held = error?.name === 'SessionAlreadyOwnedError' || error?.code === 'session/writer-held';
  return {
    code: error?.refusal ?? (held ? 'held' : 'dsh-error'),
    message: String(error?.message ?? error),
  };
}

// What keeps DSH from opening a session is a fault of its log, unless it is a lock or the disk.
export function blameLog(error) {
  const isOther =
    describe(error).code !== 'dsh-error' ||
    /\bE(ACCES|DQUOT|FBIG|IO|MFILE|NOSPC|PERM|ROFS)\b/.test(error.message);
  throw isOther ? error : refusal('refused-log', error.message);
}
