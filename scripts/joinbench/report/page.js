// Saving figures, and keeping the page's state in the browser's history.

const PNG_WIDTH = 1600;
const folds = [...document.querySelectorAll("details")];

function download(name, address) {
  Object.assign(document.createElement("a"), { download: name, href: address }).click();
}

// Always the wide figure, also where a phone shows the narrow one.
async function saveFigure(figure, kind) {
  const name = `${figure.dataset.name}.${kind}`;
  const image = Object.assign(new Image(), { src: figure.querySelector("img").src });
  if (kind === "svg") return download(name, image.src);
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = PNG_WIDTH;
  canvas.height = Math.round((PNG_WIDTH * image.naturalHeight) / image.naturalWidth);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  download(name, canvas.toDataURL());
}

function remember() {
  const open = folds.filter((fold) => fold.open).map((fold) => fold.id);
  history.replaceState({ open, explorer: allSeries.length ? explorerState() : null }, "");
}

function restore() {
  if (allSeries.length) restoreExplorer(history.state?.explorer);
  if (history.state) for (const fold of folds) fold.open = history.state.open.includes(fold.id);
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.onclick = () => saveFigure(button.closest("figure"), button.dataset.save);
}

// Browsers limit how often the history may be written, and a held arrow key would pass that.
let pending;
function rememberSoon() {
  clearTimeout(pending);
  pending = setTimeout(remember, 100);
}

document.addEventListener("change", rememberSoon);
document.addEventListener("toggle", rememberSoon, true);
addEventListener("beforeunload", remember);
// A link within the page makes a new entry, which takes the state along. Back changes nothing there.
addEventListener("popstate", remember);
addEventListener("pageshow", restore);
restore();
