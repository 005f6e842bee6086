// The live table of terms. Python sends finished text; it is only ever set as textContent.
// Rows are updated in place, which keeps the focus and the scroll position.

const BRIEF_CELLS = ["name", "se", "p", "robust", "moved"];
const CELLS = [...BRIEF_CELLS, "note", "estimate", "interval", "vif"];
const FITS_ON_SCREEN = 13;
const FITS_IN_TWO_COLUMNS = 36;
const FITS_IN_THREE_COLUMNS = 57;
const FLIP_HELD_MS = 60;
const TRY_AGAIN_MS = 20;
const CATCH_UP_MS = 120;
const GIVE_WAY_MS = 400;
const RESEND_MS = 1500;
const boards = new WeakMap();
// Outlives the board, so that a visit to another page does not reset it.
const preferences = { view: "overview" };

// Seen from the document, an event whose target has a shadow root comes from a component such as the board itself.
let lastClickElsewhere = -Infinity;
let boardWithHeldActions = null;

/** Remembers a click outside the board, whose run of the page must not be overtaken. */
function noteClickElsewhere(event) {
  if (!event.target.shadowRoot) lastClickElsewhere = performance.now();
}

/** Sends a flip that is held back, as it must reach Python before whatever the user does next. */
function sendHeldActions(event) {
  if (!event.target.shadowRoot) boardWithHeldActions?.sendActions();
}

document.addEventListener("click", noteClickElsewhere, true);
document.addEventListener("pointerdown", sendHeldActions, true);
document.addEventListener("keydown", sendHeldActions, true);

/** Whether no run of the page is under way. */
function isIdle() {
  return document.querySelector(STREAMLIT.idleApp) !== null;
}

/** Sets only the properties that differ: writing the same value would still make the browser lay the row out. */
function setChanged(element, properties) {
  for (const [name, value] of Object.entries(properties)) if (element[name] !== value) element[name] = value;
}

/** Sets an element's text, if it differs. */
function setText(element, textContent = "") {
  setChanged(element, { textContent });
}

/** The text with no-break spaces inside numbers such as 9.5 × 10⁻⁷, so that no line ends in one. */
function unbroken(text) {
  return text.replace(/ × (?=10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])/g, "\u00a0×\u00a0");
}

/** The number of columns in which the overview lays out this many terms. */
function overviewColumns(termCount) {
  if (termCount > FITS_IN_THREE_COLUMNS) return 4;
  return termCount > FITS_IN_TWO_COLUMNS ? 3 : 2;
}

