// The histogram's number line. Bars are equally wide on screen, whatever range each one covers.

class Axis {
  constructor({ bounds, whole, unit, dates }, left, right) {
    Object.assign(this, { bounds, whole, unit, dates, left, right, bar: (right - left) / (bounds.length - 1) });
  }

  label(value) {
    if (!this.unit.join("") && value >= 1800 && value <= 2100) return String(value); // It could be a year.
    return (value < 0 ? "−" : "") + this.unit.join(shown(Math.abs(value)));
  }

  xOf(value) {
    const { bounds } = this;
    const above = bounds.findIndex((bound) => bound >= value);
    if (above <= 0) return above ? this.right : this.left;
    return this.left + this.bar * (above - 1 + (value - bounds[above - 1]) / (bounds[above] - bounds[above - 1]));
  }

  exactly(x) {
    const place = clamp((x - this.left) / this.bar, 0, this.bounds.length - 1);
    const bar = Math.min(Math.floor(place), this.bounds.length - 2);
    return this.bounds[bar] + (place - bar) * (this.bounds[bar + 1] - this.bounds[bar]);
  }

  // The roundest number within a few pixels. This very number is shown, and becomes the edge.
  valueAt(x, slack = 2) {
    const [low, value, high] = [x - slack, x, x + slack].map((place) => this.exactly(place));
    const size = Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high), 1e-300)));
    for (let power = size; power > size - 15 && !(this.whole && power < 0); power--) {
      const round = Number((Math.round(value / 10 ** power) * 10 ** power).toPrecision(15));
      if (low <= round && round <= high) return round + 0;
    }
    return this.whole ? Math.round(value) + 0 : value;
  }

  // The next value that a drag could give, in a direction.
  stepFrom(value, direction) {
    for (let x = this.xOf(value); this.left <= x && x <= this.right; x += direction) {
      if ((this.valueAt(x) - value) * direction > 0) return this.valueAt(x);
    }
    return value;
  }
}

// Its values are seconds since 1970.
class DateAxis extends Axis {
  label(value) {
    const text = new Date(value * 1000).toISOString().slice(0, value % 60 ? 19 : 16).replace("T", " ");
    return this.dates === "time" ? text.slice(11) : this.dates === "date" ? text.slice(0, 10) : text;
  }

  valueAt(x, slack = 2) {
    const [low, value, high] = [x - slack, x, x + slack].map((place) => this.exactly(place));
    const top = new Date(high * 1000);
    const starts = [0, top.getUTCMonth()].map((month) => new Date(0).setUTCFullYear(top.getUTCFullYear(), month) / 1000);
    const steps = this.dates === "date" ? [86400] : [86400, 3600, 900, 60, 1];
    const options = [...starts, ...steps.map((step) => Math.round(value / step) * step)];
    return options.find((round) => low <= round && round <= high) ?? options.at(-1);
  }
}

// Its values are seconds.
class DurationAxis extends Axis {
  label(value) {
    const left = Math.abs(value);
    const counts = [Math.floor(left / 86400), Math.floor(left / 3600) % 24, Math.floor(left / 60) % 60, Number((left % 60).toFixed(6))];
    const parts = counts.flatMap((count, place) => (count ? `${count} ${["d", "h", "min", "s"][place]}` : []));
    return (value < 0 ? "−" : "") + (parts.join(" ") || "0 s");
  }

  valueAt(x, slack = 2) {
    const [low, value, high] = [x - slack, x, x + slack].map((place) => this.exactly(place));
    const options = [86400, 3600, 900, 300, 60, 15, 1].map((step) => Math.round(value / step) * step + 0);
    return options.find((round) => low <= round && round <= high) ?? super.valueAt(x, slack);
  }
}
