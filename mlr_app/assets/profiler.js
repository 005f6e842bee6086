// The answer and the profiler. Python sends each trace's points with their finished text, which is only ever set as textContent.
// A marker moves among those points, so nothing of the model is worked out here.

// Each chart is drawn in a square of this many SVG units.
const SIDE = 1000;
const ROW_CHARACTERS = 84;
const TO_FORM_MS = 150;
const RESEND_MS = 1500;
const KEY_STEPS = {
  ArrowRight: 1,
  ArrowUp: 1,
  ArrowLeft: -1,
  ArrowDown: -1,
  PageUp: 10,
  PageDown: -10,
  End: 1e9,
  Home: -1e9,
};
const profilers = new WeakMap();

/** A new element with a text and an inline style. */
function make(tag, textContent, style = "") {
  return Object.assign(document.createElement(tag), { textContent, style });
}

/** The runs of neighbouring positions that pass a test, each as a list of positions. */
function runs(length, passes) {
  const found = [];
  for (let at = 0; at < length; at++) {
    if (!passes(at)) continue;
    const lastRun = found.at(-1);
    if (lastRun?.at(-1) === at - 1) lastRun.push(at);
    else found.push([at]);
  }
  return found;
}

/** The prediction, and a chart for each input with a marker that the user can move. */
class Profiler {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.figures = new Map();
    // The moves that are not yet in the form.
    this.moved = new Map();
    this.sent = { id: 0 };
    // Of many charts, those out of view are drawn as they come near it.
    const nearView = { root: this.part(".traces"), rootMargin: "60px" };
    this.watcher = new IntersectionObserver((changes) => this.drawThoseInView(changes), nearView);
    // The form must have the move before whatever the user does next. A tap elsewhere would overtake the blur.
    for (const type of ["pointerleave", "focusout"]) {
      this.part(".traces").addEventListener(type, () => {
        if (this.formIsBehind && !this.part(".held")) this.sendMove();
      });
    }
  }

  /** Notes which charts have scrolled into or out of view, and draws those that came in. */
  drawThoseInView(changes) {
    for (const { target, isIntersecting } of changes) {
      target.outOfView = !isIntersecting;
      if (isIntersecting) this.drawFigure(target);
    }
  }

  /** Takes the data of a run of the page, unless the markers have moved on since that run began. */
  receive(data, send) {
    this.send = send;
    if (data.seen >= this.sent.id && !this.formIsBehind) {
      clearTimeout(this.formTimer);
      this.moved.clear();
    }
    if (this.moved.size && data.view === this.data.view) return;
    this.data = data;
    this.draw();
  }

  /** Moves a chart's marker to the point at `place`, and asks for the other charts to follow. */
  move(figure, place) {
    const { name, values } = figure.trace;
    if (place === this.placeOf(figure.trace)) return;
    clearTimeout(this.formTimer);
    this.moved.set(name, values[place]);
    this.formIsBehind = true;
    this.tracesAreBehind = true;
    this.drawMarker(figure);
    this.updateTraces();
  }

  /** Fetches and draws the traces for the markers' positions, one request at a time, until they are up to date. */
  async updateTraces() {
    while (this.tracesAreBehind && !this.asking) {
      this.tracesAreBehind = false;
      this.asking = true;
      const found = await window.mlrAsk("profiled", { values: [...this.moved], cents: this.data.cents });
      this.asking = false;
      if (!found || !this.moved.size || !this.data.traces) continue;
      Object.assign(this.data, found);
      this.draw();
    }
  }

  /** Sends the move to the form after a moment, as a run of the page would take the processor from the traces. */
  letGo() {
    if (!this.formIsBehind) return;
    clearTimeout(this.formTimer);
    this.formTimer = setTimeout(() => this.sendMove(), TO_FORM_MS);
  }

  /**
   * Sends the markers' positions to the form, and again until Python has seen them: a message can get lost in a
   * reconnection.
   */
  sendMove() {
    clearTimeout(this.formTimer);
    if (!this.part(".profiler")?.isConnected) return;
    if (this.formIsBehind) this.sent = { id: Math.max(this.data.seen, this.sent.id) + 1, values: [...this.moved] };
    this.formIsBehind = false;
    this.send("move", this.sent);
    this.formTimer = setTimeout(() => this.sendMove(), RESEND_MS);
  }

  /** The position of a trace's marker among its points, or null where the input is blank. */
  placeOf({ name, values, at }) {
    const place = values.indexOf(this.moved.get(name));
    return place < 0 ? at : place;
  }

  /** An empty chart that answers to the pointer and the keyboard. */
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
      if (!(event.key in KEY_STEPS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const place = (this.placeOf(figure.trace) ?? 0) + KEY_STEPS[event.key];
      this.move(figure, Math.min(Math.max(place, 0), figure.trace.x.length - 1));
    };
    plot.onkeyup = () => {
      if (!plot.classList.contains("held")) this.letGo();
    };
    this.watcher.observe(figure);
    return figure;
  }

  /** Draws the prediction with its intervals, and the buttons that choose a view. */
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

  /** Draws the answer and every chart. Charts are reused, which keeps the focus and a drag under way. */
  draw() {
    this.drawAnswer();
    const { traces = [], ticks = [], hint = "" } = this.data;
    const grid = this.part(".traces");
    const across = traces.length === 4 ? 2 : Math.min(traces.length, 3);
    this.across = across;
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
      if (figure.outOfView) this.describe(figure);
      else this.drawFigure(figure);
    });
  }

  /** Draws one chart with its ticks and its marker. */
  drawFigure(figure) {
    const { parts, ticks, trace } = figure;
    parts.ticks.replaceChildren(...ticks.map(([words, y]) => make("span", words, `top: ${y / 10}%`)));
    parts.rules.setAttribute("d", (this.data.ticks ?? []).map(([, y]) => `M0 ${y}H${SIDE}`).join(""));
    drawTrace(parts, trace, ROW_CHARACTERS / this.across);
    this.drawMarker(figure);
  }

  /** Draws a chart's marker, its cross-hairs, and the value and prediction that it stands at. */
  drawMarker({ parts, trace }) {
    const place = this.placeOf(trace);
    const x = trace.x[place];
    const y = trace.predicted[place] ?? null;
    const verticalLine = place === null ? "" : `M${x} 0V${SIDE}`;
    const horizontalLine = y === null ? "" : `M0 ${y}H${SIDE}`;
    parts.cross.setAttribute("d", verticalLine + horizontalLine);
    parts.marker.setAttribute("d", y === null ? "" : `M${x} ${y}h0`);
    parts.value.textContent = trace.words[place] ?? "blank";
    parts.value.title = parts.value.textContent;
    parts.answer.textContent = trace.answers[place] ?? "";
    parts.answer.classList.toggle("right", x < SIDE / 2);
    this.describe({ parts, trace });
  }

  /** Tells screen readers where a chart's marker stands. */
  describe({ parts, trace }) {
    const place = this.placeOf(trace);
    const beyond = trace.outside.includes(place) ? ", beyond the data" : "";
    parts.plot.ariaValueNow = place ?? 0;
    const [targetLabel] = this.data.figures[0];
    const value = trace.words[place] ?? "blank";
    const prediction = trace.answers[place] ?? "none";
    parts.plot.ariaValueText = `${value}: ${targetLabel} ${prediction}${beyond}`;
  }
}