/** The table of terms with its switches, and the queue of actions that Python has not yet seen. */
class Board {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.groups = new Map();
    this.opened = new Set();
    this.order = null;
    this.longest = {};
    // Streamlit merges quick clicks into one run, so every action is sent again until Python has seen it.
    this.unseen = [];
    this.sent = { id: 0, at: 0 };
    this.bar = new ModelBar(this.part, (action) => this.act(action));
    this.intercept = this.part("table").createTFoot().appendChild(this.newRow());
    this.part(".find").oninput = () => this.draw();
    this.part(".sort").onclick = () => this.sort();
    this.viewButtons = root.querySelectorAll("[data-view]");
    for (const button of this.viewButtons) button.onclick = () => this.show(button.dataset.view);
    this.part("table").onkeydown = (event) => this.moveFocus(event);
  }

  /** Takes the data of a run of the page, and forgets the actions that this run has seen. */
  receive(data, send) {
    this.send = send;
    this.unseen = this.unseen.filter((action) => action.id > data.seen);
    // The page may still be answering an earlier flip than the one on show.
    this.data = this.unseen.some((action) => action.shown) ? { ...this.data, seen: data.seen } : data;
    this.draw();
    this.askForRest();
  }

  /**
   * Asks again and again for the results that need the rows, until all have come. It gives way to any other request.
   */
  askForRest() {
    clearTimeout(this.catchUpTimer);
    if (this.data.complete || this.unseen.length || !this.part(".board")?.isConnected) return;
    this.catchUpTimer = setTimeout(() => {
      if (isIdle() && performance.now() - lastClickElsewhere > GIVE_WAY_MS) this.send("waiting", Date.now());
      this.askForRest();
    }, CATCH_UP_MS);
  }

  /** Queues an action, sends it when Streamlit is ready, and returns its id. */
  act(action) {
    const { id } = this.queue(action);
    this.sendInTurn();
    return id;
  }

  /** Adds an action to those that Python has not seen, and returns it with its id. */
  queue(action) {
    const id = Math.max(this.data.seen, this.unseen.at(-1)?.id ?? 0) + 1;
    clearTimeout(this.catchUpTimer);
    this.unseen.push({ id, at: performance.now(), ...action });
    this.part(".board").setAttribute("aria-busy", action.kind !== "menu");
    return this.unseen.at(-1);
  }

  /**
   * Switches a term on or off. The new numbers are fetched through the channel first, and the run of the page is held
   * back briefly, as it would take the processor from them.
   */
  async flip(term, on) {
    const action = this.queue({ kind: "flip", term, on });
    this.holdTimer ??= setTimeout(() => this.sendInTurn(), FLIP_HELD_MS);
    boardWithHeldActions = this;
    if (this.unseen.some((each) => each.kind !== "flip")) return;
    const table = await window.mlrAsk("flipped", { flips: this.unseen, opened: [...this.opened], brief: this.brief });
    if (!table || this.unseen.at(-1) !== action) return;
    action.shown = true;
    this.data = { ...this.data, ...table };
    this.draw();
  }

  /**
   * Sends the queued actions once the page is idle, or has been busy for too long. A request that arrives as a run
   * ends makes Streamlit drop that run's board, and with it the actions still unsent.
   */
  sendInTurn() {
    const isBusy = this.sent.id > this.data.seen || !isIdle();
    const waitingSince = Math.max(this.sent.at, this.unseen[0]?.at ?? 0);
    if (!isBusy || performance.now() - waitingSince > RESEND_MS) {
      this.sendActions();
      return;
    }
    clearTimeout(this.holdTimer);
    this.holdTimer = setTimeout(() => this.sendInTurn(), TRY_AGAIN_MS);
    boardWithHeldActions = this;
  }

  /** Sends the queued actions now, and again until Python has seen them: a message can get lost in a reconnection. */
  sendActions() {
    clearTimeout(this.resendTimer);
    clearTimeout(this.holdTimer);
    this.holdTimer = null;
    boardWithHeldActions = null;
    if (!this.unseen.length || !this.part(".board")?.isConnected) return;
    this.send("actions", this.unseen);
    this.sent = { id: this.unseen.at(-1).id, at: performance.now() };
    this.resendTimer = setTimeout(() => this.sendActions(), RESEND_MS);
  }

  /** Changes to the "overview" or the "details" view. */
  show(view) {
    preferences.view = view;
    this.draw();
  }

  /** Orders the terms by their present p-values, or goes back to the model's order. */
  sort() {
    const byP = this.data.terms.toSorted((a, b) => (a.rank ?? 2) - (b.rank ?? 2));
    this.order = this.order ? null : new Map(byP.map((term, place) => [term.name, place]));
    this.draw();
  }

  /** Shows or hides the coefficients of a term that has several. */
  expand(name) {
    const fromOverview = this.brief;
    if (this.opened.has(name) && !fromOverview) this.opened.delete(name);
    else this.opened.add(name);
    this.show(fromOverview ? "details" : preferences.view);
    if (fromOverview) this.groups.get(name).scrollIntoView({ block: "nearest" });
  }

  /** Moves the focus to the next or previous switch on an arrow key. */
  moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.target.role !== "switch") return;
    const switches = [...this.part("table").querySelectorAll("tbody:not([hidden]) input:not([hidden])")];
    switches[switches.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }

  /** Draws the whole board from `this.data`. */
  draw() {
    const { data, part } = this;
    const many = data.terms.length > FITS_ON_SCREEN;
    const crowded = data.terms.length > FITS_IN_THREE_COLUMNS;
    this.brief = many && preferences.view === "overview";
    // The column stays while the next model is being checked, so that nothing shifts.
    this.robust = data.robust ?? (data.tone !== "problem" && this.robust);
    if (this.robust) {
      setText(part("thead .robust"), this.robust.name);
      part("thead .robust").title = this.robust.hint;
      setText(part(".legend .robust"), `, ${this.robust.name.toLowerCase()}`);
    }
    const marks = {
      many,
      crowded,
      overview: this.brief,
      details: !this.brief,
      unequal: this.robust,
      editable: data.editable,
      odds: data.odds,
    };
    for (const [mark, applies] of Object.entries(marks)) part(".board").classList.toggle(mark, Boolean(applies));
    part(".board").setAttribute("aria-busy", this.unseen.length > 0);
    part(".board").style.setProperty("--level", data.level);
    const columns = overviewColumns(data.terms.length);
    part(".board").style.setProperty("--rows", Math.ceil(data.terms.length / columns));
    for (const button of this.viewButtons) button.ariaPressed = button.dataset.view === preferences.view;
    part(".sort").ariaPressed = this.order !== null;
    for (const [selector, text] of Object.entries(data.texts)) setText(part(selector), unbroken(text));
    this.makeRoom();
    part(".sentence").dataset.tone = data.tone;
    this.intercept.hidden = !data.intercept;
    if (data.intercept) drawRow(this.intercept, partAsLine(data.intercept));
    this.drawTerms(many ? part(".find").value.trim().toLowerCase() : "");
    this.bar.draw(data, this.unseen.length > 0);
  }

  /** Widens each column of numbers to its longest text. None narrows, so that no flip moves the others to and fro. */
  makeRoom() {
    const { terms, intercept, scores } = this.data;
    const parts = [...terms.flatMap((term) => term.parts ?? []), intercept ?? []];
    const lines = this.brief ? [] : [...terms, ...parts.map(partAsLine)];
    const cells = { score: scores.map((each) => each.value) };
    for (const cell of ["estimate", "se", "interval"]) cells[cell] = lines.map((line) => line[cell] ?? "");
    for (const [cell, texts] of Object.entries(cells)) {
      const longest = Math.max(0, ...texts.map((each) => each.length));
      if (longest <= this.longest[cell]) continue;
      this.longest[cell] = longest;
      this.part(".board").style.setProperty(`--${cell}`, longest);
    }
  }

  /** Draws the terms in order, and hides those whose name does not contain `wanted`. */
  drawTerms(wanted) {
    const table = this.part("table");
    const place = (term) => this.order?.get(term.name) ?? Infinity;
    const terms = this.order ? this.data.terms.toSorted((a, b) => place(a) - place(b)) : this.data.terms;
    const groups = new Map(terms.map((term) => [term.name, this.groups.get(term.name) ?? newGroup(term)]));
    for (const [name, group] of this.groups) if (!groups.has(name)) group.remove();
    this.groups = groups;
    terms.forEach((term, index) => {
      const group = groups.get(term.name);
      if (table.tBodies[index] !== group) table.insertBefore(group, table.tBodies[index] ?? table.tFoot);
      setChanged(group, { hidden: !term.name.toLowerCase().includes(wanted) });
      this.drawGroup(group, term);
    });
  }

  /** Draws a term's own row and, if it is expanded, a row for each of its coefficients. */
  drawGroup(group, term) {
    const open = Boolean(term.parts) && (this.opened.has(term.name) || Boolean(term.open));
    const lines = open ? [term, ...term.parts.map(partAsLine)] : [term];
    while (group.rows.length > lines.length) group.lastElementChild.remove();
    while (group.rows.length < lines.length) group.append(this.newRow(group.rows.length ? undefined : term.name));
    for (const [index, line] of lines.entries()) drawRow(group.rows[index], line, this.brief);
    const { toggle, more, curve, robust } = group.rows[0].parts;
    const pendingFlip = this.unseen.findLast((action) => action.kind === "flip" && action.term === term.name);
    toggle.checked = pendingFlip?.on ?? term.on;
    if (this.robust && this.data.robust === null && term.on) setText(robust, "…");
    if (term.curve || !curve.hasAttribute("hidden")) drawCurve(curve, term.curve);
    const hasParts = Boolean(term.parts);
    setChanged(more, { hidden: !term.more, ariaExpanded: String(open), textContent: term.more ?? "" });
    // A category has no coefficient of its own, so its name may take that room.
    const spanned = ["estimate", "se", "interval"];
    setChanged(group.rows[0].cells[0], { colSpan: hasParts ? 1 + spanned.length : 1 });
    for (const cell of spanned) setChanged(group.rows[0].parts[cell], { hidden: hasParts && !this.brief });
  }

  /** An empty row. With the `name` of a term it has a switch and a menu; without, it is for one coefficient. */
  newRow(name) {
    const isTerm = name !== undefined;
    const row = this.part("template").content.firstElementChild.cloneNode(true);
    row.parts = Object.fromEntries(
      [...CELLS, "more", "track", "curve", "change"].map((cell) => [cell, row.querySelector(`.${cell}`)]),
    );
    const toggle = row.querySelector("input");
    row.parts.toggle = toggle;
    for (const control of [toggle, row.parts.more, row.parts.change]) control.hidden = !isTerm;
    if (isTerm) {
      toggle.ariaLabel = name;
      toggle.onchange = () => this.flip(name, toggle.checked);
      row.parts.name.onclick = () => toggle.click();
      row.parts.more.ariaLabel = `Coefficients of ${name}`;
      row.parts.more.onclick = () => this.expand(name);
      row.parts.change.ariaLabel = `Change ${name}`;
      row.parts.change.onclick = () => this.bar.askForMenu(name, row.parts.change);
    }
    return row;
  }
}

