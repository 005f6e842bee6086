// What the browser does on every page: it asks the server questions, shows the progress bar, and guards clicks.
// Streamlit may run this script more than once in a tab, so the last lines start everything only the first time.

const POLL_MS = 400;
const FAILURE_SHOWN_MS = 10000;
const LEAVING_PAGE_MS = 250;
const HTTP_REFUSED = 422;

/** Resolves after this many milliseconds. */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Listens to an event anywhere on the page, before Streamlit's own listeners hear it. */
function listenFirst(type, listener) {
  window.addEventListener(type, listener, { capture: true });
}

/** Adds a new element with these properties to the end of `parent`. */
function addElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Questions to the server: the other end of channel.py.

let failureTimer = null;

/** Tells the user, for some seconds, that a request failed, and writes the cause to the console. */
function showFailure(name, error) {
  console.error(`The request "${name}" failed: ${error.message}`);
  const notice =
    document.querySelector(".mlr-failure") ??
    addElement(document.body, "div", { className: "mlr-failure", role: "alert" });
  notice.textContent = `A request to the server failed (${error.message}). If the page stops updating, reload it.`;
  clearTimeout(failureTimer);
  failureTimer = setTimeout(() => notice.remove(), FAILURE_SHOWN_MS);
}

/**
 * Calls the function of this name that is marked with `channel.answer`, and resolves to its result.
 * It resolves to null after a refusal, which the page's own run explains, and after a failure, which is shown.
 */
async function ask(name, question = null) {
  try {
    const reply = await fetch(`mlr-ask/${name}`, {
      method: "POST",
      headers: { "X-Workspace": window.mlrToken },
      body: JSON.stringify(question),
    });
    if (reply.status === HTTP_REFUSED) return null;
    if (!reply.ok) throw new Error(`status ${reply.status}`);
    return await reply.json();
  } catch (error) {
    // Leaving the page also breaks off its requests. That is no failure, and the timer then never fires.
    setTimeout(() => showFailure(name, error), LEAVING_PAGE_MS);
    return null;
  }
}

// The progress bar. It is drawn here, as Streamlit can draw nothing during a callback or a download.

/** The one bar for all long work, with its Cancel button. */
class ProgressBar {
  constructor() {
    this.box = addElement(document.body, "div", { className: "mlr-task", role: "status", hidden: true });
    this.words = addElement(this.box, "span");
    this.bar = addElement(this.box, "progress");
    this.cancelButton = addElement(this.box, "button", { textContent: "Cancel", onclick: () => this.cancel() });
    // A download is built without a run of the page, so only its click tells that work may have begun.
    this.expectsTask = false;
    listenFirst("click", (event) => {
      if (event.target.closest?.(STREAMLIT.downloadButton)) this.expectsTask = true;
    });
  }

  /** Asks the server to cancel the work on show. */
  cancel() {
    this.cancelButton.disabled = true;
    ask("cancel");
  }

  /** Keeps the bar up to date for as long as the tab is open. It asks the server only while work may be running. */
  async follow() {
    for (;;) {
      const pageWaits = document.querySelector(`${STREAMLIT.runningApp}, ${STREAMLIT.waitingForJob}`);
      const task = pageWaits || this.expectsTask ? await ask("task") : null;
      this.expectsTask = task !== null;
      this.draw(task);
      await pause(POLL_MS);
    }
  }

  /** Shows a long task, and hides the bar otherwise. A bar without a value moves to and fro. */
  draw(task) {
    this.box.hidden = !task?.long;
    if (!task) return;
    this.words.textContent = task.cancelled ? "Cancelling…" : `${task.doing}…`;
    this.cancelButton.disabled = task.cancelled;
    if (task.share) this.bar.value = task.share;
    else this.bar.removeAttribute("value");
  }
}

// Clicks.

/** Drops the second click of a double click, which would land on whatever the first one has put in that place. */
function dropSecondClick(event) {
  const button = event.target.closest?.(`${STREAMLIT.button} button`);
  const isMeantToRepeat = button?.closest(STREAMLIT.stepButtons);
  if (event.detail === 2 && button && !isMeantToRepeat) event.stopImmediatePropagation();
}

const RECENT_EDIT_MS = 5000;
const ROUND_MS = 50;
const QUIET_ROUNDS = 5;
const STEADY_PIXELS = 8;

/** The CSS class that names the download button around `target`, or undefined if there is no such button. */
function downloadKeyOf(target) {
  const element = target.closest?.(`${STREAMLIT.downloadButton} button`)?.closest(STREAMLIT.element);
  return [...(element?.classList ?? [])].find((name) => name.startsWith(KEY_CLASS_PREFIX));
}

/** The element that has this class at present. A run of the page may have replaced the one that was clicked. */
function elementWithKey(key) {
  return document.getElementsByClassName(key)[0];
}

