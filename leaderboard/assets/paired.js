// The paired difference of two scores, as `harness compare` gives it. A browser test holds the two together.
"use strict";

/** B minus A. The interval is Student's, stretched to hold the percentiles; it is null on too few groups. */
function pairedDifference(a, b, alpha) {
  const delta = b.value - a.value;
  const [ofA, ofB] = [a, b].map(({ resampled }) => decodeFloats(resampled));
  const differences = ofB.map((value, at) => value - ofA[at]).filter((value) => !Number.isNaN(value)).sort();
  if (!a.margin || !b.margin || differences.length < 2) return { delta, interval: null };
  const mean = differences.reduce((sum, value) => sum + value, 0) / differences.length;
  const variance = differences.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (differences.length - 1);
  const widest = (name) => Math.max(a.margin[name], b.margin[name]);
  const gridStep = Math.min((a.step + b.step) / 2, 2 * Math.sqrt(variance * (1 - 1 / differences.length)));
  const half = Math.hypot(widest("stretch") * Math.sqrt(variance), widest("floor")) + gridStep;
  const [low, high] = [alpha / 2, 1 - alpha / 2].map((share) => quantile(differences, share));
  const most = Math.max(1, Math.abs(delta), -low, high);
  return { delta, interval: [Math.max(-most, Math.min(low, delta - half)), Math.min(most, Math.max(high, delta + half))] };
}

function quantile(sorted, share) {
  const place = share * (sorted.length - 1);
  const below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
}

function decodeFloats(base64) {
  const view = new DataView(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
  return Float64Array.from({ length: view.byteLength / 4 }, (_, at) => view.getFloat32(4 * at, true));
}
