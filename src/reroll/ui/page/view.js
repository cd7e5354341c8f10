// A view of points in many dimensions. Rows 0 and 1 of the basis are the screen's, and the others are hidden.
// Only rotations of two rows ever change it, so it stays orthonormal.

/** Apply a Givens rotation to two vectors, in place. */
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
  /**
   * A cache of `along`, by row. It is rotated with the basis, so turning costs the same in any number of dimensions.
   */
  #along = new Map();

  /** Point i has the coordinates from `values[i * stride]` on, so successive points may overlap. */
  constructor(values, dimensions, stride) {
    this.values = values;
    this.dimensions = dimensions;
    this.stride = stride;
    this.count = (values.length - dimensions) / stride + 1;
    this.basis = Array.from({ length: dimensions }, (_, row) => new Float64Array(dimensions).fill(1, row, row + 1));
  }

  /** Each point's coordinate along one row of the basis. */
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

  /** Rotate two rows of the basis. Of the hidden rows, only the one in use stays cached. */
  turn(from, towards, angle) {
    for (const row of this.#along.keys()) if (row > 1 && row !== towards) this.#along.delete(row);
    rotate(this.along(from), this.along(towards), angle);
    rotate(this.basis[from], this.basis[towards], angle);
  }

  /** Turn until this direction runs across the screen. It may have fewer coordinates than the points. */
  face(direction) {
    const [across] = this.basis;
    for (const row of this.basis.slice(1)) rotate(across, row, Math.atan2(dot(direction, row), dot(direction, across)));
    this.#along.clear();
  }
}
