// What surrounds the table of terms: the formula, the figures, the verdicts, the offers and a row's menu.
// It is loaded in front of switchboard.js. Python sends finished text; it is only ever set as textContent.

const ONE_LINE_CHARACTERS = 80;
const MENU_MARGIN_PIXELS = 4;
const VERDICT_MARKS = { ok: "✓", warn: "!", fail: "✕", allowed: "✓", unknown: "?", pending: "…" };
// Outlives the board, so that a visit to another page does not reset it.
let prefersFormula = false;

/** A new element with a class, a text and any other properties. */
function make(tag, className, textContent = "", properties = {}) {
  return Object.assign(document.createElement(tag), { className, textContent }, properties);
}

/**
 * Fills `parent` with an element for each item, unless the items are unchanged: drawing them again would take the
 * focus away, and close an open list.
 */
function drawList(parent, items, drawItem) {
  const drawn = JSON.stringify(items);
  if (parent.drawn !== drawn) parent.replaceChildren(...items.map(drawItem));
  parent.drawn = drawn;
}

/** One figure of fit, with how the last change moved it. */
function drawScore({ label, value, change, verdict, hint }) {
  const figure = make("dd", "");
  figure.append(make("b", value === "…" ? "pending" : "", value), make("span", verdict, change));
  const score = make("div", "", "", { title: hint });
  score.append(make("dt", "", label), figure);
  return score;
}

/** A list of choices that calls `onAnswer` with the one picked, and then shows its label again. */
function drawChoiceList(label, choices, onAnswer) {
  const list = make("select", "", "", { ariaLabel: label });
  const prompt = make("option", "", `${label}…`, { value: "", hidden: true });
  list.append(prompt, ...choices.map((choice) => new Option(choice, choice)));
  list.onchange = () => {
    onAnswer(list.value);
    list.value = "";
  };
  return list;
}

/** A labelled field that starts at `start`: a list that answers when it changes, or a number with an Add button. */
function drawField(label, choices, start, onAnswer) {
  const form = make("form", "");
  const field = make(choices ? "select" : "input", "", "", { ariaLabel: label });
  form.append(make("span", "", label), field);
  if (choices) {
    field.append(...choices.map((choice) => new Option(choice, choice)));
    field.onchange = () => onAnswer(field.value);
  } else {
    Object.assign(field, { type: "number", step: "any", required: true });
    form.append(make("button", "", "Add"));
  }
  field.value = start;
  form.onsubmit = (event) => {
    event.preventDefault();
    onAnswer(field.value);
  };
  return form;
}

/** The control for one change to the model: a field, a list to choose from, or a button. */
function drawEdit({ label, choices, start, about }, onAnswer) {
  if (start !== null) return drawField(label, choices, start, onAnswer);
  if (choices) return Object.assign(drawChoiceList(label, choices, onAnswer), { title: about });
  return make("button", "", label, { type: "button", title: about, onclick: () => onAnswer() });
}

/** The position nearest to `wanted` at which something of this size lies wholly inside the window. */
function keptInWindow(wanted, size, windowSize) {
  return Math.max(MENU_MARGIN_PIXELS, Math.min(wanted, windowSize - size - MENU_MARGIN_PIXELS));
}

/** The formula, figures, verdicts, suggestions and menu of one switchboard. */
export class ModelBar {
  /** `part` finds an element by its selector. `act` sends what the user did to Python, and returns its id. */
  constructor(part, act) {
    this.part = part;
    this.act = act;
    this.formulaBox = part(".formula textarea");
    this.menu = part(".menu");
    this.formulaBox.oninput = () => this.showDraft(true);
    this.formulaBox.onkeydown = (event) => this.handleKey(event);
    part(".formula .fit").onclick = () => this.submit();
    part(".planned").onclick = () => act({ kind: "planned" });
    part(".spelling").onclick = () => this.swapSpelling();
  }

  /** Changes from the equation to the formula, ready to be typed in, or back. */
  swapSpelling() {
    prefersFormula = !prefersFormula;
    this.showDraft(false);
    this.drawSpelling();
    if (prefersFormula) this.formulaBox.focus();
  }

  /** Shows either the equation or the formula, with the button that leads to the other. */
  drawSpelling() {
    this.part(".written").classList.toggle("as-formula", prefersFormula);
    this.part(".spelling").textContent = prefersFormula ? "Show the equation" : "Edit as a formula";
  }

