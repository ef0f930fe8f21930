// Files that are dropped or chosen: their upload, progress and download.

import { call, send } from "./api.js";
import { byId, element, onPress, setText } from "./dom.js";
import { languageName } from "./languages.js";
import { sleep, withRetries } from "./retries.js";
import { load, save, setUnsaved } from "./session.js";

const POLL_MS = 500;
const MAX_SECONDS_SHOWN = 90; // from there on, the time left is shown in minutes
const FILE_NAME_IN_DISPOSITION = /filename\*=UTF-8''(\S+)/; // attachment; filename*=UTF-8''B%C3%BCcher.docx
const EXTENSION = /(\.[^.]*)?$/;

// The server's jobs, as { document_id, document_key, name, to }. It deletes a file that was downloaded, so that is
// fetched only on request, and until then a reload finds the job again.
const jobs = new Set(load("files"));

function rememberJob(job) {
  jobs.add(job);
  save("files", [...jobs]);
}

function forgetJob(job) {
  jobs.delete(job);
  save("files", [...jobs]);
}

/**
 * Translate the files that the user drops or chooses, and take up those from before a reload.
 *
 * @param {Promise} started - Resolves once the page has the server's languages and glossaries.
 * @param {() => object} formFields - Gives the present languages and glossary, as fields of the upload.
 */
export function acceptFiles(started, formFields) {
  async function upload(fileList) {
    const files = [...fileList]; // the browser empties the list after the event
    await started;
    for (const file of files) {
      const fields = formFields();
      new FileItem(file.name, fields.target_lang).upload(file, fields);
    }
  }

  const fileInput = byId("file");
  onPress(byId("choose-file"), () => fileInput.click());
  fileInput.addEventListener("change", () => {
    upload(fileInput.files);
    fileInput.value = "";
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") upload(event.dataTransfer.files);
    });
  }

  started.then(() => {
    for (const job of jobs) new FileItem(job.name, job.to).follow(job);
  });
}

/** One file in the page's list, from its upload to its download. */
class FileItem {
  #name;
  #targetLanguage;
  #job;
  #resultLink; // a promise of a link to the result, which the server hands out only once
  #removal = new AbortController();

  #item;
  #status;
  #progress;
  #downloadButton;

  constructor(name, targetLanguage) {
    this.#name = name;
    this.#targetLanguage = targetLanguage;

    const title = element(
      "span",
      { className: "name" },
      element("bdi", {}, name),
      ` → ${languageName(targetLanguage)}`,
    );
    this.#status = element("span", { className: "quiet", role: "status" });
    this.#progress = element("progress", { ariaLabel: `Progress of ${name}` });
    this.#downloadButton = element("button", { className: "primary", hidden: true }, "Download");
    const removeButton = element("button", { ariaLabel: `Remove ${name}` }, "×");
    onPress(this.#downloadButton, () => this.#download());
    onPress(removeButton, () => this.#remove());

    this.#item = element("li", {}, title, this.#status, this.#progress, this.#downloadButton, removeButton);
    byId("files").append(this.#item);
  }

  /** Send the file with those form fields, and then follow its job. */
  async upload(file, fields) {
    this.#item.scrollIntoView({ block: "nearest" });
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      if (value) body.append(name, value);
    }
    body.append("file", file);

    const onUpload = (share) => this.#showStatus("Uploading…", share);
    onUpload(0);
    setUnsaved(this, true);
    try {
      const { content } = await send("v2/document", { body, signal: this.#removal.signal, onUpload });
      const handle = JSON.parse(await content.text());
      this.follow({ ...handle, name: this.#name, to: this.#targetLanguage });
    } catch (error) {
      this.#showError(error);
    }
    setUnsaved(this, false);
  }

  /** Show the job's progress, and offer the download once it is done. */
  async follow(job) {
    this.#job = job;
    rememberJob(job);
    this.#showStatus("Waiting…");
    try {
      const { warnings } = await this.#pollUntilDone();
      this.#showStatus(warnings ? `Done. Sentences that may have a fault: ${warnings}` : "Done");
      this.#progress.hidden = true;
      this.#downloadButton.hidden = false;
    } catch (error) {
      forgetJob(job);
      this.#showError(error);
    }
  }

  /** Resolve to the job's last status, or throw its error. */
  async #pollUntilDone() {
    const { document_id, document_key } = this.#job;
    const fetchStatus = (signal) => call(`v2/document/${document_id}`, { body: { document_key }, signal });
    const startTime = performance.now();
    let share = 0;

    while (true) {
      const reply = await withRetries(this, fetchStatus, { signal: this.#removal.signal });
      if (reply.status === "error") throw new Error(reply.error_message);
      if (reply.status === "done") return reply;

      const secondsLeft = reply.seconds_remaining;
      if (secondsLeft) {
        const secondsSpent = (performance.now() - startTime) / 1000;
        share = Math.max(share, secondsSpent / (secondsSpent + secondsLeft)); // the bar never goes back
        this.#showStatus(`About ${formatDuration(secondsLeft)} left`, share);
      } else if (reply.status === "translating") {
        this.#showStatus("Translating…");
      }
      await sleep(POLL_MS);
    }
  }

  async #download() {
    try {
      this.#resultLink ??= this.#fetchResult();
      const link = await this.#resultLink;
      link.click();
      forgetJob(this.#job);
    } catch (error) {
      this.#resultLink = undefined;
      this.#showError(error);
    }
  }

  /** Resolve to a link that saves the result under a name such as "note.de.txt". */
  async #fetchResult() {
    const { document_id, document_key } = this.#job;
    const { content, disposition } = await send(`v2/document/${document_id}/result`, {
      body: JSON.stringify({ document_key }),
      contentType: "application/json",
    });
    const [, encodedName] = disposition.match(FILE_NAME_IN_DISPOSITION);
    const name = decodeURIComponent(encodedName).replace(EXTENSION, `.${this.#targetLanguage}$1`);
    return element("a", { href: URL.createObjectURL(content), download: name });
  }

  /** Show the text, and the share that is done. Without a share, the bar only shows that work goes on. */
  #showStatus(text, share) {
    setText(this.#status, text);
    if (share === undefined) {
      this.#progress.removeAttribute("value");
    } else {
      this.#progress.value = share;
    }
  }

  #showError({ message }) {
    setText(this.#status, message);
    this.#item.className = "trouble";
    this.#progress.hidden = true;
  }

  #remove() {
    this.#removal.abort();
    forgetJob(this.#job);
    this.#resultLink?.then(({ href }) => URL.revokeObjectURL(href));
    this.#item.remove();
    byId("choose-file").focus();
  }
}

function formatDuration(seconds) {
  return seconds < MAX_SECONDS_SHOWN ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}
