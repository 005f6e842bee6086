// The second click of a double click would land on whatever the first one has put in that place.
function onlyOnce(event) {
  const onButton = event.target.closest?.('[data-testid="stButton"] button');
  if (event.detail === 2 && onButton && !onButton.closest(".st-key-stepping")) event.stopImmediatePropagation();
}

if (!window.mlrOnlyOnce) window.addEventListener("click", (window.mlrOnlyOnce = onlyOnce), true);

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
    const running = document.querySelector('.stApp[data-test-script-state="running"]');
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
