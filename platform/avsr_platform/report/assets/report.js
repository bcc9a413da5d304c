// Draws each plot as it nears the window, so that a report of hundreds opens at once.

const axis = { automargin: true, gridcolor: "#e8ecf0", linecolor: "#9aa7b4", zeroline: false, title: { standoff: 8 } };
const template = {
  data: { scatter: [{ hoverinfo: "text", line: { width: 2 }, marker: { size: 6 } }] },
  layout: {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2530" },
    title: { font: { size: 14 }, x: 0, xref: "paper" },
    margin: { l: 50, r: 12, t: 36, b: 40 },
    legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom", tracegroupgap: 0 },
    hovermode: "closest",
    xaxis: axis,
    yaxis: axis,
  },
};

function draw(plot) {
  if (plot.data) return;
  const { title, origin } = plot.parentElement.dataset;
  const { data, layout } = JSON.parse(plot.firstElementChild.textContent);
  // Inside the plot, so that a saved picture keeps it.
  const label = { text: `${origin} data`, font: { color: "#7a4b00", size: 11 }, showarrow: false };
  const corner = { xref: "paper", yref: "paper", x: 1, y: 1, xanchor: "right", yanchor: "bottom" };
  Plotly.newPlot(plot, data, { ...layout, template, annotations: origin ? [{ ...label, ...corner }] : [] }, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: title },
  });
  plot.on("plotly_click", ({ points: [point] }) => point.customdata && open(point.customdata, "_blank", "noreferrer"));
}

const plots = document.querySelectorAll(".plot");
const watcher = new IntersectionObserver(
  (seen) => seen.filter((one) => one.isIntersecting).forEach((one) => draw(one.target)),
  { rootMargin: "400px" },
);
plots.forEach((plot) => watcher.observe(plot));
addEventListener("beforeprint", () => plots.forEach(draw));
