// The answer and the profiler. Python sends each trace's points with their finished text, which is only ever set as textContent.
// A marker moves among those points, so nothing of the model is worked out here.

const SIDE = 1000;
const ROW_CHARACTERS = 84;
const TO_FORM_MS = 150;
const RESEND_MS = 1500;
const STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10, End: 1e9, Home: -1e9 };
const profilers = new WeakMap();

function make(tag, textContent, style = "") {
  return Object.assign(document.createElement(tag), { textContent, style });
}

// The runs of neighbouring positions that pass a test.
function runs(length, passes) {
  const found = [];
  for (let at = 0; at < length; at++) {
    if (passes(at)) found.at(-1)?.at(-1) === at - 1 ? found.at(-1).push(at) : found.push([at]);
  }
  return found;
}

class Profiler {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.figures = new Map();
    // The moves that are not yet in the form.
    this.moved = new Map();
    this.sent = { id: 0 };
    // Of many charts, those out of view are drawn as they come near it.
    const seen = ({ target, isIntersecting }) => (target.outOfView = !isIntersecting) || this.drawFigure(target);
    this.watcher = new IntersectionObserver((all) => all.forEach(seen), { root: this.part(".traces"), rootMargin: "60px" });
    // The form must have the move before whatever the user does next. A tap elsewhere would overtake the blur.
    const hurry = () => this.unsent && !this.part(".held") && this.sendMove();
    for (const kind of ["pointerleave", "focusout"]) this.part(".traces").addEventListener(kind, hurry);
  }

  // From a run of the page, which may be behind the markers.
  receive(data, send) {
    this.send = send;
    if (data.seen >= this.sent.id && !this.unsent) {
      clearTimeout(this.toForm);
      this.moved.clear();
    }
    if (this.moved.size && data.view === this.data.view) return;
    this.data = data;
    this.draw();
  }

  move(figure, place) {
    const { name, values } = figure.trace;
    if (place === this.placeOf(figure.trace)) return;
    clearTimeout(this.toForm);
    this.moved.set(name, values[place]);
    this.unsent = this.unasked = true;
    this.drawMarker(figure);
    this.follow();
  }

  // By the channel, as fast as Python answers.
  async follow() {
    while (this.unasked && !this.asking) {
      [this.unasked, this.asking] = [false, true];
      const found = await mlrAsk("profiled", { values: [...this.moved], cents: this.data.cents });
      this.asking = false;
      if (!found || !this.moved.size || !this.data.traces) continue;
      Object.assign(this.data, found);
      this.draw();
    }
  }

  // The form follows a moment later, as a run of the page would take the processor from the traces.
  letGo() {
    if (!this.unsent) return;
    clearTimeout(this.toForm);
    this.toForm = setTimeout(() => this.sendMove(), TO_FORM_MS);
  }

  // A message can get lost, as in a reconnection, and the form would stay behind the markers.
  sendMove() {
    clearTimeout(this.toForm);
    if (!this.part(".profiler")?.isConnected) return;
    if (this.unsent) this.sent = { id: Math.max(this.data.seen, this.sent.id) + 1, values: [...this.moved] };
    this.unsent = false;
    this.send("move", this.sent);
    this.toForm = setTimeout(() => this.sendMove(), RESEND_MS);
  }

  placeOf({ name, values, at }) {
    const place = values.indexOf(this.moved.get(name));
    return place < 0 ? at : place;
  }

  newFigure() {
    const figure = this.part("template").content.firstElementChild.cloneNode(true);
    figure.parts = Object.fromEntries([...figure.querySelectorAll("[class]")].map((each) => [each.classList[0], each]));
    const { plot } = figure.parts;
    const nearest = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      const gaps = figure.trace.x.map((x) => Math.abs(x - (SIDE * (clientX - left)) / width));
      return gaps.indexOf(Math.min(...gaps));
    };
    plot.onpointerdown = (event) => {
      if (event.button) return;
      plot.setPointerCapture(event.pointerId);
      plot.classList.add("held");
      this.move(figure, nearest(event));
    };
    plot.onpointermove = (event) => {
      const place = nearest(event);
      plot.title = `${figure.trace.words[place]}: ${figure.trace.answers[place]}`;
      if (plot.hasPointerCapture(event.pointerId)) this.move(figure, place);
    };
    plot.onlostpointercapture = () => {
      plot.classList.remove("held");
      this.letGo();
    };
    plot.onkeydown = (event) => {
      if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const place = (this.placeOf(figure.trace) ?? 0) + STEPS[event.key];
      this.move(figure, Math.min(Math.max(place, 0), figure.trace.x.length - 1));
    };
    plot.onkeyup = () => plot.classList.contains("held") || this.letGo();
    this.watcher.observe(figure);
    return figure;
  }

  drawAnswer() {
    const { figures, remark, views, view } = this.data;
    this.part(".figures").replaceChildren(...figures.map(drawScore));
    if (this.part(".remark").textContent !== remark) this.part(".remark").textContent = remark;
    this.part(".profiler").classList.toggle("remarked", remark !== "");
    const bar = this.part(".views");
    if (bar.textContent !== views.join("")) bar.replaceChildren(...views.map((name) => make("button", name)));
    for (const button of bar.children) {
      button.ariaPressed = button.textContent === view;
      button.onclick = () => this.send("view", button.textContent);
    }
  }

  draw() {
    this.drawAnswer();
    const { traces = [], ticks = [], hint = "" } = this.data;
    const grid = this.part(".traces");
    const across = (this.across = traces.length === 4 ? 2 : Math.min(traces.length, 3));
    grid.style.cssText = `--across: ${across}; --gutter: ${Math.max(...ticks.map(([words]) => words.length))}`;
    grid.classList.toggle("one-row", traces.length <= across);
    this.part(".hint").textContent = hint;
    const figures = new Map(traces.map(({ name }) => [name, this.figures.get(name) ?? this.newFigure()]));
    for (const [name, figure] of this.figures) {
      if (figures.has(name)) continue;
      this.watcher.unobserve(figure);
      figure.remove();
    }
    this.figures = figures;
    traces.forEach((trace, index) => {
      const figure = Object.assign(figures.get(trace.name), { trace });
      if (grid.children[index] !== figure) grid.insertBefore(figure, grid.children[index] ?? null);
      figure.ticks = index % across ? [] : ticks;
      figure.outOfView ? this.describe(figure) : this.drawFigure(figure);
    });
  }

  drawFigure(figure) {
    const { parts, ticks, trace } = figure;
    parts.ticks.replaceChildren(...ticks.map(([words, y]) => make("span", words, `top: ${y / 10}%`)));
    parts.rules.setAttribute("d", (this.data.ticks ?? []).map(([, y]) => `M0 ${y}H${SIDE}`).join(""));
    drawTrace(parts, trace, ROW_CHARACTERS / this.across);
    this.drawMarker(figure);
  }

  drawMarker({ parts, trace }) {
    const place = this.placeOf(trace);
    const [x, y] = [trace.x[place], trace.predicted[place] ?? null];
    parts.cross.setAttribute("d", place === null ? "" : `M${x} 0V${SIDE}${y === null ? "" : `M0 ${y}H${SIDE}`}`);
    parts.marker.setAttribute("d", y === null ? "" : `M${x} ${y}h0`);
    parts.value.textContent = parts.value.title = trace.words[place] ?? "blank";
    parts.answer.textContent = trace.answers[place] ?? "";
    parts.answer.classList.toggle("right", x < SIDE / 2);
    this.describe({ parts, trace });
  }

  describe({ parts, trace }) {
    const place = this.placeOf(trace);
    const beyond = trace.outside.includes(place) ? ", beyond the data" : "";
    parts.plot.ariaValueNow = place ?? 0;
    parts.plot.ariaValueText = `${trace.words[place] ?? "blank"}: ${this.data.figures[0][0]} ${trace.answers[place] ?? "none"}${beyond}`;
  }
}

