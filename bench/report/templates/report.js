// Draws each canvas from its data-chart attribute, which charts.cpp writes.
"use strict";

const cssValue = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
Chart.defaults.color = cssValue("--soft");
Chart.defaults.borderColor = cssValue("--line");
Chart.defaults.font.family = "system-ui, sans-serif";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;

// A variant keeps its colour and marker through the whole page.
const variants = [];
const markers = ["circle", "rect", "triangle", "rectRot"];
function styleOf(variant) {
  if (!variants.includes(variant)) variants.push(variant);
  const index = variants.indexOf(variant);
  return { colour: cssValue(`--colour-${index % 8}`), marker: markers[(index + (index >> 3)) % 4] };
}

const rounded = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 3, notation: value && Math.abs(value) < 1e-4 ? "scientific" : "standard" });
function format(value, unit) {
  if (unit !== "seconds") return rounded(value) + (unit === "×" ? "×" : unit.startsWith("%") ? "%" : "");
  const [scale, name] = [[1e9, "ns"], [1e6, "µs"], [1e3, "ms"]].find(([s]) => value * s < 999.5) ?? [1, "s"];
  return `${rounded(value * scale)} ${name}`;
}

// A logarithmic axis over whole decades, so that it always has labels.
function logAxis(values, unit) {
  const exponents = values.filter((value) => value > 0).map(Math.log10);
  const low = Math.floor(exponents.reduce((a, b) => Math.min(a, b), Infinity));
  const high = Math.max(Math.ceil(exponents.reduce((a, b) => Math.max(a, b), -Infinity)), low + 1);
  return {
    type: "logarithmic", min: 10 ** low, max: 10 ** high,
    afterBuildTicks: (axis) => {
      axis.ticks = Array.from({ length: high - low + 1 }, (_, step) => ({ value: 10 ** (low + step) }));
    },
    ticks: { callback: (value) => format(value, unit), maxRotation: 0 },
  };
}

const legend = { position: "bottom", labels: { usePointStyle: true, boxHeight: 7, padding: 8 } };

