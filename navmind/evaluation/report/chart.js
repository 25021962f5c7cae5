// Success against the length of the shortest path, from the bins in metrics.json.

function drawChart(bins, terms, width) {
  const [height, left, right, top, bottom] = [clamp(0.62 * width, 250, 400), 36, 12, 10, 50];
  const column = (width - left - right) / bins.length;
  const y = (rate) => top + (1 - rate / 100) * (height - top - bottom);
  const text = (x, y, className, words) => svg("text", { x, y, class: className }, words);

  const grid = [0, 25, 50, 75, 100].map((rate) => [
    svg("path", { d: `M${left} ${y(rate)}H${width - right}`, class: "grid" }),
    text(left - 8, y(rate) + 4, "rate", rate),
  ]);
  const ticks = bins.map((bin, index) => [
    text(left + (index + 0.5) * column, height - 33, "bin", `${column < 44 ? "≤" : `${bin.from_m}–`}${bin.to_m}`),
    text(left + (index + 0.5) * column, height - 19, "size", column < 54 ? bin.n : `n = ${bin.n}`),
  ]);
  const keys = Object.keys(bins[0].rates);
  const series = keys.map((key, order) => {
    // Set a little apart, since they often coincide.
    const x = (index) => left + (index + 0.5) * column + (order - (keys.length - 1) / 2) * 5;
    const marks = bins.map((bin, index) => {
      const interval = bin.intervals[key];
      const range = interval ? ` (${interval.map((end) => end.toFixed(1)).join(" to ")})` : "";
      const title = `${terms[key].name}, ${bin.from_m} to ${bin.to_m} m: ${bin.rates[key].toFixed(1)}${range}`;
      return [
        interval && svg("path", { d: `M${x(index)} ${y(interval[0])}V${y(interval[1])}`, class: "interval" }),
        svg("circle", { cx: x(index), cy: y(bin.rates[key]), r: 3.5 }, svg("title", {}, title)),
      ];
    });
    const points = bins.map((bin, index) => [x(index), y(bin.rates[key])]).join(" ");
    return svg("g", { class: `series ${key}` }, svg("polyline", { points }), marks);
  });
  const strict = bins.map((bin) => `${bin.rates.sr_strict.toFixed(0)} up to ${bin.to_m} m`).join(", ");
  const axis = text((left + width - right) / 2, height - 2, "bin", "shortest path (m)");
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${terms.sr_strict.name}: ${strict}` }, grid, ticks, axis, series);
}
