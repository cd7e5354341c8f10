// A view of points in many dimensions. Rows 0 and 1 of the basis are the screen's, and the others are hidden.
// Only rotations of two rows ever change it, so it stays orthonormal.

function rotate(a, b, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (let i = 0; i < a.length; i++) {
    const first = a[i];
    a[i] = cos * first + sin * b[i];
    b[i] = cos * b[i] - sin * first;
  }
}

export const dot = (a, b) => a.reduce((total, x, i) => total + x * b[i], 0);

export class View {
  // For some rows, each point's place along it. These turn with the basis, at the same cost in any dimension.
  #along = new Map();

  constructor(values, dimensions, stride) {
    this.values = values;
    this.dimensions = dimensions;
    this.stride = stride;
    this.count = (values.length - dimensions) / stride + 1;
    this.basis = Array.from({ length: dimensions }, (_, row) => new Float64Array(dimensions).fill(1, row, row + 1));
  }

  along(row) {
    if (!this.#along.has(row)) {
      const { values, dimensions, stride } = this;
      const axis = this.basis[row];
      const places = new Float64Array(this.count);
      for (let point = 0; point < places.length; point++) {
        let total = 0;
        for (let i = 0, first = point * stride; i < dimensions; i++) total += values[first + i] * axis[i];
        places[point] = total;
      }
      this.#along.set(row, places);
    }
    return this.#along.get(row);
  }

  turn(from, towards, angle) {
    for (const row of this.#along.keys()) if (row > 1 && row !== towards) this.#along.delete(row);
    rotate(this.along(from), this.along(towards), angle);
    rotate(this.basis[from], this.basis[towards], angle);
  }

  // Until the direction runs across the screen. It may have fewer coordinates than the points.
  face(direction) {
    const [across] = this.basis;
    for (const row of this.basis.slice(1)) rotate(across, row, Math.atan2(dot(direction, row), dot(direction, across)));
    this.#along.clear();
  }
}