function speedupChart({ series, unit }) {
  const names = Object.keys(series);
  const spreads = names.map((name) => series[name].values[0]);
  const whiskers = {
    id: "whiskers",
    afterDatasetsDraw(chart) {
      const { ctx, scales } = chart;
      ctx.save();
      ctx.strokeStyle = ctx.fillStyle = cssValue("--text");
      ctx.textBaseline = "middle";
      ctx.font = "12px system-ui, sans-serif";
      chart.getDatasetMeta(0).data.forEach(({ y }, row) => {
        const [low, , high] = spreads[row].map((value) => scales.x.getPixelForValue(value));
        ctx.stroke(new Path2D(`M${low} ${y - 4}v8v-4H${high}v-4v8`));
        ctx.fillText(format(spreads[row][1], unit), high + 5, y);
      });
      ctx.restore();
    },
  };
  return {
    type: "bar",
    plugins: [whiskers],
    data: {
      labels: names,
      datasets: [{
        data: spreads.map((spread) => spread[1]),
        backgroundColor: names.map((name) => styleOf(name).colour),
        maxBarThickness: 24,
      }],
    },
    options: {
      indexAxis: "y",
      layout: { padding: { right: 36 } },
      scales: { x: logAxis([1, ...spreads.flat()], unit), y: { grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: {
        legend: { display: false },
        tooltip: { callbacks: { label: ({ dataIndex }) => spreads[dataIndex].map((v) => format(v, unit)).join(" … ") } },
      },
    },
  };
}

function seriesChart({ type, labels, series, unit }) {
  const all = Object.values(series).map(({ values }) => values);
  const steps = type === "steps";
  const linear = { beginAtZero: true, ticks: { callback: (value) => format(value, unit) } };
  return {
    type: "line",
    data: {
      labels: steps ? all.reduce((a, b) => (a.length > b.length ? a : b)).map((_, step) => step) : labels,
      datasets: Object.entries(series).map(([name, { values, peer }]) => {
        const { colour, marker } = styleOf(name);
        return {
          label: name, data: values, borderColor: colour, backgroundColor: colour, pointStyle: marker,
          borderWidth: type === "dots" ? 1 : 2, pointRadius: steps ? 0 : 4, borderDash: peer ? [5, 4] : [],
          clip: false,
        };
      }),
    },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x: { offset: !steps }, y: unit === "seconds" ? logAxis(all.flat(), unit) : linear },
      plugins: {
        legend,
        tooltip: {
          filter: ({ raw }) => raw != null,
          callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${format(raw, unit)}` },
        },
      },
    },
  };
}

function scatterChart(datasets, y, describe) {
  const x = logAxis(datasets.flatMap(({ data }) => data.map((point) => point.x)), "");
  return {
    type: "scatter",
    data: { datasets },
    options: { scales: { x, y }, plugins: { legend, tooltip: { callbacks: { label: describe } } } },
  };
}

function tradeoffChart({ labels, series, unit }) {
  const datasets = Object.entries(series).map(([name, { values }]) => {
    const { colour, marker } = styleOf(name);
    const data = values.map((value, point) => value && { ...value, point }).filter(Boolean);
    return { label: name, data, borderColor: colour, backgroundColor: colour, pointStyle: marker, pointRadius: 4 };
  });
  const describe = ({ dataset, raw }) => [labels[raw.point], `${dataset.label}: ${rounded(raw.y)} at ${rounded(raw.x)}/s`];
  return scatterChart(datasets, { title: { display: true, text: unit } }, describe);
}

function distributionChart({ series }) {
  const datasets = Object.entries(series).map(([name, { values, peer }]) => ({
    label: name, data: values.map((x, y) => ({ x, y })).filter(({ x, y }) => x > 0 && y > 0),
    borderColor: styleOf(name).colour, backgroundColor: styleOf(name).colour, pointStyle: styleOf(name).marker,
    showLine: true, pointRadius: 0, pointHitRadius: 6, borderWidth: 2, borderDash: peer ? [5, 4] : [], clip: false,
  }));
  const describe = ({ dataset, raw }) => `${dataset.label}: ${raw.y}% within ${rounded(raw.x)}`;
  return scatterChart(datasets, { min: 0, max: 100, ticks: { callback: (value) => format(value, "%") } }, describe);
}

function barChart({ labels, series, unit }) {
  const colours = { published: 7, measured: 0, tuned: 2, "compared with": 1 };
  const datasets = Object.entries(series).map(([name, { values }]) => ({
    label: name, data: values, backgroundColor: cssValue(`--colour-${colours[name]}`), maxBarThickness: 28,
  }));
  const values = datasets.flatMap(({ data }) => data).filter((value) => value > 0);
  const spansDecades = Math.max(...values) > 30 * Math.min(...values);
  const text = (value) => `${rounded(value)} ${unit}`;
  const axis = spansDecades ? logAxis([...values, Math.min(...values) / 2], "") : { beginAtZero: true, ticks: {} };
  axis.ticks.callback = text;
  return {
    type: "bar",
    data: { labels: labels.map((label) => label.match(/\S.{0,9}(?=\s|$)|\S+/g)), datasets },
    options: {
      scales: { x: { grid: { display: false }, ticks: { autoSkip: false, maxRotation: labels.length > 4 ? 50 : 0 } }, y: axis },
      plugins: { legend, tooltip: { callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${text(raw)}` } } },
    },
  };
}

const chartsByType = { bars: barChart, speedup: speedupChart, tradeoff: tradeoffChart, distribution: distributionChart };
for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
  const chart = JSON.parse(canvas.dataset.chart);
  // A legend of many variants needs room of its own.
  canvas.parentElement.style.height = `${240 + 12 * Object.keys(chart.series).length}px`;
  new Chart(canvas, (chartsByType[chart.type] ?? seriesChart)(chart));
}
