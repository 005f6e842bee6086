// Draws each chart of the report. html.py puts Plotly and the constant CONFIG in front of this script.
for (const place of document.querySelectorAll("[data-chart]")) {
  const { data, layout } = JSON.parse(place.dataset.chart);
  // WebGL traces compile code, which the page's policy forbids.
  for (const trace of data) if (trace.type === "scattergl") trace.type = "scatter";
  Plotly.newPlot(place, data, { ...layout, dragmode: false }, { ...CONFIG, displayModeBar: false });
}
