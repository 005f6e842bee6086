// A camera in every chart's bar, which saves the chart as a picture.
// Streamlit takes Plotly's own camera away together with a table's CSV button, which the app has switched off.

const PICTURE_SCALE = 2;
const LEAST_WIDTH = 640;
const LONGEST_FILE_NAME = 60;

/** Saves a chart as it stands, on white whatever the page's theme, under its title. */
function savePicture(chart) {
  // A picture cannot load the page's own font, and text that was measured in that one would be cut off.
  const font = { ...chart.layout.font, family: "sans-serif" };
  const layout = { ...chart.layout, font, paper_bgcolor: "#fff", plot_bgcolor: "#fff" };
  const title = chart.querySelector(".gtitle")?.textContent ?? "";
  const filename = title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, LONGEST_FILE_NAME) || "chart";
  const size = { width: Math.max(chart.clientWidth, LEAST_WIDTH), height: chart.clientHeight, scale: PICTURE_SCALE };
  window.Plotly.downloadImage({ data: chart.data, layout }, { format: "png", filename, ...size });
}

/** Adds an SVG element to `parent`. It is not written as markup, for which Streamlit would drop the whole script. */
function addDrawing(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

/** Gives the chart under the pointer, or with the focus, its camera. Plotly drops it when it draws the bar anew. */
function addCamera({ target }) {
  const chart = target.closest?.(STREAMLIT.plotlyChart);
  const group = chart?.querySelector(".modebar-group");
  if (!group || group.querySelector(".mlr-camera")) return;
  const label = "Save as a picture";
  const properties = { type: "button", className: "modebar-btn mlr-camera", ariaLabel: label };
  const button = Object.assign(document.createElement("button"), properties);
  const { path, transform, width, height } = window.Plotly.Icons.camera;
  const icon = addDrawing(button, "svg", { class: "icon", viewBox: `0 0 ${width} ${height}`, height: "1em" });
  addDrawing(icon, "path", { d: path, transform });
  button.dataset.title = label;
  button.addEventListener("click", () => savePicture(chart));
  group.prepend(button);
}

if (!window.mlrAddCamera) {
  window.mlrAddCamera = addCamera;
  for (const type of ["pointerover", "focusin"]) window.addEventListener(type, addCamera, { capture: true });
}
