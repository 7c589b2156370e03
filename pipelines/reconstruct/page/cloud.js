// Draws what cloud_page.cpp has put into the page. x is to the right, y is down and z is ahead.
"use strict";

const byId = (id) => document.getElementById(id);
const canvas = document.querySelector("canvas");
const gl = canvas.getContext("webgl", { antialias: false, preserveDrawingBuffer: true });
if (!gl) {
  byId("problem").textContent = "This browser has no WebGL. The PLY files beside this page open in MeshLab or CloudCompare.";
  throw new Error("no WebGL");
}

const program = gl.createProgram();
for (const [type, source] of [
  [gl.VERTEX_SHADER, `
    attribute vec3 place; attribute vec3 colour; varying vec3 tint;
    uniform mat3 turn; uniform vec3 target; uniform vec2 lens; uniform float unit, range, size;
    void main() {
      vec3 seen = (place * unit - target) * turn + vec3(0, 0, range);
      gl_Position = vec4(seen.xy * lens, seen.z - 0.04 * range, seen.z);
      gl_PointSize = size;
      tint = colour;
    }`],
  [gl.FRAGMENT_SHADER, "precision mediump float; varying vec3 tint; void main() { gl_FragColor = vec4(tint, 1); }"],
]) {
  const shader = gl.createShader(type);
  gl.shaderSource(shader, source);
  gl.compileShader(shader);
  gl.attachShader(program, shader);
}
gl.bindAttribLocation(program, 0, "place");
gl.bindAttribLocation(program, 1, "colour");
gl.linkProgram(program);
gl.useProgram(program);
gl.enable(gl.DEPTH_TEST);
gl.enableVertexAttribArray(0);
const uniform = (name) => gl.getUniformLocation(program, name);

function upload(values) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
  return buffer;
}

const pointBytes = 10;
const clouds = [...document.querySelectorAll("[data-points]")].map((choice) => {
  const text = atob(choice.dataset.points);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; ++index) bytes[index] = text.charCodeAt(index);
  return { choice, buffer: upload(bytes), count: bytes.length / pointBytes };
});
clouds[0].choice.checked = true;

const cameras = JSON.parse(canvas.dataset.cameras);
const edges = [0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1];
const pyramids = upload(new Float32Array(cameras.flatMap(({ places }) => edges.flatMap((corner) => places[corner]))));
cameras.forEach(({ name }, index) => byId("view").add(new Option(name, index)));

const overview = () => ({ yaw: 0, pitch: 0.35, range: 1.9, target: [0, 0, -0.25] });
let eye = overview();

// The eye's right, down and ahead.
function axes() {
  const [sy, cy, sp, cp] = [Math.sin(eye.yaw), Math.cos(eye.yaw), Math.sin(eye.pitch), Math.cos(eye.pitch)];
  return [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [sy * cp, sp, cy * cp]];
}

function lookFrom(camera) {
  const [centre, ...corners] = camera.places;
  const ray = centre.map((value, axis) => corners.reduce((sum, corner) => sum + corner[axis] - value, 0));
  const ahead = ray.map((value) => value / Math.hypot(...ray));
  const range = Math.hypot(...centre);
  return { yaw: Math.atan2(ahead[0], ahead[2]), pitch: Math.asin(ahead[1]), range: range - 0.08,
           target: centre.map((value, axis) => value + range * ahead[axis]) };
}

const focal = 1.9;
function draw() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  Object.assign(canvas, { width, height });
  gl.viewport(0, 0, width, height);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  const shorter = Math.min(width, height);
  gl.uniform2f(uniform("lens"), focal * shorter / width, -focal * shorter / height);
  gl.uniformMatrix3fv(uniform("turn"), false, axes().flat());
  gl.uniform3fv(uniform("target"), eye.target);
  gl.uniform1f(uniform("range"), eye.range);

  const { buffer, count } = clouds.find(({ choice }) => choice.checked);
  gl.uniform1f(uniform("size"), byId("size").value * devicePixelRatio * (count < 100000 ? 1.5 : 1));
  gl.uniform1f(uniform("unit"), 1 / 8192);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.enableVertexAttribArray(1);
  gl.vertexAttribPointer(0, 3, gl.SHORT, false, pointBytes, 0);
  gl.vertexAttribPointer(1, 3, gl.UNSIGNED_BYTE, true, pointBytes, 6);
  gl.drawArrays(gl.POINTS, 0, count);

  if (byId("cameras").checked) {
    gl.uniform1f(uniform("unit"), 1);
    gl.bindBuffer(gl.ARRAY_BUFFER, pyramids);
    gl.disableVertexAttribArray(1);
    gl.vertexAttrib3f(1, 1, 0.55, 0.2);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.drawArrays(gl.LINES, 0, cameras.length * edges.length);
  }
}

let pending = 0;
function redraw() {
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(draw);
}

function turn(across, down) {
  eye.yaw += across;
  eye.pitch = Math.max(-1.57, Math.min(1.57, eye.pitch + down));
}
function move(across, down) {
  const [right, below] = axes();
  const step = 2 * eye.range / (focal * Math.min(canvas.clientWidth, canvas.clientHeight));
  eye.target = eye.target.map((value, axis) => value - step * (across * right[axis] + down * below[axis]));
}
const zoom = (factor) => { eye.range = Math.max(0.02, Math.min(20, eye.range * factor)); };

const fingers = new Map();
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  fingers.set(event.pointerId, event);
};
canvas.onpointerup = canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
canvas.onpointermove = (event) => {
  const last = fingers.get(event.pointerId);
  if (!last) return;
  const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
  const other = [...fingers.values()].find((finger) => finger !== last);
  if (other) {
    const gap = (finger) => 1 + Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY);
    zoom(gap(last) / gap(event));
    move(across / 2, down / 2);
  } else if (event.shiftKey || event.buttons > 1) {
    move(across, down);
  } else {
    turn(across / 200, down / 200);
  }
  fingers.set(event.pointerId, event);
  redraw();
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(Math.max(-100, Math.min(100, event.deltaY)) / 600));
  redraw();
}, { passive: false });
canvas.onkeydown = ({ key }) => {
  turn({ ArrowLeft: -0.1, ArrowRight: 0.1 }[key] ?? 0, { ArrowUp: -0.1, ArrowDown: 0.1 }[key] ?? 0);
  zoom({ "+": 0.9, "-": 1.1 }[key] ?? 1);
  redraw();
};
byId("view").oninput = ({ target }) => { eye = target.value ? lookFrom(cameras[target.value]) : overview(); };
document.oninput = window.onresize = redraw;
document.querySelector("details").open = innerWidth > 600;
draw();