/** Whether a run of the page is under way and has not yet drawn the element with this class again. */
function isStale(key) {
  return Boolean(elementWithKey(key)?.matches(STREAMLIT.staleElement));
}

/**
 * Holds back a click on a download button after an edit, until the page has drawn the button again.
 * A field sends its text only when it is left, which is that very click, so the button still stands for the old file.
 */
class DownloadGuard {
  constructor() {
    this.heldKeys = new Set();
    this.editedAt = -Infinity;
    this.press = null;
    this.isReleasing = false;
  }

  /** Starts listening to edits and clicks. */
  listen() {
    for (const type of ["input", "focusout", "keydown", "pointerup"]) {
      listenFirst(type, (event) => this.noteEdit(event));
    }
    listenFirst("pointerdown", (event) => this.notePress(event));
    listenFirst("pointerup", (event) => this.holdPress(event));
    listenFirst("click", (event) => this.holdClick(event));
  }

  /** Remembers when the user last did something that may change a file. */
  noteEdit(event) {
    const leavesNoField = event.type === "focusout" && !event.target.matches?.("input, textarea");
    if (!downloadKeyOf(event.target) && !leavesNoField) this.editedAt = performance.now();
  }

  /** Remembers where the pointer went down on a download button. */
  notePress(event) {
    const key = event.button === 0 && downloadKeyOf(event.target);
    this.press = key ? { key, x: event.clientX, y: event.clientY } : null;
  }

  /** Counts a steady press as a click: the new page can move the button from under the pointer, and no click comes. */
  holdPress(event) {
    if (!this.press) return;
    const { key, x, y } = this.press;
    const isSteady = Math.hypot(event.clientX - x, event.clientY - y) < STEADY_PIXELS;
    if (isSteady && this.mayBeOutOfDate(key)) this.clickWhenRedrawn(key);
  }

  /** Keeps a click from Streamlit if the button may be out of date. */
  holdClick(event) {
    const key = downloadKeyOf(event.target);
    if (!key || this.isReleasing) return;
    if (this.heldKeys.has(key) || this.mayBeOutOfDate(key)) {
      event.stopImmediatePropagation();
      this.clickWhenRedrawn(key);
    }
  }

  /** Whether the button may still stand for the file from before an edit. */
  mayBeOutOfDate(key) {
    return performance.now() - this.editedAt < RECENT_EDIT_MS || isStale(key);
  }

  /** Clicks the button once it has been up to date for several rounds on end. */
  async clickWhenRedrawn(key) {
    if (this.heldKeys.has(key)) return;
    this.heldKeys.add(key);
    let quietRounds = 0;
    while (quietRounds < QUIET_ROUNDS) {
      // Each round asks the server something, so that a busy or distant one gets longer to start its run.
      await Promise.all([ask("task"), pause(ROUND_MS)]);
      quietRounds = isStale(key) ? 0 : quietRounds + 1;
    }
    this.heldKeys.delete(key);
    this.isReleasing = true;
    elementWithKey(key)?.querySelector("button")?.click();
    this.isReleasing = false;
  }
}

// Phones.

const SIDEBAR_COVERS_PAGE = "(max-width: 767px)";

/** Closes the sidebar after a click on one of its links, where it would hide the page that was asked for. */
function closeSidebarAfterLink(event) {
  if (!event.target.closest?.(`${STREAMLIT.navigation} a`) || !matchMedia(SIDEBAR_COVERS_PAGE).matches) return;
  setTimeout(() => document.querySelector(`${STREAMLIT.collapseSidebarButton} button`)?.click());
}

// Names for screen readers.

const ESCAPED_PUNCTUATION = /\\([!-/:-@[-`{-~])/g;
const WORD_JOINER = "\u2060";
const mendedNames = new WeakMap();

/** Takes the escapes out of accessible names, which Streamlit copies from an input's Markdown label. */
function mendAccessibleNames() {
  for (const element of document.querySelectorAll('[aria-label*="\\\\"]')) {
    if (mendedNames.get(element) === element.ariaLabel) continue;
    const plain = element.ariaLabel.replace(ESCAPED_PUNCTUATION, "$1").replaceAll(WORD_JOINER, "");
    mendedNames.set(element, plain);
    element.ariaLabel = plain;
  }
}

/** Loads the scripts for grids and charts while the user chooses a file, so that no later page waits for them. */
function loadAhead() {
  const delayMs = 500; // the first page is drawn first
  setTimeout(() => Promise.allSettled(window.mlrSlowScripts.map((address) => import(address))), delayMs);
}

if (!window.mlrAsk) {
  loadAhead();
  window.mlrAsk = ask;
  listenFirst("click", dropSecondClick);
  listenFirst("click", closeSidebarAfterLink);
  new DownloadGuard().listen();
  new ProgressBar().follow();
  const changes = { subtree: true, childList: true, attributeFilter: ["aria-label"] };
  new MutationObserver(mendAccessibleNames).observe(document.body, changes);
}