/** One figure of the answer, with its label and a note. */
function drawScore([label, value, note]) {
  const score = make("div");
  const figure = make("dd");
  figure.append(make("b", value.replaceAll(" × ", "\u00a0×\u00a0")), make("small", note));
  score.append(make("dt", label), figure);
  return score;
}

/** Draws one input's chart. `room` is the number of characters that fit under it. */
function drawTrace(parts, trace, room) {
  drawPaths(parts, trace);
  parts.outside.replaceChildren(...hatchesBeyondData(trace));
  parts.ends.replaceChildren(...axisLabels(trace, room).map((label) => make("span", label)));
  parts.ends.classList.toggle("levels", trace.apart);
  parts.plot.classList.toggle("apart", trace.apart);
  parts.name.textContent = trace.name;
  parts.name.title = trace.name;
  parts.plot.ariaLabel = trace.name;
  parts.plot.ariaValueMax = trace.x.length - 1;
}

/** Draws the predictions and their intervals: a line in a band, or dots with bars where the levels stand `apart`. */
function drawPaths(parts, { apart, x, predicted, low, high }) {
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
}

/** An element to hatch each stretch of the input that lies beyond the data. It ends halfway to the next point. */
function hatchesBeyondData({ x, outside }) {
  const percentBefore = (at) => {
    if (at === 0) return 0;
    if (at === x.length) return 100;
    const halfway = (x[at - 1] + x[at]) / 2;
    return (100 * halfway) / SIDE;
  };
  return runs(x.length, (at) => outside.includes(at)).map((run) => {
    const left = percentBefore(run[0]);
    const right = 100 - percentBefore(run.at(-1) + 1);
    return make("i", "", `left: ${left}%; right: ${right}%`);
  });
}

/** The words under a chart: a number's two ends, a category's levels, or their count where they would not fit. */
function axisLabels({ apart, levels, words }, room) {
  if (!apart) return [words[0], words.at(-1)];
  const widest = Math.max(...words.map((word) => word.length + 1));
  return words.length * widest <= room ? words : [levels];
}

/** Streamlit calls this with new data at each run of the page. */
export default function showProfiler({ data, parentElement, setTriggerValue }) {
  if (!profilers.has(parentElement)) profilers.set(parentElement, new Profiler(parentElement));
  profilers.get(parentElement).receive(JSON.parse(data), setTriggerValue);
}
