// The histogram's number line. Bars are equally wide on screen, whatever range each one covers.

const SNAP_PIXELS = 2; // A dragged edge moves at most this far to reach a round value.
const RELIABLE_DIGITS = 15; // of a floating-point number

// These are in seconds.
const MINUTE = 60;
const HOUR = 3600;
const DAY = 86400;

const withoutNegativeZero = (number) => number + 0;

const roundToMultiple = (value, step) => Math.round(value / step) * step;

// Converts between a column's values and pixels, from `left` to `right`.
//
// `bounds` are the borders of the bars. `whole` says that the values are whole numbers. `unit` holds the texts
// before and after a number, such as ["$", ""]. `dates` says what a DateAxis shows, such as "date" or "time".
class Axis {
  constructor({ bounds, whole, unit, dates }, left, right) {
    Object.assign(this, { bounds, whole, unit, dates, left, right });
    this.barWidth = (right - left) / (bounds.length - 1);
  }

  label(value) {
    const couldBeYear = !this.unit.join("") && value >= 1800 && value <= 2100;
    if (couldBeYear) return String(value); // without a comma
    const sign = value < 0 ? "−" : "";
    return sign + this.unit.join(formatNumber(Math.abs(value)));
  }

  // Give a value's position in pixels. A value beyond the bars lies at the axis's end.
  xOf(value) {
    const { bounds } = this;
    const above = bounds.findIndex((bound) => bound >= value);
    if (above === -1) return this.right;
    if (above === 0) return this.left;
    const bar = above - 1;
    const shareOfBar = (value - bounds[bar]) / (bounds[above] - bounds[bar]);
    return this.left + this.barWidth * (bar + shareOfBar);
  }

  exactValueAt(x) {
    const barsFromLeft = clamp((x - this.left) / this.barWidth, 0, this.bounds.length - 1);
    const bar = Math.min(Math.floor(barsFromLeft), this.bounds.length - 2);
    return this.bounds[bar] + (barsFromLeft - bar) * (this.bounds[bar + 1] - this.bounds[bar]);
  }

  // Give the exact value at `x`, and the range in which a rounder one may replace it.
  snapRange(x) {
    return { low: this.exactValueAt(x - SNAP_PIXELS), value: this.exactValueAt(x), high: this.exactValueAt(x + SNAP_PIXELS) };
  }

  // Find the roundest number within a few pixels of `x`. This very number is shown, and becomes the edge.
  roundValueAt(x) {
    const { low, value, high } = this.snapRange(x);
    const magnitude = Math.max(Math.abs(low), Math.abs(high), 1e-300); // Zero has no logarithm.
    const highestPower = Math.ceil(Math.log10(magnitude));
    for (let power = highestPower; power > highestPower - RELIABLE_DIGITS; power--) {
      if (this.whole && power < 0) break;
      const rounded = Number(roundToMultiple(value, 10 ** power).toPrecision(RELIABLE_DIGITS));
      if (low <= rounded && rounded <= high) return withoutNegativeZero(rounded);
    }
    return this.whole ? withoutNegativeZero(Math.round(value)) : value;
  }

  // Find the next value that a drag could give, to the left (a `direction` of -1) or to the right (1).
  stepFrom(value, direction) {
    for (let x = this.xOf(value); this.left <= x && x <= this.right; x += direction) {
      const candidate = this.roundValueAt(x);
      if ((candidate - value) * direction > 0) return candidate;
    }
    return value;
  }
}

// An axis of dates or times. Its values are seconds since 1970.
class DateAxis extends Axis {
  label(value) {
    const pattern = value % MINUTE ? "YYYY-MM-DD hh:mm:ss" : "YYYY-MM-DD hh:mm";
    const text = new Date(value * 1000).toISOString().slice(0, pattern.length).replace("T", " ");
    if (this.dates === "time") return text.slice("YYYY-MM-DD ".length);
    if (this.dates === "date") return text.slice(0, "YYYY-MM-DD".length);
    return text;
  }

  // Find the roundest moment near `x`: the start of a year, else of a month, else of a day, and so on.
  roundValueAt(x) {
    const { low, value, high } = this.snapRange(x);
    const latest = new Date(high * 1000);
    const startOfMonth = (month) => new Date(0).setUTCFullYear(latest.getUTCFullYear(), month) / 1000;
    const steps = this.dates === "date" ? [DAY] : [DAY, HOUR, 15 * MINUTE, MINUTE, 1];
    const candidates = [startOfMonth(0), startOfMonth(latest.getUTCMonth()), ...steps.map((step) => roundToMultiple(value, step))];
    return candidates.find((candidate) => low <= candidate && candidate <= high) ?? candidates.at(-1);
  }
}

// An axis of durations. Its values are seconds.
class DurationAxis extends Axis {
  label(value) {
    const seconds = Math.abs(value);
    const counts = {
      d: Math.floor(seconds / DAY),
      h: Math.floor(seconds / HOUR) % 24,
      min: Math.floor(seconds / MINUTE) % 60,
      s: Number((seconds % MINUTE).toFixed(6)),
    };
    const parts = Object.entries(counts)
      .filter(([, count]) => count)
      .map(([unit, count]) => `${count} ${unit}`);
    const sign = value < 0 ? "−" : "";
    return sign + (parts.join(" ") || "0 s");
  }

  // Find the roundest duration near `x`: whole days, else hours, and so on down to parts of a second.
  roundValueAt(x) {
    const { low, value, high } = this.snapRange(x);
    const steps = [DAY, HOUR, 15 * MINUTE, 5 * MINUTE, MINUTE, 15, 1];
    const candidates = steps.map((step) => withoutNegativeZero(roundToMultiple(value, step)));
    return candidates.find((candidate) => low <= candidate && candidate <= high) ?? super.roundValueAt(x);
  }
}

// Choose the class of axis by the `dates` of a histogram's data, which is null for plain numbers.
function axisClassFor(dates) {
  if (dates === "duration") return DurationAxis;
  return dates ? DateAxis : Axis;
}
