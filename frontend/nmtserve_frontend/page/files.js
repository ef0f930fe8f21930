// Files that are dropped or chosen: their upload, progress and download.

import { call, send } from "./api.js";
import { $, element, onPress, setText } from "./dom.js";
import { nameOf } from "./languages.js";
import { persist, sleep } from "./problems.js";
import { guard, save, saved } from "./session.js";

const POLL_MS = 500;

// The server deletes a file that was downloaded, so it is fetched only on request, and until then a reload finds it again.
const tickets = new Set(saved("files"));
const saveTickets = () => save("files", [...tickets]);

// `fieldsOf` gives the languages and the glossary, once the page has `started`.
export function acceptFiles(started, fieldsOf) {
  async function add([...files]) {
    await started;
    for (const file of files) new FileRow(file.name, fieldsOf().target_lang).upload(file, fieldsOf());
  }

  onPress($("choose-file"), () => $("file").click());
  $("file").addEventListener("change", () => {
    add($("file").files);
    $("file").value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") add(event.dataTransfer.files);
    });
  }
  started.then(() => tickets.forEach((ticket) => new FileRow(ticket.name, ticket.to).follow(ticket)));
}

class FileRow {
  #removed = new AbortController();
  #state = element("span", { className: "quiet", role: "status" });
  #ticket;
  #link;

  constructor(name, to) {
    Object.assign(this, { name, to });
    this.progress = element("progress", { ariaLabel: `Progress of ${name}` });
    this.button = element(
      "button",
      { className: "primary", hidden: true, onclick: () => this.#download() },
      "Download",
    );
    const remove = element("button", { ariaLabel: `Remove ${name}`, onclick: () => this.#remove() }, "×");
    const title = element("span", { className: "name" }, element("bdi", {}, name), ` → ${nameOf(to)}`);
    this.item = element("li", {}, title, this.#state, this.progress, this.button, remove);
    $("files").append(this.item);
  }

  async upload(file, fields) {
    this.item.scrollIntoView({ block: "nearest" });
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, file })) if (value) body.append(name, value);
    const onUpload = (share) => this.#show("Uploading…", share);
    onUpload(0);
    guard(this, true);
    try {
      const { content } = await send("v2/document", { body, signal: this.#removed.signal, onUpload });
      this.follow({ ...JSON.parse(await content.text()), name: this.name, to: this.to });
    } catch (error) {
      this.#fail(error);
    }
    guard(this, false);
  }

  async follow(ticket) {
    tickets.add((this.#ticket = ticket));
    saveTickets();
    this.#show("Waiting…");
    const [began, body] = [performance.now(), { document_key: ticket.document_key }];
    const ask = (signal) => call(`v2/document/${ticket.document_id}`, { body, signal });
    try {
      for (let share = 0; ; await sleep(POLL_MS)) {
        const {
          status,
          seconds_remaining: left,
          warnings,
          error_message: message,
        } = await persist(this, ask, this.#removed);
        if (status === "error") throw new Error(message);
        if (status === "done") return this.#finish(warnings);
        if (status === "translating" && !left) this.#show("Translating…");
        const spent = (performance.now() - began) / 1000;
        if (left) this.#show(`About ${duration(left)} left`, (share = Math.max(share, spent / (spent + left))));
      }
    } catch (error) {
      this.#forget();
      this.#fail(error);
    }
  }

  #finish(warnings) {
    this.#show(warnings ? `Done. Sentences that may have a fault: ${warnings}` : "Done");
    this.button.hidden = !(this.progress.hidden = true);
  }

  async #download() {
    const { document_id: id, document_key } = this.#ticket;
    try {
      this.#link ??= send(`v2/document/${id}/result`, {
        body: JSON.stringify({ document_key }),
        type: "application/json",
      }).then((reply) => {
        const name = decodeURIComponent(reply.disposition.match(/filename\*=UTF-8''(\S+)/)[1]);
        return element("a", {
          href: URL.createObjectURL(reply.content),
          download: name.replace(/(\.[^.]*)?$/, `.${this.to}$1`),
        });
      });
      (await this.#link).click();
      this.#forget();
    } catch (error) {
      this.#link = undefined;
      this.#fail(error);
    }
  }

  #show(text, share) {
    setText(this.#state, text);
    if (share === undefined) this.progress.removeAttribute("value");
    else this.progress.value = share;
  }

  #fail({ message }) {
    setText(this.#state, message);
    this.item.className = "trouble";
    this.progress.hidden = true;
  }

  #forget() {
    tickets.delete(this.#ticket);
    saveTickets();
  }

  #remove() {
    this.#removed.abort();
    this.#forget();
    this.#link?.then(({ href }) => URL.revokeObjectURL(href));
    this.item.remove();
    $("choose-file").focus();
  }
}

const duration = (seconds) => (seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);