/** An empty table body for the rows of one term. */
function newGroup(term) {
  const group = document.createElement("tbody");
  group.dataset.term = term.name;
  return group;
}

/** Names the cells of one coefficient, which Python sends as a list to keep the message small. */
function partAsLine([name, estimate, se, interval, p, significant, note]) {
  return { name, estimate, se, interval, p, note, marks: `part ${significant ? "significant" : ""}` };
}

/** Writes a line's cells into a row. With `brief`, only the cells that the overview shows. */
function drawRow(row, line, brief = false) {
  for (const cell of brief ? BRIEF_CELLS : CELLS) setText(row.parts[cell], line[cell]);
  const hints = [line.hint, line.robustHint, line.curve && line.note];
  setChanged(row, { className: line.marks, title: hints.filter(Boolean).join("\n") });
  if (!brief) row.parts.track.style.cssText = `--now: ${line.now ?? 0}; --was: ${line.was ?? line.now ?? 0}`;
}

/** Draws a curved term's shape through heights from 0 to 1, or hides the picture if there are none. */
function drawCurve(picture, heights = []) {
  picture.toggleAttribute("hidden", !heights.length);
  const points = heights.map((height, at) => `${at / (heights.length - 1)},${1 - height}`);
  picture.firstElementChild.setAttribute("points", points.join(" "));
}

/** Streamlit calls this with new data at each run of the page. */
export default function showBoard({ data, parentElement, setTriggerValue }) {
  if (!boards.has(parentElement)) boards.set(parentElement, new Board(parentElement));
  boards.get(parentElement).receive(JSON.parse(data), setTriggerValue);
}
