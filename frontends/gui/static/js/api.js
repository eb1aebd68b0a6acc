// Talking to the window's server. The token and the current view live in the address's fragment.

const RECONNECT_MS = 1000;
export const CLOSED = "This window has closed. Run `sidecar open` for a new one.";

export const place = () => new URLSearchParams(location.hash.slice(1));
const token = place().get("token") ?? "";

export const addressOf = (where) => `#${new URLSearchParams({ token, ...where })}`;
export const go = (where) => (location.hash = addressOf(where));

/** The server's own "no", as opposed to a lost connection. */
export class Refusal extends Error {}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers: { Authorization: `Bearer ${token}` } });
  } catch {
    throw new Error(CLOSED);
  }
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export const post = (name, body = {}) => request(name, { method: "POST", body: JSON.stringify(body) });
export const call = async (name, body) => (await post(name, body)).json();

/** Passes on each message until `signal` aborts, and `{lost}` whenever the connection is down. */
export async function follow(session, signal, hear) {
  while (!signal.aborted) {
    try {
      const response = await request(`follow?${new URLSearchParams(session ? { session } : {})}`, { signal });
      for await (const message of messagesOf(response)) {
        if (signal.aborted) return;
        hear(message);
        if (message.error) return follow(null, signal, () => {}); // The page is still open, though.
      }
    } catch (error) {
      if (error instanceof Refusal) return hear({ error: error.message });
      if (!signal.aborted) console.warn(error);
    }
    if (!signal.aborted) hear({ lost: true });
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

async function* messagesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
