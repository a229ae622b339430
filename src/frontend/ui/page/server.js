// Calls to the server, and the token that they carry.

/** The server's no, in its own words. */
export class Refusal extends Error {
  /**
   * @param {string} words
   * @param {number} status
   */
  constructor(words, status) {
    super(words);
    this.status = status;
  }
}

/** Reaches only this dashboard's other tabs, so that an address opened in a new one just works. */
const otherTabs = new BroadcastChannel('token');

/** @param {string} token */
export function setToken(token) {
  sessionStorage.token = token;
}

/**
 * The token comes in the address's fragment, which no server or log ever sees.
 * @param {() => void} onToken
 */
export function watchForTokens(onToken) {
  const takeFromAddress = () => {
    if (!location.hash) return;
    setToken(location.hash.slice(1));
    history.replaceState(history.state, '', location.pathname);
  };
  takeFromAddress();
  addEventListener('hashchange', () => {
    takeFromAddress();
    onToken();
  });

  otherTabs.onmessage = ({ data }) => {
    if (data.wantsToken && isAccepted) otherTabs.postMessage({ token: sessionStorage.token });
    if (data.token && !isAccepted) {
      setToken(data.token);
      onToken();
    }
  };
}

/** Whether the server took the token when it was last asked. */
let isAccepted = false;

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function call(path, options) {
  const token = sessionStorage.token ?? '';
  const headers = {
    // A header can't hold every character that can be pasted.
    authorization: `Bearer ${token.replace(/[^ -~]/g, '?')}`,
    'content-type': 'application/json',
  };
  const response = await fetch(`/api/${path}`, { ...options, headers });

  isAccepted = response.status !== 401;
  if (!isAccepted) otherTabs.postMessage({ wantsToken: true });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response.json();
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null>} query Values that are null are left out.
 */
export function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return call(`${path}?${search}`, {});
}

/**
 * @param {string} path
 * @param {unknown} body A file goes as it is, and anything else as JSON.
 */
export function post(path, body = null) {
  return call(path, { method: 'POST', body: body instanceof Blob ? body : JSON.stringify(body) });
}

/** @param {string} name */
export const routinePath = (name) => `routines/${encodeURIComponent(name)}`;

/** @param {unknown} error */
export function messageOf(error) {
  if (error instanceof Refusal) return error.message;
  // `fetch` throws a TypeError when it can't connect.
  if (error instanceof TypeError) return 'Not connected. Is “retread ui” still running?';
  return String(error);
}
