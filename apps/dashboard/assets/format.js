// Numbers as people read them.

const trimmed = (number) => String(Number(number.toPrecision(3)));

function scaled(number, step, units) {
  let place = 0;
  while (number >= 999.5 && place < units.length - 1) [number, place] = [number / step, place + 1];
  return trimmed(number) + units[place];
}

export const count = (number) => scaled(number, 1000, ["", "k", "M", "G", "T"]);
export const bytes = (number) => scaled(number, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
export const micros = (number) => (number ? scaled(number, 1000, [" µs", " ms", " s"]) : "0");
export const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
// A score in men or pawns, as `solve` prints it.
export const pieces = (score) => `${score < 0 ? "−" : "+"}${(Math.abs(score) / 100).toFixed(2)}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const byId = (workers) => workers.toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));

export function seconds(number) {
  const whole = Math.round(number);
  if (number < 120) return micros(number * 1e6);
  if (whole < 7200) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export const when = (unixMs) => new Date(unixMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
