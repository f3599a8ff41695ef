// Memories stand in the middle column and entities at its sides, so that no label can cover another.

export const NODE_HEIGHT = 28;
const PITCH = 36;
const THREE_COLUMNS_PX = 640;
const WIDEST_PX = 280; // Of a column of entities, with its gap.
const MARGIN_PX = 22; // Room for the links that stay within a column.

/** @typedef {{node: Api.Node, x: number, y: number, width: number}} Box `y` is its middle. */

/**
 * @param {Api.Graph} graph
 * @param {number} available
 */
export function layOut(graph, available) {
  const columns = columnsOf(graph, available >= THREE_COLUMNS_PX).filter((column) => column.length);
  const weights = columns.map((column) => (column[0]?.type === "memory" ? 1.8 : 1));
  const weight = weights.reduce((sum, one) => sum + one, 0);
  const width = Math.min(available, weight * WIDEST_PX);
  const gap = Math.min(96, width * 0.08);
  const unit = (width - 2 * MARGIN_PX - gap * (columns.length - 1)) / weight;
  const height = Math.max(...columns.map((column) => column.length)) * PITCH;
  // A short column is centred on what fits a screen, and not on all of a long one.
  const middle = Math.min(height, 16 * PITCH) / 2;
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  let x = MARGIN_PX;
  columns.forEach((column, place) => {
    const top = Math.max(0, middle - (column.length * PITCH) / 2);
    const size = unit * (weights[place] ?? 1);
    column.forEach((node, row) => boxes.set(node.id, { node, x, y: top + (row + 0.5) * PITCH, width: size }));
    x += size + gap;
  });
  return { boxes, width, height };
}

/**
 * @param {Box} one
 * @param {Box} other
 */
export function curve(one, other) {
  const [a, b] = one.x <= other.x ? [one, other] : [other, one];
  if (a.x === b.x) {
    const [edge, side] = a.node.type === "memory" ? [a.x + a.width, 1] : [a.x, -1];
    const bulge = edge + side * Math.min(MARGIN_PX + 4, 12 + Math.abs(a.y - b.y) / 12);
    return `M${edge} ${a.y}C${bulge} ${a.y} ${bulge} ${b.y} ${edge} ${b.y}`;
  }
  const middle = (a.x + a.width + b.x) / 2;
  return `M${a.x + a.width} ${a.y}C${middle} ${a.y} ${middle} ${b.y} ${b.x} ${b.y}`;
}

/**
 * @param {Api.Graph} graph
 * @param {boolean} hasRoom
 */
function columnsOf({ nodes, links, centres }, hasRoom) {
  const memories = nodes.filter((node) => node.type === "memory");
  const companions = links.filter((link) => link.type === "changes_with").map((link) => link.target);
  const rows = new Map(memories.map((node, row) => [node.id, row]));

  /**
   * The mean row of an entity's memories. In that order, few links cross.
   * @param {Api.Node} entity
   */
  function level({ id }) {
    if (centres.includes(id)) return -1;
    const own = links.filter((link) => link.target === id).flatMap((link) => rows.get(link.source) ?? []);
    return own.length ? own.reduce((sum, row) => sum + row) / own.length : memories.length;
  }

  const entities = nodes.filter((node) => node.type !== "memory").sort((a, b) => level(a) - level(b));
  const left = entities.filter(({ id }) => !hasRoom || centres.includes(id) || companions.includes(id));
  return [left, memories, entities.filter((node) => !left.includes(node))];
}
