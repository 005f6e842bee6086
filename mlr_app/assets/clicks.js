// The second click of a double click would land on whatever the first one has put in that place.
function onlyOnce(event) {
  const onButton = event.target.closest?.('[data-testid="stButton"] button');
  if (event.detail === 2 && onButton && !onButton.closest(".st-key-stepping")) event.stopImmediatePropagation();
}

if (!window.mlrOnlyOnce) window.addEventListener("click", (window.mlrOnlyOnce = onlyOnce), true);
