for (const place of document.querySelectorAll("[data-chart]")) {
  const { data, layout } = JSON.parse(place.dataset.chart);
  Plotly.newPlot(place, data, { ...layout, dragmode: false }, { ...CONFIG, displayModeBar: false });
}
