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
