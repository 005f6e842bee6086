// Reports how the user has turned the 3-D chart inside the container whose key is `data`.
export default ({ data, setStateValue }) => {
  const watched = new WeakSet()
  const watch = ({ target }) => {
    const chart = target.closest?.(`.st-key-${data} .js-plotly-plot`)
    if (!chart?.on || watched.has(chart)) return
    watched.add(chart)
    chart.on("plotly_relayout", change => change["scene.camera"] && setStateValue("camera", change["scene.camera"]))
  }
  document.addEventListener("pointerdown", watch, true)
  document.addEventListener("pointerover", watch, true)
  return () => {
    document.removeEventListener("pointerdown", watch, true)
    document.removeEventListener("pointerover", watch, true)
  }
}
