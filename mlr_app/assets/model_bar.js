// What surrounds the table of terms: the formula, the figures, the verdicts, the offers and a row's menu.
// It is loaded in front of switchboard.js. Python sends finished text; it is only ever set as textContent.

const ONE_LINE_CHARACTERS = 90;
const VERDICT_MARKS = { ok: "✓", warn: "!", fail: "✕", allowed: "✓", unknown: "?", pending: "…" };

function make(tag, className, textContent = "", properties = {}) {
  return Object.assign(document.createElement(tag), { className, textContent }, properties);
}

// Drawing again what has not changed would take the focus away, and close an open list.
function drawList(parent, items, drawItem) {
  const drawn = JSON.stringify(items);
  if (parent.drawn !== drawn) parent.replaceChildren(...items.map(drawItem));
  parent.drawn = drawn;
}

function drawScore({ label, value, change, verdict, hint }) {
  const figure = make("dd", "");
  figure.append(make("b", value === "…" ? "pending" : "", value), make("span", verdict, change));
  const score = make("div", "", "", { title: hint });
  score.append(make("dt", "", label), figure);
  return score;
}

// A button, a list to choose from, or a number to type. `take` gets the answer.
function drawEdit({ label, choices, start }, take) {
  if (!choices && start === null) return make("button", "", label, { type: "button", onclick: () => take() });
  if (choices && start === null) {
    const list = make("select", "", "", { ariaLabel: label });
    list.append(make("option", "", `${label}…`, { value: "", hidden: true }), ...choices.map((each) => new Option(each, each)));
    list.onchange = () => (take(list.value), (list.value = ""));
    return list;
  }
  const line = make("form", "", "", { onsubmit: (event) => (event.preventDefault(), take(field.value)) });
  const field = make(choices ? "select" : "input", "", "", { ariaLabel: label });
  if (choices) field.append(...choices.map((each) => new Option(each, each)));
  else Object.assign(field, { type: "number", step: "any", required: true });
  Object.assign(field, { value: start, onchange: choices ? () => take(field.value) : null });
  line.append(make("span", "", label), field, ...(choices ? [] : [make("button", "", "Add")]));
  return line;
}

class ModelBar {
  // `act` sends what the user did, and gives its number.
  constructor(part, act) {
    Object.assign(this, { part, act, box: part(".formula textarea"), menu: part(".menu") });
    this.box.oninput = () => this.showDraft(true);
    this.box.onkeydown = (event) => this.key(event);
    part(".formula .fit").onclick = () => this.submit();
    part(".planned").onclick = () => act({ kind: "planned" });
  }

  key(event) {
    if (event.key === "Escape") {
      this.showDraft(false);
    } else if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      this.submit();
    }
  }

  submit() {
    if (this.draft && !this.sent) this.sent = this.act({ kind: "formula", typed: this.box.value });
  }

  // A draft is marked as one, and lasts until it is fitted, dropped or overtaken by another change to the model.
  showDraft(draft, fault = "") {
    Object.assign(this, { draft, sent: null });
    if (!draft && this.box.value !== this.formula) this.box.value = this.formula;
    this.part(".formula").classList.toggle("draft", draft);
    this.part(".fault").textContent = fault;
    this.box.ariaInvalid = Boolean(fault);
  }

  drawFormula({ formula, fault, seen, editable, terms }) {
    const changed = formula !== this.formula;
    this.formula = formula;
    this.box.readOnly = !editable;
    // By all the terms, so that no flip moves the switches.
    const characters = terms.reduce((sum, term) => sum + term.name.length + 3, 15);
    this.part(".formula").classList.toggle("long", characters > ONE_LINE_CHARACTERS);
    if (this.sent && fault?.id === this.sent) {
      this.showDraft(true, fault.message);
      this.pointAt(fault.at);
    } else if (changed || (this.sent && seen >= this.sent)) {
      if (this.sent) this.box.blur();
      this.showDraft(false);
    }
  }

  pointAt(place) {
    this.box.focus();
    if (place === null) return;
    const at = [...this.box.value].slice(0, place).join("").length;
    const word = this.box.value.slice(at).match(/^(`[^`]*`|[\p{L}\p{N}_.]+|.)?/u)[0];
    this.box.setSelectionRange(at, at + word.length);
  }

  draw(data, busy) {
    const { part, act } = this;
    this.drawFormula(data);
    drawList(part(".scores"), data.scores, drawScore);
    drawList(part(".chips"), data.chips, ({ name, title, tone, standing, message }) => {
      const chip = make("button", tone, title, { title: message, ariaLabel: `${title}: ${standing}` });
      chip.prepend(make("i", "", VERDICT_MARKS[tone]));
      chip.onclick = () => act({ kind: "check", name });
      return chip;
    });
    drawList(part(".suggestions"), data.suggestions, ({ label, gain, hint }) => {
      const button = make("button", "", label, { title: hint });
      button.append(" ", make("b", "", gain));
      // The second click of a double click would take the next model's suggestion.
      button.onclick = (event) => event.detail < 2 && act({ kind: "suggestion", label });
      return button;
    });
    part(".advice").textContent = data.advice;
    part(".offers").hidden = !data.editable;
    part(".planned").hidden = !data.optimistic;
    drawList(part(".edits"), data.edits, (edit) => drawEdit(edit, (answer) => act({ kind: "edit", label: edit.label, answer })));
    if (this.asked && !busy) this.showMenu(data.menu);
  }

  askForMenu(term, button) {
    this.asked = { term, button };
    this.act({ kind: "menu", term });
  }

  showMenu(offered) {
    const { menu, asked: { term, button } } = this;
    this.asked = null;
    if (offered?.term !== term) return;
    const take = (label, answer) => (menu.hidePopover(), this.act({ kind: "edit", term, label, answer }));
    menu.replaceChildren(make("b", "", term), make("p", "", offered.about), ...offered.edits.map((edit) => drawEdit(edit, (answer) => take(edit.label, answer))));
    menu.ariaLabel = `Changes to ${term}`;
    button.focus();
    menu.showPopover();
    const { left, bottom } = button.getBoundingClientRect();
    menu.style.left = `${Math.max(4, Math.min(left, innerWidth - menu.offsetWidth - 4))}px`;
    menu.style.top = `${Math.max(4, Math.min(bottom, innerHeight - menu.offsetHeight - 4))}px`;
    menu.querySelector("button, select").focus();
  }
}
