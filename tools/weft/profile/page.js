// Draws the page of weft profile --html. Names reach the document only as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const summary = data.summary;
const byId = (id) => document.getElementById(id);

function add(parent, tag, attributes = {}, ...children) {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return parent.appendChild(node);
}

function scaled(value, units, digits = 3) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; ++unit) value /= 1000;
  return `${Number(value.toPrecision(digits))} ${units[unit]}`;
}
const nanoseconds = (value, digits) => scaled(value, ["ns", "µs", "ms", "s"], digits);
const seconds = (value) => nanoseconds(value * 1e9);
const bytes = (value) => scaled(value, ["B", "kB", "MB", "GB", "TB"]);
const flops = (value) => scaled(value, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"]);
const percent = (value) => `${(100 * value).toFixed(value < 0.0995 ? 1 : 0)}%`;
const operationsOf = (kernel) => kernel.operations && kernel.operations.float32 + kernel.operations.float64;

const kernelNames = [...new Set(summary.kernels.map((kernel) => kernel.name))];
function colourOf(kind, label) {
  const plain = { copy: "#6f8fa8", function: "#8d7fb0", wait: "#a8615c", region: "#66707f", compile: "#94803c" };
  return plain[kind] ?? `hsl(${(210 + 137.5 * kernelNames.indexOf(label)) % 360} 58% 42%)`;
}

// A column is a heading, a row's value, and how to show that. Those with no way to show are text.
function drawTable(parent, title, rows, columns, note) {
  if (rows.length === 0) return;
  add(parent, "h2", {}, title);
  const table = add(add(parent, "div", { class: "scrolls" }), "table");
  const headings = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const fill = (sorted) => {
    body.replaceChildren();
    for (const row of sorted) {
      const line = add(body, "tr");
      for (const [, valueOf, show] of columns) {
        const value = valueOf(row);
        const text = value == null || Number.isNaN(value) ? "–" : show ? show(value, row) : value;
        add(line, "td", show ? {} : { class: "text", title: text }, text);
      }
      if (row.launch)
        line.firstChild.prepend(add(line, "span", { class: "swatch", style: `background: ${colourOf("kernel", row.name)}` }));
    }
  };
  for (const [name, valueOf, show] of columns) {
    const heading = add(headings, "th", show ? {} : { class: "text" });
    add(heading, "button", {}, name).onclick = () => {
      const sign = heading.ariaSort === "descending" ? 1 : -1;
      for (const other of headings.children) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = (a, b) => (show ? (a || 0) - (b || 0) : String(a).localeCompare(String(b)));
      fill([...rows].sort((a, b) => sign * compare(valueOf(a), valueOf(b))));
    };
  }
  fill(rows);
  if (note) add(parent, "p", {}, note);
}

function drawTables() {
  const member = (heading, name, show) => [heading, (row) => row[name], show];
  const device = member("Device", "device");
  const kind = member("Kind", "kind");
  const array = member("Array", "array");
  const share = member("Share", "share", percent);
  const times = [member("Calls", "calls", String), member("Total", "total_seconds", seconds),
    member("Mean", "mean_seconds", seconds), member("Least", "min_seconds", seconds), member("Most", "max_seconds", seconds)];
  const rate = ["Rate", (row) => row.bytes?.total / row.total_seconds, (value) => `${bytes(value)}/s`];
  const extents = (heading, name) => [heading, (row) => row.launch[name]?.reduce((a, b) => a * b),
    (_, row) => row.launch[name].join("×") + (name === "items" && row.launch.varies ? "*" : "")];
  const marks = { counted: "", estimated: "~", at_least: ">" };

  drawTable(byId("kernels"), "Kernels", summary.kernels,
    [member("Kernel", "name"), member("Place", "place"), device, ...times, share, member("Compile", "compile_seconds", seconds),
      ["Roofline", (row) => row.roofline?.fraction, (value, row) => `${percent(value)} of ${row.roofline.bound}`]]);
  const others = byId("others");
  drawTable(others, "Launches", summary.kernels,
    [member("Kernel", "name"), device, extents("Items", "items"), extents("Groups", "groups"), extents("Group size", "group_size"),
      ["Local", (row) => row.launch.local_bytes, bytes], ["Registers", (row) => row.launch.registers, String],
      ["Occupancy", (row) => row.launch.occupancy, percent],
      ["Bytes a call", (row) => row.bytes?.total / row.timed_calls, (value) => `~${bytes(value)}`], rate,
      ["Operations", (row) => row.operations && operationsOf(row) / row.timed_calls, (value, row) => marks[row.operations.basis] + flops(value)],
      ["Rate", (row) => row.operations && operationsOf(row) / row.total_seconds, (value) => `${flops(value)}/s`]],
    "~ is estimated, > is a lower bound, and the rest is counted. * marks the largest of launches that differ.");
  const listed = (heading, name) => [heading, (row) => row[name]?.join(", ") || null];
  drawTable(others, "Loop transformations", summary.kernels.filter((row) => row.applied?.length || row.held_back_by?.length),
    [member("Kernel", "name"), device, listed("Applied", "applied"), listed("Held back by", "held_back_by")]);
  drawTable(others, "Copies", summary.copies, [kind, array, device, ...times, share, ["Bytes", (row) => row.bytes.total, bytes], rate]);
  drawTable(others, "Functions", summary.functions, [kind, device, ...times]);
  drawTable(others, "Regions", summary.regions,
    [["Region", (row) => [...row.regions, row.name].join(" › ")], ...times, member("Device time", "device_seconds", seconds)]);
  drawTable(others, "Host waits", summary.waits, [kind, array, ["Region", (row) => row.regions.at(-1)], ...times]);
  const wholes = summary.devices.map((each) => ({ name: "(all)", device: each.id, peak_bytes: each.peak_bytes }));
  drawTable(others, "Peak memory", [...wholes, ...summary.arrays],
    [["Arrays", (row) => row.name ?? "(unnamed)"], device, member("Made", "count", String), member("Peak", "peak_bytes", bytes)]);
  drawTable(others, "Processes", summary.processes,
    [member("Program", "program"), member("Host", "host"), member("Rank", "rank", String), member("Pid", "pid", String),
      member("Device time", "device_seconds", seconds), member("Waits", "wait_seconds", seconds)]);
}

function drawRoofline(device) {
  const { bytes_per_second: bandwidth, float32_per_second: float32, float64_per_second: float64 } = device.roofline;
  const points = summary.kernels
    .filter((kernel) => kernel.device === device.id && kernel.roofline && operationsOf(kernel) > 0 && kernel.bytes.total > 0)
    .map((kernel) => ({ kernel, x: operationsOf(kernel) / kernel.bytes.total, y: operationsOf(kernel) / kernel.total_seconds }));
  const decades = (values) => [Math.floor(Math.log10(Math.min(...values))), Math.ceil(Math.log10(Math.max(...values)))];
  const [x0, x1] = decades([0.1, (4 * float32) / bandwidth, ...points.flatMap(({ x }) => [x / 1.2, x * 1.2])]);
  const [y0, y1] = decades([bandwidth * 10 ** x0, 1.5 * float32, ...points.map(({ y }) => y)]);
  const [left, right, top, bottom] = [96, 636, 30, 340];
  const toX = (x) => left + ((right - left) * (Math.log10(x) - x0)) / (x1 - x0);
  const toY = (y) => bottom - ((bottom - top) * (Math.log10(y) - y0)) / (y1 - y0);

  const chart = add(byId("rooflines"), "svg", { viewBox: "0 0 656 384", role: "img" });
  const write = (x, y, anchor, text, style = "") => add(chart, "text", { x, y, "text-anchor": anchor, class: style }, text);
  write(left, 16, "start", `${device.id}: ${device.name}, ${bytes(bandwidth)}/s`);
  write((left + right) / 2, 376, "middle", "Operations for each byte", "axis");
  for (let power = x0; power <= x1; ++power) {
    add(chart, "path", { class: "grid", d: `M${toX(10 ** power)} ${top}V${bottom}` });
    write(toX(10 ** power), bottom + 16, "middle", String(Number(`1e${power}`)), "axis");
  }
  for (let power = y0; power <= y1; ++power) {
    add(chart, "path", { class: "grid", d: `M${left} ${toY(10 ** power)}H${right}` });
    write(left - 6, toY(10 ** power) + 4, "end", `${flops(10 ** power)}/s`, "axis");
  }
  for (const [type, peak, shift] of [["float", float32, -5], ["double", float64, 14]]) {
    if (!peak) continue;
    const knee = Math.max(peak / bandwidth, 10 ** x0);
    const start = `M${left} ${toY(Math.min(peak, bandwidth * 10 ** x0))}`;
    add(chart, "path", { class: "roof", d: `${start}L${toX(knee)} ${toY(peak)}H${right}` });
    write(right - 4, toY(peak) + shift, "end", `${type}: ${flops(peak)}/s`);
  }
  const labelled = [];
  for (const { kernel, x, y } of points) {
    const [cx, cy] = [toX(x), toY(y)];
    const dot = add(chart, "circle", { cx, cy, r: 4 + 5 * Math.sqrt(kernel.share), fill: colourOf("kernel", kernel.name) });
    add(dot, "title", {}, `${kernel.name} (${kernel.place}): ${percent(kernel.roofline.fraction)} of ${kernel.roofline.bound}`);
    if (labelled.some(([px, py]) => Math.abs(px - cx) < 90 && Math.abs(py - cy) < 14)) continue;
    labelled.push([cx, cy]);
    const flips = cx > right - 150;
    write(cx + (flips ? -12 : 12), cy + 10, flips ? "end" : "start", kernel.name.slice(0, 24));
  }
}

class Timeline {
  static line = 20;
  static ruler = 24;

  constructor(canvas) {
    this.canvas = canvas;
    this.spans = [];
    this.end = 1;
    for (let at = 0; at < data.spans.length; at += 4) {
      const [row, track, start, length] = data.spans.slice(at, at + 4);
      this.spans.push({ row, track, start, end: start + length });
      this.end = Math.max(this.end, start + length);
    }
    this.colours = data.rows.map((row) => colourOf(row.kind, row.label));
    this.stack();
    this.listen();
    this.show(0, this.end);
  }

  // Gives each span a line: that of its track, or one below the span around it.
  stack() {
    this.labels = [];
    this.lines = 0;
    let [track, process, first, open] = [-1, null, 0, []];
    for (const span of this.spans) {
      if (span.track !== track) {
        track = span.track;
        const { name, process: owner } = data.tracks[track];
        if (summary.processes.length > 1 && owner !== process) this.labels.push({ line: this.lines++, name: owner, wide: true });
        [process, first, open] = [owner, this.lines, []];
        this.labels.push({ line: first, name });
      }
      while (open.length > 0 && open.at(-1) <= span.start) open.pop();
      span.line = first + Math.min(open.length, 15);
      open.push(span.end);
      this.lines = Math.max(this.lines, span.line + 1);
    }
  }

  get margin() { return Math.min(190, this.canvas.clientWidth / 3); }
  get scale() { return (this.canvas.clientWidth - this.margin) / (this.to - this.from); }
  toX(time) { return this.margin + (time - this.from) * this.scale; }
  toY(line) { return Timeline.ruler + line * Timeline.line; }
  timeAt(event) { return this.from + (event.offsetX - this.margin) / this.scale; }

  show(from, to) {
    const length = Math.min(Math.max(to - from, 100), Math.max(this.end, 100));
    this.from = Math.max(0, Math.min(from, this.end - length));
    this.to = this.from + length;
    byId("range").value = `${nanoseconds(length)} from ${nanoseconds(this.from, 6)}`;
    this.draw();
  }

  zoom(factor, time = (this.from + this.to) / 2) {
    this.show(time - (time - this.from) * factor, time + (this.to - time) * factor);
  }

  move(time) { this.show(this.from + time, this.to + time); }

  spanAt(event) {
    const [time, slack] = [this.timeAt(event), 2 / this.scale];
    const line = Math.floor((event.offsetY - Timeline.ruler) / Timeline.line);
    return this.spans.find((span) => span.line === line && span.start - slack <= time && time <= span.end + slack);
  }

  listen() {
    const { canvas } = this;
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.show(0, this.end);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(1.3 ** Math.sign(event.deltaY), this.timeAt(event));
      this.move(event.deltaX / this.scale);
    }, { passive: false });
    canvas.onkeydown = ({ key }) => {
      const step = (this.to - this.from) / 5;
      if (key === "+" || key === "-") this.zoom(key === "+" ? 0.5 : 2);
      if (key === "ArrowLeft" || key === "ArrowRight") this.move(key === "ArrowLeft" ? -step : step);
    };
    canvas.ondblclick = (event) => {
      const span = this.spanAt(event);
      if (span) this.show(span.start - (span.end - span.start) / 10, span.end + (span.end - span.start) / 10);
    };
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointerleave = () => (byId("tip").hidden = true);
    canvas.onpointermove = (event) => {
      if (event.buttons) this.move(-event.movementX / this.scale);
      const [span, tip] = [!event.buttons && this.spanAt(event), byId("tip")];
      tip.hidden = !span;
      if (!span) return;
      tip.textContent = `${data.rows[span.row].label}\n${nanoseconds(span.end - span.start)} from ${nanoseconds(span.start, 6)}`;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    };
    addEventListener("resize", () => this.draw());
  }

  draw() {
    const { canvas, margin, scale } = this;
    const [width, height] = [canvas.clientWidth, this.toY(this.lines) + 4];
    const ratio = Math.min(devicePixelRatio, 16000 / height);
    [canvas.width, canvas.height, canvas.style.height] = [width * ratio, height * ratio, `${height}px`];
    const pen = canvas.getContext("2d");
    const colour = (name) => getComputedStyle(canvas).getPropertyValue(name);
    pen.scale(ratio, ratio);
    pen.font = "12px system-ui, sans-serif";
    const write = (text, x, y, room) => {
      for (text = text.slice(0, room / 3); pen.measureText(text).width > room; ) text = text.slice(0, -1);
      pen.fillText(text, x, y + 14);
    };

    const decade = 10 ** Math.ceil(Math.log10(110 / scale));
    const tick = [decade / 5, decade / 2, decade].find((step) => step * scale >= 110);
    for (let time = Math.ceil(this.from / tick) * tick; time < this.to; time += tick) {
      pen.fillStyle = colour("--rule");
      pen.fillRect(this.toX(time), 0, 1, height);
      pen.fillStyle = colour("--faint");
      write(nanoseconds(time, 12), this.toX(time) + 4, 0, 106);
    }
    // Spans that share a pixel are drawn once.
    const reached = new Array(this.lines).fill(-1);
    for (const span of this.spans) {
      if (span.end < this.from || span.start > this.to) continue;
      const left = margin + Math.max(span.start - this.from, 0) * scale;
      const right = Math.min(margin + (span.end - this.from) * scale, width);
      if (right < reached[span.line]) continue;
      reached[span.line] = Math.max(right, left + 1);
      pen.fillStyle = this.colours[span.row];
      pen.fillRect(left, this.toY(span.line) + 1, Math.max(right - left - 0.5, 1), Timeline.line - 2);
      pen.fillStyle = "#fff";
      if (right - left > 28) write(data.rows[span.row].label, left + 3, this.toY(span.line), right - left - 6);
    }
    pen.strokeStyle = pen.fillStyle = colour("--ink");
    this.drawArrows(pen);
    pen.clearRect(0, 0, margin, height);
    for (const { line, name, wide } of this.labels) {
      pen.fillStyle = colour(wide ? "--band" : "--rule");
      pen.fillRect(0, this.toY(line), width, wide ? Timeline.line : 0.5);
      pen.fillStyle = colour("--ink");
      write(name, 6, this.toY(line), (wide ? width : margin) - 12);
    }
  }

  // Too many would hide the spans, so they appear as the view narrows.
  drawArrows(pen) {
    const seen = [];
    for (let at = 0; at < data.arrows.length; at += 2) {
      const [from, to] = [this.spans[data.arrows[at]], this.spans[data.arrows[at + 1]]];
      if (to.start >= this.from && from.end <= this.to) seen.push([from, to]);
    }
    for (const [from, to] of seen.length <= 200 ? seen : []) {
      const [x0, y0, x1, y1] = [this.toX(from.end), this.toY(from.line + 0.5), this.toX(to.start), this.toY(to.line + 0.5)];
      const angle = Math.atan2(y1 - y0, x1 - x0);
      const barb = (turn) => `${x1 - 7 * Math.cos(angle + turn)} ${y1 - 7 * Math.sin(angle + turn)}`;
      pen.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
      pen.fill(new Path2D(`M${x1} ${y1}L${barb(0.45)}L${barb(-0.45)}Z`));
    }
  }
}

document.title = `Weft profile: ${summary.command[0]}`;
byId("command").textContent = summary.command.join(" ");
byId("totals").textContent =
  `${summary.signal ? `Ended by signal ${summary.signal}` : `Exited with status ${summary.exit_status}`} ` +
  `after ${seconds(summary.elapsed_seconds)}. Kernels and copies took ${seconds(summary.device_seconds)}, ` +
  `compiling ${seconds(summary.compile_seconds)}, and the host waited for ${seconds(summary.wait_seconds)}.`;
for (const warning of summary.warnings) add(byId("warnings"), "p", {}, warning);
drawTables();
const measured = summary.devices.filter((device) => device.roofline);
measured.forEach(drawRoofline);
add(byId("rooflines"), "p", {}, measured.length === 0 ? "No roofline was measured."
  : "A kernel with no floating-point operations has no place here. One whose data is in a cache can stand above the roof.");
new Timeline(byId("timeline"));
