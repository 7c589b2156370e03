// The operator's page. It uses only the documented API, and puts the station's text in as text.
"use strict";

const byId = (id) => document.getElementById(id);
const cssValue = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A link may bring the token after "#token=", which browsers do not send.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  sessionStorage.token = linked;
  history.replaceState(null, "", location.pathname);
}

async function call(path, body, seconds = 60) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {},
    signal: AbortSignal.timeout(1000 * seconds),
  });
  byId("login").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

function decodePictures({ pictures }) {
  return Promise.all(pictures.map(async (picture) => {
    if (!picture) return null;
    const image = new Image();
    image.src = `data:image/jpeg;base64,${picture.jpeg}`;
    await image.decode();
    return { image, width: picture.width, height: picture.height };
  }));
}

// ---- The cameras' pictures

const screens = [];

// From the picture's pixels to the page's. The picture lies in the middle of its canvas's box.
const zoomOf = (canvas) => Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);

function screenOf(camera) {
  while (screens.length <= camera) {
    const figure = byId("pictures").appendChild(document.createElement("figure"));
    const canvas = figure.appendChild(Object.assign(document.createElement("canvas"), { width: 1280, height: 720 }));
    listenForDrags(canvas, screens.length);
    screens.push({ canvas, caption: figure.appendChild(document.createElement("figcaption")) });
  }
  return screens[camera];
}

function paint(camera, picture, caption, { patches = [], centers = [], angle = 0 } = {}) {
  const screen = screenOf(camera);
  const { canvas } = screen;
  screen.caption.textContent = screens.length > 1 ? `Camera ${camera + 1}: ${caption}` : sentence(caption);
  screen.caption.className = picture ? "" : "out";
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  if (!picture) return pen.clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(canvas, { width: picture.width, height: picture.height });
  pen.drawImage(picture.image, 0, 0, picture.width, picture.height);
  const line = 1 / zoomOf(canvas);
  const mark = ([x, y], [, , width, height], degrees, colour) => {
    const arm = Math.max(0.3 * Math.min(width, height), 8 * line);
    const shape = new Path2D(`M${-arm} 0H${arm}M0 ${-arm}V${arm}`);
    shape.rect(-width / 2, -height / 2, width, height);
    pen.setTransform(new DOMMatrix().translate(x, y).rotate(degrees));
    for (const [style, thickness] of [["#000a", 4], [cssValue(colour), 2]]) {
      Object.assign(pen, { strokeStyle: style, lineWidth: thickness * line });
      pen.stroke(shape);
    }
  };
  patches.forEach((patch) => mark([patch[0] + patch[2] / 2, patch[1] + patch[3] / 2], patch, 0, "--taught"));
  centers.forEach(([x, y], index) => mark([x + 0.5, y + 0.5], patches[index], angle, "--found"));
}

// ---- Inspecting

let mode = "live";  // Or "watch", "once" or "teach".
let turn = 0;       // Counts changes of mode, so that a late answer is not shown in the next one.
let changes = 0;    // Counts changes to the recipes, so that an answer from before one does not undo it.
let state = null;
let expiry = 0;

function showResult(result, idle, why = "") {
  const verdict = byId("verdict");
  const judged = result && result.reason !== "no_recipe";
  const word = result?.pass ? "PASS" : "FAIL";
  const text = judged ? word : idle;
  if (verdict.textContent !== text) verdict.textContent = text;
  verdict.className = judged ? word.toLowerCase() : "";
  byId("reason").textContent = [why, result?.message && sentence(result.message) + "."].filter(Boolean).join(" ");
  for (const [id, key, digits] of [["x", "x_mm", 3], ["y", "y_mm", 3], ["angle", "angle_deg", 3], ["score", "score", 2], ["time", "search_ms", 1]]) {
    byId(id).textContent = result?.[key]?.toFixed(digits).replace(/^-(?=[0.]+$)/, "") ?? "–";
  }
}

function showState(latest) {
  state = latest;
  const { recipe } = state;
  byId("recipe-name").textContent = recipe ? `${recipe.name || "New recipe"}${recipe.saved ? "" : " (not saved)"}` : "No recipe";
  byId("warnings").textContent = (recipe?.warnings ?? []).map((text) => sentence(text) + ".").join(" ");
  byId("edit").disabled = byId("save").disabled = !recipe;
}

async function change(path, body) {
  showState(await call(path, body));
  ++changes;
}

