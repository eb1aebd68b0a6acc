// Writing a message, with files and pasted images. A draft survives a reload, and stays until it has arrived.

import { ANSWER_MS, call } from "./api.js";
import { action, fill, h, iconButton, toast } from "./dom.js";
import { shortModel } from "./format.js";
import { icon } from "./icons.js";

const MOST_BYTES = 20 * 2 ** 20; // The server's limit. Past it, a file is not even read.
const SLOWEST_BYTES_PER_MS = 20;

export function composerView(session, onSent) {
  const draft = `draft:${session}`;
  let files = [];
  let canStop = false;
  let unanswered = null; // It may have arrived, so sending it again takes the same key.

  const send = action(async () => {
    const [text, sent] = [input.value, files];
    if (!text.trim() && !sent.length) return;
    const what = JSON.stringify([text, sent.map((file) => [file.name, file.size, file.lastModified])]);
    if (unanswered?.what !== what) unanswered = { what, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const attachments = await Promise.all(sent.map(encoded));
    const patience = ANSWER_MS + sent.reduce((sum, file) => sum + file.size, text.length) / SLOWEST_BYTES_PER_MS;
    await call("send", { session, text, attachments, key: unanswered.key }, patience);
    unanswered = null;
    if (input.value.startsWith(text)) input.value = input.value.slice(text.length); // What was typed since stays.
    setFiles(files.filter((file) => !sent.includes(file)));
    onSent();
  });
  const input = h("textarea", { rows: 1, "aria-label": "Message", dir: "auto", oninput: changed, onkeydown, onpaste });
  const chips = h(".parts");
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: choose });
  const stop = iconButton("stop", "Stop", () => call("stop", { session }));
  const submit = h("button.icon-button.primary", { "aria-label": "Send", title: "Send (Enter)" }, icon("send"));
  const attach = iconButton("attach", "Attach files", () => chooser.click());
  const element = h("form.composer", { onsubmit: send }, chips, h(".row", attach, chooser, input, stop, submit));
  stop.classList.add("stop");
  input.value = sessionStorage.getItem(draft) ?? "";

  function onkeydown(event) {
    if (event.isComposing || event.keyCode === 229) return; // Enter is confirming an input method's text.
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      send();
    } else if (event.key === "Escape" && canStop) stop.click();
  }

  function onpaste(event) {
    // Office programs put a picture of copied text beside the text itself.
    const { files: pasted, types } = event.clipboardData;
    if (!pasted.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(pasted);
  }

  function choose() {
    add(chooser.files);
    chooser.value = "";
  }

  function add(more) {
    const all = [...files, ...more];
    if (all.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) toast("Attach at most 20 MB in all.", "error");
    else setFiles(all);
    input.focus();
  }

  function setFiles(chosen) {
    files = chosen;
    const remove = (file) =>
      iconButton("close", `Remove ${file.name}`, () => setFiles(files.filter((f) => f !== file)));
    fill(
      chips,
      files.map((file) => h("span.chip", preview(file), h("span", file.name), remove(file))),
    );
    changed();
  }

  function changed() {
    input.style.height = "auto";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
    submit.disabled = !input.value.trim() && !files.length;
    try {
      sessionStorage.setItem(draft, input.value);
    } catch {
      sessionStorage.removeItem(draft); // Too long to keep.
    }
  }

  function show(state) {
    element.hidden = state.status !== "running" || state.ending;
    canStop = state.mode === "interactive" && !state.parentId && !state.paused;
    stop.hidden = !canStop;
    input.placeholder = `Message ${state.role === "council" ? "the members" : shortModel(state.model)}`;
    changed();
  }

  return { element, show, add, focus: () => input.focus() };
}

function preview(file) {
  if (!/^image\/(png|jpeg|gif|webp)$/.test(file.type)) return icon("file");
  return h("img", { alt: "", src: URL.createObjectURL(file), onload: ({ target }) => URL.revokeObjectURL(target.src) });
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result.split("base64,")[1] ?? ""]);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Attach files, not folders.`));
    reader.readAsDataURL(file);
  });
}
