// The second click of a double click would land on whatever the first one has put in that place.
function onlyOnce(event) {
  const onButton = event.target.closest?.('[data-testid="stButton"] button');
  if (event.detail === 2 && onButton && !onButton.closest(".st-key-stepping")) event.stopImmediatePropagation();
}

if (!window.mlrOnlyOnce) window.addEventListener("click", (window.mlrOnlyOnce = onlyOnce), true);

// A field sends its text only when it is left, which is the very click on a download button. That button still stands
// for the file from before the edit, so the click is held back until the page has drawn the button anew.
function holdDownloads() {
  const RECENT_MS = 5000, PAUSE_MS = 50, QUIET_ROUNDS = 5, STEADY_PIXELS = 8;
  const holderOf = (target) => target.closest?.('[data-testid="stDownloadButton"] button')?.closest('[data-testid="stElementContainer"]');
  const keyOf = (holder) => [...holder.classList].find((name) => name.startsWith("st-key-"));
  const find = (key) => document.getElementsByClassName(key)[0];
  const held = new Set();
  let editedAt = -Infinity, press = null, releasing = false;
  const mayBeStale = (key) => performance.now() - editedAt < RECENT_MS || find(key)?.dataset.stale === "true";

  async function hold(key) {
    if (held.has(key)) return;
    held.add(key);
    // Each round asks the server something, so that a busy or distant one gets longer to start its run.
    for (let quiet = 0; quiet < QUIET_ROUNDS; quiet = find(key)?.dataset.stale === "true" ? 0 : quiet + 1) {
      await Promise.all([mlrAsk("task"), new Promise((done) => setTimeout(done, PAUSE_MS))]);
    }
    held.delete(key);
    releasing = true;
    find(key)?.querySelector("button")?.click();
    releasing = false;
  }

  const on = (type, listener) => window.addEventListener(type, listener, true);
  for (const type of ["input", "focusout", "keydown", "pointerup"]) {
    on(type, (event) => {
      const leavesNoField = type === "focusout" && !event.target.matches?.("input, textarea");
      if (!holderOf(event.target) && !leavesNoField) editedAt = performance.now();
    });
  }
  // The new page can move the button from under a pointer that is still down, and then no click would come.
  on("pointerdown", (event) => {
    const holder = event.button === 0 && holderOf(event.target);
    press = holder ? { key: keyOf(holder), x: event.clientX, y: event.clientY } : null;
  });
  on("pointerup", (event) => {
    const steady = press && Math.hypot(event.clientX - press.x, event.clientY - press.y) < STEADY_PIXELS;
    if (steady && mayBeStale(press.key)) hold(press.key);
  });
  on("click", (event) => {
    const holder = holderOf(event.target);
    if (!holder || releasing || !(held.has(keyOf(holder)) || mayBeStale(keyOf(holder)))) return;
    event.stopImmediatePropagation();
    hold(keyOf(holder));
  });
  return true;
}

window.mlrHoldsDownloads ??= holdDownloads();

// Streamlit takes an input's accessible name from its Markdown label, escapes and all.
function mendNames(mended) {
  for (const each of document.querySelectorAll('[aria-label*="\\\\"]')) {
    if (mended.get(each) === each.ariaLabel) continue;
    mended.set(each, each.ariaLabel.replace(/\\([!-/:-@[-`{-~])/g, "$1").replaceAll("\u2060", ""));
    each.ariaLabel = mended.get(each);
  }
}

if (!window.mlrNames) {
  window.mlrNames = new MutationObserver(mendNames.bind(null, new WeakMap()));
  window.mlrNames.observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-label"] });
}

// The other end of channel.py. It gives null where there is no answer.
window.mlrAsk ??= async (name, question = null) => {
  const headers = { "X-Workspace": window.mlrToken };
  const reply = await fetch(`mlr-ask/${name}`, { method: "POST", headers, body: JSON.stringify(question) }).catch(() => null);
  return reply?.ok ? reply.json().catch(() => null) : null;
};

// One bar for all long work. It is drawn here, as Streamlit can draw nothing during a callback or a download.
function showTasks() {
  const box = Object.assign(document.createElement("div"), { className: "mlr-task", role: "status", hidden: true });
  const [words, bar, cancel] = ["span", "progress", "button"].map((tag) => box.appendChild(document.createElement(tag)));
  cancel.textContent = "Cancel";
  cancel.onclick = () => ((cancel.disabled = true), mlrAsk("cancel"));
  document.body.append(box);
  let expected = false;
  document.addEventListener("click", (event) => (expected ||= Boolean(event.target.closest?.('[data-testid="stDownloadButton"]'))), true);
  const look = async () => {
    const running = document.querySelector('.stApp[data-test-script-state="running"], .st-key-waiting_for_job');
    const task = running || expected ? await mlrAsk("task") : null;
    expected = Boolean(task);
    box.hidden = !task?.long;
    if (task) {
      words.textContent = task.cancelled ? "Cancelling…" : `${task.doing}…`;
      task.share ? (bar.value = task.share) : bar.removeAttribute("value");
      cancel.disabled = task.cancelled;
    }
    setTimeout(look, 400);
  };
  look();
  return box;
}

window.mlrTasks ??= showTasks();