function showNothing(why) {
  showResult(null, "No connection", why);
  screens.forEach((_, camera) => paint(camera, null, "no connection"));
}

async function refresh() {
  const [asked, known, began] = [turn, changes, performance.now()];
  const view = await call(mode === "watch" ? "view" : "view/inspected", undefined, 5);
  const pictures = await decodePictures(view);
  if (asked !== turn) return;
  const stamp = mode === "once" ? `Snapshot of ${new Date().toLocaleTimeString()}.` : "";
  // A pose is taken down when it is a second and a half old, whatever holds up the next.
  const left = 1500 - (performance.now() - began);
  const result = stamp || left > 0 ? view.result : null;
  if (known === changes) showState(view);
  showResult(result, view.recipe ? "Not inspecting" : "No recipe", stamp || (left > 0 ? "" : "The connection is too slow."));
  screenOf(pictures.length - 1);
  pictures.forEach((picture, camera) => paint(
    camera, picture, picture ? stamp.slice(0, -1) || "live" : `offline, reconnecting (${view.cameras[camera].problem})`,
    { patches: view.recipe?.settings.cameras[camera].patches, centers: result?.centers?.[camera], angle: result?.angle_deg }));
  clearTimeout(expiry);
  if (!stamp) expiry = setTimeout(showNothing, left > 0 ? left : 1500, "The station does not answer.");
}

async function keepRefreshing() {
  const asked = turn;
  if (!document.hidden && (mode === "live" || mode === "watch")) {
    await refresh().catch((error) => asked === turn && showNothing(error.status ? sentence(error.message) + "." : "The station does not answer."));
  }
  setTimeout(keepRefreshing, 80);
}

function setMode(next) {
  mode = next;
  ++turn;
  clearTimeout(expiry);
  showResult(null, "…");
  for (const id of ["live", "watch", "once"]) byId(id).setAttribute("aria-pressed", id === mode);
  byId("teaching").hidden = mode !== "teach";
  byId("running").hidden = byId("recipes").hidden = mode === "teach";
  byId("pictures").className = mode === "teach" ? "teaching" : "";
}

// ---- Teaching

let draft = null;  // The frozen pictures, and the patches in the order in which they were drawn.
const field = (name) => byId("teaching").elements[name];
const patchesOf = (camera) => draft.patches.filter((patch) => patch.camera === camera).map(({ rect }) => rect);

function paintDraft() {
  draft.pictures.forEach((picture, camera) => paint(camera, picture, "frozen reference", { patches: patchesOf(camera) }));
  byId("undo").disabled = !draft.patches.length;
}

function listenForDrags(canvas, camera) {
  let drag = null;
  const pixelOf = ({ offsetX, offsetY }) => [[offsetX - canvas.clientWidth / 2, canvas.width], [offsetY - canvas.clientHeight / 2, canvas.height]]
    .map(([offset, side]) => Math.round(Math.max(0, Math.min(side, offset / zoomOf(canvas) + side / 2))));
  canvas.onpointerdown = (event) => {
    if (mode !== "teach" || drag) return;
    canvas.setPointerCapture(event.pointerId);
    byId("notice").hidden = true;
    drag = { id: event.pointerId, start: pixelOf(event), patch: { camera, rect: [0, 0, 0, 0] } };
    draft.patches.push(drag.patch);
  };
  canvas.onpointermove = (event) => {
    if (drag?.id !== event.pointerId) return;
    const [[x0, y0], [x1, y1]] = [drag.start, pixelOf(event)];
    drag.patch.rect = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    paintDraft();
  };
  canvas.onlostpointercapture = (event) => {
    if (drag?.id !== event.pointerId) return;
    drag = null;
    draft.patches = draft.patches.filter(({ rect }) => Math.min(rect[2], rect[3]) >= 8);
    paintDraft();
  };
}

function addField(label, name, value) {
  const input = Object.assign(document.createElement("input"), { type: "number", step: "any", required: true, name, value: value ?? "" });
  byId("camera-fields").appendChild(document.createElement("label")).append(label, input);
}

const limits = ["tolerance_mm", "tolerance_deg", "min_score", "max_angle_deg", "max_residual_px"];

