// Talking to the window's server. The token and the current view live in the address's fragment.

export const RECONNECT_MS = 1000;
export const ANSWER_MS = 20_000;
const SILENCE_MS = 15_000; // Three of the server's heartbeats.
const LONGEST_SILENCE_MS = 60_000;

export class Unreachable extends Error {
  message = "Sidecar did not answer. Try again when the connection is back.";
}

const pending = new Set();

export const place = () => new URLSearchParams(location.hash.slice(1));
const token = place().get("token") ?? "";

export const addressOf = (where) => `#${new URLSearchParams({ token, ...where })}`;
export const go = (where) => (location.hash = addressOf(where));

/** Gives up after `patience` milliseconds, if given, and whenever the connection is found silent. */
export async function post(name, body = {}, patience = null) {
  const request = new AbortController();
  const options = { method: "POST", body: JSON.stringify(body), headers: { Authorization: `Bearer ${token}` } };
  const timer = patience && setTimeout(() => request.abort(), patience);
  let response, answer;
  pending.add(request);
  try {
    response = await fetch(`/api/${name}`, { ...options, signal: request.signal });
    answer = new Response(await response.arrayBuffer(), { headers: response.headers }); // A body can stall too.
  } catch {
    throw new Unreachable();
  } finally {
    pending.delete(request);
    clearTimeout(timer);
  }
  if (!response.ok) throw new Error((await answer.json()).error);
  return answer;
}

export const call = async (name, body, patience) => (await post(name, body, patience)).json();

/** Passes on each message until `signal` aborts, and `{lost}` whenever the connection is down or silent. */
export function follow(session, signal, hear, patience = SILENCE_MS) {
  if (signal.aborted) return;
  const query = new URLSearchParams(session ? { session } : {});
  const socket = new WebSocket(`ws://${location.host}/api/follow?${query}`, ["sidecar", token]);
  let watchdog = setTimeout(silent, patience);

  function leave() {
    clearTimeout(watchdog);
    signal.removeEventListener("abort", leave);
    socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function silent() {
    leave();
    for (const request of pending) request.abort();
    hear({ lost: true });
    // The link may only be too slow for the first news, so the next try waits longer.
    follow(session, signal, hear, Math.min(2 * patience, LONGEST_SILENCE_MS));
  }

  signal.addEventListener("abort", leave);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.beat) patience = SILENCE_MS;
    clearTimeout(watchdog);
    watchdog = setTimeout(silent, patience);
    message.beat ? socket.send("here") : hear(message);
  };
  socket.onclose = () => {
    leave();
    hear({ lost: true });
    setTimeout(follow, RECONNECT_MS, session, signal, hear);
  };
}
