/** Reports how the user has turned the 3-D chart in the container whose selector is `data`. Returns the clean-up. */
export default function watchCamera({ data, setStateValue }) {
  const watchedCharts = new WeakSet();

  /** Sends the camera's position to Python, if it is among the changes to the layout. */
  function reportCamera(changes) {
    const camera = changes["scene.camera"];
    if (camera) setStateValue("camera", camera);
  }

  /** Starts listening to the chart under the pointer, which Plotly may have drawn after this script ran. */
  function watchChart({ target }) {
    const chart = target.closest?.(`${data} ${STREAMLIT.plotlyChart}`);
    if (!chart?.on || watchedCharts.has(chart)) return;
    watchedCharts.add(chart);
    chart.on("plotly_relayout", reportCamera);
  }

  document.addEventListener("pointerdown", watchChart, true);
  document.addEventListener("pointerover", watchChart, true);
  return () => {
    document.removeEventListener("pointerdown", watchChart, true);
    document.removeEventListener("pointerover", watchChart, true);
  };
}
