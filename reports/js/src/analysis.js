// Charts of what happens inside the planner.
import * as vg from "@uwdata/vgplot";
import { bars } from "./bars.js";
import { ACCENT, INK, PALETTE } from "./colours.js";
import { distinct } from "./data.js";
import { plot } from "./elements.js";
import { view } from "./view.js";
import { measure, number } from "./wording.js";

const shades = (label) => [vg.colorScheme("blues"), vg.colorDomain([0, 1]), vg.colorLabel(label), vg.colorLegend()];

/** The weight that each step puts on each token of a request. */
export function attention(where) {
  const select = "SELECT step, position, token, weight FROM chosen";
  return view({ from: "attention", where, menus: { request: null }, select }, ({ rows, source, width }) => {
    const tokens = new Map(rows.map((row) => [row.position, row.token]));
    const tip = { format: { y: false, fill: number } };
    return plot(
      Math.min(width, 520),
      17 * tokens.size + 70,
      vg.cell(source(), { x: "step", y: "position", fill: "weight", channels: { token: "token" }, tip }),
      [vg.xAxis("top"), vg.xLabel(null), vg.xTickRotate(-30), vg.xDomain(distinct(rows, "step"))],
      [vg.yTickFormat((position) => tokens.get(position)), vg.yLabel(null), vg.yTickSize(0)],
      [vg.margins({ left: 90, right: 40, top: 66, bottom: 4 }), ...shades("Attention weight")],
    );
  });
}

/** Requests on a plane, coloured by tool. The axes of such a projection have no unit. */
export const embedding = (where) =>
  view({ from: "embedding", where, select: "SELECT x, y, tool FROM chosen" }, ({ rows, source, width }) => {
    const picked = vg.Selection.single();
    return plot(
      width,
      400,
      vg.dot(source(), { x: "x", y: "y", fill: "tool", r: 2.5, tip: { format: { x: false, y: false } } }),
      vg.highlight({ by: picked, opacity: 0.08 }),
      [vg.xAxis(null), vg.yAxis(null), vg.margin(8), vg.colorRange(PALETTE)],
      distinct(rows, "tool").length <= PALETTE.length ? vg.colorLegend({ as: picked }) : [],
    );
  });

/** The similarity of each of a teacher's layers to each of its student's. */
export function similarity(where) {
  const select = "SELECT teacher, student, avg(cka) AS cka, printf('%.2f', avg(cka)) AS text FROM chosen GROUP BY ALL";
  const figures = { x: "teacher", y: "student", text: "text" };
  return view({ from: "cka", where, select }, ({ rows, source, width }) =>
    plot(
      Math.min(width, 520),
      36 * distinct(rows, "student").length + 70,
      vg.cell(source(), { x: "teacher", y: "student", fill: "cka", tip: { format: { fill: number } } }),
      vg.text(
        rows.filter((row) => row.cka <= 0.6),
        { ...figures, fill: INK },
      ),
      vg.text(
        rows.filter((row) => row.cka > 0.6),
        { ...figures, fill: "white" },
      ),
      [vg.margins({ left: 130, right: 4, top: 24, bottom: 42 }), vg.yLabelAnchor("top"), ...shades("Linear CKA")],
    ),
  );
}

/** How many wrong plans are wrong in each way. */
export function errors(where) {
  const select = 'SELECT error AS name, avg("count") AS mean FROM chosen GROUP BY ALL ORDER BY mean DESC, name';
  return view({ from: "errors", where, menus: { dataset: null }, select }, ({ rows, width }) =>
    bars(rows, width, measure("Requests"), ACCENT),
  );
}
