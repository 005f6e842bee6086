// The live table of terms. Python sends finished text; it is only ever set as textContent.
// Rows are updated in place, which keeps the focus and the scroll position.

const BRIEF_CELLS = ["name", "p", "moved"];
const CELLS = [...BRIEF_CELLS, "note", "estimate", "se", "interval", "vif"];
const FITS_ON_SCREEN = 13;
const CATCH_UP_MS = 120;
const RESEND_MS = 1500;
const boards = new WeakMap();
// Outlives the board, so that a visit to another page does not reset it.
const preferences = { view: "overview" };

// Writing a value that is already there would still make the browser lay the row out again.
function setChanged(element, properties) {
  for (const [name, value] of Object.entries(properties)) if (element[name] !== value) element[name] = value;
}

function setText(element, textContent = "") {
  setChanged(element, { textContent });
}

function make(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

class Board {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.groups = new Map();
    this.opened = new Set();
    this.order = null;
    // Streamlit merges quick clicks into one run, so every flip is sent again until Python has seen it.
    this.unseen = [];
    this.intercept = this.part("table").createTFoot().appendChild(this.newRow());
    this.part(".find").oninput = () => this.draw();
    this.part(".sort").onclick = () => this.sort();
    this.viewButtons = root.querySelectorAll("[data-view]");
    for (const button of this.viewButtons) button.onclick = () => this.show(button.dataset.view);
    this.part("table").onkeydown = (event) => this.moveFocus(event);
  }

  receive(data, send) {
    Object.assign(this, { data, send });
    const waiting = this.unseen.length;
    this.unseen = this.unseen.filter((flip) => flip.id > data.seen);
    this.draw();
    if (waiting && !this.unseen.length) this.catchUp = setTimeout(() => send("drawn", data.seen), CATCH_UP_MS);
  }

  flip(term, on) {
    const id = Math.max(this.data.seen, this.unseen.at(-1)?.id ?? 0) + 1;
    clearTimeout(this.catchUp);
    this.unseen.push({ id, term, on, opened: [...this.opened] });
    this.part(".board").setAttribute("aria-busy", true);
    this.sendFlips();
  }

  // A message can get lost, as in a reconnection, and the table would stay behind its switches.
  sendFlips() {
    clearTimeout(this.resend);
    if (!this.unseen.length || !this.part(".board")?.isConnected) return;
    this.send("flips", this.unseen);
    this.resend = setTimeout(() => this.sendFlips(), RESEND_MS);
  }

  show(view) {
    preferences.view = view;
    this.draw();
  }

  sort() {
    const byP = this.data.terms.toSorted((a, b) => (a.rank ?? 2) - (b.rank ?? 2));
    this.order = this.order ? null : new Map(byP.map((term, place) => [term.name, place]));
    this.draw();
  }

  expand(name) {
    const fromOverview = this.brief;
    if (fromOverview || !this.opened.delete(name)) this.opened.add(name);
    this.show(fromOverview ? "details" : preferences.view);
    if (fromOverview) this.groups.get(name).scrollIntoView({ block: "nearest" });
  }

  moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.target.role !== "switch") return;
    const switches = [...this.part("table").querySelectorAll("tbody:not([hidden]) input:not([hidden])")];
    switches[switches.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }

  draw() {
    const { data, part } = this;
    const many = data.terms.length > FITS_ON_SCREEN;
    this.brief = many && preferences.view === "overview";
    part(".board").className = `board ${many ? "many" : ""} ${this.brief ? "overview" : "details"}`;
    part(".board").setAttribute("aria-busy", this.unseen.length > 0);
    part(".board").style.setProperty("--level", data.level);
    part(".board").style.setProperty("--rows", Math.ceil(data.terms.length / (data.terms.length > 57 ? 4 : 3)));
    for (const button of this.viewButtons) button.ariaPressed = button.dataset.view === preferences.view;
    part(".sort").ariaPressed = this.order !== null;
    for (const [selector, text] of Object.entries(data.texts)) setText(part(selector), text);
    part(".sentence").dataset.tone = data.tone;
    part(".scores").replaceChildren(...data.scores.map(drawScore));
    this.intercept.hidden = !data.intercept;
    if (data.intercept) drawRow(this.intercept, partAsLine(data.intercept));
    this.drawTerms(many ? part(".find").value.trim().toLowerCase() : "");
  }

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

  drawGroup(group, term) {
    const open = Boolean(term.parts) && (this.opened.has(term.name) || Boolean(term.open));
    const lines = open ? [term, ...term.parts.map(partAsLine)] : [term];
    while (group.rows.length > lines.length) group.lastElementChild.remove();
    while (group.rows.length < lines.length) group.append(this.newRow(group.rows.length ? undefined : term.name));
    lines.forEach((line, index) => drawRow(group.rows[index], line, this.brief));
    const { toggle, more } = group.rows[0].parts;
    toggle.checked = this.unseen.findLast((flip) => flip.term === term.name)?.on ?? term.on;
    const hasParts = Boolean(term.parts);
    setChanged(more, { hidden: !term.more, ariaExpanded: String(open), textContent: term.more ?? "" });
    // A category has no coefficient of its own, so its name may take that room.
    setChanged(group.rows[0].cells[0], { colSpan: hasParts ? 4 : 1 });
    for (const cell of ["estimate", "se", "interval"]) setChanged(group.rows[0].parts[cell], { hidden: hasParts });
  }

  newRow(name) {
    const isTerm = name !== undefined;
    const row = this.part("template").content.firstElementChild.cloneNode(true);
    row.parts = Object.fromEntries([...CELLS, "more", "track"].map((cell) => [cell, row.querySelector(`.${cell}`)]));
    const toggle = (row.parts.toggle = row.querySelector("input"));
    toggle.hidden = row.parts.more.hidden = !isTerm;
    if (isTerm) {
      toggle.ariaLabel = name;
      toggle.onchange = () => this.flip(name, toggle.checked);
      row.parts.name.onclick = () => toggle.click();
      row.parts.more.ariaLabel = `Coefficients of ${name}`;
      row.parts.more.onclick = () => this.expand(name);
    }
    return row;
  }
}

function newGroup(term) {
  const group = document.createElement("tbody");
  group.dataset.term = term.name;
  return group;
}

function partAsLine([name, estimate, se, interval, p, significant, note]) {
  return { name, estimate, se, interval, p, note, marks: `part ${significant ? "significant" : ""}` };
}

function drawRow(row, line, brief = false) {
  for (const cell of brief ? BRIEF_CELLS : CELLS) setText(row.parts[cell], line[cell]);
  setChanged(row, { className: line.marks, title: line.hint ?? "" });
  if (!brief) row.parts.track.style.cssText = `--now: ${line.now ?? 0}; --was: ${line.was ?? line.now ?? 0}`;
}

function drawScore({ label, value, change, verdict, hint }) {
  const figure = make("dd", "", "");
  figure.append(make("b", "", value), make("span", verdict, change));
  const score = Object.assign(make("div", "", ""), { title: hint });
  score.append(make("dt", "", label), figure);
  return score;
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!boards.has(parentElement)) boards.set(parentElement, new Board(parentElement));
  boards.get(parentElement).receive(JSON.parse(data), setTriggerValue);
}