function drawScore([label, value, note]) {
  const [score, figure] = [make("div"), make("dd")];
  figure.append(make("b", value.replaceAll(" × ", "\u00a0×\u00a0")), make("small", note));
  score.append(make("dt", label), figure);
  return score;
}

function drawTrace(parts, { name, apart, levels, words, x, predicted, low, high, outside }, room) {
  const through = (places, heights) => places.map((at) => `${x[at]} ${heights[at]}`).join("L");
  const known = runs(x.length, (at) => predicted[at] !== null);
  const banded = runs(x.length, (at) => low[at] !== null && high[at] !== null);
  const paths = {
    line: apart ? [] : known.map((run) => `M${through(run, predicted)}`),
    band: apart ? [] : banded.map((run) => `M${through(run, low)}L${through(run.toReversed(), high)}Z`),
    dots: known.flatMap((run) => (apart || run.length === 1 ? run : [])).map((at) => `M${x[at]} ${predicted[at]}h0`),
    bars: apart ? banded.flat().map((at) => `M${x[at]} ${low[at]}V${high[at]}`) : [],
  };
  for (const [part, pieces] of Object.entries(paths)) parts[part].setAttribute("d", pieces.join(""));
  const edge = (at) => (at === 0 ? 0 : at === x.length ? SIDE : (x[at - 1] + x[at]) / 2) / 10;
  const hatch = (run) => make("i", "", `left: ${edge(run[0])}%; right: ${100 - edge(run.at(-1) + 1)}%`);
  parts.outside.replaceChildren(...runs(x.length, (at) => outside.includes(at)).map(hatch));
  const named = apart && words.length * Math.max(...words.map((each) => each.length + 1)) <= room;
  const ends = named ? words : apart ? [levels] : [words[0], words.at(-1)];
  parts.ends.replaceChildren(...ends.map((each) => make("span", each)));
  parts.ends.classList.toggle("levels", apart);
  parts.plot.classList.toggle("apart", apart);
  parts.name.textContent = parts.name.title = parts.plot.ariaLabel = name;
  parts.plot.ariaValueMax = x.length - 1;
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!profilers.has(parentElement)) profilers.set(parentElement, new Profiler(parentElement));
  profilers.get(parentElement).receive(JSON.parse(data), setTriggerValue);
}
