// Talking to the window's server. The token and the current view live in the address's fragment.

const RECONNECT_MS = 1000;
export const CLOSED = "This window has closed. Run `sidecar open` for a new one.";

export const place = () => new URLSearchParams(location.hash.slice(1));
const token = place().get("token") ?? "";

export const addressOf = (where) => `#${new URLSearchParams({ token, ...where })}`;
export const go = (where) => (location.hash = addressOf(where));

export async function post(name, body = {}) {
  const options = { method: "POST", body: JSON.stringify(body), headers: { Authorization: `Bearer ${token}` } };
  let response;
  try {
    response = await fetch(`/api/${name}`, options);
  } catch {
    throw new Error(CLOSED);
  }
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const call = async (name, body) => (await post(name, body)).json();

/** Passes on each message until `signal` aborts, and `{lost}` whenever the connection is down. */
export function follow(session, signal, hear) {
  if (signal.aborted) return;
  const query = new URLSearchParams(session ? { session } : {});
  const socket = new WebSocket(`ws://${location.host}/api/follow?${query}`, ["sidecar", token]);
  const close = () => socket.close();
  signal.addEventListener("abort", close);
  socket.onmessage = ({ data }) => hear(JSON.parse(data));
  socket.onclose = () => {
    signal.removeEventListener("abort", close);
    if (signal.aborted) return;
    hear({ lost: true });
    setTimeout(follow, RECONNECT_MS, session, signal, hear);
  };
}