async function beginTeaching(reference, keepPatches) {
  const settings = state?.recipe?.settings;
  const pictures = await decodePictures(reference);
  const patches = keepPatches ? settings.cameras.flatMap((own, camera) => own.patches.map((rect) => ({ camera, rect }))) : [];
  draft = { number: reference.reference, pictures, patches };
  if (mode !== "teach") {
    byId("camera-fields").replaceChildren();
    pictures.forEach((_, camera) => addField(pictures.length > 1 ? `Camera ${camera + 1}, mm per pixel` : "mm per pixel", `scale${camera}`, settings?.cameras[camera].mm_per_pixel));
    if (pictures.length > 1) {
      const offset = (axis) => settings && +(settings.cameras[1].offset_mm[axis] - settings.cameras[0].offset_mm[axis]).toFixed(6);
      addField("Camera 2 right of 1, mm", "offset0", offset(0));
      addField("Camera 2 below 1, mm", "offset1", offset(1));
    }
    if (settings) limits.forEach((name) => { field(name).value = settings[name] ?? ""; });
  }
  byId("advice").textContent = pictures.length > 1
    ? "Drag out one patch in each picture, around a mark or a corner."
    : "Drag out two patches on the picture, far apart, around marks or corners.";
  setMode("teach");
  paintDraft();
  byId("pictures").scrollIntoView({ block: "nearest" });
}

async function teach() {
  const number = (name) => (field(name).value === "" ? null : field(name).valueAsNumber);
  const cameras = draft.pictures.map((_, camera) => ({
    patches: patchesOf(camera),
    mm_per_pixel: number(`scale${camera}`),
    offset_mm: camera ? [number("offset0"), number("offset1")] : [0, 0],
  }));
  const settings = { cameras, ...Object.fromEntries(limits.map((name) => [name, number(name)])) };
  await change("teach", { settings, reference: draft.number });
  setMode("live");
}

// ---- Recipes

async function listRecipes(chosen) {
  const known = changes;
  const { recipes } = await call("recipes");
  if (known !== changes) return listRecipes(chosen);
  chosen ??= byId("saved").value;
  byId("saved").replaceChildren(...recipes.map((name) => new Option(name, name, false, name === chosen)));
  if (!recipes.length) byId("saved").add(new Option("None saved", ""));
  for (const id of ["saved", "load", "delete"]) byId(id).disabled = !recipes.length;
}

async function save() {
  const name = byId("name").value.trim();
  const replace = (await call("recipes")).recipes.includes(name);
  if (replace && !confirm(`Replace the recipe "${name}"?`)) return;
  await change("recipes/save", { name, replace });
  await listRecipes(name);
}

async function load() {
  const name = byId("saved").value;
  if (state?.recipe && !state.recipe.saved && !state.recipe.name && !confirm("The current recipe is not saved. Load the other?")) return;
  await change("recipes/load", { name });
  byId("name").value = name;
  setMode("live");
}

async function remove() {
  const name = byId("saved").value;
  if (!confirm(`Delete the recipe "${name}"?`)) return;
  await change("recipes/delete", { name });
  await listRecipes();
}

// ---- Controls

function on(id, type, action) {
  byId(id).addEventListener(type, async (event) => {
    event.preventDefault();
    byId("notice").hidden = true;
    try {
      await action();
    } catch (error) {
      Object.assign(byId("notice"), { hidden: false, textContent: error.status ? sentence(error.message) + "." : "The station does not answer." });
      byId("notice").scrollIntoView({ block: "nearest" });
    }
  });
}

const freeze = async () => beginTeaching(await call("freeze", {}), false);
on("live", "click", () => setMode("live"));
on("watch", "click", () => setMode("watch"));
on("once", "click", () => { setMode("once"); return refresh().catch((error) => { showNothing(); throw error; }); });
on("freeze", "click", freeze);
on("refreeze", "click", freeze);
on("edit", "click", async () => beginTeaching(await call("edit", {}), true));
on("undo", "click", () => { draft.patches.pop(); paintDraft(); });
on("cancel", "click", () => setMode("live"));
on("teaching", "submit", teach);
on("saving", "submit", save);
on("load", "click", load);
on("delete", "click", remove);
on("login", "submit", () => { sessionStorage.token = byId("token").value.trim(); return listRecipes(); });
// Timers stand still in a hidden page, so what it shows on its return would be old.
document.addEventListener("visibilitychange", () => { if (mode === "live" || mode === "watch") showNothing(); });
addEventListener("focus", () => listRecipes().catch(() => {}));
addEventListener("resize", () => mode === "teach" && paintDraft());
listRecipes().catch(() => {});
keepRefreshing();
