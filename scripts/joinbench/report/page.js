"use strict";

const byId = (id) => document.getElementById(id);
const allSeries = JSON.parse(byId("data").textContent);
const chooser = byId("series");
const slider = byId("size");

const MAP_PIXELS = 512;
const MOST_CELLS_LABELLED = 4;
const LIGHTEST = [252, 251, 253];
const DARKEST = [63, 0, 125];

function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let power = 0;
  while (power < units.length - 1 && bytes >= 1024 ** (power + 1)) power++;
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${units[power]}`;
}

function shade(share) {
  return `rgb(${LIGHTEST.map((light, i) => Math.round(light + share * (DARKEST[i] - light)))})`;
}

function ranksText(series, cell) {
  const first = cell * series.ranksPerCell;
  const last = Math.min(first + series.ranksPerCell, series.ranks) - 1;
  return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
}

function drawTraffic(canvas, series, traffic, most) {
  const cells = traffic.length;
  const side = Math.floor(MAP_PIXELS / cells);
  canvas.width = canvas.height = side * cells;
  const pen = canvas.getContext("2d");
  pen.font = `${Math.min(34, side / 5)}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  traffic.forEach((row, sender) => row.forEach((bytes, receiver) => {
    const share = most ? bytes / most : 0;
    pen.fillStyle = shade(share);
    pen.fillRect(receiver * side, sender * side, side, side);
    if (cells > MOST_CELLS_LABELLED) return;
    pen.fillStyle = share > 0.5 ? "white" : "black";
    pen.fillText(sizeText(bytes), (receiver + 0.5) * side, (sender + 0.5) * side);
  }));
  canvas.onmousemove = (event) => {
    const cellAt = (offset) =>
      Math.max(0, Math.min(cells - 1, Math.floor((offset / canvas.clientWidth) * cells)));
    const [sender, receiver] = [cellAt(event.offsetY), cellAt(event.offsetX)];
    const amount = sizeText(traffic[sender][receiver]);
    canvas.title = `From ${ranksText(series, sender)}, to ${ranksText(series, receiver)}: ${amount}`;
  };
}

function runCard(series, run, slowest, mostTraffic) {
  const card = document.importNode(byId("run").content.firstElementChild, true);
  const part = (selector) => card.querySelector(selector);
  card.style.setProperty("--colour", run.colour);
  card.classList.toggle("picked", run.picked);
  part(".mark").hidden = !run.picked;
  part(".name").textContent = run.name;
  part(".time").textContent = run.time;
  part(".detail").textContent = run.detail;
  part(".bar").style.width = `${run.seconds ? (100 * run.seconds) / slowest : 0}%`;
  if (run.traffic) drawTraffic(part("canvas"), series, run.traffic, mostTraffic);
  else part("canvas").remove();
  return card;
}

function showSize() {
  const series = allSeries[chooser.selectedIndex];
  const size = series.sizes[slider.valueAsNumber];
  slider.setAttribute("aria-valuetext", size.label);
  byId("size-label").textContent = size.label;
  byId("size-rows").textContent = size.rows;
  byId("pick").textContent = size.pick;
  byId("pick").style.borderColor = size.colour;
  byId("reason").textContent = size.reason;
  byId("tree").textContent = size.tree;
  [...byId("steps").children].forEach((step, index) =>
    step.classList.toggle("current", index === slider.valueAsNumber));

  const slowest = Math.max(...size.runs.map((run) => run.seconds ?? 0));
  const most = Math.max(0, ...size.runs.flatMap((run) => run.traffic?.flat() ?? []));
  byId("runs").replaceChildren(...size.runs.map((run) => runCard(series, run, slowest, most)));
  const blocks = series.ranksPerCell > 1 ? `, as a mean over blocks of ${series.ranksPerCell}` : "";
  byId("scale").textContent = most
    ? "Rows are senders and columns are receivers, from rank 0 at the top left. " +
      `The darkest cell is ${sizeText(most)} from one rank to another${blocks}.`
    : "";
}

function stepFor(size, index) {
  const step = document.createElement("div");
  step.style.background = size.colour;
  step.title = `${size.label}: ${size.pick}`;
  step.onclick = () => {
    slider.value = index;
    showSize();
  };
  return step;
}

function showSeries() {
  const { sizes, start } = allSeries[chooser.selectedIndex];
  slider.max = sizes.length - 1;
  slider.value = start;
  slider.hidden = sizes.length === 1;
  // The thumb then stands over the middle of each step.
  slider.style.width = `calc(${100 - 100 / sizes.length}% + 16px)`;
  byId("steps").replaceChildren(...sizes.map(stepFor));
  byId("smallest").textContent = sizes[0].label;
  byId("largest").textContent = sizes.length > 1 ? sizes.at(-1).label : "";
  showSize();
}

chooser.append(...allSeries.map((series) => new Option(series.label)));
chooser.hidden = allSeries.length === 1;
chooser.addEventListener("change", showSeries);
slider.addEventListener("input", showSize);
showSeries();
