// The sliders. Every pick is looked up in what the planner itself listed for that size.

const chooser = byId("series");
const sizeSlider = byId("size");
const thresholdSlider = byId("threshold");

const shownSeries = () => allSeries[chooser.selectedIndex];
const pickAt = (size, threshold) => size.picks.findLast((pick) => pick.from <= threshold) ?? size.picks[0];
const runOf = (size, threshold) => size.runs.find((run) => run.plan === pickAt(size, threshold).run);
const sum = (values) => values.reduce((total, value) => total + value, 0);

function timeText(seconds) {
  const [amount, unit] = seconds >= 2 ? [seconds, "s"] : [1000 * seconds, "ms"];
  return `${amount >= 1000 ? Math.round(amount).toLocaleString("en") : Number(amount.toPrecision(3))} ${unit}`;
}

// Tells a stop from the one before it, which may be a single row smaller.
function thresholdText(series, threshold) {
  if (threshold < 0) return "-1 (never broadcast)";
  const first = series.thresholds.find((other) => sizeText(other) === sizeText(threshold));
  return sizeText(threshold) + (first < threshold ? ` + ${sizeText(threshold - first)}` : "");
}

function fastestRun(size) {
  return size.runs.filter((run) => run.seconds).sort((a, b) => a.seconds - b.seconds)[0];
}

// The pick's time over the fastest plan's, or NaN if it has none.
function slowdown(size, threshold) {
  return runOf(size, threshold)?.seconds / fastestRun(size)?.seconds;
}

function costText(size, threshold) {
  const [run, fastest] = [runOf(size, threshold), fastestRun(size)];
  if (!run) return "That plan was not timed at this size.";
  if (run.seconds === undefined) return "That plan did not fit in memory.";
  if (size.runs.length === 1) return `It took ${run.time}.`;
  if (run === fastest || !fastest) return `It took ${run.time}, the least of the plans that were timed.`;
  const ratio = slowdown(size, threshold).toFixed(2);
  return `It took ${run.time}, ${ratio} times as long as ${plans[fastest.plan].name}.`;
}

// Sizes count only where both thresholds' picks have a time, so that the two sums compare.
function totalText(series, threshold) {
  const seconds = (size, at) => runOf(size, at)?.seconds;
  const timed = series.sizes.filter((size) => seconds(size, threshold) && seconds(size, series.inForce));
  const total = (at) => timeText(sum(timed.map((size) => seconds(size, at))));
  const left = series.sizes.length - timed.length;
  if (!timed.length) return "There is no size at which this pick and the one in force both have a time.";
  const sizes = timed.length === 1 ? "1 size" : `${timed.length} sizes`;
  const against = threshold === series.inForce ? "" : `, against ${total(series.inForce)} with the threshold in force`;
  const gap = left ? ` Left out: ${left} where a pick was not timed or did not fit.` : "";
  return `Over ${sizes}, the planner's picks took ${total(threshold)}${against}.${gap}`;
}

function showSteps(series, threshold) {
  const ratios = series.sizes.flatMap((size) => size.picks.map((pick) => slowdown(size, pick.from)));
  const worst = Math.max(2, ...ratios.filter(Number.isFinite));
  series.sizes.forEach((size, index) => {
    const step = byId("steps").children[index];
    const [plan, ratio] = [plans[pickAt(size, threshold).plan], slowdown(size, threshold)];
    const isTimed = Number.isFinite(ratio);
    step.style.backgroundColor = plan.colour;
    step.style.height = `${isTimed ? 15 + (85 * Math.log(ratio)) / Math.log(worst) : 100}%`;
    step.title = `${size.label}: ${plan.name}. ${costText(size, threshold)}`;
    step.classList.toggle("untimed", !isTimed);
    step.classList.toggle("current", index === sizeSlider.valueAsNumber);
  });
}

function showChoice() {
  const series = shownSeries();
  const size = series.sizes[sizeSlider.valueAsNumber];
  const threshold = series.thresholds[thresholdSlider.valueAsNumber];
  const pick = pickAt(size, threshold);
  const isRecorded = threshold === series.inForce && pick.plan === size.recorded.plan;
  const texts = {
    "size-label": size.label,
    "size-facts": size.facts,
    "threshold-label": thresholdText(series, threshold),
    total: totalText(series, threshold),
    pick: plans[pick.plan].name,
    cost: costText(size, threshold),
    reason: isRecorded ? size.recorded.reason : "",
    tree: pick.tree,
    picker: size.picker,
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  sizeSlider.setAttribute("aria-valuetext", size.label);
  thresholdSlider.setAttribute("aria-valuetext", texts["threshold-label"]);
  byId("in-force").setAttribute("aria-pressed", threshold === series.inForce);
  byId("advised").setAttribute("aria-pressed", threshold === series.advised);
  byId("pick").style.borderColor = plans[pick.plan].colour;
  showSteps(series, threshold);
  showCards(size.runs, pick.run);
}

function move(slider, index) {
  slider.value = index;
  showChoice();
  slider.dispatchEvent(new Event("change", { bubbles: true }));
}

function stepFor(_, index) {
  const step = document.createElement("div");
  step.onclick = () => move(sizeSlider, index);
  return step;
}

function offerThreshold(id, name, threshold) {
  const series = shownSeries();
  byId(id).hidden = threshold === null;
  byId(id).textContent = threshold === null ? "" : `${name}: ${thresholdText(series, threshold)}`;
  byId(id).onclick = () => move(thresholdSlider, series.thresholds.indexOf(threshold));
}

function showSeries() {
  const { sizes, start, thresholds, inForce, advised } = shownSeries();
  sizeSlider.max = sizes.length - 1;
  sizeSlider.value = start;
  // The thumb then stands under the middle of each step.
  sizeSlider.style.width = `min(100%, calc(${100 - 100 / sizes.length}% + 16px))`;
  thresholdSlider.max = thresholds.length - 1;
  thresholdSlider.value = thresholds.indexOf(inForce);
  byId("size-control").hidden = sizes.length === 1;
  byId("threshold-control").hidden = thresholds.length === 1;
  offerThreshold("in-force", "In force", inForce);
  offerThreshold("advised", "Advised", advised === inForce ? null : advised);
  byId("steps").replaceChildren(...sizes.map(stepFor));
  byId("smallest").textContent = sizes[0].label;
  byId("largest").textContent = sizes.at(-1).label;
  showChoice();
}

function explorerState() {
  return { series: shownSeries().name, size: sizeSlider.value, threshold: thresholdSlider.value };
}

function restoreExplorer(state) {
  const index = allSeries.findIndex((series) => series.name === state?.series);
  chooser.selectedIndex = Math.max(index, 0);
  showSeries();
  if (index < 0) return;
  sizeSlider.value = state.size;
  thresholdSlider.value = state.threshold;
  showChoice();
}

chooser.append(...allSeries.map((series) => new Option(series.label)));
chooser.hidden = allSeries.length === 1;
chooser.addEventListener("change", showSeries);
sizeSlider.addEventListener("input", showChoice);
thresholdSlider.addEventListener("input", showChoice);
byId("explorer").hidden = allSeries.length === 0;