  /** Enter fits the typed formula, and Escape drops it. */
  handleKey(event) {
    if (event.key === "Escape") {
      this.showDraft(false);
    } else if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      this.submit();
    }
  }

  /** Sends the typed formula to Python, once. */
  submit() {
    if (this.draft && !this.submittedId) this.submittedId = this.act({ kind: "formula", typed: this.formulaBox.value });
  }

  /**
   * Marks the formula as a draft, with any fault, or puts the model's own formula back. A draft lasts until it is
   * fitted, dropped or overtaken by another change to the model.
   */
  showDraft(draft, fault = "") {
    this.draft = draft;
    this.submittedId = null;
    if (!draft && this.formulaBox.value !== this.formula) this.formulaBox.value = this.formula;
    this.part(".formula").classList.toggle("draft", draft);
    this.part(".fault").textContent = fault;
    this.formulaBox.ariaInvalid = Boolean(fault);
  }

  /** Shows the model's formula, or keeps the draft and points at its fault if Python refused it. */
  drawFormula({ formula, fault, seen, editable, terms }) {
    const changed = formula !== this.formula;
    this.formula = formula;
    this.formulaBox.readOnly = !editable;
    // The box is sized for all the terms, on or off, so that no flip moves what is below it.
    const characters = terms.reduce((sum, term) => sum + term.name.length + 3, 15);
    this.part(".formula").classList.toggle("long", characters > ONE_LINE_CHARACTERS);
    if (this.submittedId && fault?.id === this.submittedId) {
      this.showDraft(true, fault.message);
      this.pointAt(fault.at);
    } else if (changed || (this.submittedId && seen >= this.submittedId)) {
      if (this.submittedId) this.formulaBox.blur();
      this.showDraft(false);
    }
  }

  /** Selects the word of the formula that starts at this character. */
  pointAt(place) {
    this.formulaBox.focus();
    if (place === null) return;
    // Python counts characters, where JavaScript counts UTF-16 units.
    const at = [...this.formulaBox.value].slice(0, place).join("").length;
    const word = this.formulaBox.value.slice(at).match(/^(`[^`]*`|[\p{L}\p{N}_.]+|.)?/u)[0];
    this.formulaBox.setSelectionRange(at, at + word.length);
  }

  /** Draws all that surrounds the table. `busy` says that Python has yet to answer an action. */
  draw(data, busy) {
    const { part, act } = this;
    const drawModelEdit = (edit) => drawEdit(edit, (answer) => act({ kind: "edit", label: edit.label, answer }));
    this.drawFormula(data);
    this.drawSpelling();
    drawList(part(".scores"), data.scores, drawScore);
    drawList(part(".chips"), data.chips, (chip) => this.drawChip(chip));
    drawList(part(".suggestions"), data.suggestions, (suggestion) => this.drawSuggestion(suggestion));
    drawList(part(".edits"), data.edits, drawModelEdit);
    part(".advice").textContent = data.advice;
    part(".offers").hidden = !data.editable;
    part(".planned").hidden = !data.optimistic;
    if (this.awaitedMenu && !busy) this.showMenu(data.menu);
  }

  /** A button with the verdict on one assumption, which opens that check. */
  drawChip({ name, title, tone, standing, message }) {
    const chip = make("button", tone, title, { title: message, ariaLabel: `${title}: ${standing}` });
    chip.prepend(make("i", "", VERDICT_MARKS[tone]));
    chip.onclick = () => this.act({ kind: "check", name });
    return chip;
  }

  /** A button that takes a suggested change to the model. */
  drawSuggestion({ label, gain, hint }) {
    const button = make("button", "", label, { title: hint });
    button.append(" ", make("b", "", gain));
    button.onclick = (event) => {
      // The second click of a double click would take the next model's suggestion.
      if (event.detail < 2) this.act({ kind: "suggestion", label });
    };
    return button;
  }

  /** Asks Python which changes a term allows. The menu opens under `button` when the answer comes. */
  askForMenu(term, button) {
    this.awaitedMenu = { term, button };
    this.act({ kind: "menu", term });
  }

  /** Opens the menu that was asked for, if `offered` is about the same term. */
  showMenu(offered) {
    const { menu } = this;
    const { term, button } = this.awaitedMenu;
    this.awaitedMenu = null;
    if (offered?.term !== term) return;
    const controls = offered.edits.map((edit) =>
      drawEdit(edit, (answer) => {
        menu.hidePopover();
        this.act({ kind: "edit", term, label: edit.label, answer });
      }),
    );
    menu.replaceChildren(make("b", "", term), make("p", "", offered.about), ...controls);
    menu.ariaLabel = `Changes to ${term}`;
    button.focus();
    menu.showPopover();
    const { left, bottom } = button.getBoundingClientRect();
    menu.style.left = `${keptInWindow(left, menu.offsetWidth, innerWidth)}px`;
    menu.style.top = `${keptInWindow(bottom, menu.offsetHeight, innerHeight)}px`;
    menu.querySelector("button, select").focus();
  }
}
