// A card for each plan that ran at one size, with its time and its map of traffic.
"use strict";

const byId = (id) => document.getElementById(id);
const { plans, series: allSeries } = JSON.parse(byId("explorer-data").textContent);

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

function partyText({ party, parties, block }, cell) {
  const first = cell * block;
  const last = Math.min(first + block, parties) - 1;
  return first === last ? `${party} ${first}` : `${party}s ${first} to ${last}`;
}

function drawTraffic(canvas, map, most) {
  const traffic = map.cells;
  const cells = traffic.length;
  const side = Math.floor(MAP_PIXELS / cells);
  canvas.width = canvas.height = side * cells;
  const pen = canvas.getContext("2d");
  pen.font = `${Math.min(44, side / 5)}px system-ui, sans-serif`;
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
    canvas.title = `From ${partyText(map, sender)}, to ${partyText(map, receiver)}: ${amount}`;
  };
}

function runCard(run, isPicked, slowest, mostTraffic) {
  const card = document.importNode(byId("run").content.firstElementChild, true);
  const part = (selector) => card.querySelector(selector);
  card.style.setProperty("--colour", plans[run.plan].colour);
  card.classList.toggle("picked", isPicked);
  part(".mark").hidden = !isPicked;
  part(".name").textContent = plans[run.plan].name;
  part(".time").textContent = run.time;
  part(".detail").textContent = run.detail;
  part(".bar").style.width = `${run.seconds ? (100 * run.seconds) / slowest : 0}%`;
  if (run.traffic) drawTraffic(part("canvas"), run.traffic, mostTraffic);
  else part("canvas").remove();
  return card;
}

function showCards(runs, pick) {
  const slowest = Math.max(...runs.map((run) => run.seconds ?? 0));
  const maps = runs.map((run) => run.traffic).filter(Boolean);
  const most = Math.max(0, ...maps.flatMap((map) => map.cells.flat()));
  byId("runs").replaceChildren(...runs.map((run) => runCard(run, run.plan === pick, slowest, most)));
  byId("scale").textContent = "";
  if (!most) return;
  const { party, block } = maps[0];
  const blocks = block > 1 ? `, as a mean over blocks of ${block}` : "";
  byId("scale").textContent =
    `Rows are senders and columns are receivers, from ${party} 0 at the top left. ` +
    `The darkest cell is ${sizeText(most)} from one ${party} to another${blocks}.`;
}
